//! Squared Euclidean distances between long rows as |a|² + |b|² − 2a·b, which takes half the operations.
//!
//! The rows are first moved near the origin. The shortcut is then off by at most `(dims + 4) ε (|a|² + |b|²)`, and
//! typically by the root of that many ε. A result below a fixed share of `|a|² + |b|²` is computed again directly,
//! so those that stay have a relative error of at most `(dims + 4) ε / share`. Small integers give exact results.

use std::ops::Range;

use clus_core::{Points, Real};

use super::linear::typical_row;
use crate::engine::simd::{Lane, Simd, SimdBase, SimdFloat};
use crate::engine::squared::squared_distance;
use crate::engine::tiles::{Cell, Panels};
use crate::vectorized;

/// Shorter rows gain too little to pay for the check.
pub(super) const LONG_ROW: usize = 16;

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
}

impl<F: Precision> Shortcut<F> {
    pub fn new(points: &Points<'_, F>) -> Self {
        let centre = typical_row(points);
        let panels = Panels::new(points.len(), points.dims(), |row| moved(points.row(row), &centre));
        let mut norms = Vec::with_capacity(points.len());
        vectorized!(simd => for row in points.rows() {
            norms.push(squared_distance(simd, row, &centre));
        });
        Self { centre, panels, norms }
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
            let mut values = Vec::with_capacity(rows.len() * source.dims());
            for &row in rows {
                values.extend(moved(source.row(row), &self.centre));
            }
            self.products(simd, &values, columns.clone(), out);
            let norms = &self.norms[columns.clone()];
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(columns.len())) {
                let row = source.row(row);
                let own = squared_distance(simd, row, &self.centre);
                let mut any_doubt = false;
                for (out, other) in out.iter_mut().zip(norms) {
                    let key = own + other - 2.0 * *out;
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

    /// Tiles of six rows nearly fill the registers, of which 512-bit machines have twice as many. Tiles of four
    /// take the rest, which is eight rows rather than two.
    #[inline(always)]
    fn products<S: Simd>(&self, simd: S, rows: &[F], columns: Range<usize>, out: &mut [f64]) {
        let count = rows.len() / self.centre.len();
        let sixes = (count / 6).saturating_sub(usize::from(matches!(count % 6, 2 | 3))) * 6;
        let (rows, other_rows) = rows.split_at(sixes * self.centre.len());
        let (out, other_out) = out.split_at_mut(sixes * columns.len());
        let add = std::convert::identity(
            #[inline(always)]
            |sum: F::Vector<S>, a: F::Vector<S>, b: F::Vector<S>| a.mul_add(b, sum),
        );
        if S::f64s::LEN == 8 {
            self.panels.sweep::<S, _, 6, 4>(simd, rows, columns.clone(), out, add);
            self.panels.fold::<S, _, 4, 4>(simd, other_rows, columns, other_out, add);
        } else {
            self.panels.sweep::<S, _, 6, 2>(simd, rows, columns.clone(), out, add);
            self.panels.fold::<S, _, 4, 2>(simd, other_rows, columns, other_out, add);
        }
    }
}

#[inline(always)]
fn moved<F: Real>(row: &[F], centre: &[F]) -> impl Iterator<Item = F> {
    row.iter().zip(centre).map(|(&value, &centre)| value - centre)
}
