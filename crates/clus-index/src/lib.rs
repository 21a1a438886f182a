//! Exact neighbour search, for any metric.
#![forbid(unsafe_code)]

pub mod engine;
