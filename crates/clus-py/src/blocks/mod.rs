//! What `clus.spark` calls: fits of rows in blocks, and DBSCAN in tiles.

mod engine;
mod model;
mod tiles;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    engine::register(module)?;
    model::register(module)?;
    tiles::register(module)
}
