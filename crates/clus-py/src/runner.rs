//! Runs a job on the package's own threads, without the GIL, while the calling thread watches for Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use clus::{Control, Error};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// About a third of a millisecond.
const FEW_STEPS: usize = 2_000_000;

/// Work that a job hands to the calling thread. If it raises, the job is cancelled.
pub type Errand = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

/// Runs `job` on `threads` threads; 0 leaves the number to `RAYON_NUM_THREADS` or the machine.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Control) -> clus::Result<T> + Send,
) -> PyResult<T> {
    run_with_errands(py, threads, |control, _| job(control))
}

/// Like [`run`], for a job that needs Python.
pub fn run_with_errands<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Control, &Sender<Errand>) -> clus::Result<T> + Send,
) -> PyResult<T> {
    let (mut job, mut outcome) = (Some(job), None);
    supervise(py, threads, &mut |control, errands| outcome = job.take().map(|job| job(control, errands)))?;
    outcome.expect("the job ran").map_err(exception)
}

/// Like [`run`], but a job of few `steps` (about one to a coordinate of a pair of rows) stays on the calling thread,
/// where that has been [enlisted](enlist). Waking a worker and being woken by it would take longer than the job.
pub fn run_sized<T: Send>(
    py: Python<'_>,
    threads: usize,
    steps: usize,
    job: impl FnOnce(&Control) -> clus::Result<T> + Send,
) -> PyResult<T> {
    if steps > FEW_STEPS || rayon::current_thread_index().is_none() {
        return run(py, threads, job);
    }
    // Few rows can still be restarted without end.
    let (control, signal) = (Control::new(), Arc::new(OnceLock::new()));
    let (canceller, caught) = (control.clone(), signal.clone());
    let outcome = job(&control.on_progress(move |_| {
        if let Err(error) = Python::attach(|py| py.check_signals()) {
            let _ = caught.set(error);
            canceller.cancel();
        }
    }));
    signal.get().map_or_else(|| outcome.map_err(exception), |error| Err(error.clone_ref(py)))
}

/// Makes the calling thread a pool of one, so that parallel loops which start on it need no other thread.
pub fn enlist() {
    // It fails only if the thread is a worker already, which serves as well.
    std::mem::forget(ThreadPoolBuilder::new().num_threads(1).use_current_thread().build());
}

/// The Python exception for an error of clus.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

fn supervise(py: Python<'_>, threads: usize, job: &mut (dyn FnMut(&Control, &Sender<Errand>) + Send)) -> PyResult<()> {
    let (pool, control) = (pool(threads)?, &Control::new());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (errands, asked) = channel();
            scope.spawn(move |_| job(control, &errands));
            loop {
                let done = match asked.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(errand) => Python::attach(errand),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()),
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                };
                done.inspect_err(|_| control.cancel())?;
            }
        })
    })
}

/// Pools are keyed by process too, because a forked child inherits a pool but none of its threads.
fn pool(threads: usize) -> PyResult<&'static ThreadPool> {
    // Locked only with the GIL held, so never across a fork.
    static POOLS: Mutex<Vec<((u32, usize), &ThreadPool)>> = Mutex::new(Vec::new());
    let key = (std::process::id(), threads);
    let mut pools = POOLS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some((_, pool)) = pools.iter().find(|(known, _)| *known == key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Box::leak(Box::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?));
    pools.push((key, pool));
    Ok(pool)
}
