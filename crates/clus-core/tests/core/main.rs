//! Tests of the core types through their public API.

mod control;
mod distances;
mod inputs;
mod results;
#[cfg(feature = "serde")]
mod saving;
#[cfg(all(feature = "ndarray", feature = "nalgebra"))]
mod views;
