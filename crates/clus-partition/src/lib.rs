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
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use fastclus::{
    FastClus, FastClusFit, FastClusModel, FastClusReport, Iteration, Least, Observations, Replace, Variable,
};
pub use kmeans::{KMeans, KMeansFit, KMeansModel, MiniBatchFit, MiniBatchKMeans, MiniBatchState, Start};
pub use kmedians::{KMedians, KMediansFit, KMediansModel};
pub use kmedoids::{KMedoids, KMedoidsFit, KMedoidsModel, MedoidMethod, MedoidStart};

/// What an [`Engine`](blocks::Engine) runs for [`KMeans::fit_blocks`] and [`KMedoids::fit_blocks`], and what they give.
pub mod passes {
    pub use crate::fetch::Fetch;
    pub use crate::kmeans::{Assign, ClusterMeans, KMeansEngine, KMeansSummary, Pick, Picked, Survey};
    pub use crate::kmedoids::{ClaraSummary, MedoidRows, Score};
}
