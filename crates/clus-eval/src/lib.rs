//! Scores of clusterings, and ways to choose k and eps.
//!
//! ```
//! use clus_eval::{Contingency, Control, Labels, Metric, Points, WithMetric, silhouette};
//!
//! let points = Points::from_rows(&[0.0, 1.0, 10.0, 11.0], 1)?;
//! let labels = Labels::try_from(vec![0, 0, 1, 1])?;
//! assert!(silhouette(&points.with_metric(Metric::Euclidean)?, &labels, &Control::new())?.mean > 0.89);
//! assert_eq!(Contingency::new(&labels, &["b", "b", "a", "a"])?.adjusted_rand(), 1.0);
//! # Ok::<(), clus_eval::Error>(())
//! ```
//!
//! The internal scores leave noise out, though [`dbcv`] falls with its share. To a [`Contingency`] table, noise is a
//! group like any other.
#![forbid(unsafe_code)]

mod agreement;
mod choice;
mod internal;
mod separation;

pub use agreement::{Average, Cell, Contingency, VMeasure};
pub use choice::{Choice, Criterion, EpsChoice, Method, Stability, Sweep, choose_eps, sample_rows};
pub use clus_core::{AnyPoints, Control, Dissimilarity, Error, Labels, Points, Real, Result};
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use internal::{Dbcv, Silhouette, calinski_harabasz, davies_bouldin, dbcv, silhouette};
pub use separation::{Separation, Terrain};
