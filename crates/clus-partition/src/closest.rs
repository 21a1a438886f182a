//! Each item's closest centre under any metric, from tiles with one item to a vector lane.

use std::ops::Range;

use clus_core::threads::OnThreads;
use clus_core::{Control, Error, Result};
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Select, Simd, SimdBase};
use clus_metric::vectorized;

/// The items and the centres of a tile, which stays in the cache.
const TILE_ITEMS: usize = 256;
const TILE_CENTRES: usize = 24;
/// Lets a whole vector be read at the end of a tile.
const PADDING: usize = 8;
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
            let mut tile = vec![0.0; TILE_ITEMS.min(items) * TILE_CENTRES.min(centres.len()) + PADDING];
            let tiles = labels.chunks_mut(TILE_ITEMS).zip(least.chunks_mut(TILE_ITEMS));
            for (start, (labels, least)) in (part * PART_ITEMS..).step_by(TILE_ITEMS).zip(tiles) {
                least.fill(f64::INFINITY);
                for (first, group) in (0..).step_by(TILE_CENTRES).zip(centres.chunks(TILE_CENTRES)) {
                    control.check()?;
                    let cells = group.len() * least.len();
                    block(group, start..start + least.len(), &mut tile[..cells])?;
                    vectorized!(simd => keep_closest(simd, &tile[..cells + PADDING], first, labels, least));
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
fn keep_closest<S: Simd>(simd: S, tile: &[f64], first: u32, labels: &mut [u32], least: &mut [f64]) {
    let width = least.len();
    for (start, (labels, least)) in (0..).step_by(8).zip(labels.chunks_mut(8).zip(least.chunks_mut(8))) {
        // Lanes beyond the last item hold what follows in the tile, and are dropped.
        let (mut nearest, mut closest) = (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, 0.0));
        for centre in 0..(tile.len() - PADDING) / width {
            let distances = f64x8::from_slice(simd, &tile[centre * width + start..][..8]);
            closest = distances.simd_lt(nearest).select(f64x8::splat(simd, f64::from_bits(centre as u64)), closest);
            nearest = nearest.min(distances);
        }
        for ((label, least), (distance, centre)) in
            labels.iter_mut().zip(least).zip((*nearest).into_iter().zip(*closest))
        {
            if distance < *least {
                (*label, *least) = (first + centre.to_bits() as u32, distance);
            }
        }
    }
}
