//! Graphs, Chinese Whispers and spectral clustering. A graph stays in Rust until the fit is done.

use clus::graph::{Assignment, ChineseWhispers, Edge, Graph, Similarity, Spectral, Weighting};
use clus::{Error, Fit};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, indices, labels, matrix, with_matrix};
use crate::runner::{exception, run};
use crate::space::Space;

type Integers<'py> = Bound<'py, PyArray1<i32>>;
type Doubles<'py> = Bound<'py, PyArray1<f64>>;
/// The labels, the embedding, the eigenvalues, the components, the rounds, and whether those sufficed.
type SpectralResult<'py> = (Integers<'py>, Bound<'py, PyArray2<f64>>, Doubles<'py>, usize, usize, bool);

/// `None` once the arrays have been handed over.
#[pyclass(name = "Graph", module = "clus._native")]
pub struct NativeGraph(Option<Graph>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SpectralOptions {
    clusters: usize,
    dims: usize,
    eigenvalues: usize,
    assignment: String,
    restarts: usize,
    tolerance: Option<f64>,
    seed: u64,
}

impl From<Graph> for NativeGraph {
    fn from(graph: Graph) -> Self {
        Self(Some(graph))
    }
}

impl NativeGraph {
    pub fn get(&self) -> PyResult<&Graph> {
        self.0.as_ref().ok_or_else(spent)
    }
}

fn spent() -> PyErr {
    PyValueError::new_err("the graph has been handed over")
}

#[pymethods]
impl NativeGraph {
    #[staticmethod]
    fn within(py: Python<'_>, space: &Space, radius: f64, threads: usize) -> PyResult<Self> {
        space.run(py, threads, |items, control| Graph::within(items, radius, control)).map(Self::from)
    }

    #[staticmethod]
    fn nearest(py: Python<'_>, space: &Space, k: usize, threads: usize) -> PyResult<Self> {
        space.run(py, threads, |items, control| Graph::nearest(items, k, control)).map(Self::from)
    }

    /// Without a `gamma`, the similarity is 1 − distance.
    #[staticmethod]
    fn similar(py: Python<'_>, space: &Space, gamma: Option<f64>, threshold: f64, threads: usize) -> PyResult<Self> {
        let similarity = gamma.map_or(Similarity::Complement, |gamma| Similarity::Rbf { gamma });
        space.run(py, threads, |items, control| Graph::similar(items, similarity, threshold, control)).map(Self::from)
    }

    #[staticmethod]
    fn rbf(py: Python<'_>, space: &Space, gamma: f64, threads: usize) -> PyResult<Self> {
        space.run(py, threads, |items, control| Graph::rbf(items, gamma, control)).map(Self::from)
    }

    #[staticmethod]
    fn dense(py: Python<'_>, weights: Matrix<'_>, threads: usize) -> PyResult<Self> {
        with_matrix!(weights, array => {
            let rows = Rows::of(&array)?;
            run(py, threads, |control| Graph::from_matrix(rows.values, rows.dims, control)).map(Self::from)
        })
    }

    #[staticmethod]
    fn sparse(
        nodes: usize,
        rows: PyReadonlyArray1<'_, usize>,
        columns: PyReadonlyArray1<'_, usize>,
        weights: PyReadonlyArray1<'_, f64>,
        threads: usize,
    ) -> PyResult<Self> {
        let entries = rows.as_slice()?.iter().zip(columns.as_slice()?).zip(weights.as_slice()?);
        let entries = entries.map(|((&a, &b), &weight)| Edge { a, b, weight });
        run(rows.py(), threads, |control| Graph::from_entries(nodes, entries.collect(), control)).map(Self::from)
    }

    fn keep_above(&mut self, threshold: f64) -> PyResult<()> {
        self.0 = Some(self.0.take().ok_or_else(spent)?.above(threshold).map_err(exception)?);
        Ok(())
    }

    /// The labels, the agreement, the rounds, and whether those sufficed.
    fn whispers<'py>(
        &self,
        py: Python<'py>,
        weighting: &str,
        max_iter: usize,
        runs: usize,
        seed: u64,
        threads: usize,
    ) -> PyResult<(Integers<'py>, Doubles<'py>, usize, bool)> {
        let weighting = match weighting {
            "top" => Weighting::Top,
            "lin" => Weighting::Linear,
            "log" => Weighting::Logarithmic,
            other => return Err(exception(Error::parameter("weighting", "top, lin or log", other))),
        };
        let whispers = ChineseWhispers::new().weighting(weighting).max_iter(max_iter).runs(runs).seed(seed);
        let graph = self.get()?;
        let fit = run(py, threads, |control| whispers.fit_with(graph, control))?;
        Ok((labels(py, Ok(fit.labels))?, fit.agreement.into_pyarray(py), fit.rounds, fit.converged))
    }

    fn spectral<'py>(
        &self,
        py: Python<'py>,
        options: SpectralOptions,
        threads: usize,
    ) -> PyResult<SpectralResult<'py>> {
        let assignment = match &*options.assignment {
            "kmeans" => Assignment::KMeans,
            "cluster_qr" => Assignment::PivotedQr,
            "discretize" => Assignment::Discretize,
            other => {
                return Err(exception(Error::parameter("assign_labels", "kmeans, cluster_qr or discretize", other)));
            }
        };
        let spectral = Spectral::new(options.clusters).dims(options.dims).eigenvalues(options.eigenvalues);
        let spectral = spectral.assignment(assignment).restarts(options.restarts).seed(options.seed);
        let spectral = options.tolerance.into_iter().fold(spectral, Spectral::tolerance);
        let graph = self.get()?;
        let fit = run(py, threads, |control| spectral.fit_with(graph, control))?;
        let found = fit.embedding;
        let (points, eigenvalues) =
            (matrix(py, found.points.into_vec(), options.dims), found.eigenvalues.into_pyarray(py));
        Ok((labels(py, Ok(fit.labels))?, points, eigenvalues, found.components, found.rounds, found.converged))
    }

    /// Hands over the weights, columns and offsets of the graph's CSR matrix.
    fn take_arrays<'py>(
        &mut self,
        py: Python<'py>,
    ) -> PyResult<(Doubles<'py>, Integers<'py>, Bound<'py, PyArray1<isize>>)> {
        let rows = self.0.take().ok_or_else(spent)?.into_adjacency();
        let columns: Vec<_> = rows.neighbours.into_iter().map(u32::cast_signed).collect();
        Ok((rows.weights.into_pyarray(py), columns.into_pyarray(py), indices(py, rows.offsets)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NativeGraph>()
}
