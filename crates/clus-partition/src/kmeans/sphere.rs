//! Rows and centres of length 1, between which the squared distance is twice the cosine distance.

use clus_core::threads::OnThreads;
use clus_core::{Error, Points, Real, Result};

/// The rows scaled to length 1.
pub(super) fn directions<F: Real>(points: &Points<'_, F>) -> Result<Points<'static, F>> {
    let mut values = points.values().to_vec();
    let (dims, run) = (points.dims(), (1usize << 14).div_ceil(points.dims()));
    values.chunks_mut(run * dims).enumerate().par_try_each(|(number, rows)| {
        let zero = rows.chunks_mut(dims).position(|row| !normalise(row));
        zero.map_or(Ok(()), |at| Err(Error::row(number * run + at, "is all zeros, so it has no direction")))
    })?;
    Points::from_vec(values, dims)
}

/// The means scaled to length 1. Where the rows of a cluster cancel, it keeps its `previous` centre.
pub(super) fn centres<F: Real>(means: Points<'_, F>, previous: &Points<'_, F>) -> Result<Points<'static, F>> {
    let mut values = means.into_vec();
    for (centre, previous) in values.chunks_exact_mut(previous.dims()).zip(previous.rows()) {
        if !normalise(centre) {
            centre.copy_from_slice(previous);
        }
    }
    Points::from_vec(values, previous.dims())
}

/// Says whether the row has a direction. Dividing by the largest value first keeps the squares in range.
fn normalise<F: Real>(row: &mut [F]) -> bool {
    let largest = row.iter().fold(0.0, |most, value| value.to_f64().abs().max(most));
    if largest > 0.0 {
        let length = row.iter().map(|value| (value.to_f64() / largest).powi(2)).sum::<f64>().sqrt();
        row.iter_mut().for_each(|value| *value = F::from_f64(value.to_f64() / largest / length));
    }
    largest > 0.0
}
