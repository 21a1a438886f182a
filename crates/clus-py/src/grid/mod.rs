//! What CLIQUE and STING share: regions, and tables of cells.

pub mod clique;
pub mod sting;

use clus::Predict;
use clus::grid::{Bounds, Cells, Regions, Summary, describe};
use numpy::PyArray1;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, labels, with_matrix};
use crate::pickled::pickled_class;
use crate::runner::{exception, run};

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Sides = Vec<(f64, f64)>;

fn bounds(sides: Option<Sides>) -> PyResult<Option<Bounds>> {
    sides.map(Bounds::new).transpose().map_err(exception)
}

/// The counts, indices, `[low, high]` edges and `[mean, std, min, max]` statistics of some cells, each flat.
pub type Table<'py> = (Array<'py, i64>, Array<'py, i64>, Array<'py, f64>, Array<'py, f64>);

pub fn table<'py>(py: Python<'py>, cells: &Cells) -> Table<'py> {
    let all = || 0..cells.len();
    (
        PyArray1::from_iter(py, cells.counts().iter().map(|count| count.cast_signed())),
        PyArray1::from_iter(py, all().flat_map(|cell| cells.index(cell)).map(i64::from)),
        PyArray1::from_iter(py, all().flat_map(|cell| cells.sides(cell)).flat_map(|side| [side.low, side.high])),
        PyArray1::from_iter(py, all().flat_map(|cell| cells.summaries(cell)).flat_map(statistics)),
    )
}

fn statistics(summary: &Summary) -> [f64; 4] {
    [summary.mean(), summary.deviation(), summary.min, summary.max]
}

fn within(place: usize, len: usize) -> PyResult<usize> {
    if place < len { Ok(place) } else { Err(PyIndexError::new_err(format!("{place} is not below {len}"))) }
}

pickled_class! {
    pub struct GridRegions(Regions);

    fn sizes(&self) -> Vec<u64> {
        self.0.iter().map(|region| region.size()).collect()
    }

    /// The boxes of a region, and the same in words.
    fn cover(&self, py: Python<'_>, region: usize, names: Vec<String>) -> PyResult<(Vec<Sides>, String)> {
        let region = self.0.get(within(region, self.0.len())?);
        let boxes = run(py, 0, |control| region.boxes(control))?;
        let pairs = boxes.iter().map(|sides| sides.iter().map(|side| (side.low, side.high)).collect());
        Ok((pairs.collect(), describe(&boxes, &names)))
    }

    fn cells<'py>(&self, py: Python<'py>) -> (Table<'py>, Array<'py, u32>) {
        (table(py, self.0.cells()), PyArray1::from_slice(py, self.0.region_of_cell()))
    }

    fn predict<'py>(&self, py: Python<'py>, points: Matrix<'py>) -> PyResult<Array<'py, i32>> {
        with_matrix!(&points, points => {
            let rows = Rows::of(points)?;
            labels(py, Ok(run(py, 0, |control| self.0.predict_with(&rows.points()?, control))?))
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<GridRegions>()?;
    clique::register(module)?;
    sting::register(module)
}
