//! The mutual information that two labellings have on average when the rows of one are shuffled.
//!
//! The count in a cell is then hypergeometric, and depends only on the two groups' sizes. So each pair of sizes is
//! worked out once, from the likeliest count outwards until the chances vanish.

use clus_core::{Control, Result};
use rayon::prelude::*;

/// Counts this much less likely than the likeliest add less than rounding does.
const NEGLIGIBLE: f64 = 1e-20;

pub fn expected_information(sizes: [&[usize]; 2], control: &Control) -> Result<f64> {
    let len = sizes[0].iter().sum::<usize>() as f64;
    let [first, second] = sizes.map(distinct);
    let of_size = |&(a, repeats): &(f64, f64)| {
        control.check()?;
        Ok(repeats * second.iter().map(|&(b, repeats)| repeats * of_cell(a, b, len)).sum::<f64>())
    };
    Ok(first.par_iter().with_min_len(8).map(of_size).collect::<Result<Vec<_>>>()?.iter().sum())
}

/// Each size, and how many groups have it.
fn distinct(sizes: &[usize]) -> Vec<(f64, f64)> {
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable();
    sizes.chunk_by(|a, b| a == b).map(|run| (run[0] as f64, run.len() as f64)).collect()
}

/// The expected term of the cell between groups of `a` and `b` of the `len` rows.
fn of_cell(a: f64, b: f64, len: f64) -> f64 {
    let term = |count: f64| if count > 0.0 { count / len * (count * len / (a * b)).ln() } else { 0.0 };
    // P(count + 1) / P(count). It is 0 at the largest count, and infinite just below the least.
    let rise = |count: f64| (a - count) * (b - count) / ((count + 1.0) * (len - a - b + count + 1.0));
    let likeliest = ((a + 1.0) * (b + 1.0) / (len + 2.0)).floor();
    let (mut chances, mut sum) = (1.0, term(likeliest));
    for step in [1.0, -1.0] {
        let (mut count, mut chance) = (likeliest, 1.0);
        while chance > NEGLIGIBLE {
            chance = if step > 0.0 { chance * rise(count) } else { chance / rise(count - 1.0) };
            count += step;
            chances += chance;
            sum += chance * term(count);
        }
    }
    sum / chances
}
