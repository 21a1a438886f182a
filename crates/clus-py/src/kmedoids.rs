//! k-medoids fits and predictions.

use clus::partition::{KMedoids, KMedoidsModel, MedoidMethod, MedoidStart};
use clus::{Fit, Predict};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arrays::indices;
use crate::space::Space;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    clusters: usize,
    method: String,
    build: bool,
    restarts: usize,
    max_iter: usize,
    samples: usize,
    sample_size: Option<usize>,
    searches: usize,
    max_neighbours: Option<usize>,
    seed: u64,
}

impl Options {
    pub fn build(&self) -> KMedoids {
        KMedoids::new(self.clusters)
            .method(match self.method.as_str() {
                "clara" => MedoidMethod::Clara { samples: Some(self.samples), sample_size: self.sample_size },
                "clarans" => {
                    MedoidMethod::Clarans { searches: Some(self.searches), max_neighbours: self.max_neighbours }
                }
                _ => MedoidMethod::Pam,
            })
            .start(if self.build { MedoidStart::Build } else { MedoidStart::Random })
            .restarts(self.restarts)
            .max_iter(self.max_iter)
            .seed(self.seed)
    }
}

/// The medoids, labels, cost and swaps, and whether the search converged.
type Fitted<'py> = (Bound<'py, PyArray1<isize>>, Bound<'py, PyArray1<i32>>, f64, usize, bool);

#[pyfunction]
fn kmedoids_fit<'py>(py: Python<'py>, space: &Space, options: Options, threads: usize) -> PyResult<Fitted<'py>> {
    let kmedoids = options.build();
    let fit = space.run(py, threads, |items, control| kmedoids.fit_with(items, control))?;
    let medoids = indices(py, fit.model.medoids().to_vec());
    Ok((medoids, fit.labels.into_vec().into_pyarray(py), fit.cost, fit.swaps, fit.converged))
}

/// `medoids` holds the medoids alone.
#[pyfunction]
fn kmedoids_predict<'py>(
    medoids: &Space,
    new: &Bound<'py, PyAny>,
    threads: usize,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let labels = medoids.run_queries(new, threads, |queries, control| {
        KMedoidsModel::new((0..queries.stored_len()).collect(), queries.stored_len())?.predict_with(queries, control)
    })?;
    Ok(labels.into_vec().into_pyarray(new.py()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(kmedoids_fit, module)?)?;
    module.add_function(wrap_pyfunction!(kmedoids_predict, module)?)
}
