//! Rows under a metric: how every distance-based function takes its input. `clus._space.Space` wraps it.

use std::sync::Arc;

use clus::metric::{
    Column, Condensed, FittedMetric, Gower, ItemMetric, Items, Levenshtein, Metric, MetricPoints, Rectangular, Square,
    StringHamming,
};
use clus::{Control, Dissimilarity, Error, Laws, Points, Queries, Real};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, Rows, with_matrix};
use crate::callable::run_with_callable;
use crate::pickled::json_exception;
use crate::runner::{exception, run, run_sized};

/// Stored rows and their metric.
#[pyclass(frozen, module = "clus._native")]
pub struct Space(Stored);

enum Stored {
    Points(Arc<MetricPoints<'static>>),
    Strings(Vec<String>, StringMetric),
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

type StringMetric = &'static dyn ItemMetric<String>;

/// A string metric that polls, since one tile of long strings can take minutes.
struct Polling<'a>(StringMetric, &'a Control);

impl ItemMetric<String> for Polling<'_> {
    fn distance(&self, a: &String, b: &String) -> clus::Result<f64> {
        const LONG: f64 = 1e8;
        let (&Self(metric, control), operations) = (self, a.len() as f64 * b.len() as f64);
        if operations < LONG {
            return control.check().and_then(|()| metric.distance(a, b));
        }
        let (a, b) = (a.clone(), b.clone());
        control.run_aside(operations, move || metric.distance(&a, &b))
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

fn prepare<F: Real>(points: Points<'_, F>, metric: Metric, control: &Control) -> clus::Result<MetricPoints<'static>> {
    let fitted = if matches!(metric, Metric::Mahalanobis { .. }) {
        let (copy, dims) = (points.view().into_owned(), points.dims() as f64);
        control.run_aside((points.len() as f64 + dims) * dims * dims, move || metric.fit(&copy))
    } else {
        metric.fit(&points)
    };
    Ok(fitted?.apply_with(points.erased(), control)?.into_owned())
}

fn preparing_steps<F>(rows: Rows<'_, F>, metric: &Metric) -> usize {
    rows.values.len().saturating_mul(16 + if matches!(metric, Metric::Mahalanobis { .. }) { 4 * rows.dims } else { 0 })
}

/// The steps that it takes to measure some rows against others, and to do something with each distance.
pub fn steps(rows: usize, others: usize, dims: usize) -> usize {
    rows.saturating_mul(others).saturating_mul(dims + 8)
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
            Stored::Points(points) => {
                let steps = steps(points.len(), points.len(), points.metric().dims());
                run_sized(py, threads, steps, |control| job(&**points, control))
            }
            Stored::Strings(strings, metric) => {
                run(py, threads, |control| job(&Items::new(strings, Polling(*metric, control)), control))
            }
            Stored::Table(table) => run(py, threads, |control| job(table, control)),
            Stored::Objects { items, function } => {
                run_with_callable(py, function, |metric, control| job(&Items::new(items, metric), control))
            }
            &Stored::Precomputed { ref values, square, .. } => {
                with_matrix!(values.extract::<Matrix<'_>>(py)?, array => {
                    let values = Rows::of(&array)?.values;
                    run_sized(py, threads, 16 * values.len(), |control| match square {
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
                let steps = steps(rows.values.len() / rows.dims.max(1), points.len(), rows.dims);
                run_sized(py, threads, steps, |control| job(&points.queries(&rows.points()?)?, control))
            }),
            Stored::Strings(strings, metric) => {
                let new: Vec<String> = new.extract()?;
                run(py, threads, |control| job(&Items::new(strings, Polling(*metric, control)).queries(&new), control))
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
            run_sized(py, threads, preparing_steps(rows, &metric), |control| prepare(rows.points()?, metric, control))?
        });
        Ok(Self(Stored::Points(Arc::new(prepared))))
    }

    /// Rows under the metric that [`saved`](Self::saved) wrote.
    #[staticmethod]
    fn saved_points(py: Python<'_>, saved: &str, points: Matrix<'_>, threads: usize) -> PyResult<Self> {
        let metric: FittedMetric = serde_json::from_str(saved).map_err(json_exception)?;
        let prepared = with_matrix!(points, array => {
            let rows = Rows::of(&array)?;
            run_sized(py, threads, preparing_steps(rows, metric.metric()), |control| Ok(metric.apply_with(rows.points()?, control)?.into_owned()))?
        });
        Ok(Self(Stored::Points(Arc::new(prepared))))
    }

    #[staticmethod]
    fn strings(strings: Vec<String>, levenshtein: bool) -> Self {
        Self(Stored::Strings(strings, if levenshtein { &Levenshtein } else { &StringHamming }))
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
