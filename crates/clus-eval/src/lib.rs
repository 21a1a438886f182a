#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod agreement;
mod choice;
mod internal;
mod separation;

pub use agreement::{Average, Cell, Contingency, VMeasure};
#[doc(hidden)]
pub use choice::sample_rows;
pub use choice::{Choice, Criterion, EpsChoice, Method, Stability, Sweep, choose_eps};
pub use clus_core::{AnyPoints, Control, Dissimilarity, Error, Labels, Points, Progress, Real, Result};
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use internal::{Dbcv, Silhouette, calinski_harabasz, davies_bouldin, dbcv, silhouette};
pub use separation::{Separation, Terrain};
