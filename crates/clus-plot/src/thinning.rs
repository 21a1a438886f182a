//! Choosing a few of many items, the same way every time.

/// A number in `0..1`. Those of successive items spread evenly and follow no period (the golden ratio's sequence).
pub fn rank(item: usize) -> f64 {
    ((item as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11) as f64 / (1_u64 << 53) as f64
}

/// All of `0..len` if that is at most `most`, and else one item from each of `most` equal stretches.
pub fn sample(len: usize, most: usize) -> Vec<usize> {
    stretches(len, most).enumerate().map(|(at, items)| items.start + (rank(at) * items.len() as f64) as usize).collect()
}

/// Cuts `0..len` into at most `most` stretches of nearly equal length, none of them empty.
pub fn stretches(len: usize, most: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let count = len.min(most);
    (0..count).map(move |at| at * len / count..(at + 1) * len / count)
}
