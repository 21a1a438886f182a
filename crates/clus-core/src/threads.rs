//! Loops on rayon's threads, through one `dyn` function.
//!
//! Rayon's own iterators compile a scheduler for every loop, which would be a third of the code in these crates. Here each
//! item costs some tens of nanoseconds instead, so an item should be a block of work.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Result;

/// Parallel loops over an iterator. Results keep the order of the items, and an error is that of the first to fail.
pub trait OnThreads: Iterator<Item: Send> + Sized {
    /// The result of `job` for each item.
    fn par_try_map<T: Send>(self, job: impl Fn(Self::Item) -> Result<T> + Sync) -> Result<Vec<T>> {
        let slots: Vec<_> = self.map(|item| Mutex::new((Some(item), None))).collect();
        each(slots.len(), &|at| {
            let (item, result) = &mut *slots[at].lock().expect("a slot is locked once");
            *result = item.take().map(&job).transpose()?;
            Ok(())
        })?;
        Ok(slots
            .into_iter()
            .map(|slot| slot.into_inner().ok().and_then(|slot| slot.1).expect("each job ran"))
            .collect())
    }

    /// Like [`par_try_map`](Self::par_try_map), for a job that cannot fail.
    fn par_map<T: Send>(self, job: impl Fn(Self::Item) -> T + Sync) -> Vec<T> {
        self.par_try_map(|item| Ok(job(item))).unwrap_or_default()
    }

    /// Runs `job` for each item.
    fn par_try_each(self, job: impl Fn(Self::Item) -> Result<()> + Sync) -> Result<()> {
        self.par_try_map(job).map(drop)
    }

    /// Like [`par_try_each`](Self::par_try_each), for a job that cannot fail.
    fn par_each(self, job: impl Fn(Self::Item) + Sync) {
        self.par_map(job);
    }
}

impl<I: Iterator<Item: Send>> OnThreads for I {}

/// The results of a quick `job` for `0..len`, with `run` of them to a thread at a time.
pub fn tabulate<T: Send + Clone + Default>(len: usize, run: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut results = vec![T::default(); len];
    results.chunks_mut(run).enumerate().par_each(|(number, results)| {
        (number * run..).zip(results).for_each(|(at, result)| *result = job(at));
    });
    results
}

/// Runs two jobs, at once if a thread is free.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    let (mut jobs, mut results) = ((Some(first), Some(second)), (None, None));
    both(&mut || results.0 = jobs.0.take().map(|job| job()), &mut || results.1 = jobs.1.take().map(|job| job()));
    results.0.zip(results.1).expect("both jobs ran")
}

/// Like [`join`], for jobs that can fail.
pub fn try_join(first: impl FnOnce() -> Result<()> + Send, second: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let (first, second) = join(first, second);
    first.and(second)
}

/// An unstable sort. Splitting at medians lets threads share the standard one, which is faster than rayon's.
pub fn sort_by_key<T: Send, K: Ord>(values: &mut [T], key: impl Fn(&T) -> K + Copy + Send) {
    if values.len() < 1 << 16 {
        return values.sort_unstable_by_key(key);
    }
    let (low, _, high) = values.select_nth_unstable_by_key(values.len() / 2, key);
    join(move || sort_by_key(low, key), move || sort_by_key(high, key));
}

fn both(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    rayon::join(first, second);
}

type Job<'a> = dyn Fn(usize) -> Result<()> + Sync + 'a;

fn each(count: usize, job: &Job<'_>) -> Result<()> {
    /// Only items after a failed one are skipped, so the error does not depend on the threads.
    fn halves(first: usize, count: usize, job: &Job<'_>, failed: &AtomicUsize) -> Result<()> {
        match count {
            _ if count == 0 || first > failed.load(Relaxed) => Ok(()),
            1 => job(first).inspect_err(|_| _ = failed.fetch_min(first, Relaxed)),
            _ => {
                let half = count / 2;
                try_join(|| halves(first, half, job, failed), || halves(first + half, count - half, job, failed))
            }
        }
    }
    halves(0, count, job, &AtomicUsize::new(usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn results_and_errors_follow_the_order_of_the_items() {
        assert_eq!((0..1000).par_map(|item| 2 * item), tabulate(1000, 7, |at| 2 * at));
        let job = |item: usize| if item % 300 == 299 { Err(Error::row(item, "fails")) } else { Ok(item) };
        assert_eq!((0..1000).par_try_map(job), Err(Error::row(299, "fails")));
        assert_eq!((0..0).par_try_map(job), Ok(Vec::new()));
    }

    #[test]
    fn long_lists_are_sorted() {
        let mut values: Vec<u64> = (0..200_003).map(|value| value * 7919 % 200_003).collect();
        sort_by_key(&mut values, |&value| value);
        assert!(values.into_iter().eq(0..200_003));
    }
}
