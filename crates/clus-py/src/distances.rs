//! Distance matrices, and the distance to a distribution.

use clus::metric;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, with_matrix};
use crate::runner::{exception, run};
use crate::space::Space;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Space>()?;
    module.add_function(wrap_pyfunction!(check_dense, module)?)?;
    module.add_function(wrap_pyfunction!(pdist, module)?)?;
    module.add_function(wrap_pyfunction!(cdist, module)?)?;
    module.add_function(wrap_pyfunction!(describe_metric, module)?)?;
    module.add_function(wrap_pyfunction!(mahalanobis_to_distribution, module)?)
}

#[pyfunction]
fn pdist<'py>(py: Python<'py>, space: &Space, single: bool, threads: usize) -> PyResult<Bound<'py, PyAny>> {
    Ok(match single {
        true => space.run(py, threads, metric::pdist::<f32>)?.into_pyarray(py).into_any(),
        false => space.run(py, threads, metric::pdist::<f64>)?.into_pyarray(py).into_any(),
    })
}

/// The matrix, flat.
#[pyfunction]
fn cdist<'py>(space: &Space, new: &Bound<'py, PyAny>, single: bool, threads: usize) -> PyResult<Bound<'py, PyAny>> {
    Ok(match single {
        true => space.run_queries(new, threads, metric::cdist::<f32>)?.into_pyarray(new.py()).into_any(),
        false => space.run_queries(new, threads, metric::cdist::<f64>)?.into_pyarray(new.py()).into_any(),
    })
}

/// Raises `MemoryError` if a dense matrix of doubles with this shape would not fit.
#[pyfunction]
fn check_dense(what: &str, rows: usize, columns: usize) -> PyResult<()> {
    let (bytes, what) =
        ((rows as u128 * columns as u128).saturating_mul(8), || format!("{what} ({rows} by {columns})"));
    metric::engine::memory::check_available(bytes, what, "pass a sparse precomputed graph instead").map_err(exception)
}

/// The first name of a metric on numbers, and whether it is boolean.
#[pyfunction]
fn describe_metric(name: &str) -> PyResult<(String, bool)> {
    let metric: metric::Metric = name.parse().map_err(exception)?;
    Ok((metric.to_string(), metric.is_boolean()))
}

#[pyfunction]
fn mahalanobis_to_distribution<'py>(
    py: Python<'py>,
    points: Matrix<'py>,
    mean: Vec<f64>,
    covariance: Vec<f64>,
) -> PyResult<Bound<'py, PyAny>> {
    let distances = with_matrix!(points, array => {
        let rows = Rows::of(&array)?;
        run(py, 0, |_| metric::mahalanobis_to_distribution(&rows.points()?, &mean, &covariance))?
    });
    Ok(distances.into_pyarray(py).into_any())
}
