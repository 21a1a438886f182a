//! The matrix L = D − W of a graph, with the masses M of the problem L u = λ M u.

use clus_core::threads::{self, OnThreads};
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Simd, SimdBase, SimdFloat};
use clus_metric::vectorized;
use nalgebra::DMatrix;

use super::panels::{Line, lanes};
use crate::Adjacency;

/// Weights are raised to this share of the largest, so that no product or reciprocal leaves the range of `f64`.
const LEAST_WEIGHT: f64 = 1e-200;

/// About the number of entries that is worth a thread.
const BLOCK_ENTRIES: usize = 1 << 15;

pub(in crate::spectral) struct Laplacian {
    pub rows: Adjacency,
    /// The diagonal of D.
    pub degrees: Vec<f64>,
    /// The diagonal of M.
    pub masses: Vec<f64>,
}

impl Laplacian {
    /// The problem with M = D, and the weight that now counts as 1.
    ///
    /// A node without edges gets the degree 1 and so the eigenvalue 1, which is the limit as a node's edges fade.
    pub fn normalised(mut rows: Adjacency) -> (Self, f64) {
        let unit = rows
            .weights
            .chunks(BLOCK_ENTRIES)
            .par_map(|part| part.iter().copied().fold(0.0, f64::max))
            .into_iter()
            .fold(0.0, f64::max);
        rows.weights.chunks_mut(BLOCK_ENTRIES).par_each(|part| {
            part.iter_mut().for_each(|weight| *weight = (*weight / unit).max(LEAST_WEIGHT));
        });
        let Self { rows, mut degrees, .. } = Self::with_masses(rows, Vec::new());
        degrees.iter_mut().filter(|degree| **degree == 0.0).for_each(|degree| *degree = 1.0);
        (Self { rows, masses: degrees.clone(), degrees }, unit)
    }

    pub fn with_masses(rows: Adjacency, masses: Vec<f64>) -> Self {
        let degrees = threads::tabulate(rows.len(), 1024, |node| rows.weights[rows.span(node)].iter().sum());
        Self { degrees, rows, masses }
    }

    pub fn len(&self) -> usize {
        self.degrees.len()
    }

    /// The work of one product.
    pub fn cost(&self) -> usize {
        self.rows.weights.len() + self.len()
    }

    /// L + shift · M.
    pub fn to_dense(&self, shift: f64) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.len(), self.len());
        for node in 0..self.len() {
            self.rows.row(node).for_each(|(other, weight)| matrix[(other, node)] = -weight);
            matrix[(node, node)] = self.degrees[node] + shift * self.masses[node];
        }
        matrix
    }

    /// Sets each line of `out` to `finish` of the node and its line of L · `vectors`. `finish` must be inlined.
    pub(super) fn multiply(&self, vectors: &[Line], out: &mut [Line], finish: impl Fn(usize, Line) -> Line + Sync) {
        let block = (BLOCK_ENTRIES * self.len() / self.cost().max(1)).max(1);
        out.chunks_mut(block).enumerate().par_each(|(at, out)| {
            vectorized!(simd => for (node, out) in (at * block..).zip(out.iter_mut()) {
                let (sum, own, degree) = (self.neighbour_sum(simd, node, vectors), vectors[node], self.degrees[node]);
                *out = finish(node, lanes(|lane| degree * own[lane] - sum[lane]));
            });
        });
    }

    #[inline(always)]
    fn neighbour_sum<S: Simd>(&self, simd: S, node: usize, vectors: &[Line]) -> Line {
        /// A row this long repays four sums that need not wait for each other.
        const LONG_ROW: usize = 32;
        let span = self.rows.span(node);
        let (mut others, mut weights) = (&self.rows.neighbours[span.clone()], &self.rows.weights[span]);
        let mut sum = f64x8::splat(simd, 0.0);
        if others.len() >= LONG_ROW {
            let (other_fours, weight_fours, mut sums);
            ((other_fours, others), (weight_fours, weights), sums) =
                (others.as_chunks::<4>(), weights.as_chunks::<4>(), [sum; 4]);
            for (others, weights) in other_fours.iter().zip(weight_fours) {
                for at in 0..4 {
                    sums[at] =
                        f64x8::load_array_ref(simd, &vectors[others[at] as usize]).mul_add(weights[at], sums[at]);
                }
            }
            sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
        for (&other, &weight) in others.iter().zip(weights) {
            sum = f64x8::load_array_ref(simd, &vectors[other as usize]).mul_add(weight, sum);
        }
        sum.into()
    }
}
