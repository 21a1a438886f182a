//! CLIQUE fits and their clusters.

use clus::grid::{Clique, CliqueFit, CliqueModel};
use clus::{Fit, Predict};
use numpy::PyArray1;
use pyo3::prelude::*;

use super::{Array, GridRegions, Sides, Table, bounds, table, within};
use crate::arrays::{Matrix, Rows, indices, labels, with_matrix};
use crate::pickled::pickled_class;
use crate::runner::run;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct CliqueOptions {
    intervals: Option<usize>,
    cell_width: Option<f64>,
    threshold: Option<f64>,
    min_points: Option<u64>,
    bounds: Option<Sides>,
    subspaces: bool,
    mdl: bool,
    max_subspaces: usize,
    max_units: usize,
}

impl CliqueOptions {
    pub fn build(self) -> PyResult<Clique> {
        let clique = Clique::new().subspaces(self.subspaces).mdl(self.mdl);
        let clique = self.intervals.into_iter().fold(clique, Clique::intervals);
        let clique = self.cell_width.into_iter().fold(clique, Clique::cell_width);
        let clique = self.threshold.into_iter().fold(clique, Clique::threshold);
        let clique = self.min_points.into_iter().fold(clique, Clique::min_points);
        let clique = bounds(self.bounds)?.into_iter().fold(clique, Clique::bounds);
        Ok(clique.max_subspaces(self.max_subspaces).max_units(self.max_units))
    }
}

pub fn subspaces(model: &CliqueModel) -> Vec<(Vec<usize>, GridRegions)> {
    model.subspaces().iter().map(|it| (it.dims.clone(), GridRegions(it.regions.clone()))).collect()
}

/// The subspace and the region of each cluster.
pub fn places(model: &CliqueModel) -> Vec<(usize, usize)> {
    model.clusters().map(|cluster| (cluster.subspace, cluster.region.number())).collect()
}

pickled_class! {
    struct CliqueClusters(CliqueFit);

    #[staticmethod]
    fn fit<'py>(py: Python<'py>, points: Matrix<'py>, options: CliqueOptions) -> PyResult<(Self, Array<'py, i32>)> {
        let clique = options.build()?;
        let fit = with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            run(py, 0, |control| clique.fit_with(&rows.points()?, control))?
        });
        let labels = PyArray1::from_slice(py, &fit.labels);
        Ok((Self(fit), labels))
    }

    fn subspaces(&self) -> Vec<(Vec<usize>, GridRegions)> {
        subspaces(&self.0.model)
    }

    fn places(&self) -> Vec<(usize, usize)> {
        places(&self.0.model)
    }

    fn members<'py>(&self, py: Python<'py>, subspace: usize) -> PyResult<Vec<Array<'py, isize>>> {
        let subspace = within(subspace, self.0.model.subspaces().len())?;
        let members = run(py, 0, |_| Ok(self.0.labels_in(subspace).members()))?;
        Ok(members.into_iter().map(|rows| indices(py, rows)).collect())
    }

    fn cells<'py>(&self, py: Python<'py>) -> Table<'py> {
        table(py, self.0.cells())
    }

    fn predict<'py>(&self, py: Python<'py>, points: Matrix<'py>) -> PyResult<Array<'py, i32>> {
        with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            labels(py, Ok(run(py, 0, |control| self.0.model.predict_with(&rows.points()?, control))?))
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<CliqueClusters>()
}
