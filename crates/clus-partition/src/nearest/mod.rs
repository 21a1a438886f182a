//! The assignment engine: each row's nearest centre by Euclidean distance, kept up to date as the centres move.
//!
//! All methods give the centre of the least [`squared_distance`], and the lowest-numbered one on a tie.

mod block;
mod bounds;
mod centres;
mod filter;
mod plain;
mod sweep;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use clus_core::{Control, Points, Result};
use clus_metric::engine::simd::Lane;
use clus_metric::engine::sketch::{Sketch, Sketcher, Workload};
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;
use rayon::prelude::*;

pub(crate) use self::block::{Block, Method};
pub(crate) use self::centres::Centres;

/// The label of a row that has not been assigned yet.
pub(crate) const UNASSIGNED: u32 = u32::MAX;

/// A row that changed its cluster.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Move {
    pub row: u32,
    pub from: u32,
    pub to: u32,
}

/// Rows and their sketches.
pub(crate) struct Sketched<'a, F: Lane> {
    pub points: &'a Points<'a, F>,
    pub sketcher: Sketcher,
    pub sketch: Sketch,
}

impl<'a, F: Lane> Sketched<'a, F> {
    /// Prepares for about `passes` scans of all rows against `clusters` centres.
    pub fn new(points: &'a Points<'a, F>, clusters: usize, passes: usize, control: &Control) -> Result<Self> {
        let workload = Workload { comparisons: clusters as f64 * passes as f64, hit_share: 1.0 / clusters as f64 };
        let sketcher = Sketcher::fit(&points.erased(), workload);
        Ok(Self { points, sketch: sketcher.sketch(&points.erased(), control)?, sketcher })
    }
}

/// The nearest centre of each row.
pub(crate) fn nearest_centres<F: Lane>(
    points: &Points<'_, F>,
    centres: &Points<'_, F>,
    control: &Control,
) -> Result<Vec<u32>> {
    if plain::suits(centres) {
        return plain::nearest_centres(points, centres, control);
    }
    let rows = Sketched::new(points, centres.len(), 1, control)?;
    let centres = Centres::new(&rows, centres.view().into_owned(), control)?;
    let method = Method::choose(&rows, centres.points.len(), 1, control)?;
    let labels = clus_metric::engine::memory::zeros::<AtomicU32>(points.len());
    method.blocks(&rows).into_par_iter().try_for_each(|mut block| {
        block.assign(&rows, &centres, control)?;
        block.for_members(|row, label| labels[row].store(label, Relaxed));
        Ok(())
    })?;
    Ok(labels.into_iter().map(AtomicU32::into_inner).collect())
}

/// Each row's weight times its squared distance to the centre that it is labelled with.
pub(crate) fn costs<F: Lane>(
    points: &Points<'_, F>,
    weights: Option<&[f64]>,
    centres: &Points<'_, F>,
    labels: &[u32],
) -> Vec<f64> {
    const BLOCK: usize = 4096;
    let mut costs = clus_metric::engine::memory::zeros(labels.len());
    costs.par_chunks_mut(BLOCK).enumerate().for_each(|(block, costs)| {
        vectorized!(simd => for (row, cost) in (block * BLOCK..).zip(costs.iter_mut()) {
            let squared = squared_distance(simd, points.row(row), centres.row(labels[row] as usize));
            *cost = weights.map_or(squared, |weights| weights[row] * squared);
        });
    });
    costs
}
