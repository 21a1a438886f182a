//! Measures that need no set of stored points.

use clus_core::{Dissimilarity, Error, Points, Real, Result};

use super::linear::Linear;
use crate::{Metric, MetricPoints};

impl Metric {
    /// The distance between two rows. Variances or a covariance must be given, since two rows cannot estimate them.
    pub fn distance<F: Real>(&self, a: &[F], b: &[F]) -> Result<f64> {
        Error::check_shape("values in the second row", a.len(), b.len())?;
        if let Self::StandardizedEuclidean { variances: None } | Self::Mahalanobis { inverse_covariance: None } = self {
            return Err(Error::Data(format!("the {self} distance of one pair needs its variances or covariance")));
        }
        MetricPoints::new(Points::from_vec([a, b].concat(), a.len())?, self.clone())?.distance(0, 1)
    }
}

/// The cosine of the angle between two rows.
pub fn cosine_similarity<F: Real>(a: &[F], b: &[F]) -> Result<f64> {
    Ok((1.0 - Metric::Cosine.distance(a, b)?).max(-1.0))
}

/// The Mahalanobis distance from each point to the distribution with the given mean and covariance matrix.
pub fn mahalanobis_to_distribution<F: Real>(
    points: &Points<'_, F>,
    mean: &[f64],
    covariance: &[f64],
) -> Result<Vec<f64>> {
    Error::check_shape("values in the mean", points.dims(), mean.len())?;
    let whitening = Linear::from_covariance(mean, covariance)?;
    let mut white = vec![0.0; mean.len()];
    let distances = points.rows().enumerate().map(|(index, row)| {
        whitening.apply(row, &mut white);
        let distance = white.iter().fold(0f64, |length, &value| length.hypot(value));
        if distance.is_finite() { Ok(distance) } else { Err(Error::row(index, "has no finite distance to the mean")) }
    });
    distances.collect()
}
