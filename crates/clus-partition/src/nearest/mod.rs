//! The assignment engine: each row's nearest centre by Euclidean distance, kept up to date as the centres move.
//!
//! All methods give the centre of the least [`squared_distance`], and the lowest-numbered one on a tie.

mod block;
mod bounds;
mod centres;
mod filter;
mod plain;
mod sweep;

use std::borrow::Cow;

use clus_core::threads::OnThreads;
use clus_core::{Control, Points, Result};
use clus_metric::engine::simd::Lane;
use clus_metric::engine::sketch::{PANEL, Sketch, Sketcher, Workload};
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;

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
    pub sketcher: Cow<'a, Sketcher>,
    pub sketch: Sketch,
}

impl<'a, F: Lane> Sketched<'a, F> {
    /// Prepares for about `passes` scans of all rows against `clusters` centres.
    pub fn new(points: &'a Points<'a, F>, clusters: usize, passes: usize, control: &Control) -> Result<Self> {
        Self::by(Cow::Owned(sketcher_for(points, clusters, passes)), points, control)
    }

    fn by(sketcher: Cow<'a, Sketcher>, points: &'a Points<'a, F>, control: &Control) -> Result<Self> {
        Ok(Self { points, sketch: sketcher.sketch(&points.erased(), control)?, sketcher })
    }
}

fn sketcher_for<F: Lane>(points: &Points<'_, F>, clusters: usize, passes: usize) -> Sketcher {
    let workload = Workload { comparisons: clusters as f64 * passes as f64, hit_share: 1.0 / clusters as f64 };
    Sketcher::fit(&points.erased(), workload)
}

/// As many rows as stay in the second-level cache, up to `most`.
pub(crate) fn block_rows<F: Lane>(points: &Points<'_, F>, most: usize) -> usize {
    ((256 << 10) / size_of_val(points.row(0))).clamp(64, most).next_multiple_of(PANEL)
}

/// The nearest centre of each row. A part of the rows is sketched and assigned while it is in the cache.
pub(crate) fn nearest_centres<F: Lane>(
    points: &Points<'_, F>,
    centres: &Points<'_, F>,
    control: &Control,
) -> Result<Vec<u32>> {
    if plain::suits(centres) {
        return plain::nearest_centres(points, centres, control);
    }
    let sketcher = sketcher_for(points, centres.len(), 1);
    let centres = Centres::new(&sketcher, centres.view().into_owned(), None, control)?;
    let size = match Method::is_filtered(points, centres.points.len(), 1) {
        true => 1 << 15,
        false => block_rows(points, 1024),
    };
    let mut labels = clus_metric::engine::memory::zeros(points.len());
    labels.chunks_mut(size).zip(points.chunks(size)).par_try_each(|(labels, part)| {
        let rows = Sketched::by(Cow::Borrowed(&sketcher), &part, control)?;
        for mut block in Method::choose(&rows, centres.points.len(), 1, control)?.blocks(&rows) {
            block.assign(&rows, &centres, control)?;
            block.for_members(|row, label| labels[row] = label);
        }
        Ok(())
    })?;
    Ok(labels)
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
    costs.chunks_mut(BLOCK).enumerate().par_each(|(block, costs)| {
        vectorized!(simd => for (row, cost) in (block * BLOCK..).zip(costs.iter_mut()) {
            let squared = squared_distance(simd, points.row(row), centres.row(labels[row] as usize));
            *cost = weights.map_or(squared, |weights| weights[row] * squared);
        });
    });
    costs
}
