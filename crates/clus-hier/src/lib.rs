//! Hierarchical clustering: seven exact linkages, and a dendrogram that is fitted once and cut often.
//!
//! ```
//! use clus_hier::{Agglomerative, Fit, Linkage, Metric, Points, WithMetric};
//!
//! let points = Points::from_rows(&[0.0, 1.0, 10.0, 12.0], 1)?;
//! let tree = Agglomerative::new(Linkage::Average).fit(&points.with_metric(Metric::Euclidean)?)?;
//! assert_eq!(*tree.cut_count(2)?, [0, 0, 1, 1]);
//! assert_eq!(*tree.cut_height(1.5)?, [0, 0, 1, 2]);
//! # Ok::<(), clus_hier::Error>(())
//! ```
#![forbid(unsafe_code)]

mod agglomerative;
mod constrained;
mod dendrogram;
mod free;
mod greedy;
mod linkage;
mod matrix;

pub use agglomerative::{Agglomerative, refuse_distance_matrix};
pub use clus_core::{Control, Dissimilarity, Error, Fit, Labels, Points, Result};
pub use clus_index::Edge;
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use constrained::{Constrained, ConstrainedFit};
pub use dendrogram::{Cophenetic, Dendrogram, Merge};
pub use linkage::Linkage;
