//! Tiles of Jensen-Shannon distances.
//!
//! Twice the divergence is `Σ a ln a + Σ b ln b − Σ (a + b) ln(a + b) + 2 ln 2`: one logarithm to a term, and none
//! where a is 0, as it often is in counts.

use std::f64::consts::LN_2;
use std::ops::Range;

use clus_core::{Points, Real};

use crate::engine::math::{ln, map_in_place};
use crate::engine::simd::{Simd, SimdBase, SimdFloat};
use crate::engine::tiles::{Fold, PANEL, Panels, columns_at};
use crate::vectorized;

/// A divergence from entropies is off by some 1e-15, so below this it has lost more than five digits.
const SMALL_DIVERGENCE: f64 = 1e-4;

/// Stored rows that each sum to 1.
#[derive(Debug)]
pub(super) struct Shares {
    /// Each share b, and then b ln b.
    panels: Panels<f64>,
    /// The sum of those terms in each row.
    sums: Vec<f64>,
}

impl Shares {
    pub fn new<F: Real>(points: &Points<'_, F>) -> Self {
        let panels =
            Panels::new(points.len(), 2 * points.dims(), |row| with_terms(points.row(row)).into_iter().flatten());
        Self { panels, sums: points.rows().map(|row| sum_of_terms(&with_terms(row))).collect() }
    }

    /// A distance that has lost too many digits is NaN.
    pub fn distances(&self, source: &Points<'_, f64>, rows: &[usize], columns: Range<usize>, out: &mut [f64]) {
        let values: Vec<[f64; 2]> = rows.iter().flat_map(|&row| with_terms(source.row(row))).collect();
        vectorized!(simd => {
            self.sum_mixed_terms(simd, values.as_flattened(), columns.clone(), out);
            for (row, out) in values.chunks_exact(source.dims()).zip(out.chunks_exact_mut(columns.len())) {
                let own = sum_of_terms(row);
                for (out, other) in out.iter_mut().zip(&self.sums[columns.clone()]) {
                    let divergence = 0.5 * (own + other - *out) + LN_2;
                    *out = if divergence < SMALL_DIVERGENCE { f64::NAN } else { divergence }.sqrt();
                }
            }
        });
    }

    #[inline(always)]
    fn sum_mixed_terms<S: Simd>(&self, simd: S, rows: &[f64], columns: Range<usize>, out: &mut [f64]) {
        self.panels.sweep::<S, S::f64s, 1, 4>(simd, rows, columns, out, Mixed);
    }
}

fn with_terms<F: Real>(shares: &[F]) -> Vec<[f64; 2]> {
    let mut logarithms: Vec<f64> = shares.iter().map(|share| share.to_f64()).collect();
    vectorized!(simd => map_in_place(simd, &mut logarithms, #[inline(always)] |share| ln(simd, share)));
    shares.iter().zip(logarithms).map(|(share, logarithm)| [share.to_f64(), share.to_f64() * logarithm]).collect()
}

fn sum_of_terms(row: &[[f64; 2]]) -> f64 {
    row.iter().map(|[_, term]| term).sum()
}

/// The sum of (a + b) ln(a + b).
#[derive(Clone, Copy)]
struct Mixed;

impl<S: Simd> Fold<S, S::f64s> for Mixed {
    #[inline(always)]
    fn tile<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: [&[f64]; ROWS],
        lines: [&[[f64; PANEL]]; VECTORS],
        dims: usize,
    ) -> [[S::f64s; VECTORS]; ROWS] {
        let mut sums = [[S::f64s::splat(simd, 0.0); VECTORS]; ROWS];
        for (row, sums) in rows.into_iter().zip(&mut sums) {
            for at in (0..dims).step_by(2) {
                let columns: [S::f64s; VECTORS] = columns_at(simd, lines, at + usize::from(row[at] == 0.0));
                if row[at] == 0.0 {
                    for vector in 0..VECTORS {
                        sums[vector] += columns[vector];
                    }
                } else {
                    for vector in 0..VECTORS {
                        let both = columns[vector] + row[at];
                        sums[vector] = both.mul_add(ln(simd, both), sums[vector]);
                    }
                }
            }
        }
        sums
    }
}
