//! Counting one node's votes, in a hash table small enough to stay in the nearest cache.

const VACANT: u32 = u32::MAX;

/// With this many places for each vote, a label seldom finds its place taken.
const SPREAD: usize = 32;

pub(super) struct Ballot {
    /// A label and its votes. All are vacant between counts.
    places: Vec<(u32, f64)>,
    used: Vec<usize>,
    /// A table of this size has a place of its own for every label.
    most_places: usize,
}

impl Ballot {
    pub fn new(labels: usize) -> Self {
        Self { places: Vec::new(), used: Vec::new(), most_places: labels.next_power_of_two() }
    }

    /// The label with the most votes. `own` wins a tie, and `lot` decides one among others.
    #[inline]
    pub fn winner(&mut self, choices: impl Iterator<Item = u32>, votes: &[f64], own: u32, lot: u32) -> u32 {
        let size = (SPREAD * votes.len()).next_power_of_two().min(self.most_places);
        if self.places.len() < size {
            self.places.resize(size, (VACANT, 0.0));
        }
        if self.used.len() < votes.len() {
            self.used.resize(votes.len(), 0);
        }
        let (places, mut distinct) = (&mut self.places[..size], 0);
        for (label, vote) in choices.zip(votes) {
            let mut at = label as usize & (size - 1);
            // Zero means vacant or the same label. One test, which nearly always fails, is cheaper than two.
            while (places[at].0 ^ label).min(!places[at].0) != 0 {
                at = (at + 1) & (size - 1);
            }
            self.used[distinct] = at;
            distinct += usize::from(places[at].0 == VACANT);
            places[at] = (label, places[at].1 + vote);
        }
        // Votes are not negative, so their bits order as they do. Below them go the rank in a tie, and the label.
        let rank = |label: u32| if label == own { u32::MAX } else { (label ^ lot).wrapping_mul(0x9e37_79b1) >> 1 };
        let key = |(label, votes): (u32, f64)| {
            u128::from(votes.to_bits()) << 64 | u128::from(rank(label)) << 32 | u128::from(label)
        };
        let counted = self.used[..distinct].iter().map(|&at| std::mem::replace(&mut places[at], (VACANT, 0.0)));
        counted.map(key).fold(key((own, 0.0)), u128::max) as u32
    }
}
