//! Each item's closest centre under any metric, from tiles with one item to a vector lane.

use std::ops::Range;

use clus_core::threads::OnThreads;
use clus_core::{Control, Error, Result};
use clus_metric::vectorized;

/// The items and the centres of a tile, which stays in the cache.
const TILE_ITEMS: usize = 256;
const TILE_CENTRES: usize = 24;
/// The items that a thread takes at a time.
const PART_ITEMS: usize = 4 * TILE_ITEMS;

/// Writes the distances from some centres to a range of items, one centre after another.
pub(crate) type Block<'a> = dyn Fn(&[usize], Range<usize>, &mut [f64]) -> Result<()> + Sync + 'a;

pub(crate) struct Closest {
    /// Positions among the centres; the lowest on a tie.
    pub labels: Vec<u32>,
    pub distances: Vec<f64>,
}

impl Closest {
    pub fn find(centres: &[usize], items: usize, block: &Block<'_>, control: &Control) -> Result<Self> {
        let (mut labels, mut distances) = (vec![0; items], vec![0.0; items]);
        let parts = labels.chunks_mut(PART_ITEMS).zip(distances.chunks_mut(PART_ITEMS)).enumerate();
        parts.par_try_each(|(part, (labels, least))| {
            let mut tile = vec![0.0; TILE_ITEMS.min(items) * TILE_CENTRES.min(centres.len())];
            let tiles = labels.chunks_mut(TILE_ITEMS).zip(least.chunks_mut(TILE_ITEMS));
            for (start, (labels, least)) in (part * PART_ITEMS..).step_by(TILE_ITEMS).zip(tiles) {
                least.fill(f64::INFINITY);
                for (first, group) in (0..).step_by(TILE_CENTRES).zip(centres.chunks(TILE_CENTRES)) {
                    control.check()?;
                    let tile = &mut tile[..group.len() * least.len()];
                    block(group, start..start + least.len(), tile)?;
                    vectorized!(_simd => keep_closest(tile, first, labels, least));
                }
            }
            Ok(())
        })?;
        Ok(Self { labels, distances })
    }

    /// The sum of the distances.
    pub fn cost(&self) -> Result<f64> {
        finite_cost(self.distances.iter().sum())
    }
}

pub(crate) fn finite_cost(cost: f64) -> Result<f64> {
    if cost.is_finite() { Ok(cost) } else { Err(Error::Data("the sum of distances overflows; scale them down".into())) }
}

#[inline(always)]
fn keep_closest(tile: &[f64], first: u32, labels: &mut [u32], least: &mut [f64]) {
    for (centre, line) in (first..).zip(tile.chunks_exact(least.len())) {
        for ((label, least), &distance) in labels.iter_mut().zip(least.iter_mut()).zip(line) {
            // Labels only rise, and a maximum needs no masked store.
            *label = (*label).max(if distance < *least { centre } else { 0 });
            *least = distance.min(*least);
        }
    }
}
