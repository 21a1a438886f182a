//! STING models, which grow in place, and their queries.

use std::sync::{PoisonError, RwLock};

use clus::grid::{Query, Sting, StingModel};
use clus::{Control, Predict};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::sync::RwLockExt;

use super::{Array, GridRegions, Sides, Table, bounds, table};
use crate::arrays::{Matrix, Rows, indices, labels, with_matrix};
use crate::pickled::pickled_class;
use crate::runner::run;

type Attributes<'py> = Option<PyReadonlyArray2<'py, f64>>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct StingOptions {
    depth: Option<usize>,
    cell_width: Option<f64>,
    min_points: u64,
    bounds: Option<Sides>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct QueryOptions {
    ranges: Vec<(usize, f64, f64)>,
    share: f64,
    min_points: Option<u64>,
    density: f64,
    region: Option<Sides>,
    level: Option<usize>,
    exact: bool,
}

impl StingOptions {
    pub fn build(self) -> PyResult<Sting> {
        let sting = self.depth.into_iter().fold(Sting::new().min_points(self.min_points), Sting::depth);
        let sting = self.cell_width.into_iter().fold(sting, Sting::cell_width);
        Ok(bounds(self.bounds)?.into_iter().fold(sting, Sting::bounds))
    }
}

impl QueryOptions {
    fn build(self) -> Query {
        let query = Query::new().share(self.share).density(self.density).exact(self.exact);
        let query = self.ranges.into_iter().fold(query, |query, (at, low, high)| query.between(at, low, high));
        let query = self.min_points.into_iter().fold(query, Query::min_points);
        let query = self.region.into_iter().fold(query, Query::region);
        self.level.into_iter().fold(query, Query::level)
    }
}

/// The regions, the rows of each, the cells visited and the rows read.
type Found<'py> = (GridRegions, Vec<Array<'py, isize>>, usize, usize);

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Shared(RwLock<StingModel>);

/// Waiting for the lock with the GIL held would stop the thread that is to release it.
impl serde::Serialize for Shared {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Python::attach(|py| self.0.read_py_attached(py).unwrap_or_else(PoisonError::into_inner).serialize(serializer))
    }
}

pickled_class! {
    struct StingCells(Shared);

    #[staticmethod]
    fn fit(py: Python<'_>, points: Matrix<'_>, attributes: Attributes<'_>, options: StingOptions) -> PyResult<Self> {
        let (sting, attributes) = (options.build()?, attributes.as_ref().map(Rows::of).transpose()?);
        let model = with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            run(py, 0, |control| {
                sting.fit_attributes(&rows.points()?, attributes.map(Rows::points).transpose()?.as_ref(), control)
            })?
        });
        Ok(Self(Shared(RwLock::new(model))))
    }

    fn add(&self, py: Python<'_>, points: Matrix<'_>, attributes: Attributes<'_>) -> PyResult<()> {
        let attributes = attributes.as_ref().map(Rows::of).transpose()?;
        with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            self.change(py, |model, control| {
                model.add(&rows.points()?, attributes.map(Rows::points).transpose()?.as_ref(), control)
            })
        })
    }

    fn merge(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        // A copy, because `other` may be this very model, and two locks could wait for each other.
        let other = other.read(py, |model, _| Ok(model.clone()))?;
        self.change(py, |model, control| model.merge(&other, control))
    }

    fn depth(&self, py: Python<'_>) -> PyResult<usize> {
        self.read(py, |model, _| Ok(model.depth()))
    }

    fn cells<'py>(&self, py: Python<'py>, level: usize) -> PyResult<Table<'py>> {
        Ok(table(py, &self.read(py, |model, _| model.cells(level).cloned())?))
    }

    fn labels<'py>(&self, py: Python<'py>, options: QueryOptions) -> PyResult<Array<'py, i32>> {
        labels(py, Ok(self.read(py, |model, control| model.query(&options.build(), control)?.labels())?))
    }

    fn regions<'py>(&self, py: Python<'py>, options: QueryOptions) -> PyResult<Found<'py>> {
        let (members, answer) = self.read(py, |model, control| {
            let answer = model.query(&options.build(), control)?;
            let members = (0..answer.regions.len()).map(|region| answer.members(region));
            Ok((members.collect::<clus::Result<Vec<_>>>()?, answer))
        })?;
        let members = members.into_iter().map(|rows| indices(py, rows)).collect();
        Ok((GridRegions(answer.regions), members, answer.cells_visited, answer.rows_read))
    }

    fn predict<'py>(&self, py: Python<'py>, points: Matrix<'py>) -> PyResult<Array<'py, i32>> {
        with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            labels(py, Ok(self.read(py, |model, control| model.predict_with(&rows.points()?, control))?))
        })
    }
}

impl StingCells {
    fn read<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&StingModel, &Control) -> clus::Result<T> + Send,
    ) -> PyResult<T> {
        let model = self.0.0.read_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        let model = &*model;
        run(py, 0, |control| job(model, control))
    }

    fn change(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&mut StingModel, &Control) -> clus::Result<()> + Send,
    ) -> PyResult<()> {
        let mut model = self.0.0.write_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        let model = &mut *model;
        run(py, 0, |control| job(model, control))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<StingCells>()
}
