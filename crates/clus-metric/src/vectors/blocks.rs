//! Each formula as a tile kernel: a term that is summed over the coordinates, and a pass that finishes the sums.

use std::f64::consts::LN_2;
use std::hint::black_box;
use std::ops::Range;

use clus_core::{Curve, Norm};

use super::formula::{Formula, ratio};
use crate::engine::math::{asin, exp, ln, map_in_place};
use crate::engine::simd::{Select, Simd, SimdBase, SimdFloat};
use crate::engine::tiles::Panels;
use crate::vectorized;

/// A divergence from entropies is off by some 1e-15, so below this it has lost more than five digits.
const SMALL_DIVERGENCE: f64 = 1e-4;
/// A sum of powers outside this range may have overflowed, or lost terms to underflow.
const SAFE_POWERS: Range<f64> = 1e-280..1e300;

/// Some rows, one after another, against a range of packed columns.
pub(super) struct Block<'a> {
    pub rows: &'a [f64],
    pub dims: usize,
    pub panels: &'a Panels<f64>,
    pub columns: Range<usize>,
    /// For Jensen-Shannon, the [`negative_entropy`] of every packed item.
    pub entropies: &'a [f64],
}

/// Folds `$term` over a block, in tiles of `$rows` rows.
macro_rules! fold {
    ($block:expr, $out:expr, $rows:literal, |$simd:ident, $sum:ident, $a:ident, $b:ident| $term:expr) => {{
        vectorized!($simd => $block.fold::<_, $rows>($simd, $out, #[inline(always)] move |$sum, $a, $b| $term))
    }};
}

/// Replaces each of `$values` by `$image`.
macro_rules! map {
    ($values:expr, |$simd:ident, $x:ident| $image:expr) => {{
        vectorized!($simd => map_in_place($simd, $values, #[inline(always)] move |$x| $image))
    }};
}

impl Block<'_> {
    /// Writes the distances. Returns whether any may be infinite or NaN, which asks for the formula of one pair.
    pub fn distances(&self, formula: Formula, out: &mut [f64]) -> bool {
        match formula {
            Formula::Norm(norm, curve) => {
                self.keys(norm, out);
                apply_curve(curve, out);
            }
            Formula::Minkowski { p, factor } => self.minkowski(p, factor, out),
            Formula::Canberra => fold!(self, out, 4, |simd, sum, a, b| {
                let whole = a.abs() + b.abs();
                sum + (a - b).abs() / whole.simd_eq(0.0).select(splat(simd, 1.0), whole)
            }),
            Formula::BrayCurtis => {
                let mut wholes = vec![0.0; out.len()];
                fold!(self, &mut wholes, 4, |simd, sum, a, b| sum + (a + b).abs());
                self.keys(Norm::Manhattan, out);
                vectorized!(_simd => out.iter_mut().zip(wholes).for_each(|(out, whole)| *out = ratio(*out, whole)));
            }
            Formula::JensenShannon => self.jensen_shannon(out),
            Formula::Mismatches => {
                fold!(self, out, 4, |simd, sum, a, b| sum + a.simd_eq(b).select(splat(simd, 0.0), splat(simd, 1.0)));
                let dims = self.dims as f64;
                map!(out, |simd, count| count / dims);
            }
        }
        matches!(formula, Formula::Minkowski { .. } | Formula::BrayCurtis | Formula::JensenShannon)
    }

    #[inline(always)]
    fn fold<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        out: &mut [f64],
        add: impl Fn(S::f64s, S::f64s, S::f64s) -> S::f64s + Copy,
    ) {
        self.panels.fold::<S, S::f64s, ROWS, 2>(simd, self.rows, self.columns.clone(), out, add);
    }

    fn keys(&self, norm: Norm, out: &mut [f64]) {
        // Multiplying by 1 moves the addition to the multipliers, which would be idle. It rounds the same.
        let one = black_box(1.0);
        match norm {
            Norm::Euclidean => fold!(self, out, 4, |simd, sum, a, b| sum + (a - b) * (a - b)),
            Norm::Manhattan => fold!(self, out, 4, |simd, sum, a, b| (a - b).abs().mul_add(one, sum)),
            Norm::Chebyshev => fold!(self, out, 4, |simd, most, a, b| most.max((a - b).abs())),
        }
    }

    fn minkowski(&self, p: f64, factor: f64, out: &mut [f64]) {
        if p.fract() == 0.0 && p <= 16.0 {
            let p = p as u32;
            fold!(self, out, 1, |simd, sum, a, b| {
                let gap = (a - b).abs();
                let mut power = gap * gap;
                for _ in 3..p {
                    power *= gap;
                }
                power.mul_add(gap, sum)
            });
        } else {
            fold!(self, out, 1, |simd, sum, a, b| {
                let gap = (a - b).abs();
                gap.simd_eq(0.0).select(sum, sum + exp(simd, ln(simd, gap) * p))
            });
        }
        map!(out, |simd, sum| {
            let safe = sum.simd_ge(SAFE_POWERS.start) & sum.simd_lt(SAFE_POWERS.end);
            safe.select(exp(simd, ln(simd, sum) * p.recip()) * factor, splat(simd, f64::NAN))
        });
    }

    /// Twice the divergence is `Σ a ln a + Σ b ln b − Σ (a + b) ln(a + b) + 2 ln 2`: one logarithm to a term.
    fn jensen_shannon(&self, out: &mut [f64]) {
        fold!(self, out, 1, |simd, sum, a, b| (a + b).mul_add(ln(simd, a + b), sum));
        for (row, out) in self.rows.chunks_exact(self.dims).zip(out.chunks_exact_mut(self.columns.len())) {
            let own = negative_entropy(row);
            for (out, other) in out.iter_mut().zip(&self.entropies[self.columns.clone()]) {
                *out = 0.5 * (own + other - *out) + LN_2;
            }
        }
        map!(out, |simd, divergence| {
            divergence.simd_lt(SMALL_DIVERGENCE).select(splat(simd, f64::NAN), divergence.sqrt())
        });
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f64) -> S::f64s {
    S::f64s::splat(simd, value)
}

pub(super) fn negative_entropy(shares: &[f64]) -> f64 {
    let mut terms = shares.to_vec();
    map!(&mut terms, |simd, share| share * ln(simd, share));
    terms.iter().sum()
}

/// Replaces keys by distances.
pub(super) fn apply_curve(curve: Curve, keys: &mut [f64]) {
    match curve {
        Curve::Linear(1.0) | Curve::LowerBound => {}
        Curve::Linear(factor) => map!(keys, |simd, key| key * factor),
        Curve::Root(factor) => map!(keys, |simd, key| key.sqrt() * factor),
        Curve::Arc => map!(keys, |simd, key| asin(simd, (key.sqrt() * 0.5).min(1.0)) * 2.0),
    }
}
