//! Distances, with vector kernels chosen at run time.
//!
//! Points [with a metric](WithMetric), any [`Items`], a mixed table under [`Gower`]'s distance, and precomputed
//! [`Condensed`] and [`Square`] matrices are each a [`Dissimilarity`], which every distance-based algorithm takes.
//!
//! ```
//! use clus_metric::{Control, Metric, Points, WithMetric, cdist, pdist};
//!
//! let points = Points::from_rows(&[0.0, 0.0, 3.0, 4.0, 6.0, 8.0], 2)?;
//! let stored = points.with_metric(Metric::Euclidean)?;
//! assert_eq!(pdist::<f64>(&stored, &Control::new())?, [5.0, 10.0, 5.0]);
//!
//! let new = Points::from_rows(&[3.0, 4.0], 2)?;
//! assert_eq!(cdist::<f32>(&stored.queries(&new)?, &Control::new())?, [5.0, 0.0, 5.0]);
//! assert_eq!(Metric::Manhattan.distance(points.row(0), points.row(1))?, 7.0);
//! # Ok::<(), clus_metric::Error>(())
//! ```

pub mod engine;
mod gower;
mod items;
mod metric;
mod pairwise;
mod precomputed;
mod vectors;

pub use clus_core::{AnyPoints, Control, Dissimilarity, Error, Laws, Points, Queries, Real, Result};
pub use gower::{Column, Gower, GowerQueries};
pub use items::{IntoDistance, ItemMetric, ItemQueries, Items, Levenshtein, StringHamming};
pub use metric::Metric;
pub use pairwise::{cdist, pdist};
pub use precomputed::{Condensed, Rectangular, Square};
pub use vectors::{
    FittedMetric, MetricPoints, PointQueries, WithMetric, cosine_similarity, mahalanobis_to_distribution,
};

fn is_distance(value: f64) -> bool {
    (0.0..f64::INFINITY).contains(&value)
}

fn check_weights(weights: &[f64], columns: usize) -> Result<()> {
    Error::check_shape("weights", columns, weights.len())?;
    if let Some(bad) = weights.iter().find(|weight| !is_distance(**weight)) {
        return Err(Error::parameter("each weight", "finite and not negative", bad));
    }
    let total: f64 = weights.iter().sum();
    if total.is_normal() {
        Ok(())
    } else {
        Err(Error::parameter("the sum of the weights", "finite and above 0", total))
    }
}
