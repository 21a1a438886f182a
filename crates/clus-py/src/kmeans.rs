//! k-means fits and predictions.

use clus::partition::{KMeans, KMeansModel, Start};
use clus::{Fit, Predict, Real, Weighted};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, matrix, with_matrix};
use crate::runner::run_sized;
use crate::space::steps;

/// `"k-means++"`, `"random"` or the centres themselves.
#[derive(FromPyObject)]
pub enum Init<'py> {
    Named(String),
    Centres(PyReadonlyArray2<'py, f64>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options<'py> {
    pub clusters: usize,
    pub init: Init<'py>,
    pub restarts: usize,
    pub max_iter: usize,
    pub tolerance: f64,
    pub seed: u64,
}

impl Options<'_> {
    /// About the work of a fit, which takes some tens of rounds.
    fn steps<F>(&self, rows: Rows<'_, F>) -> usize {
        let searches = self.clusters.saturating_mul(self.restarts).saturating_mul(20);
        steps(rows.values.len() / rows.dims.max(1), searches, rows.dims)
    }

    pub fn build(&self, py: Python<'_>) -> PyResult<KMeans> {
        let kmeans = KMeans::new(self.clusters).start(self.init.start(py)?).restarts(self.restarts);
        Ok(kmeans.max_iter(self.max_iter).tolerance(self.tolerance).seed(self.seed))
    }
}

impl Init<'_> {
    pub fn start(&self, py: Python<'_>) -> PyResult<Start> {
        match self {
            Self::Named(name) if name == "random" => Ok(Start::Random),
            Self::Named(_) => Ok(Start::PlusPlus),
            Self::Centres(centres) => {
                let centres = Rows::of(centres)?;
                run_sized(py, 0, centres.values.len(), |_| Ok(Start::Given(centres.points()?.into_owned())))
            }
        }
    }
}

/// The centres, labels, inertia and rounds.
pub type Fitted<'py> = (Bound<'py, PyAny>, Bound<'py, PyArray1<i32>>, f64, usize);

#[pyfunction]
fn kmeans_fit<'py>(
    py: Python<'py>,
    points: Matrix<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    options: Options<'py>,
    spherical: bool,
) -> PyResult<Fitted<'py>> {
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    let kmeans = options.build(py)?.spherical(spherical);
    with_matrix!(&points, points => {
        let rows = Rows::of(points)?;
        let fit = run_sized(py, 0, options.steps(rows), |control| match weights {
            Some(weights) => kmeans.fit_with(&Weighted::new(&rows.points()?, weights)?, control),
            None => kmeans.fit_with(&rows.points()?, control),
        })?;
        let centres = matrix(py, fit.model.centres().values().to_vec(), rows.dims).into_any();
        Ok((centres, fit.labels.into_vec().into_pyarray(py), fit.inertia, fit.rounds))
    })
}

/// Runs `job` on a model of `centres`, which have the precision of `points`.
pub fn with_model<F: Real + Element, T: Send>(
    points: &PyReadonlyArray2<'_, F>,
    centres: &Bound<'_, PyAny>,
    job: impl FnOnce(&KMeansModel<F>, &clus::Points<'_, F>, &clus::Control) -> clus::Result<T> + Send,
) -> PyResult<T> {
    let (py, centres) = (centres.py(), centres.extract::<PyReadonlyArray2<'_, F>>()?);
    let (points, centres) = (Rows::of(points)?, Rows::of(&centres)?);
    let steps = points.values.len().saturating_mul(centres.values.len() / centres.dims.max(1) + 8);
    run_sized(py, 0, steps, |control| {
        job(&KMeansModel::new(centres.points()?.into_owned()), &points.points()?, control)
    })
}

#[pyfunction]
fn kmeans_predict<'py>(points: Matrix<'py>, centres: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let labels = with_matrix!(&points, points => {
        with_model(points, centres, |model, points, control| model.predict_with(points, control))?
    });
    Ok(labels.into_vec().into_pyarray(centres.py()))
}

#[pyfunction]
fn kmeans_inertia(
    points: Matrix<'_>,
    centres: &Bound<'_, PyAny>,
    weights: Option<PyReadonlyArray1<'_, f64>>,
) -> PyResult<f64> {
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    with_matrix!(&points, points => with_model(points, centres, |model, points, control| match weights {
        Some(weights) => model.weighted_inertia(&Weighted::new(points, weights)?, control),
        None => model.inertia(points, control),
    }))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(kmeans_fit, module)?)?;
    module.add_function(wrap_pyfunction!(kmeans_predict, module)?)?;
    module.add_function(wrap_pyfunction!(kmeans_inertia, module)?)
}
