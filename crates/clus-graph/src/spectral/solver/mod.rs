//! The lowest eigenpairs of a graph's Laplacian, apart from those that are constant on a component.

mod coarsening;
mod dense;
mod laplacian;
mod lobpcg;
mod multigrid;
mod panels;

use std::ops::Range;

use clus_core::{Control, Error, Result};

pub(super) use self::laplacian::Laplacian;
use self::panels::LANES;

/// Each round solves a dense problem of three times this order, in cubic time.
const MOST_WANTED: usize = 1000;

/// Up to this many nodes, a dense solution is faster than iteration.
const MOST_DENSE_NODES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub tolerance: f64,
    pub max_iter: usize,
    pub seed: u64,
}

pub(super) struct Eigenpairs {
    /// Ascending.
    pub values: Vec<f64>,
    /// Orthonormal when each node counts by its mass.
    pub vectors: Vec<Vec<f64>>,
    pub rounds: usize,
    pub converged: bool,
}

/// `components` are the ranges of nodes on which an eigenvector is constant.
pub(super) fn lowest(
    laplacian: &Laplacian,
    components: &[Range<usize>],
    wanted: usize,
    settings: Settings,
    control: &Control,
) -> Result<Eigenpairs> {
    // Spare vectors speed up the last wanted ones, whose eigenvalues may be close to the next.
    let width = (wanted + 1 + wanted / 8).next_multiple_of(LANES);
    if wanted == 0 {
        Ok(Eigenpairs { values: Vec::new(), vectors: Vec::new(), rounds: 0, converged: true })
    } else if wanted > MOST_WANTED {
        let name = "the number of eigenvectors beyond one for each component";
        Err(Error::parameter(name, format!("at most {MOST_WANTED}"), wanted))
    } else if laplacian.len() <= MOST_DENSE_NODES.max(4 * width + components.len()) {
        dense::lowest(laplacian, components, wanted, control)
    } else {
        lobpcg::lowest(laplacian, components, wanted, width, settings, control)
    }
}
