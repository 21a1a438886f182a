//! A Python function as a metric.

use std::sync::OnceLock;

use clus::metric::ItemMetric;
use clus::{Control, Error};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::runner::run;

/// Calls the function, and keeps the first exception that it raises.
pub struct Callable<'a> {
    function: &'a Py<PyAny>,
    control: &'a Control,
    raised: &'a OnceLock<PyErr>,
}

impl ItemMetric<Py<PyAny>> for Callable<'_> {
    fn distance(&self, a: &Py<PyAny>, b: &Py<PyAny>) -> clus::Result<f64> {
        self.control.check()?;
        Python::attach(|py| {
            self.function.bind(py).call1((a, b)).and_then(|result| result.extract()).map_err(|error| {
                self.raised.get_or_init(|| error);
                self.control.cancel();
                Error::Cancelled
            })
        })
    }
}

/// Runs `job` on a thread of its own: more would only fight for the GIL, and the function may itself call clus.
pub fn run_with_callable<T: Send>(
    py: Python<'_>,
    function: &Py<PyAny>,
    job: impl FnOnce(Callable<'_>, &Control) -> clus::Result<T> + Send,
) -> PyResult<T> {
    let thread = ThreadPoolBuilder::new().num_threads(1).build();
    let thread = thread.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    let raised = OnceLock::new();
    let outcome = run(py, 1, |control| {
        let metric = Callable { function, control, raised: &raised };
        // The outer attachment keeps Python's state for the thread, which each call would otherwise make anew.
        thread.install(|| Python::attach(|py| py.detach(|| job(metric, control))))
    });
    raised.into_inner().map_or(outcome, Err)
}
