//! Linkage, and questions put to a linkage matrix.

use clus::Fit;
use clus::hier::{Agglomerative, Constrained, Dendrogram, refuse_distance_matrix};
use clus::metric::pdist;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, indices, labels, matrix, with_matrix};
use crate::runner::{exception, run};
use crate::space::Space;

pub fn linkage_matrix<'py>(py: Python<'py>, tree: &Dendrogram) -> Bound<'py, PyArray2<f64>> {
    matrix(py, tree.to_matrix().into_flattened(), 4)
}

/// `points` are the rows before the metric transformed them, where they are numbers.
#[pyfunction]
fn linkage<'py>(
    py: Python<'py>,
    space: &Space,
    points: Option<Matrix<'py>>,
    method: &str,
    budget: Option<usize>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    if let Some(points) = points {
        with_matrix!(points, array => {
            let rows = Rows::of(&array)?;
            if rows.values.len() == rows.dims * rows.dims {
                run(py, 0, |_| refuse_distance_matrix(&rows.points()?.erased()))?;
            }
        });
    }
    let method =
        budget.into_iter().fold(Agglomerative::new(method.parse().map_err(exception)?), Agglomerative::memory_budget);
    Ok(linkage_matrix(py, &space.run(py, 0, |data, control| method.fit_with(data, control))?))
}

/// The linkage matrix when only the rows in `pairs` are linked, and the number of components that they form.
#[pyfunction]
fn constrained_linkage<'py>(
    py: Python<'py>,
    space: &Space,
    method: &str,
    pairs: PyReadonlyArray2<'py, usize>,
) -> PyResult<(Bound<'py, PyArray2<f64>>, usize)> {
    let method = Constrained::new(method.parse().map_err(exception)?, Rows::of(&pairs)?.values.as_chunks().0.to_vec());
    let fit = space.run(py, 0, |data, control| method.fit_with(data, control))?;
    Ok((linkage_matrix(py, &fit.dendrogram), fit.components))
}

/// A checked linkage matrix.
#[pyclass(frozen, module = "clus._native")]
pub struct Tree(pub Dendrogram);

type LabelArray<'py> = PyResult<Bound<'py, PyArray1<i32>>>;

#[pymethods]
impl Tree {
    #[new]
    fn new(rows: PyReadonlyArray2<'_, f64>) -> PyResult<Self> {
        let rows = Rows::of(&rows)?;
        let tree = clus::Error::check_shape("columns in the linkage matrix", 4, rows.dims)
            .and_then(|()| Dendrogram::from_matrix(rows.values.as_chunks().0));
        tree.map(Self).map_err(exception)
    }

    fn cut_count<'py>(&self, py: Python<'py>, count: usize) -> LabelArray<'py> {
        labels(py, self.0.cut_count(count))
    }

    fn cut_score<'py>(&self, scores: PyReadonlyArray1<'py, f64>, threshold: f64) -> LabelArray<'py> {
        labels(scores.py(), self.0.cut_score(scores.as_slice()?, threshold))
    }

    fn cut_score_to_count<'py>(&self, scores: PyReadonlyArray1<'py, f64>, count: usize) -> LabelArray<'py> {
        labels(scores.py(), self.0.cut_score_to_count(scores.as_slice()?, count))
    }

    fn heights<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.0.heights().into_pyarray(py)
    }

    fn inconsistency<'py>(&self, py: Python<'py>, depth: usize) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(self.0.inconsistency(depth).map_err(exception)?.into_pyarray(py))
    }

    fn leaves<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<isize>> {
        indices(py, self.0.leaves())
    }

    fn cophenetic<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(run(py, 0, |control| pdist(&self.0.cophenetic(), control))?.into_pyarray(py))
    }

    fn correlation(&self, py: Python<'_>, space: &Space) -> PyResult<f64> {
        space.run(py, 0, |data, control| self.0.cophenetic().correlation(data, control))
    }

    fn newick(&self, names: Vec<String>) -> PyResult<String> {
        self.0.to_newick(&names).map_err(exception)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tree>()?;
    module.add_function(wrap_pyfunction!(constrained_linkage, module)?)?;
    module.add_function(wrap_pyfunction!(linkage, module)?)
}
