//! Exact neighbour search, for any metric.
//!
//! An [`Index`] picks its method from the data: a box tree in few dimensions, a tree of integer sketches in many, and
//! a scan of distance tiles where the metric has no coordinates. All give the answer of a plain scan.
//!
//! ```
//! use clus_index::{Control, Index, Metric, Points, WithMetric};
//!
//! let points = Points::from_rows(&[0.0, 0.0, 1.0, 0.0, 5.0, 5.0], 2)?;
//! let stored = points.with_metric(Metric::Manhattan)?;
//! let index = Index::new(&stored)?;
//!
//! let query = Points::from_rows(&[4.0, 4.0], 2)?;
//! let found = index.search(&stored.queries(&query)?)?.nearest(2, &Control::new())?;
//! assert_eq!(found.items(0), [2, 1]);
//! assert_eq!(found.distances(0), [2.0, 7.0]);
//! # Ok::<(), clus_index::Error>(())
//! ```
#![forbid(unsafe_code)]

pub mod engine;
mod index;
mod nearest;
mod neighbours;
mod radius;
mod search;
mod spanning;
mod stretched;

pub use clus_core::{Control, Dissimilarity, Error, Points, Queries, Result};
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use index::Index;
pub use neighbours::Neighbours;
pub use search::Search;
pub use spanning::{Edge, SpanningTree};
