//! Rows under a metric: how every distance-based function takes its input. `clus._space.Space` wraps it.

use std::sync::Arc;

use clus::metric::{
    Column, Condensed, FittedMetric, Gower, ItemMetric, Items, Levenshtein, Metric, MetricPoints, Rectangular, Square,
    StringHamming,
};
use clus::{Control, Dissimilarity, Error, Laws, Queries};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, with_matrix};
use crate::callable::run_with_callable;
use crate::pickled::json_exception;
use crate::runner::{exception, run};

/// Stored rows and their metric.
#[pyclass(frozen, module = "clus._native")]
pub struct Space(Stored);

enum Stored {
    Points(Arc<MetricPoints<'static>>),
    Strings(Items<Vec<String>, StringMetric>),
    Table(Gower),
    Objects {
        items: Vec<Py<PyAny>>,
        function: Py<PyAny>,
    },
    /// A condensed or square matrix as one column. It is too large to copy, so each job borrows and checks it.
    Precomputed {
        values: Py<PyAny>,
        square: bool,
        len: usize,
    },
}

struct StringMetric(&'static (dyn ItemMetric<String> + Send));

impl ItemMetric<String> for StringMetric {
    fn distance(&self, a: &String, b: &String) -> clus::Result<f64> {
        self.0.distance(a, b)
    }

    fn laws(&self) -> Laws {
        self.0.laws()
    }
}

#[derive(FromPyObject)]
enum TableColumn<'py> {
    Numeric(PyReadonlyArray1<'py, f64>),
    Categorical(Vec<Option<String>>),
}

fn table(columns: &Bound<'_, PyAny>) -> PyResult<Vec<Column>> {
    let column = |column| match column {
        TableColumn::Numeric(numbers) => Column::Numeric(numbers.as_array().to_vec()),
        TableColumn::Categorical(names) => Column::Categorical(names),
    };
    Ok(columns.extract::<Vec<TableColumn<'_>>>()?.into_iter().map(column).collect())
}

impl Space {
    /// Runs `job` on the stored rows, as [`run`] does. A Python metric gets one thread, and its exceptions propagate.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        threads: usize,
        job: impl FnOnce(&dyn Dissimilarity, &Control) -> clus::Result<T> + Send,
    ) -> PyResult<T> {
        match &self.0 {
            Stored::Points(points) => run(py, threads, |control| job(&**points, control)),
            Stored::Strings(strings) => run(py, threads, |control| job(strings, control)),
            Stored::Table(table) => run(py, threads, |control| job(table, control)),
            Stored::Objects { items, function } => {
                run_with_callable(py, function, |metric, control| job(&Items::new(items, metric), control))
            }
            &Stored::Precomputed { ref values, square, .. } => {
                with_matrix!(values.extract::<Matrix<'_>>(py)?, array => {
                    let values = Rows::of(&array)?.values;
                    run(py, threads, |control| match square {
                        true => job(&Square::new(values)?, control),
                        false => job(&Condensed::new(values)?, control),
                    })
                })
            }
        }
    }

    /// Like [`run`](Self::run), on new rows from the Python wrapper's `queries`, measured against the stored ones.
    pub fn run_queries<T: Send>(
        &self,
        new: &Bound<'_, PyAny>,
        threads: usize,
        job: impl FnOnce(&dyn Queries, &Control) -> clus::Result<T> + Send,
    ) -> PyResult<T> {
        let py = new.py();
        match &self.0 {
            Stored::Points(points) => with_matrix!(new.extract::<Matrix<'_>>()?, array => {
                let rows = Rows::of(&array)?;
                run(py, threads, |control| job(&points.queries(&rows.points()?)?, control))
            }),
            Stored::Strings(strings) => {
                let new: Vec<String> = new.extract()?;
                run(py, threads, |control| job(&strings.queries(&new), control))
            }
            Stored::Table(stored) => {
                let new = table(new)?;
                run(py, threads, |control| job(&stored.queries(&new)?, control))
            }
            Stored::Objects { items, function } => {
                let new: Vec<Py<PyAny>> = new.extract()?;
                run_with_callable(py, function, |metric, control| {
                    job(&Items::new(items, metric).queries(&new), control)
                })
            }
            &Stored::Precomputed { len, .. } => with_matrix!(new.extract::<Matrix<'_>>()?, array => {
                let rows = Rows::of(&array)?;
                Error::check_shape("distances in each row", len, rows.dims).map_err(exception)?;
                run(py, threads, |control| job(&Rectangular::new(rows.values, len)?, control))
            }),
        }
    }

    /// The prepared rows, for an index that outlives one job. Only rows of numbers can have a geometry to index.
    pub fn shared_points(&self) -> Option<&Arc<MetricPoints<'static>>> {
        if let Stored::Points(points) = &self.0 { Some(points) } else { None }
    }
}

