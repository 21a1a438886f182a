//! Whether clusters come back when the rows are resampled (Hennig, 2007).

use clus_core::{Error, Labels, Moments, Result};

use super::sample_rows;
use crate::Contingency;

/// How well a clustering is found again in random samples of its rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Stability {
    /// For each cluster, the mean Jaccard similarity to the nearest match in a sample's clusters. Above 0.75 counts as
    /// stable, and below 0.5 as dissolved. It is NaN for a cluster that no sample had a row of.
    pub clusters: Vec<f64>,
    /// The mean adjusted Rand index between a sample's labels and the original ones.
    pub agreement: f64,
}

impl Stability {
    /// Draws `rounds` samples, each a `share` of the rows without replacement, and has `cluster` label their rows.
    /// A copy of a row would raise the density there, which is why this is no bootstrap.
    pub fn measure<E: From<Error>>(
        labels: &Labels,
        rounds: usize,
        share: f64,
        seed: u64,
        mut cluster: impl FnMut(&[usize]) -> Result<Labels, E>,
    ) -> Result<Self, E> {
        Error::check_repeats("the number of rounds", rounds)?;
        if !(share > 0.0 && share < 1.0) {
            return Err(Error::parameter("the share of the rows", "above 0 and below 1", share).into());
        }
        if labels.cluster_count() > labels.len() {
            return Err(Error::Data("clusters must be numbered from 0, with fewer numbers than rows".into()).into());
        }
        let (mut matches, mut agreement) = (vec![Moments::default(); labels.cluster_count()], Moments::default());
        for round in 0..rounds as u64 {
            let count = (share * labels.len() as f64).ceil() as usize;
            let rows = sample_rows(labels.len(), count, seed.wrapping_add(round));
            let before = labels.select(&rows);
            let after = cluster(&rows)?;
            let table = Contingency::new(&before, &after)?;
            agreement.add(table.adjusted_rand(), 1.0);
            for (&row, best) in table.first_rows()[0].iter().zip(best_matches(&table, &after)) {
                before.cluster(row).into_iter().for_each(|cluster| matches[cluster].add(best, 1.0));
            }
        }
        let mean = |moments: &Moments| if moments.weight > 0.0 { moments.mean } else { f64::NAN };
        Ok(Self { clusters: matches.iter().map(mean).collect(), agreement: agreement.mean })
    }
}

/// For each class of the table, its highest Jaccard similarity to a cluster of `after` other than noise.
fn best_matches(table: &Contingency, after: &Labels) -> Vec<f64> {
    let [classes, clusters] = table.sizes();
    let mut best = vec![0.0_f64; classes.len()];
    for cell in table.cells().iter().filter(|cell| after.cluster(table.first_rows()[1][cell.cluster]).is_some()) {
        let union = classes[cell.class] + clusters[cell.cluster] - cell.count;
        best[cell.class] = best[cell.class].max(cell.count as f64 / union as f64);
    }
    best
}
