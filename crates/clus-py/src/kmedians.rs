//! k-medians fits and predictions.

use clus::partition::{KMedians, KMediansModel};
use clus::{Fit, Predict};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, matrix, with_matrix};
use crate::kmeans::{Fitted, Options, with_model};
use crate::runner::run;

#[pyfunction]
fn kmedians_fit<'py>(py: Python<'py>, points: Matrix<'py>, options: Options<'py>) -> PyResult<Fitted<'py>> {
    let Options { clusters, init, restarts, max_iter, tolerance, seed } = options;
    let kmedians = KMedians::new(clusters)
        .start(init.start(py)?)
        .restarts(restarts)
        .max_iter(max_iter)
        .tolerance(tolerance)
        .seed(seed);
    with_matrix!(&points, points => {
        let rows = Rows::of(points)?;
        let fit = run(py, 0, |control| kmedians.fit_with(&rows.points()?, control))?;
        let centres = matrix(py, fit.model.centres().values().to_vec(), rows.dims).into_any();
        Ok((centres, fit.labels.into_vec().into_pyarray(py), fit.cost, fit.rounds))
    })
}

#[pyfunction]
fn kmedians_predict<'py>(points: Matrix<'py>, centres: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let labels = with_matrix!(&points, points => with_model(points, centres, |means, points, control| {
        KMediansModel::new(means.centres().clone()).predict_with(points, control)
    })?);
    Ok(labels.into_vec().into_pyarray(centres.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(kmedians_fit, module)?)?;
    module.add_function(wrap_pyfunction!(kmedians_predict, module)?)
}
