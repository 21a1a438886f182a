//! Cophenetic distances: the height at which two items first share a cluster.

use clus_core::threads::OnThreads;
use clus_core::{Control, Dissimilarity, Error, Laws, Moments, Result};

use super::Dendrogram;

/// The cophenetic distances of a tree, each found in constant time. [`pdist`](clus_metric::pdist) lists them.
///
/// Each gap between two neighbouring leaves belongs to one merge, and two items meet in the latest merge between them.
#[derive(Debug, Clone)]
pub struct Cophenetic {
    positions: Vec<usize>,
    heights: Vec<f64>,
    /// `latest[level][gap]` is the latest merge among the 2^level gaps from `gap` on.
    latest: Vec<Vec<u32>>,
}

impl Dendrogram {
    /// The cophenetic distances, in O(n log n) memory.
    pub fn cophenetic(&self) -> Cophenetic {
        let mut positions = self.first_positions();
        let mut gaps = vec![0; self.merges.len()];
        self.merges.iter().zip(0..).for_each(|(merge, at)| gaps[positions[merge.children[1]] - 1] = at);
        positions.truncate(self.len());
        let mut latest = vec![gaps];
        for level in 0..self.merges.len().max(1).ilog2() as usize {
            let runs: &Vec<u32> = &latest[level];
            latest.push(runs.iter().zip(&runs[1 << level..]).map(|(&a, &b)| a.max(b)).collect());
        }
        Cophenetic { positions, heights: self.heights(), latest }
    }
}

impl Cophenetic {
    /// Pearson's correlation with the distances that the tree was made from: near 1 where the tree keeps them well.
    /// It is NaN where either kind is constant. No matrix is stored.
    pub fn correlation(&self, original: &dyn Dissimilarity, control: &Control) -> Result<f64> {
        let len = self.len();
        Error::check_shape("items in the distances", len, original.len())?;
        // The moments of the tree's distances, of the original ones, and of their differences.
        let of_row = |row: usize| {
            control.check()?;
            let (mut ours, mut theirs) = (vec![0.0; len - row - 1], vec![0.0; len - row - 1]);
            self.block(&[row], row + 1..len, &mut ours)?;
            original.block(&[row], row + 1..len, &mut theirs)?;
            let differences: Vec<f64> = ours.iter().zip(&theirs).map(|(a, b)| a - b).collect();
            Ok([ours, theirs, differences].map(|values| {
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                Moments {
                    weight: values.len() as f64,
                    mean,
                    squares: values.iter().map(|value| (value - mean).powi(2)).sum(),
                }
            }))
        };
        let mut all = [Moments::default(); 3];
        for row in (0..len - 1).par_try_map(of_row)? {
            all.iter_mut().zip(&row).for_each(|(all, row)| all.merge(row));
        }
        let [ours, theirs, differences] = all.map(|moments| moments.squares);
        let spread = ours.sqrt() * theirs.sqrt();
        Ok(if spread > 0.0 { (0.5 * (ours + theirs - differences) / spread).clamp(-1.0, 1.0) } else { f64::NAN })
    }
}

impl Dissimilarity for Cophenetic {
    fn len(&self) -> usize {
        self.positions.len()
    }

    #[inline]
    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        let (first, end) = (self.positions[a].min(self.positions[b]), self.positions[a].max(self.positions[b]));
        let Some(level) = (end - first).checked_ilog2() else { return Ok(0.0) };
        let runs = &self.latest[level as usize];
        Ok(self.heights[runs[first].max(runs[end - (1 << level)]) as usize])
    }

    fn laws(&self) -> Laws {
        Laws { zero_self_distance: true, ..Laws::default() }
    }
}
