//! Gaussian mixture fits and predictions.

use clus::mixture::{Covariance, GaussianMixture, Given, MixtureModel, Spread, Start};
use clus::{Fit, Points, Predict, Weighted};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, matrix, with_matrix};
use crate::runner::run;

/// A model or parts of one, as flat arrays. `spread` holds precisions, or their factors.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parameters<'py> {
    covariance: String,
    weights: Option<Vec<f64>>,
    means: Option<PyReadonlyArray1<'py, f64>>,
    spread: Option<PyReadonlyArray1<'py, f64>>,
    factored: bool,
    log_likelihood: Option<f64>,
    dims: usize,
}

impl Parameters<'_> {
    fn unpack(self, py: Python<'_>) -> PyResult<(Covariance, Given)> {
        let covariance = match self.covariance.as_str() {
            "tied" => Covariance::Tied,
            "diag" => Covariance::Diagonal,
            "spherical" => Covariance::Spherical,
            _ => Covariance::Full,
        };
        let [means, spread] = [self.means, self.spread].map(|values| Some(values?.as_array().to_vec()));
        let means = run(py, 0, |_| means.map(|means| Points::from_vec(means, self.dims)).transpose())?;
        let spread = spread.map(if self.factored { Spread::Factors } else { Spread::Precisions });
        Ok((covariance, Given { weights: self.weights, means, spread, log_likelihood: self.log_likelihood }))
    }

    pub fn model(self, py: Python<'_>) -> PyResult<MixtureModel> {
        let (covariance, given) = self.unpack(py)?;
        run(py, 0, |_| match given {
            Given { weights: Some(weights), means: Some(means), spread: Some(spread), .. } => {
                MixtureModel::new(covariance, weights, means, spread)
            }
            _ => Err(clus::Error::Model("it lacks weights, means or precisions".into())),
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    components: usize,
    init: String,
    restarts: usize,
    max_iter: usize,
    tolerance: f64,
    regularisation: f64,
    seed: u64,
}

impl Options {
    pub fn build(&self, py: Python<'_>, given: Parameters<'_>) -> PyResult<GaussianMixture> {
        let (covariance, given) = given.unpack(py)?;
        let mixture = GaussianMixture::new(self.components)
            .covariance(covariance)
            .given(given)
            .start(match self.init.as_str() {
                "k-means++" => Start::PlusPlus,
                "random_from_data" => Start::RandomRows,
                "random" => Start::RandomGroups,
                _ => Start::KMeans,
            })
            .restarts(self.restarts)
            .max_iter(self.max_iter)
            .tolerance(self.tolerance)
            .regularisation(self.regularisation)
            .seed(self.seed);
        Ok(mixture)
    }
}

/// The weights, means, covariances, factors and history, flat, and whether the fit converged.
#[pyfunction]
fn mixture_fit<'py>(
    py: Python<'py>,
    points: Matrix<'py>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    given: Parameters<'py>,
    options: Options,
) -> PyResult<([Bound<'py, PyAny>; 5], bool)> {
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    let mixture = options.build(py, given)?;
    let fit = with_matrix!(&points, points => {
        let rows = Rows::of(points)?;
        run(py, 0, |control| match weights {
            Some(weights) => mixture.fit_with(&Weighted::new(&rows.points()?, weights)?, control),
            None => mixture.fit_with(&rows.points()?, control),
        })?
    });
    let (model, copy) = (&fit.model, fit.model.clone());
    let operations = model.factors().len() as f64 * model.means().dims() as f64;
    let covariances = run(py, 0, |control| control.run_aside(operations, move || copy.covariances()))?;
    let arrays = [model.weights(), model.means().values(), &covariances, model.factors(), &fit.history];
    Ok((arrays.map(|values| values.to_vec().into_pyarray(py).into_any()), fit.converged))
}

/// The `"labels"`, `"probabilities"` or `"log_densities"` of the rows.
#[pyfunction]
fn mixture_answer<'py>(
    py: Python<'py>,
    points: Matrix<'py>,
    model: Parameters<'py>,
    what: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let model = model.model(py)?;
    with_matrix!(&points, points => {
        let rows = Rows::of(points)?;
        Ok(match what {
            "labels" => {
                let labels = run(py, 0, |control| model.predict_with(&rows.points()?, control))?;
                labels.into_vec().into_pyarray(py).into_any()
            }
            "probabilities" => {
                let values = run(py, 0, |control| model.probabilities(&rows.points()?, control))?;
                matrix(py, values, model.weights().len()).into_any()
            }
            _ => run(py, 0, |control| model.log_densities(&rows.points()?, control))?.into_pyarray(py).into_any(),
        })
    })
}

#[pyfunction]
fn mixture_sample<'py>(
    py: Python<'py>,
    model: Parameters<'py>,
    rows: usize,
    seed: u64,
) -> PyResult<[Bound<'py, PyAny>; 2]> {
    let model = model.model(py)?;
    let sample = run(py, 0, |control| model.sample(rows, seed, control))?;
    let points = matrix(py, sample.points.into_vec(), model.means().dims());
    Ok([points.into_any(), sample.labels.into_vec().into_pyarray(py).into_any()])
}

#[pyfunction]
fn mixture_parameter_count(py: Python<'_>, model: Parameters<'_>) -> PyResult<usize> {
    Ok(model.model(py)?.parameter_count())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(mixture_fit, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_answer, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_sample, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_parameter_count, module)?)
}
