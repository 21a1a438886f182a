//! The first step of a sketch: rows onto an integer grid, inside a ball.

use clus_core::{Points, Real};

use crate::engine::simd::{Lane, Simd};
use crate::engine::squared::squared_distance;

/// Rows stay within this length, so squared distances, at most (2 × 23,000)², fit in an `i32`.
const RADIUS: f64 = 23_000.0;
const SAMPLE_ROWS: usize = 255;
const BATCH_VALUES: usize = 512;

#[derive(Debug, Clone)]
pub(super) struct Grid {
    dims: usize,
    /// The origin, once for each row of a batch, so that short rows fill whole vectors.
    origins: Vec<f64>,
    scale: f64,
    radius: f32,
}

/// Up to `count` distinct rows, spread by the golden ratio so that no period in the data matches theirs.
pub(super) fn sample_rows(rows: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(rows);
    let stride = rows / count;
    (0..count).map(move |at| at * rows / count + ((at as f64 * 0.618_033_988_75).fract() * stride as f64) as usize)
}

impl Grid {
    /// Centres on the sample's median, and spans the sample except for far outliers, which the ball pulls in.
    pub(super) fn fit<F: Real>(points: &Points<'_, F>) -> Self {
        let sample: Vec<&[F]> = sample_rows(points.len(), SAMPLE_ROWS).map(|row| points.row(row)).collect();
        let median = |axis: usize| {
            let mut column: Vec<f64> =
                sample.iter().step_by(1 + sample.len() / 32).map(|row| row[axis].to_f64()).collect();
            let middle = column.len() / 2;
            *column.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let origin: Vec<f64> = (0..points.dims()).map(median).collect();
        let length = |row: &&[F]| row.iter().zip(&origin).map(|(x, o)| (x.to_f64() - o).powi(2)).sum::<f64>().sqrt();
        let mut lengths: Vec<f64> = sample.iter().map(length).filter(|&length| length > 0.0).collect();
        lengths.sort_by(f64::total_cmp);
        let span = match lengths.last() {
            Some(longest) => (1.5 * longest).min(16.0 * lengths[lengths.len() * 9 / 10]),
            None => 2.0 * points.magnitude() * (points.dims() as f64).sqrt(),
        };
        let radius = (RADIUS - (points.dims() as f64).sqrt()).max(0.0);
        let scale = (radius / span).min(1e150);
        let origins = origin.repeat(BATCH_VALUES.div_ceil(points.dims()));
        Self { dims: points.dims(), origins, scale, radius: radius as f32 }
    }

    #[inline(always)]
    pub(super) fn scale(&self) -> f64 {
        self.scale
    }

    #[inline(always)]
    pub(super) fn radius(&self) -> f64 {
        self.radius.into()
    }

    pub(super) fn width(&self) -> usize {
        self.dims.div_ceil(2)
    }

    /// Writes [`width`](Self::width) coordinate pairs for each row.
    #[inline(always)]
    pub(super) fn round<S: Simd, F: Lane>(&self, simd: S, rows: &[F], pairs: &mut [i32]) {
        // Adding this leaves the nearest integer in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let (dims, stride, scale, radius) = (self.dims, 2 * self.width(), self.scale, self.radius);
        let (mut centred, zeros) = (vec![0f32; self.origins.len()], vec![0f32; dims]);
        let coordinates: &mut [i16] = bytemuck::cast_slice_mut(pairs);
        for (rows, out) in rows.chunks(centred.len()).zip(coordinates.chunks_mut(centred.len() / dims * stride)) {
            let centred = &mut centred[..rows.len()];
            for ((centred, value), origin) in centred.iter_mut().zip(rows).zip(&self.origins) {
                // `clamp` checks its limits, which keeps the loop from being vectorised.
                let value = ((value.to_f64() - origin) * scale) as f32;
                let value = if value < -radius { -radius } else { value };
                *centred = if value > radius { radius } else { value };
            }
            for row in centred.chunks_exact_mut(dims) {
                let squared_length = squared_distance(simd, row, &zeros) as f32;
                if squared_length > radius * radius {
                    let shrink = radius / squared_length.sqrt();
                    row.iter_mut().for_each(|value| *value *= shrink);
                }
            }
            // Rows of an odd length leave the last half of a pair at 0.
            let (run, step) = if dims == stride { (centred.len(), centred.len()) } else { (dims, stride) };
            for (out, centred) in out.chunks_mut(step).zip(centred.chunks_exact(run)) {
                for (out, centred) in out.iter_mut().zip(centred) {
                    *out = (centred + ROUNDER).to_bits() as i16;
                }
            }
        }
    }
}
