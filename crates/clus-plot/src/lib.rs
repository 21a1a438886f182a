//! Figures of clusterings, as SVG and PNG.
//!
//! ```
//! use clus_plot::{Layout, Points, Scatter, silhouette};
//!
//! let points = Points::from_rows(&[0.0, 0.0, 0.0, 1.0, 9.0, 9.0, 9.0, 8.0], 2)?;
//! let (layout, labels) = (Layout::of_points(&points, &["width", "height"])?, [0, 0, 1, 1]);
//! let figure = Scatter::new(&layout, &labels)?.figure().beside(silhouette(&[0.9, 0.8, 0.9, 0.8], &labels)?);
//! assert!(figure.to_svg().contains(">width</text>"));
//! assert!(figure.to_png()?.starts_with(b"\x89PNG"));
//! # Ok::<(), clus_plot::Error>(())
//! ```
//!
//! Labels are plain slices in which a negative number is noise. However large the input, a figure holds only as many
//! marks as can be told apart, so its size is bounded.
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

pub use clus_core::{Control, Dissimilarity, Error, Labels, Points, Real, Result};
pub use clus_hier::Dendrogram;
pub use clus_mixture::MixtureModel;
pub use curves::{k_distance, score_curve};
pub use dendrogram::{DendrogramOptions, dendrogram};
pub use figure::{Figure, Format};
pub use layout::{Layout, Link};
pub use reachability::{ReachabilityOptions, reachability};
pub use scatter::{Cell, Scatter};
pub use silhouette::silhouette;
