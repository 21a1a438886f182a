//! Running sums of each cluster over one shard, updated only for the rows that move.
//!
//! Sums are of deviations from an anchor, the first row that joined, so identical rows have an exact mean and data
//! far from the origin keeps its digits.

use clus_core::Points;
use clus_metric::engine::memory::prefetch;
use clus_metric::engine::simd::{Lane, Simd};
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;

use super::means::ClusterMeans;
use crate::nearest::{Block, Move, UNASSIGNED};

/// Sums lose about `f64::EPSILON` of all that passed through them. Past this ratio to what they now hold, as when a
/// far outlier has left, they are made afresh.
const MOST_TURNOVER: f64 = 1e6;

#[derive(Debug, Clone, Copy, Default)]
struct Cluster {
    count: usize,
    anchor: usize,
    anchor_length: f64,
    weight: f64,
    weight_turnover: f64,
    /// The weighted lengths of the rows now held, and of all that were added or removed.
    bulk: f64,
    bulk_turnover: f64,
}

pub(super) struct Tally<'a, F: Lane> {
    points: &'a Points<'a, F>,
    weights: Option<&'a [f64]>,
    clusters: Vec<Cluster>,
    deviations: Vec<f64>,
}

impl<'a, F: Lane> Tally<'a, F> {
    pub fn new(points: &'a Points<'a, F>, weights: Option<&'a [f64]>, clusters: usize) -> Self {
        let deviations = clus_metric::engine::memory::zeros(clusters * points.dims());
        Self { points, weights, clusters: vec![Cluster::default(); clusters], deviations }
    }

    pub fn apply(&mut self, moves: &[Move]) {
        let zeros = vec![F::default(); self.points.dims()];
        vectorized!(simd => for (at, step) in moves.iter().enumerate() {
            if let Some(coming) = moves.get(at + 8) {
                prefetch(&self.points.row(coming.row as usize)[..zeros.len().min(32)]);
            }
            self.apply_one(simd, step, &zeros);
        });
    }

    #[inline(always)]
    fn apply_one<S: Simd>(&mut self, simd: S, step: &Move, zeros: &[F]) {
        let row = step.row as usize;
        let weight = self.weights.map_or(1.0, |weights| weights[row]);
        if weight > 0.0 {
            let length = squared_distance(simd, self.points.row(row), zeros).sqrt();
            if step.from != UNASSIGNED {
                self.add(step.from as usize, row, -weight, length);
            }
            self.add(step.to as usize, row, weight, length);
        }
    }

    /// A negative weight removes the row.
    #[inline(always)]
    fn add(&mut self, cluster: usize, row: usize, weight: f64, length: f64) {
        let deviations = &mut self.deviations[cluster * self.points.dims()..][..self.points.dims()];
        let cluster = &mut self.clusters[cluster];
        if cluster.count == 0 {
            *cluster = Cluster { anchor: row, anchor_length: length, ..Cluster::default() };
            deviations.fill(0.0);
        }
        cluster.count = if weight > 0.0 { cluster.count + 1 } else { cluster.count - 1 };
        cluster.weight += weight;
        cluster.weight_turnover += weight.abs();
        cluster.bulk += weight * length;
        cluster.bulk_turnover += weight.abs() * (length + cluster.anchor_length);
        for ((sum, value), anchor) in
            deviations.iter_mut().zip(self.points.row(row)).zip(self.points.row(cluster.anchor))
        {
            *sum += weight * (value.to_f64() - anchor.to_f64());
        }
    }

    pub fn has_lost_digits(&self) -> bool {
        self.clusters.iter().filter(|cluster| cluster.count > 0).any(|cluster| {
            cluster.bulk_turnover > MOST_TURNOVER * cluster.bulk
                || cluster.weight_turnover > MOST_TURNOVER * cluster.weight
        })
    }

    /// Starts again from the labels of these blocks.
    pub fn recount(&mut self, blocks: &[Block<'_>]) {
        self.clusters.fill(Cluster::default());
        for block in blocks {
            let mut moves = Vec::new();
            block.for_members(|row, to| moves.push(Move { row: row as u32, from: UNASSIGNED, to }));
            self.apply(&moves);
        }
    }

    pub fn merge_into(&self, means: &mut ClusterMeans) {
        let clusters = self.clusters.iter().zip(self.deviations.chunks_exact(self.points.dims())).enumerate();
        vectorized!(_simd => for (at, (cluster, deviations)) in clusters.filter(|(_, (cluster, _))| cluster.count > 0) {
            let anchor = self.points.row(cluster.anchor);
            let mean = anchor.iter().zip(deviations).map(|(anchor, sum)| anchor.to_f64() + sum / cluster.weight);
            means.merge(at, cluster.count, cluster.weight, mean);
        });
    }
}
