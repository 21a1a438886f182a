//! Distances, with vector kernels chosen at run time.

pub mod engine;

pub use clus_core::{Control, Dissimilarity, Error, Laws, Points, Queries, Real, Result};
