//! DBSCAN, OPTICS and HDBSCAN. Each fit stays in Rust behind a class that pickles as JSON.

use clus::density::{
    Dbscan, DbscanModel, Extraction, Hdbscan, HdbscanFit, Optics, OpticsFit, Selection, Steep, assign_noise,
};
use clus::{Fit, Predict};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{indices, labels, matrix};
use crate::hier::linkage_matrix;
use crate::pickled::pickled_class;
use crate::runner::{exception, run};
use crate::space::Space;

type LabelArray<'py> = Bound<'py, PyArray1<i32>>;
type Doubles<'py> = Bound<'py, PyArray1<f64>>;
type Indices<'py> = Bound<'py, PyArray1<isize>>;

pickled_class! {
    struct DbscanCores(DbscanModel);

    #[staticmethod]
    fn fit<'py>(
        py: Python<'py>,
        space: &Space,
        weights: Option<PyReadonlyArray1<'py, f64>>,
        eps: f64,
        min_samples: usize,
        threads: usize,
    ) -> PyResult<(Self, LabelArray<'py>, Indices<'py>)> {
        let (dbscan, weights) = (Dbscan::new(eps, min_samples), weights.as_ref().map(|weights| weights.as_slice()).transpose()?);
        let fit = space.run(py, threads, |data, control| match weights {
            Some(weights) => dbscan.fit_weighted(data, weights, control),
            None => dbscan.fit_with(data, control),
        })?;
        let cores = indices(py, fit.model.cores());
        Ok((Self(fit.model), labels(py, Ok(fit.labels))?, cores))
    }

    fn predict<'py>(&self, space: &Space, new: &Bound<'py, PyAny>, threads: usize) -> PyResult<LabelArray<'py>> {
        labels(new.py(), Ok(space.run_queries(new, threads, |queries, control| self.0.predict_with(queries, control))?))
    }
}

pickled_class! {
    struct OpticsOrdering(OpticsFit);

    #[staticmethod]
    fn fit(py: Python<'_>, space: &Space, min_samples: usize, max_eps: f64, threads: usize) -> PyResult<Self> {
        space.run(py, threads, |data, control| Optics::new(min_samples).max_eps(max_eps).fit_with(data, control)).map(Self)
    }

    /// The ordering, core distances, reachability and predecessors.
    fn arrays<'py>(&self, py: Python<'py>) -> (Indices<'py>, Doubles<'py>, Doubles<'py>, Indices<'py>) {
        // As an index, `usize::MAX` is -1.
        let predecessors = indices(py, self.0.predecessors().iter().map(|from| from.unwrap_or(usize::MAX)).collect());
        let (cores, reachability) = (self.0.core_distances().to_pyarray(py), self.0.reachability().to_pyarray(py));
        (indices(py, self.0.ordering().to_vec()), cores, reachability, predecessors)
    }

    fn cut<'py>(&self, py: Python<'py>, eps: f64) -> PyResult<LabelArray<'py>> {
        labels(py, self.0.cut(eps))
    }

    fn steep<'py>(&self, py: Python<'py>, xi: f64, min_cluster_size: usize, predecessor_correction: bool) -> PyResult<(LabelArray<'py>, Bound<'py, PyArray2<i64>>)> {
        let steep = Steep { xi, min_cluster_size: Some(min_cluster_size), predecessor_correction };
        let found = self.0.steep_clusters(steep).map_err(exception)?;
        let ranges = found.ranges.iter().flat_map(|range| [*range.start() as i64, *range.end() as i64]);
        Ok((labels(py, Ok(found.labels))?, matrix(py, ranges.collect(), 2)))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct ExtractionOptions {
    min_cluster_size: usize,
    max_cluster_size: usize,
    leaf: bool,
    epsilon: f64,
    allow_single_cluster: bool,
}

impl From<ExtractionOptions> for Extraction {
    fn from(options: ExtractionOptions) -> Self {
        let ExtractionOptions { min_cluster_size, max_cluster_size, leaf, epsilon, allow_single_cluster } = options;
        let selection = if leaf { Selection::Leaf } else { Selection::ExcessOfMass };
        Self { min_cluster_size, max_cluster_size, selection, epsilon, allow_single_cluster }
    }
}

pickled_class! {
    struct HdbscanTree(HdbscanFit);

    #[staticmethod]
    fn fit(py: Python<'_>, space: &Space, min_samples: usize, alpha: f64, options: ExtractionOptions, threads: usize) -> PyResult<Self> {
        let hdbscan = Hdbscan::with_extraction(options.into()).min_samples(min_samples).alpha(alpha);
        space.run(py, threads, |data, control| hdbscan.fit_with(data, control)).map(Self)
    }

    fn extract(&self, py: Python<'_>, options: ExtractionOptions) -> PyResult<Self> {
        run(py, 0, |_| self.0.hierarchy.clone().extract(options.into())).map(Self)
    }

    /// The labels, probabilities and outlier scores.
    fn arrays<'py>(&self, py: Python<'py>) -> (LabelArray<'py>, Doubles<'py>, Doubles<'py>) {
        (self.0.labels.to_pyarray(py), self.0.probabilities.to_pyarray(py), self.0.outlier_scores.to_pyarray(py))
    }

    /// A row of parent, child, lambda and size for each edge.
    fn condensed<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        let edges = self.0.condensed_tree.edges().into_iter();
        matrix(py, edges.flat_map(|edge| [edge.parent as f64, edge.child as f64, edge.lambda, edge.size as f64]).collect(), 4)
    }

    fn linkage<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        linkage_matrix(py, self.0.hierarchy.dendrogram())
    }

    fn cut<'py>(&self, py: Python<'py>, eps: f64, min_cluster_size: usize) -> PyResult<LabelArray<'py>> {
        labels(py, self.0.hierarchy.cut(eps, min_cluster_size))
    }

    fn predict<'py>(&self, space: &Space, new: &Bound<'py, PyAny>, threads: usize) -> PyResult<LabelArray<'py>> {
        labels(new.py(), Ok(space.run_queries(new, threads, |queries, control| self.0.model.predict_with(queries, control))?))
    }
}

#[pyfunction]
fn without_noise<'py>(space: &Space, given: PyReadonlyArray1<'py, i32>, threads: usize) -> PyResult<LabelArray<'py>> {
    let (py, given) = (given.py(), given.as_array().to_vec());
    let filled = space.run(py, threads, |data, control| assign_noise(data, &given.try_into()?, control))?;
    Ok(filled.into_vec().into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<DbscanCores>()?;
    module.add_class::<OpticsOrdering>()?;
    module.add_class::<HdbscanTree>()?;
    module.add_function(wrap_pyfunction!(without_noise, module)?)
}
