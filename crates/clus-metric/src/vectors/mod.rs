//! Distances between rows of numbers.
//!
//! A metric is fitted, and then transforms each row once, so that few formulas are left for the pairs: standardised,
//! Mahalanobis, cosine, correlation and haversine distance are all functions of a Euclidean distance.

mod bits;
mod blocks;
mod divergence;
mod fitted;
mod formula;
mod linear;
mod packed;
mod paired;
mod points;
mod rows;
mod shortcut;
mod single;
mod sparse;

pub use fitted::FittedMetric;
pub use points::{MetricPoints, PointQueries, WithMetric};
pub use single::{cosine_similarity, mahalanobis_to_distribution};
