#![doc = include_str!("../README.md")]

#[doc(hidden)]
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
