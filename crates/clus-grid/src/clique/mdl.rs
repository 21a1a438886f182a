//! Pruning by minimum description length. A subspace's coverage is the number of rows in its dense units.

use clus_core::{Control, Result};
use rayon::prelude::*;

/// Splits the coverages into a high and a low group where that describes them in the fewest bits, and gives the least
/// of the high group. Equal coverages stay together, and the low group may be empty.
pub(super) fn least_coverage(mut coverages: Vec<u64>, control: &Control) -> Result<u64> {
    coverages.sort_unstable();
    let values: Vec<_> = coverages.iter().map(|&coverage| coverage as f64).collect();
    let cuts = (0..values.len()).into_par_iter().filter(|&cut| cut == 0 || values[cut - 1] < values[cut]);
    let length = |cut: usize| control.check().map(|()| (bits(&values[..cut]) + bits(&values[cut..]), coverages[cut]));
    let lengths = cuts.map(length).collect::<Result<Vec<_>>>()?;
    Ok(lengths.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, least)| least))
}

/// The bits that give the mean, rounded up, and each value's distance from it.
fn bits(values: &[f64]) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let mean = (values.iter().sum::<f64>() / values.len() as f64).ceil();
    // Distances are below 2^53, so 16 of them have a finite product and can share a logarithm.
    let product = |values: &[f64]| values.iter().map(|value| (value - mean).abs().max(1.0)).product::<f64>();
    mean.log2() + values.chunks(16).map(|values| product(values).log2()).sum::<f64>()
}

#[test]
fn the_cut_falls_in_the_wide_gap() {
    let least = |coverages: &[u64]| least_coverage(coverages.to_vec(), &Control::new()).unwrap();
    assert_eq!(least(&[1000, 990, 980, 120, 100]), 980);
    assert_eq!(least(&[500, 501, 499, 500]), 499);
    assert_eq!(least(&[7]), 7);
}
