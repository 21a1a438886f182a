//! The steps of DBSCAN in tiles.

use clus::Weighted;
use clus::density::Dbscan;
use clus::density::tiles::{TiledModel, Tiling};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Rows, indices, labels};
use crate::pickled::pickled_class;
use crate::runner::{exception, run};

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Doubles<'py> = PyReadonlyArray2<'py, f64>;

pickled_class! {
    struct Tiles(Tiling);

    #[staticmethod]
    fn cut(sample: Doubles<'_>, metric: &str, eps: f64, min_samples: usize, tiles: usize) -> PyResult<Self> {
        let (rows, metric) = (Rows::of(&sample)?, metric.parse().map_err(exception)?);
        let dbscan = Dbscan::new(eps, min_samples);
        run(sample.py(), 0, |control| dbscan.tiling(&metric, &rows.points()?, tiles, control)).map(Self)
    }

    /// Pairs of a row and a tile that needs it, as two columns.
    fn spread<'py>(&self, points: Doubles<'py>) -> PyResult<(Array<'py, isize>, Array<'py, u32>)> {
        let (py, rows) = (points.py(), Rows::of(&points)?);
        let (rows, tiles): (_, Vec<_>) = run(py, 0, |_| self.0.spread(&rows.points()?))?.into_iter().unzip();
        Ok((indices(py, rows), tiles.into_pyarray(py)))
    }

    /// The place of each core of a tile, its piece, and whether it is shared.
    fn partial<'py>(
        &self,
        tile: u32,
        points: Doubles<'py>,
        weights: PyReadonlyArray1<'py, f64>,
        numbers: PyReadonlyArray1<'py, i64>,
    ) -> PyResult<(Array<'py, isize>, Array<'py, i64>, Array<'py, bool>)> {
        let (py, rows, weights, numbers) = (points.py(), Rows::of(&points)?, weights.as_slice()?, numbers.as_slice()?);
        let cores = run(py, 0, |control| self.0.partial(tile, &Weighted::new(&rows.points()?, weights)?, numbers, control))?;
        Ok((
            indices(py, cores.iter().map(|core| core.place).collect()),
            PyArray1::from_iter(py, cores.iter().map(|core| core.piece)),
            PyArray1::from_iter(py, cores.iter().map(|core| core.is_shared)),
        ))
    }

    /// `links` has two columns.
    fn finish(&self, links: PyReadonlyArray2<'_, i64>) -> PyResult<TiledClusters> {
        let pairs = Rows::of(&links)?.values.as_chunks().0;
        run(links.py(), 0, |_| self.0.clone().finish(pairs)).map(TiledClusters)
    }
}

pickled_class! {
    struct TiledClusters(TiledModel);

    fn dims(&self) -> usize {
        self.0.tiling().dims()
    }

    fn count(&self) -> usize {
        self.0.cluster_count()
    }

    fn homes<'py>(&self, points: Doubles<'py>) -> PyResult<Array<'py, u32>> {
        let (py, rows) = (points.py(), Rows::of(&points)?);
        Ok(run(py, 0, |_| self.0.tiling().homes(&rows.points()?))?.into_pyarray(py))
    }

    fn label<'py>(&self, cores: Doubles<'py>, pieces: PyReadonlyArray1<'py, i64>, points: Doubles<'py>) -> PyResult<Array<'py, i32>> {
        let (py, cores, pieces, rows) = (points.py(), Rows::of(&cores)?, pieces.as_slice()?, Rows::of(&points)?);
        labels(py, Ok(run(py, 0, |control| self.0.label(&cores.points()?, pieces, &rows.points()?, control))?))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tiles>()?;
    module.add_class::<TiledClusters>()
}
