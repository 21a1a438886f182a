#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod dbscan;
mod hdbscan;
mod noise;
mod optics;

pub use clus_core::{Control, Dissimilarity, Error, Fit, Labels, Points, Predict, Progress, Queries, Result, Weighted};
pub use clus_hier::Dendrogram;
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use dbscan::{Dbscan, DbscanFit, DbscanModel, Role};
pub use hdbscan::{CondensedEdge, CondensedTree, Extraction, Hdbscan, HdbscanFit, HdbscanModel, Hierarchy, Selection};
pub use noise::assign_noise;
pub use optics::{Optics, OpticsFit, Steep, SteepClusters};

/// The steps of DBSCAN for rows that are held elsewhere. They begin with [`Dbscan::tiling`].
pub mod tiles {
    pub use crate::dbscan::{TileCore, TiledModel, Tiling};
}
