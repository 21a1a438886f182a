#![doc = include_str!("../README.md")]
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
