//! Gaussian mixtures, fitted by expectation-maximisation (Dempster, Laird and Rubin, 1977).
//!
//! ```
//! use clus_mixture::{Control, Fit, GaussianMixture, Points, Predict};
//!
//! let points = Points::from_rows(&[0.0, 0.1, 0.2, 9.0, 9.1, 9.2], 1)?;
//! let model = GaussianMixture::new(2).seed(7).fit(&points)?.model;
//! assert_eq!(model.predict(&points)?.sizes(), [3, 3]);
//!
//! let probabilities = model.probabilities(&Points::from_rows(&[8.0], 1)?, &Control::new())?;
//! assert!(probabilities.contains(&1.0));
//! # Ok::<(), clus_mixture::Error>(())
//! ```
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
pub use statistics::Statistics;
