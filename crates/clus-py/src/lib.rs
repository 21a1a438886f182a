//! `clus._native`: converts NumPy arrays, and calls the Rust crates. The Python package wraps it.
#![forbid(unsafe_code)]

mod arrays;
mod blocks;
mod callable;
mod choice;
mod density;
mod distances;
mod fastclus;
mod graph;
mod grid;
mod hier;
mod kmeans;
mod kmedians;
mod kmedoids;
mod minibatch;
mod mixture;
mod neighbours;
mod pickled;
mod plot;
mod runner;
mod scores;
mod space;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    runner::enlist();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    choice::register(module)?;
    scores::register(module)?;
    blocks::register(module)?;
    density::register(module)?;
    distances::register(module)?;
    graph::register(module)?;
    grid::register(module)?;
    hier::register(module)?;
    fastclus::register(module)?;
    kmeans::register(module)?;
    kmedians::register(module)?;
    kmedoids::register(module)?;
    minibatch::register(module)?;
    mixture::register(module)?;
    neighbours::register(module)?;
    plot::register(module)?;
    Ok(())
}
