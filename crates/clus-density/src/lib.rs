//! Density clustering: DBSCAN, OPTICS and HDBSCAN, for any metric and in linear memory.
//!
//! ```
//! use clus_density::{Dbscan, Fit, Metric, Points, Predict, WithMetric};
//!
//! let points = Points::from_rows(&[0.0, 0.5, 1.0, 9.0, 20.0, 20.5, 21.0], 1)?;
//! let stored = points.with_metric(Metric::Euclidean)?;
//! let fit = Dbscan::new(1.0, 3).fit(&stored)?;
//! assert_eq!(*fit.labels, [0, 0, 0, -1, 1, 1, 1]);
//!
//! let new = Points::from_rows(&[21.5], 1)?;
//! assert_eq!(*fit.model.predict(&stored.queries(&new)?)?, [1]);
//! # Ok::<(), clus_density::Error>(())
//! ```
#![forbid(unsafe_code)]

mod dbscan;
mod hdbscan;
mod noise;
mod optics;

pub use clus_core::{Control, Dissimilarity, Error, Fit, Labels, Points, Predict, Queries, Result, Weighted};
pub use clus_hier::Dendrogram;
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use dbscan::{Dbscan, DbscanFit, DbscanModel, Role, TileCore, TiledModel, Tiling};
pub use hdbscan::{CondensedEdge, CondensedTree, Extraction, Hdbscan, HdbscanFit, HdbscanModel, Hierarchy, Selection};
pub use noise::assign_noise;
pub use optics::{Optics, OpticsFit, Steep, SteepClusters};
