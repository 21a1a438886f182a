#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod graph;
mod spectral;
mod whispers;

pub use clus_core::{Control, Dissimilarity, Error, Fit, Labels, Points, Progress, Result};
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use graph::{Adjacency, Edge, Graph, Similarity};
pub use petgraph;
pub use spectral::{Assignment, Embedding, Spectral, SpectralFit};
pub use whispers::{ChineseWhispers, Weighting, WhispersFit};
