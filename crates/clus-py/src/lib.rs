//! `clus._native`: converts NumPy arrays, and calls the Rust crates. The Python package wraps it.
#![forbid(unsafe_code)]

mod arrays;
mod runner;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    Ok(())
}
