//! One assignment of short rows to few centres, where sketching a row would cost more than measuring it.
//!
//! Each lane sums a row's squares left to right in `f64`, and so has the very bits of `squared_distance`.

use clus_core::threads::OnThreads;
use clus_core::{Control, Points, Result};
use clus_metric::engine::memory::zeros;
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Lane, Select, SimdBase};
use clus_metric::engine::squared::SHORT_ROW;
use clus_metric::vectorized;

const LANES: usize = 8;
const BLOCK_ROWS: usize = 8192;
/// The rows that are transposed at once. Vectors that were only just written lane by lane are slow to load.
const BATCH: usize = 16 * LANES;
/// Up to this many coordinates in all centres together, the plain sums are the faster.
const MOST_COORDINATES: usize = 128;

pub(super) fn suits<F: Lane>(centres: &Points<'_, F>) -> bool {
    centres.dims() < SHORT_ROW && centres.values().len() <= MOST_COORDINATES
}

pub(super) fn nearest_centres<F: Lane>(
    points: &Points<'_, F>,
    centres: &Points<'_, F>,
    control: &Control,
) -> Result<Vec<u32>> {
    let (dims, centres, mut labels) = (points.dims(), centres.scaled::<f64>(1.0)?, zeros::<u32>(points.len()));
    labels.chunks_mut(BLOCK_ROWS).zip(points.values().chunks(BLOCK_ROWS * dims)).par_try_each(|(labels, rows)| {
        let mut columns = [[0.0; BATCH]; SHORT_ROW];
        vectorized!(simd => for (labels, rows) in labels.chunks_mut(BATCH).zip(rows.chunks(BATCH * dims)) {
            for (axis, column) in columns[..dims].iter_mut().enumerate() {
                for (value, row) in column.iter_mut().zip(rows.chunks_exact(dims)) {
                    *value = row[axis].to_f64();
                }
            }
            for (first, labels) in (0..BATCH).step_by(LANES).zip(labels.chunks_mut(LANES)) {
                let zero = f64x8::splat(simd, 0.0);
                let (mut least, mut nearest, mut number) = (f64x8::splat(simd, f64::INFINITY), zero, zero);
                for centre in centres.rows() {
                    let mut sum = zero;
                    for (column, &value) in columns.iter().zip(centre) {
                        let gap = f64x8::from_slice(simd, &column[first..][..LANES]) - value;
                        sum += gap * gap;
                    }
                    let is_nearer = sum.simd_lt(least);
                    (least, nearest) = (is_nearer.select(sum, least), is_nearer.select(number, nearest));
                    number += 1.0;
                }
                // Adding 2^52 leaves a whole number in the low bits.
                for (label, shifted) in labels.iter_mut().zip(*(nearest + 4_503_599_627_370_496.0)) {
                    *label = shifted.to_bits() as u32;
                }
            }
        });
        control.check()
    })?;
    Ok(labels)
}
