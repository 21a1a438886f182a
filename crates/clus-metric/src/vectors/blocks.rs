//! Each formula as a tile kernel: a term that is summed over the coordinates, and a pass that finishes the sums.

use std::hint::black_box;
use std::ops::Range;

use clus_core::{Curve, Norm};

use super::formula::{Formula, ratio};
use crate::engine::math::{asin, exp, ln, map_in_place};
use crate::engine::simd::{Select, Simd, SimdBase, SimdFloat};
use crate::engine::tiles::{Fold, PANEL, Panels};
use crate::vectorized;

/// A sum of powers outside this range may have overflowed, or lost terms to underflow.
const SAFE_POWERS: Range<f64> = 1e-280..1e300;

/// Some rows, one after another, against a range of packed columns.
pub(super) struct Block<'a> {
    pub rows: &'a [f64],
    pub dims: usize,
    pub panels: &'a Panels<f64>,
    pub columns: Range<usize>,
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
            Formula::Norm(Norm::Euclidean, Curve::Root(factor)) => self.squares(Some(factor), out),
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
            Formula::JensenShannon => unreachable!("shares have a kernel of their own"),
            Formula::Mismatches => {
                fold!(self, out, 4, |simd, sum, a, b| sum + a.simd_eq(b).select(splat(simd, 0.0), splat(simd, 1.0)));
                let dims = self.dims as f64;
                map!(out, |simd, count| count / dims);
            }
        }
        matches!(formula, Formula::Minkowski { .. } | Formula::BrayCurtis)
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
            Norm::Euclidean => self.squares(None, out),
            Norm::Manhattan => fold!(self, out, 4, |simd, sum, a, b| (a - b).abs().mul_add(one, sum)),
            Norm::Chebyshev => fold!(self, out, 4, |simd, most, a, b| most.max((a - b).abs())),
        }
    }

    fn squares(&self, root_factor: Option<f64>, out: &mut [f64]) {
        #[inline(always)]
        fn typed<S: Simd>(simd: S, block: &Block<'_>, squares: Squares, out: &mut [f64]) {
            block.panels.fold::<S, S::f64s, 4, 2>(simd, block.rows, block.columns.clone(), out, squares);
        }
        vectorized!(simd => typed(simd, self, Squares { root_factor }, out));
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
}

/// The sum of squared gaps, or a multiple of its root. Roots take the divider alone, so the next tile hides them.
#[derive(Clone, Copy)]
struct Squares {
    root_factor: Option<f64>,
}

impl<S: Simd> Fold<S, S::f64s> for Squares {
    #[inline(always)]
    fn tile<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        rows: [&[f64]; ROWS],
        lines: [&[[f64; PANEL]]; VECTORS],
        dims: usize,
    ) -> [[S::f64s; VECTORS]; ROWS] {
        let add = std::convert::identity(
            #[inline(always)]
            |sum: S::f64s, a: S::f64s, b: S::f64s| sum + (a - b) * (a - b),
        );
        let mut sums = add.tile(simd, rows, lines, dims);
        if let Some(factor) = self.root_factor {
            for sum in sums.as_flattened_mut() {
                *sum = sum.sqrt() * factor;
            }
        }
        sums
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f64) -> S::f64s {
    S::f64s::splat(simd, value)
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
