//! Mini-batch k-means, at once or batch by batch.

use clus::partition::{MiniBatchKMeans, MiniBatchState};
use clus::{Fit, Weighted};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, matrix, with_matrix};
use crate::kmeans::{Fitted, Options};
use crate::runner::run;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct BatchOptions<'py> {
    batch_size: usize,
    start_size: Option<usize>,
    patience: Option<usize>,
    reassignment_ratio: f64,
    /// Whether the rows are one batch.
    partial: bool,
    /// The centres, their weights and the steps that earlier batches left.
    state: Option<(PyReadonlyArray2<'py, f64>, Vec<f64>, usize)>,
}

/// Returns the fit, whose rounds are steps, and the weights of its centres.
#[pyfunction]
fn minibatch_fit<'py>(
    py: Python<'py>,
    points: Matrix<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    options: Options<'py>,
    batches: BatchOptions<'py>,
) -> PyResult<(Fitted<'py>, Vec<f64>)> {
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    let kmeans = MiniBatchKMeans::new(options.clusters)
        .start(options.init.start(py)?)
        .restarts(options.restarts)
        .start_size(batches.start_size)
        .batch_size(batches.batch_size)
        .max_iter(options.max_iter)
        .patience(batches.patience)
        .tolerance(options.tolerance)
        .reassignment_ratio(batches.reassignment_ratio)
        .seed(options.seed);
    let restore = |(centres, weights, steps)| {
        let centres = Rows::of(&centres)?;
        run(py, 0, |_| Ok(MiniBatchState { centres: centres.points()?.into_owned(), weights, steps }))
    };
    let (state, partial) = (batches.state.map(restore).transpose()?, batches.partial);
    with_matrix!(&points, points => {
        let rows = Rows::of(points)?;
        let fit = run(py, 0, |control| match weights {
            _ if partial => kmeans.partial_fit(state, &rows.points()?, weights, control),
            Some(weights) => kmeans.fit_with(&Weighted::new(&rows.points()?, weights)?, control),
            None => kmeans.fit_with(&rows.points()?, control),
        })?;
        let centres = matrix(py, fit.model.centres().values().to_vec(), rows.dims).into_any();
        Ok(((centres, fit.labels.into_vec().into_pyarray(py), fit.inertia, fit.state.steps), fit.state.weights))
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(minibatch_fit, module)?)
}
