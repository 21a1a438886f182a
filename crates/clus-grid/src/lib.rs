#![doc = include_str!("../README.md")]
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
