//! Where a convex curve bends most (Satopää and others' "Kneedle", without smoothing).

/// The position of the value that lies farthest below the line from the first value to the last; the first on a tie.
/// Stretching either axis changes nothing.
pub fn knee(values: &[f64]) -> usize {
    let slope = (values[values.len() - 1] - values[0]) / (values.len() - 1).max(1) as f64;
    let height = |at: &usize| values[*at] - values[0] - slope * *at as f64;
    (0..values.len()).min_by(|a, b| height(a).total_cmp(&height(b))).unwrap_or(0)
}
