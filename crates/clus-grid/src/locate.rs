//! Turns rows into the keys of their cells.
//!
//! Rows are read as one flat run of values, beside lists that repeat each column's constants. So any number of columns
//! fills the vectors.

use clus_core::Real;
use clus_metric::vectorized;

use crate::grid::Axis;
use crate::keys::Keys;

/// The fewest values in a tile, which holds whole rows.
pub(crate) const TILE: usize = 256;

/// Adding this to a smaller positive number rounds it to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = (1u64 << 52) as f64;

/// Gives `keys` one key per row, and tells whether all are inside. An index outside is the number of intervals.
pub(crate) fn fill<F: Real>(axes: &[Axis], keys: &mut Keys, values: &[F]) -> bool {
    let (dims, words, rows) = (axes.len(), keys.words(), TILE.div_ceil(axes.len()));
    let (fields, packed) = keys.zeroed(values.len() / dims);
    let repeated = |constant: fn(&Axis) -> f64| Vec::from_iter(axes.iter().map(constant)).repeat(rows);
    let (lows, highs) = (repeated(|axis| axis.low), repeated(|axis| axis.high));
    let (widths, lasts) = (repeated(|axis| axis.width), repeated(|axis| f64::from(axis.intervals - 1)));
    let (mut indices, mut outside) = (vec![0; rows * dims], 0);
    for (values, packed) in values.chunks(rows * dims).zip(packed.chunks_mut(rows * words)) {
        outside |= vectorized!(_simd => index_tile(values, [&lows, &highs, &widths, &lasts], &mut indices));
        for (dim, field) in fields.iter().enumerate() {
            for (row, key) in indices.chunks_exact(dims).zip(packed.chunks_exact_mut(words)) {
                key[field.word] |= field.bits(row[dim]);
            }
        }
    }
    outside == 0
}

/// The same as [`Axis::nearest`], without the cast that has no vector form. The result is 1 if a value is outside.
#[inline(always)]
fn index_tile<F: Real>(values: &[F], constants: [&[f64]; 4], indices: &mut [u32]) -> u64 {
    let [lows, highs, widths, lasts] = constants;
    let len = values.len();
    let (lows, highs, widths, lasts) = (&lows[..len], &highs[..len], &widths[..len], &lasts[..len]);
    let (indices, mut outside) = (&mut indices[..len], 0);
    for lane in 0..len {
        let value = values[lane].to_f64();
        let is_inside = (lows[lane] <= value) & (value <= highs[lane]);
        let steps = (value - lows[lane]) / widths[lane];
        // The 0 / 0 of a constant column fails this test too.
        let steps = if steps < lasts[lane] { steps } else { lasts[lane] };
        let steps = if is_inside { steps } else { lasts[lane] + 1.0 };
        let rounded = steps + ROUNDER;
        indices[lane] = (rounded.to_bits() - u64::from(rounded - ROUNDER > steps)) as u32;
        outside |= u64::from(!is_inside);
    }
    outside
}
