#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub use clus_core::*;
#[cfg(feature = "density")]
pub use clus_density as density;
#[cfg(feature = "eval")]
pub use clus_eval as eval;
#[cfg(feature = "graph")]
pub use clus_graph as graph;
#[cfg(feature = "grid")]
pub use clus_grid as grid;
#[cfg(feature = "hier")]
pub use clus_hier as hier;
#[cfg(feature = "index")]
pub use clus_index as index;
#[cfg(feature = "metric")]
pub use clus_metric as metric;
#[cfg(feature = "mixture")]
pub use clus_mixture as mixture;
#[cfg(feature = "partition")]
pub use clus_partition as partition;
#[cfg(feature = "plot")]
pub use clus_plot as plot;

/// The traits and input types that nearly every program needs.
pub mod prelude {
    pub use clus_core::{Control, Dissimilarity, Fit, Labels, Points, Predict, Weighted};
    #[cfg(feature = "metric")]
    pub use clus_metric::{Metric, WithMetric};
}
