//! The scores of clusterings.

use clus::eval::{self, Average, Contingency};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, indices, labels_from, with_matrix};
use crate::runner::{exception, run};
use crate::space::Space;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Agreement>()?;
    module.add_function(wrap_pyfunction!(silhouette, module)?)?;
    module.add_function(wrap_pyfunction!(dbcv, module)?)?;
    module.add_function(wrap_pyfunction!(calinski_harabasz, module)?)?;
    module.add_function(wrap_pyfunction!(davies_bouldin, module)?)
}

type Numbers<'py> = PyReadonlyArray1<'py, i32>;

#[pyfunction]
fn silhouette<'py>(space: &Space, labels: Numbers<'py>, threads: usize) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, labels) = (labels.py(), labels_from(&labels)?);
    Ok(space.run(py, threads, |items, control| eval::silhouette(items, &labels, control))?.values.into_pyarray(py))
}

/// The score, and the validity of each cluster.
#[pyfunction]
fn dbcv(space: &Space, labels: Numbers<'_>, dims: usize) -> PyResult<(f64, Vec<f64>)> {
    let (py, labels) = (labels.py(), labels_from(&labels)?);
    let found = space.run(py, 0, |items, control| eval::dbcv(items, &labels, dims, control))?;
    Ok((found.score, found.clusters))
}

#[pyfunction]
fn calinski_harabasz(py: Python<'_>, points: Matrix<'_>, labels: Numbers<'_>) -> PyResult<f64> {
    let labels = labels_from(&labels)?;
    with_matrix!(points, array => {
        let rows = Rows::of(&array)?;
        run(py, 0, |_| eval::calinski_harabasz(&rows.points()?, &labels))
    })
}

#[pyfunction]
fn davies_bouldin(py: Python<'_>, points: Matrix<'_>, labels: Numbers<'_>) -> PyResult<f64> {
    let labels = labels_from(&labels)?;
    with_matrix!(points, array => {
        let rows = Rows::of(&array)?;
        run(py, 0, |control| eval::davies_bouldin(&rows.points()?, &labels, control))
    })
}

/// A contingency table and its scores.
#[pyclass(frozen, module = "clus._native")]
struct Agreement(Contingency);

#[pymethods]
impl Agreement {
    #[new]
    fn new(classes: PyReadonlyArray1<'_, i64>, clusters: PyReadonlyArray1<'_, i64>) -> PyResult<Self> {
        let (py, classes, clusters) = (classes.py(), classes.as_slice()?, clusters.as_slice()?);
        py.detach(|| Contingency::new(classes, clusters)).map(Self).map_err(exception)
    }

    /// For each occupied cell: the first row of its class, the first row of its cluster, and its count.
    fn cells<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<isize>> {
        let [classes, clusters] = self.0.first_rows();
        let cells = self.0.cells().iter().flat_map(|cell| [classes[cell.class], clusters[cell.cluster], cell.count]);
        indices(py, cells.collect())
    }

    fn adjusted_rand(&self) -> f64 {
        self.0.adjusted_rand()
    }

    fn fowlkes_mallows(&self) -> f64 {
        self.0.fowlkes_mallows()
    }

    fn mutual_information(&self, py: Python<'_>, average: &str, adjusted: bool) -> PyResult<f64> {
        let average = match average {
            "min" => Average::Least,
            "geometric" => Average::Geometric,
            "max" => Average::Greatest,
            _ => Average::Arithmetic,
        };
        match adjusted {
            true => run(py, 0, |control| self.0.adjusted_mutual_information(average, control)),
            false => Ok(self.0.normalised_mutual_information(average)),
        }
    }

    fn v_measure(&self, beta: f64) -> PyResult<(f64, f64, f64)> {
        let found = self.0.v_measure(beta).map_err(exception)?;
        Ok((found.homogeneity, found.completeness, found.score))
    }
}
