//! Clustering on a sparse grid: [`Clique`] finds dense regions in every subspace, and [`Sting`] keeps statistics in a
//! hierarchy of cells and answers queries from them.
//!
//! ```
//! use clus_grid::{Clique, Control, Fit, Points, Query, Sting, describe};
//!
//! let control = Control::new();
//! let people = Points::from_rows(&[20.0, 0.0, 31.0, 5.0, 35.0, 6.0, 42.0, 5.0, 47.0, 7.0, 70.0, 20.0], 2)?;
//! let fit = Clique::new().intervals(5).min_points(2).fit(&people)?;
//! let boxes = fit.model.cluster(0).region.boxes(&control)?;
//! assert_eq!(describe(&boxes, &["age", "salary"]), "30 ≤ age < 50 and 4 ≤ salary < 8");
//! assert_eq!(fit.members(0), [1, 2, 3, 4]);
//!
//! let rents = Points::from_rows(&[500.0, 900.0, 950.0, 700.0, 990.0, 1000.0], 1)?;
//! let model = Sting::new().depth(3).fit_attributes(&people, Some(&rents), &control)?;
//! let answer = model.query(&Query::new().between(0, 1000.0, f64::INFINITY), &control)?;
//! assert_eq!(answer.members(0)?, [5]);
//! # Ok::<(), clus_grid::Error>(())
//! ```
//!
//! A fit is three steps, which other engines can run too: `partial` counts a block of rows on given [`Bounds`],
//! [`Cells::merge`] joins such counts, and `finish` makes the model. `fit_blocks` runs them on an engine.
#![forbid(unsafe_code)]

mod bounds;
mod cells;
mod clique;
mod cover;
mod describe;
mod grid;
mod groups;
mod keys;
mod locate;
pub mod passes;
mod regions;
mod sting;
mod summary;

pub use bounds::Bounds;
pub use cells::Cells;
pub use clique::{Clique, CliqueFit, CliqueModel, Cluster, Subspace};
pub use clus_core::{Control, Error, Fit, Labels, Points, Predict, Progress, Real, Result, blocks};
pub use describe::describe;
pub use grid::{Grid, Interval};
pub use regions::{Region, Regions};
pub use sting::{Answer, Query, Sting, StingModel};
pub use summary::Summary;
