//! Lloyd's algorithm: assign each row to its nearest centre, move each centre to the mean of its rows, and repeat.

use clus_core::{Control, Moments, Points, Result};
use clus_metric::engine::simd::Lane;
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;
use rayon::prelude::*;

use super::means::ClusterMeans;
use super::shards::Shards;
use super::sphere;
use crate::nearest::{Method, Sketched, costs};

/// What all runs on one input share.
pub(super) struct Lloyd<'a, F: Lane> {
    pub rows: &'a Sketched<'a, F>,
    pub weights: Option<&'a [f64]>,
    pub method: Method,
    pub max_iter: usize,
    /// Whether the centres are kept at length 1.
    pub spherical: bool,
    /// A run ends once the squared moves of the centres sum to no more than this.
    pub least_shift: f64,
}

/// Where one run ended.
pub(super) struct Run {
    pub centres: Points<'static, f64>,
    pub labels: Vec<u32>,
    pub inertia: f64,
    pub rounds: usize,
    pub converged: bool,
}

impl<F: Lane> Lloyd<'_, F> {
    pub fn run(&self, start: Points<'static, F>, control: &Control) -> Result<Run> {
        let (points, stage) = (self.rows.points, control.stage("k-means rounds", self.max_iter));
        let mut shards = Shards::new(self.rows, self.weights, &self.method, start, control)?;
        let mut means = shards.assign(control)?;
        // Rounding could make the centres cycle. Comparing with a checkpoint at each power of two catches that.
        let mut checkpoint = shards.centres().clone();
        let (mut rounds, mut converged) = (0, false);
        while !converged && rounds < self.max_iter {
            rounds += 1;
            if means.has_empty_cluster() {
                self.refill_empty_clusters(&mut means, &shards);
            }
            let moved = means.centres(shards.centres())?;
            let moved = if self.spherical { sphere::centres(moved, shards.centres())? } else { moved };
            let shift = vectorized!(simd => squared_distance(simd, moved.values(), shards.centres().values()));
            converged = shift <= self.least_shift || moved == checkpoint;
            if rounds.is_power_of_two() {
                checkpoint = moved.clone();
            }
            if shift > 0.0 {
                shards.move_centres(moved, control)?;
                means = shards.assign(control)?;
            }
            stage.advance(1)?;
        }
        let labels = shards.labels();
        let inertia = costs(points, self.weights, shards.centres(), &labels).iter().sum();
        Ok(Run { centres: shards.centres().scaled(1.0)?, labels, inertia, rounds, converged })
    }

    /// Gives each empty cluster the costliest row that another cluster can spare.
    fn refill_empty_clusters(&self, means: &mut ClusterMeans, shards: &Shards<'_, F>) {
        let (points, labels) = (self.rows.points, shards.labels());
        let costs = costs(points, self.weights, shards.centres(), &labels);
        let empty = means.empty_clusters();
        let mut rows: Vec<usize> = (0..costs.len()).filter(|&row| costs[row] > 0.0).collect();
        let costlier = |a: &usize, b: &usize| costs[*b].total_cmp(&costs[*a]).then(a.cmp(b));
        // A cluster withholds at most its last row, so this many candidates are enough.
        let enough = shards.centres().len();
        if rows.len() > enough {
            rows.select_nth_unstable_by(enough, costlier);
            rows.truncate(enough);
        }
        rows.sort_unstable_by(costlier);
        let mut rows = rows.into_iter();
        for cluster in empty {
            let Some(row) = rows.find(|&row| means.count(labels[row] as usize) > 1) else { return };
            let weight = self.weights.map_or(1.0, |weights| weights[row]);
            means.transfer(points.row(row), weight, labels[row] as usize, cluster);
        }
    }
}

/// The mean over the columns of their variances.
pub(crate) fn mean_variance<F: Lane>(points: &Points<'_, F>) -> f64 {
    let dims = points.dims();
    let of_block = |block: &[F]| {
        // Deviations from a row of the block keep their digits far from the origin.
        let (mut sums, mut squares) = (vec![0.0; dims], vec![0.0; dims]);
        vectorized!(_simd => for row in block.chunks_exact(dims) {
            for (((sum, square), value), origin) in sums.iter_mut().zip(&mut squares).zip(row).zip(block) {
                let deviation = value.to_f64() - origin.to_f64();
                *sum += deviation;
                *square += deviation * deviation;
            }
        });
        let weight = (block.len() / dims) as f64;
        let moments = |axis: usize| {
            let shift = sums[axis] / weight;
            Moments { weight, mean: block[axis].to_f64() + shift, squares: squares[axis] - sums[axis] * shift }
        };
        (0..dims).map(moments).collect::<Vec<_>>()
    };
    let mut columns = vec![Moments::default(); dims];
    for block in points.values().par_chunks(2048 * dims).map(of_block).collect::<Vec<_>>() {
        columns.iter_mut().zip(&block).for_each(|(column, part)| column.merge(part));
    }
    columns.iter().map(Moments::variance).sum::<f64>() / dims as f64
}
