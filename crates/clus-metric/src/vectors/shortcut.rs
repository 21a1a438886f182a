//! Squared Euclidean distances between long rows as |a|² + |b|² − 2a·b, which takes half the operations.
//!
//! The rows are first moved near the origin. The shortcut is then off by at most `(dims + 4) ε (|a|² + |b|²)`, and
//! typically by the root of that many ε. A result below a fixed share of `|a|² + |b|²` is computed again directly,
//! so those that stay have a relative error of at most `(dims + 4) ε / share`. Small integers give exact results.
//! [Paired](paired) products at most triple these errors.

use std::ops::Range;

use clus_core::{Points, Real};

use super::linear::typical_row;
use super::paired::{self, Paired};
use crate::engine::simd::{Lane, Simd, SimdBase, SimdFloat};
use crate::engine::squared::squared_distance;
use crate::engine::tiles::{Cell, Panels};
use crate::vectorized;

/// Shorter rows gain too little to pay for the check.
pub(super) const LONG_ROW: usize = 16;
/// With fewer coordinates, the products are too small a part of the work for pairing to matter.
const PAIRED_ROW: usize = 96;

pub(super) trait Precision: Lane + Cell {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
    /// The share of `|a|² + |b|²` below which too many digits have cancelled.
    const SHARE: f64;
    /// Below this the products may have underflowed.
    const FLOOR: f64;
}

impl Precision for f32 {
    type Vector<S: Simd> = S::f32s;
    const SHARE: f64 = 1.0 / 32.0;
    const FLOOR: f64 = 1e-28;
}

impl Precision for f64 {
    type Vector<S: Simd> = S::f64s;
    const SHARE: f64 = 1.0 / 1024.0;
    const FLOOR: f64 = 1e-280;
}

#[derive(Debug)]
pub(super) struct Shortcut<F> {
    centre: Vec<F>,
    panels: Panels<F>,
    /// The squared length of each moved row.
    norms: Vec<f64>,
    is_paired: bool,
    /// What each row brings to a key: its squared length, and twice its surplus if the products are paired.
    terms: Vec<f64>,
}

impl<F: Precision> Shortcut<F> {
    pub fn new(points: &Points<'_, F>) -> Self {
        Self::with_pairing(points, points.dims() >= PAIRED_ROW && paired::pays())
    }

    fn with_pairing(points: &Points<'_, F>, is_paired: bool) -> Self {
        let centre = typical_row(points);
        let panels = Panels::new(points.len(), points.dims(), |row| moved(points.row(row), &centre));
        let mut shortcut = Self { centre, panels, norms: Vec::new(), is_paired, terms: Vec::new() };
        vectorized!(simd => for row in points.rows() {
            let (norm, term) = shortcut.norm_and_term(simd, row);
            shortcut.norms.push(norm);
            shortcut.terms.push(term);
        });
        shortcut
    }

    #[inline(always)]
    fn norm_and_term<S: Simd>(&self, simd: S, row: &[F]) -> (f64, f64) {
        let norm = squared_distance(simd, row, &self.centre);
        (norm, if self.is_paired { norm + 2.0 * paired::surplus(row, &self.centre) } else { norm })
    }

    /// Writes the squared distances from `rows` of `source` to `columns` of `stored`, which this was made from.
    pub fn keys(
        &self,
        source: &Points<'_, F>,
        rows: &[usize],
        stored: &Points<'_, F>,
        columns: Range<usize>,
        out: &mut [f64],
    ) {
        vectorized!(simd => {
            let mut values = vec![F::default(); rows.len() * source.dims()];
            for (&row, values) in rows.iter().zip(values.chunks_exact_mut(source.dims())) {
                for (value, moved) in values.iter_mut().zip(moved(source.row(row), &self.centre)) {
                    *value = moved;
                }
            }
            self.products(simd, &values, columns.clone(), out);
            let (norms, terms) = (&self.norms[columns.clone()], &self.terms[columns.clone()]);
            for (&at, out) in rows.iter().zip(out.chunks_exact_mut(columns.len())) {
                let row = source.row(at);
                let (own, own_term) =
                    if std::ptr::eq(source, stored) { (self.norms[at], self.terms[at]) } else { self.norm_and_term(simd, row) };
                let mut any_doubt = false;
                for ((out, other), term) in out.iter_mut().zip(norms).zip(terms) {
                    let key = own_term + term - 2.0 * *out;
                    let sound = (key >= F::SHARE * (own + other) + F::FLOOR) & (key < f64::INFINITY);
                    any_doubt |= !sound;
                    *out = if sound { key } else { -1.0 };
                }
                if any_doubt {
                    for (column, out) in columns.clone().zip(out) {
                        if *out < 0.0 {
                            *out = squared_distance(simd, row, stored.row(column));
                        }
                    }
                }
            }
        });
    }

    /// Each tile nearly fills the registers, of which 512-bit machines have twice as many.
    #[inline(always)]
    fn products<S: Simd>(&self, simd: S, rows: &[F], columns: Range<usize>, out: &mut [f64]) {
        let count = rows.len() / self.centre.len();
        // After tiles of six, tiles of four take the rest, which is eight rows rather than two.
        let sixes = (count / 6).saturating_sub(usize::from(matches!(count % 6, 2 | 3))) * 6;
        let tiled = if self.is_paired { count / 4 * 4 } else { sixes };
        let (rows, other_rows) = rows.split_at(tiled * self.centre.len());
        let (out, other_out) = out.split_at_mut(tiled * columns.len());
        let add = std::convert::identity(
            #[inline(always)]
            |sum: F::Vector<S>, a: F::Vector<S>, b: F::Vector<S>| a.mul_add(b, sum),
        );
        macro_rules! tiles_of {
            ($vectors:literal) => {
                if self.is_paired {
                    self.panels.sweep::<S, F::Vector<S>, 4, $vectors>(simd, rows, columns.clone(), out, Paired);
                    self.panels.sweep::<S, F::Vector<S>, 1, 4>(simd, other_rows, columns, other_out, Paired);
                } else {
                    self.panels.sweep::<S, F::Vector<S>, 6, $vectors>(simd, rows, columns.clone(), out, add);
                    self.panels.fold::<S, F::Vector<S>, 4, $vectors>(simd, other_rows, columns, other_out, add);
                }
            };
        }
        if S::f64s::LEN == 8 { tiles_of!(4) } else { tiles_of!(2) }
    }
}

#[inline(always)]
fn moved<F: Real>(row: &[F], centre: &[F]) -> impl Iterator<Item = F> {
    row.iter().zip(centre).map(|(&value, &centre)| value - centre)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only some processors choose pairing, so the tests of whole metrics may never meet it.
    #[test]
    fn paired_products_of_small_integers_are_exact() {
        for dims in 96..99 {
            let points = Points::from_vec((0..37 * dims).map(|at| (at * at % 23) as f32).collect(), dims).unwrap();
            let (rows, mut keys) = (Vec::from_iter(0..37), vec![0.0; 37 * 37]);
            Shortcut::with_pairing(&points, true).keys(&points, &rows, &points, 0..37, &mut keys);
            for (at, key) in keys.into_iter().enumerate() {
                let pairs = points.row(at / 37).iter().zip(points.row(at % 37));
                assert_eq!(key, pairs.map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>());
            }
        }
    }
}
