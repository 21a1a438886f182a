//! `clus._native`: converts NumPy arrays, and calls the Rust crates. The Python package wraps it.
#![forbid(unsafe_code)]

mod arrays;
mod callable;
mod distances;
mod kmeans;
mod neighbours;
mod runner;
mod space;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    distances::register(module)?;
    kmeans::register(module)?;
    neighbours::register(module)?;
    Ok(())
}
