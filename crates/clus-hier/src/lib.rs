#![doc = include_str!("../README.md")]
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
