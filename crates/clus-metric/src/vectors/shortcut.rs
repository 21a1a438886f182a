//! Squared Euclidean distances between long rows as |a|² + |b|² − 2a·b, which takes half the operations.
//!
//! The rows are first moved near the origin. The shortcut is then off by at most `(dims + 4) ε (|a|² + |b|²)`, and
//! typically by the root of that many ε. A result below a fixed share of `|a|² + |b|²` is computed again directly,
//! so those that stay have a relative error of at most `(dims + 4) ε / share`. Small integers give exact results.
//! [Paired](paired) products at most triple these errors.

use std::ops::Range;

use clus_core::{Curve, Points, Real};

use super::blocks::apply_curve;
use super::linear::typical_row;
use super::paired::{self, Paired};
use super::sparse;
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

/// How the dot products are summed.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kernel {
    Plain,
    Paired,
    Sparse,
}

#[derive(Debug)]
pub(super) struct Shortcut<F> {
    centre: Vec<F>,
    panels: Panels<F>,
    /// The squared length of each moved row.
    norms: Vec<f64>,
    kernel: Kernel,
    /// What each row brings to a key: its squared length, and twice its surplus if the products are paired.
    terms: Vec<f64>,
}

impl<F: Precision> Shortcut<F> {
    pub fn new(points: &Points<'_, F>) -> Self {
        let dense = if points.dims() >= PAIRED_ROW && paired::pays() { Kernel::Paired } else { Kernel::Plain };
        match sparse::origin(points) {
            Some(origin) => Self::with_kernel(points, origin, Kernel::Sparse),
            None => Self::with_kernel(points, typical_row(points), dense),
        }
    }

    fn with_kernel(points: &Points<'_, F>, centre: Vec<F>, kernel: Kernel) -> Self {
        let row = |row: usize| moved(points.row(row), &centre);
        let panels = match kernel {
            Kernel::Sparse => sparse::pack(points.len(), points.dims(), row),
            _ => Panels::new(points.len(), points.dims(), row),
        };
        let mut shortcut = Self { centre, panels, norms: Vec::new(), kernel, terms: Vec::new() };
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
        (norm, if self.kernel == Kernel::Paired { norm + 2.0 * paired::surplus(row, &self.centre) } else { norm })
    }

    /// Writes the distances under `curve` from `rows` of `source` to `columns` of `stored`, which this was made from.
    pub fn distances(
        &self,
        curve: Curve,
        source: &Points<'_, F>,
        rows: &[usize],
        stored: &Points<'_, F>,
        columns: Range<usize>,
        out: &mut [f64],
    ) {
        vectorized!(simd => {
            let mut values = Vec::with_capacity(rows.len() * source.dims());
            for &row in rows {
                values.extend(moved(source.row(row), &self.centre));
            }
            match self.kernel {
                Kernel::Sparse => sparse::products(&values, source.dims(), &self.panels, columns.clone(), out),
                _ => self.products(simd, &values, columns.clone(), out),
            }
            let (norms, terms) = (&self.norms[columns.clone()], &self.terms[columns.clone()]);
            for (&at, out) in rows.iter().zip(out.chunks_exact_mut(columns.len())) {
                let row = source.row(at);
                let (own, own_term) =
                    if std::ptr::eq(source, stored) { (self.norms[at], self.terms[at]) } else { self.norm_and_term(simd, row) };
                // Roots take the divider alone, so they hide the rest of this loop.
                let any_doubt = match curve {
                    Curve::Root(factor) => finish::<F>(own, own_term, norms, terms, out, #[inline(always)] move |key| key.sqrt() * factor),
                    _ => finish::<F>(own, own_term, norms, terms, out, #[inline(always)] |key| key),
                };
                for (column, out) in columns.clone().zip(out).take_while(|_| any_doubt).filter(|(_, out)| **out < 0.0) {
                    let key = squared_distance(simd, row, stored.row(column));
                    *out = if let Curve::Root(_) = curve { curve.distance(key) } else { key };
                }
            }
        });
        if !matches!(curve, Curve::Root(_)) {
            apply_curve(curve, out);
        }
    }

    /// Each tile nearly fills the registers, of which 512-bit machines have twice as many.
    #[inline(always)]
    fn products<S: Simd>(&self, simd: S, rows: &[F], columns: Range<usize>, out: &mut [f64]) {
        let count = rows.len() / self.centre.len();
        // After tiles of six, tiles of four take the rest, which is eight rows rather than two.
        let sixes = (count / 6).saturating_sub(usize::from(matches!(count % 6, 2 | 3))) * 6;
        let tiled = if self.kernel == Kernel::Paired { count / 4 * 4 } else { sixes };
        let (rows, other_rows) = rows.split_at(tiled * self.centre.len());
        let (out, other_out) = out.split_at_mut(tiled * columns.len());
        let add = std::convert::identity(
            #[inline(always)]
            |sum: F::Vector<S>, a: F::Vector<S>, b: F::Vector<S>| a.mul_add(b, sum),
        );
        macro_rules! tiles_of {
            ($vectors:literal) => {
                if self.kernel == Kernel::Paired {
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

/// Turns a row's products into the `image` of each key, or -1 where too much has cancelled. Says whether any did.
#[inline(always)]
fn finish<F: Precision>(
    own: f64,
    own_term: f64,
    norms: &[f64],
    terms: &[f64],
    out: &mut [f64],
    image: impl Fn(f64) -> f64,
) -> bool {
    let mut any_doubt = false;
    for ((out, other), term) in out.iter_mut().zip(norms).zip(terms) {
        let key = own_term + term - 2.0 * *out;
        let (sound, image) = ((key >= F::SHARE * (own + other) + F::FLOOR) & (key < f64::INFINITY), image(key));
        any_doubt |= !sound;
        *out = if sound { image } else { -1.0 };
    }
    any_doubt
}

#[inline(always)]
fn moved<F: Real>(row: &[F], centre: &[F]) -> impl Iterator<Item = F> {
    row.iter().zip(centre).map(|(&value, &centre)| value - centre)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The processor and the data choose the kernel, so the tests of whole metrics may never meet one.
    fn every_kernel_is_exact_on_small_integers<F: Precision>() {
        for (dims, columns) in [(96, 0..205), (97, 16..200), (128, 95..97), (131, 204..205)] {
            let values = (0..205 * dims).map(|at| F::from_f64(((at * at % 23) as f64 - 9.0).max(0.0)));
            let (points, rows) = (Points::from_vec(values.collect(), dims).unwrap(), Vec::from_iter(90..101));
            for kernel in [Kernel::Plain, Kernel::Paired, Kernel::Sparse] {
                let mut keys = vec![0.0; rows.len() * columns.len()];
                let shortcut = Shortcut::with_kernel(&points, typical_row(&points), kernel);
                shortcut.distances(Curve::Linear(1.0), &points, &rows, &points, columns.clone(), &mut keys);
                for (at, key) in keys.into_iter().enumerate() {
                    let [a, b] =
                        [rows[at / columns.len()], columns.start + at % columns.len()].map(|at| points.row(at));
                    assert_eq!(
                        key,
                        a.iter().zip(b).map(|(&a, &b)| (a - b).to_f64().powi(2)).sum::<f64>(),
                        "{kernel:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn every_kernel_is_exact() {
        every_kernel_is_exact_on_small_integers::<f32>();
        every_kernel_is_exact_on_small_integers::<f64>();
    }
}
