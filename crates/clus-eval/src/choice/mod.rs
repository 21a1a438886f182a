//! Choosing parameters from the data, and checking that the answer would survive other data.

mod eps;
mod gap;
mod knee;
mod stability;
mod sweep;

use clus_core::generator;

pub use self::eps::{EpsChoice, choose_eps};
pub use self::stability::Stability;
pub use self::sweep::{Choice, Criterion, Method, Sweep};

/// `count` of the rows `0..len`, or all if there are no more, drawn without replacement and ascending.
pub fn sample_rows(len: usize, count: usize, seed: u64) -> Vec<usize> {
    let mut rows = rand::seq::index::sample(&mut generator(seed, u64::MAX), len, count.min(len)).into_vec();
    rows.sort_unstable();
    rows
}
