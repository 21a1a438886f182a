//! Standardises columns, and notices when they need it.

use clus::Moments;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The mean and standard deviation of one column.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Scale {
    pub mean: f64,
    pub deviation: f64,
}

impl Scale {
    /// The scale of each column of `values`, whose rows may have weights. Gaps (NaN) do not count.
    pub fn of_columns(values: &[f64], dims: usize, weights: Option<&[f64]>) -> Vec<Self> {
        let rows = ((1 << 16) / dims).max(256);
        // Measuring in units of each column's largest value keeps the squares from overflowing or vanishing.
        let mut units = vec![f64::MIN_POSITIVE; dims];
        for row in values.chunks(dims) {
            units.iter_mut().zip(row).for_each(|(unit, value)| *unit = unit.max(value.abs()));
        }
        let measure = |(block, values): (usize, &[f64])| {
            let mut columns = vec![Moments::default(); dims];
            for (row, values) in values.chunks(dims).enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[block * rows + row]);
                for ((moments, value), unit) in columns.iter_mut().zip(values).zip(&units) {
                    moments.add(value / unit, if value.is_nan() { 0.0 } else { weight });
                }
            }
            columns
        };
        let parts: Vec<_> = values.par_chunks(rows * dims).enumerate().map(measure).collect();
        let scale = |(column, unit): (usize, &f64)| {
            let mut whole = Moments::default();
            parts.iter().for_each(|part| whole.merge(&part[column]));
            Self { mean: whole.mean * unit, deviation: whole.variance().sqrt().max(0.0) * unit }
        };
        units.iter().enumerate().map(scale).collect()
    }

    /// What a value is divided by. A constant column is only centred.
    pub fn unit(&self) -> f64 {
        if self.deviation > 0.0 { self.deviation } else { 1.0 }
    }

    /// Standardises each row of `values`.
    pub fn apply(scales: &[Self], values: &mut [f64]) {
        values.par_chunks_mut(scales.len()).with_min_len(1 << 10).for_each(|row| {
            for (value, scale) in row.iter_mut().zip(scales) {
                *value = (*value - scale.mean) / scale.unit();
            }
        });
    }

    /// The few columns, if any, that spread ten times as far as all the rest, and so decide every distance.
    pub fn dominant(scales: &[Self]) -> Vec<usize> {
        let deviation = |column: &usize| scales[*column].deviation;
        let mut varying: Vec<_> = (0..scales.len()).filter(|column| deviation(column) > 0.0).collect();
        varying.sort_by(|a, b| deviation(b).total_cmp(&deviation(a)));
        let step = varying.windows(2).take(3).position(|pair| deviation(&pair[0]) >= 10.0 * deviation(&pair[1]));
        varying.truncate(step.map_or(0, |last| last + 1));
        varying
    }
}