#[pymethods]
impl Space {
    /// `spread` holds the variances of "seuclidean", or the inverse covariance of "mahalanobis".
    #[staticmethod]
    fn points(
        py: Python<'_>,
        points: Matrix<'_>,
        metric: &str,
        p: Option<f64>,
        weights: Option<Vec<f64>>,
        spread: Option<Vec<f64>>,
        threads: usize,
    ) -> PyResult<Self> {
        let metric = match metric.parse().map_err(exception)? {
            Metric::Minkowski(default) => Metric::Minkowski(p.unwrap_or(default)),
            Metric::StandardizedEuclidean { .. } => Metric::StandardizedEuclidean { variances: spread },
            Metric::Mahalanobis { .. } => Metric::Mahalanobis { inverse_covariance: spread },
            other => other,
        };
        let metric = weights.into_iter().fold(metric, Metric::weighted);
        let prepared = with_matrix!(points, array => {
            let rows = Rows::of(&array)?;
            run(py, threads, |_| Ok(MetricPoints::new(rows.points()?, metric)?.into_owned()))?
        });
        Ok(Self(Stored::Points(Arc::new(prepared))))
    }

    /// Rows under the metric that [`saved`](Self::saved) wrote.
    #[staticmethod]
    fn saved_points(py: Python<'_>, saved: &str, points: Matrix<'_>, threads: usize) -> PyResult<Self> {
        let metric: FittedMetric = serde_json::from_str(saved).map_err(json_exception)?;
        let prepared = with_matrix!(points, array => {
            let rows = Rows::of(&array)?;
            run(py, threads, |_| Ok(metric.apply(rows.points()?)?.into_owned()))?
        });
        Ok(Self(Stored::Points(Arc::new(prepared))))
    }

    #[staticmethod]
    fn strings(strings: Vec<String>, levenshtein: bool) -> Self {
        let metric = StringMetric(if levenshtein { &Levenshtein } else { &StringHamming });
        Self(Stored::Strings(Items::from_vec(strings, metric)))
    }

    #[staticmethod]
    fn table(columns: &Bound<'_, PyAny>, weights: Vec<f64>) -> PyResult<Self> {
        Ok(Self(Stored::Table(Gower::weighted(&table(columns)?, weights).map_err(exception)?)))
    }

    /// The table that [`saved`](Self::saved) wrote, or only some of its rows.
    #[staticmethod]
    fn saved_table(saved: &str, rows: Option<Vec<usize>>) -> PyResult<Self> {
        let whole: Gower = serde_json::from_str(saved).map_err(json_exception)?;
        Ok(Self(Stored::Table(match rows {
            Some(rows) => whole.select(&rows).map_err(exception)?,
            None => whole,
        })))
    }

    #[staticmethod]
    fn objects(items: Vec<Py<PyAny>>, function: Py<PyAny>) -> Self {
        Self(Stored::Objects { items, function })
    }

    #[staticmethod]
    fn precomputed(values: Py<PyAny>, square: bool, len: usize) -> Self {
        Self(Stored::Precomputed { values, square, len })
    }

    /// What was fitted, as JSON.
    fn saved(&self) -> PyResult<String> {
        match (self.shared_points(), &self.0) {
            (Some(points), _) => serde_json::to_string(points.metric()).map_err(json_exception),
            (_, Stored::Table(table)) => serde_json::to_string(table).map_err(json_exception),
            _ => Err(PyTypeError::new_err("this metric fits nothing")),
        }
    }
}
