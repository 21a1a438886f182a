#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod covariance;
mod em;
mod model;
mod pass;
pub mod passes;
mod source;
mod statistics;

pub use clus_core::{Control, Error, Fit, Labels, Points, Predict, Progress, Real, Result, Weighted, blocks};
pub use covariance::Covariance;
pub use em::{GaussianMixture, Given, MixtureFit, Start};
pub use model::{Criteria, MixtureModel, Sample, Spread};
