//! Graph clustering: Chinese Whispers, which finds the number of clusters, and spectral clustering, which is given it.
//!
//! Both fit a [`Graph`], made from items under any metric, from edges, from a matrix or from a petgraph graph.
//!
//! ```
//! use clus_graph::{ChineseWhispers, Control, Fit, Graph, Metric, Points, Spectral, WithMetric};
//!
//! let points = Points::from_rows(&[0.0, 0.5, 1.0, 4.0, 4.5, 5.0], 1)?;
//! let items = points.with_metric(Metric::Euclidean)?;
//!
//! let near = Graph::within(&items, 1.0, &Control::new())?;
//! assert_eq!(*ChineseWhispers::new().fit(&near)?.labels, [0, 0, 0, 1, 1, 1]);
//!
//! let fit = Spectral::new(2).eigenvalues(4).fit(&Graph::rbf(&items, 1.0, &Control::new())?)?;
//! assert_eq!(*fit.labels, [0, 0, 0, 1, 1, 1]);
//! assert_eq!(fit.embedding.suggested_clusters(), Some(2));
//! # Ok::<(), clus_graph::Error>(())
//! ```
#![forbid(unsafe_code)]

mod graph;
mod spectral;
mod whispers;

pub use clus_core::{Control, Dissimilarity, Error, Fit, Labels, Points, Result};
pub use clus_metric::{self as metric, Metric, WithMetric};
pub use graph::{Adjacency, Edge, Graph, Similarity};
pub use petgraph;
pub use spectral::{Assignment, Embedding, Spectral, SpectralFit};
pub use whispers::{ChineseWhispers, Weighting, WhispersFit};
