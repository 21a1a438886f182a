//! Partitional clustering: k-means (full, spherical and mini-batch), k-medians, k-medoids and FASTCLUS.
//!
//! ```
//! use clus_partition::{Fit, KMeans, Points, Predict};
//!
//! let points = Points::from_rows(&[0.0, 0.1, 0.2, 9.0, 9.1, 9.2], 1)?;
//! let fit = KMeans::new(2).seed(7).fit(&points)?;
//! assert_eq!(fit.labels.sizes(), [3, 3]);
//!
//! let new = fit.model.predict(&Points::from_rows(&[8.0], 1)?)?;
//! assert_eq!(new[0], fit.labels[5]);
//! # Ok::<(), clus_partition::Error>(())
//! ```
#![forbid(unsafe_code)]

mod closest;
mod fastclus;
mod fetch;
mod kmeans;
mod kmedians;
mod kmedoids;
mod nearest;

pub use clus_core::{
    Control, Dissimilarity, Error, Fit, Labels, Points, Predict, Progress, Queries, Real, Result, Weighted, blocks,
};
pub use clus_metric::Metric;
pub use fastclus::{
    FastClus, FastClusFit, FastClusModel, FastClusReport, Iteration, Least, Observations, Replace, Variable,
};
pub use kmeans::{KMeans, KMeansFit, KMeansModel, KMeansSummary, MiniBatchFit, MiniBatchKMeans, MiniBatchState, Start};
pub use kmedians::{KMedians, KMediansFit, KMediansModel};
pub use kmedoids::{ClaraSummary, KMedoids, KMedoidsFit, KMedoidsModel, MedoidMethod, MedoidRows, MedoidStart};

/// What an [`Engine`](blocks::Engine) runs for [`KMeans::fit_blocks`] and [`KMedoids::fit_blocks`].
pub mod passes {
    pub use crate::fetch::Fetch;
    pub use crate::kmeans::{Assign, ClusterMeans, KMeansEngine, Pick, Picked, Survey};
    pub use crate::kmedoids::Score;
}
