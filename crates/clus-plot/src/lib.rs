#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod curves;
mod dendrogram;
mod draw;
mod figure;
mod layout;
mod reachability;
mod scatter;
mod silhouette;
mod thinning;

pub use clus_core::{Control, Dissimilarity, Error, Labels, Points, Progress, Real, Result};
pub use clus_hier::Dendrogram;
pub use clus_mixture::MixtureModel;
pub use curves::{k_distance, score_curve};
pub use dendrogram::{DendrogramOptions, dendrogram};
pub use figure::{Figure, Format};
pub use layout::{Layout, Link};
pub use reachability::{ReachabilityOptions, reachability};
pub use scatter::{Cell, Scatter};
pub use silhouette::silhouette;
