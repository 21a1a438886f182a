//! Choosing k and eps, and stability under resampling.

use clus::eval::{self, Criterion, Stability, Sweep};
use clus::partition::KMeans;
use clus::{Control, Error, Fit, Points};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Rows, indices, labels_from};
use crate::runner::{exception, run};
use crate::space::Space;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(choose_k, module)?)?;
    module.add_function(wrap_pyfunction!(choose_eps, module)?)?;
    module.add_function(wrap_pyfunction!(stability, module)?)
}

/// The choice, the numbers that were tried, and their scores.
#[pyfunction]
fn choose_k(
    points: PyReadonlyArray2<'_, f64>,
    ks: (usize, usize),
    criterion: &str,
    restarts: usize,
    references: usize,
    seed: u64,
) -> PyResult<(usize, Vec<usize>, Vec<f64>)> {
    let criterion = match criterion {
        "elbow" => Criterion::Elbow,
        "gap" => Criterion::Gap,
        "bic" => Criterion::Bic,
        _ => Criterion::Silhouette,
    };
    let (rows, sweep) = (Rows::of(&points)?, Sweep::new(ks.0..=ks.1).references(references).seed(seed));
    let kmeans = |points: &Points<'_, f64>, k, control: &Control| {
        Ok(KMeans::new(k).restarts(restarts).seed(seed).fit_with(points, control)?.labels)
    };
    let choice = run(points.py(), 0, |control| sweep.choose(criterion, &rows.points()?, &kmeans, control))?;
    Ok((choice.k, choice.ks, choice.scores))
}

#[pyfunction]
fn choose_eps<'py>(py: Python<'py>, space: &Space, min_samples: usize) -> PyResult<(f64, Bound<'py, PyArray1<f64>>)> {
    let choice = space.run(py, 0, |items, control| eval::choose_eps(items, min_samples, control))?;
    Ok((choice.eps, choice.distances.into_pyarray(py)))
}

/// An error of clus, or an exception from the caller's estimator.
struct Failure(PyErr);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(exception(error))
    }
}

/// The stability of each cluster, and the mean adjusted Rand index. `cluster` takes rows, and gives their labels.
#[pyfunction]
fn stability(
    labels: PyReadonlyArray1<'_, i32>,
    cluster: &Bound<'_, PyAny>,
    rounds: usize,
    share: f64,
    seed: u64,
) -> PyResult<(Vec<f64>, f64)> {
    let call = |rows: &[usize]| labels_from(&cluster.call1((indices(cluster.py(), rows.to_vec()),))?.extract()?);
    let found = Stability::measure(&labels_from(&labels)?, rounds, share, seed, |rows| call(rows).map_err(Failure));
    found.map(|found| (found.clusters, found.agreement)).map_err(|failure| failure.0)
}
