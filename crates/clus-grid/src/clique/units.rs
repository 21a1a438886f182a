//! Units of one size, and a walk that finds the cells inside each.
//!
//! Sorted units form a tree of shared beginnings. The walk splits the cells once for each branch of that tree, and
//! holds only the lists on its way down.

use clus_core::Result;
use rayon::prelude::*;

use crate::groups::Groups;
use crate::keys::{Keys, first_failing};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pair {
    pub dim: u32,
    pub interval: u32,
}

/// Each unit is `size` pairs, by ascending column.
pub(super) struct Units {
    pub size: usize,
    pub len: usize,
    pairs: Vec<Pair>,
}

type Visit<'a, T> = &'a (dyn Fn(u32, &[u32]) -> Result<Vec<T>> + Sync);

impl Units {
    pub fn new(size: usize) -> Self {
        Self { size, len: 0, pairs: Vec::new() }
    }

    /// The one unit of no columns, which holds everything.
    pub fn whole_space() -> Self {
        Self { len: 1, ..Self::new(0) }
    }

    pub fn push(&mut self, pairs: impl Iterator<Item = Pair>) {
        self.pairs.extend(pairs);
        self.len += 1;
    }

    pub fn get(&self, unit: u32) -> &[Pair] {
        &self.pairs[unit as usize * self.size..][..self.size]
    }

    /// Whether a unit joins another, which differs only in ending along `dim`, into a candidate whose projections are
    /// all here. After `tries` failures it says that there may be one. The units must be sorted.
    pub fn may_have_candidate(&self, unit: u32, dim: u32, tries: usize) -> bool {
        let pairs = self.get(unit);
        let Some((_, shared)) = pairs.split_last().filter(|_| tries > 0) else { return true };
        let place = |wanted: &[Pair]| first_failing(0..self.len, |other| self.get(other as u32) < wanted) as u32;
        let is_here = |wanted: Vec<Pair>| (place(&wanted)..self.len as u32).take(1).any(|at| self.get(at) == wanted);
        let start = |dim: u32| place(&[shared, &[Pair { dim, interval: 0 }]].concat());
        (start(dim)..start(dim + 1)).enumerate().any(|(tried, partner)| {
            let without =
                |skip: usize| [&pairs[..skip], &pairs[skip + 1..], &self.get(partner)[shared.len()..]].concat();
            tried >= tries || (0..shared.len()).all(|skip| is_here(without(skip)))
        })
    }

    /// Calls `visit` with each of the `chosen` units, which are in sorted order, and those of `cells` that lie inside
    /// it. It skips units that have none, and joins the results in order.
    pub fn walk<T: Send>(&self, chosen: &[u32], keys: &Keys, cells: &[u32], visit: Visit<'_, T>) -> Result<Vec<T>> {
        self.descend(chosen, 0, keys, cells, visit)
    }

    fn descend<T: Send>(
        &self,
        chosen: &[u32],
        depth: usize,
        keys: &Keys,
        cells: &[u32],
        visit: Visit<'_, T>,
    ) -> Result<Vec<T>> {
        if chosen.is_empty() || cells.is_empty() {
            return Ok(Vec::new());
        }
        if depth == self.size {
            return visit(chosen[0], cells);
        }
        let pair = |unit: u32| self.get(unit)[depth];
        let is_large = cells.len() >= 1 << 11;
        for_runs(chosen, is_large, &|a, b| pair(a).dim == pair(b).dim, &|along| {
            let dim = pair(along[0]).dim as usize;
            let wanted = pair(along[0]).interval..=pair(along[along.len() - 1]).interval;
            let sorted = sorted_along(keys, dim, cells, wanted);
            let start = |interval: u32| sorted.partition_point(|&cell| keys.index(cell as usize, dim) < interval);
            for_runs(along, is_large, &|a, b| pair(a) == pair(b), &|same| {
                let interval = pair(same[0]).interval;
                self.descend(same, depth + 1, keys, &sorted[start(interval)..start(interval + 1)], visit)
            })
        })
    }
}

type Work<'a, T> = &'a (dyn Fn(&[u32]) -> Result<Vec<T>> + Sync);

/// Joins what `work` gives for each run of like units.
fn for_runs<T: Send>(
    units: &[u32],
    in_parallel: bool,
    is_like: &(dyn Fn(u32, u32) -> bool + Sync),
    work: Work<'_, T>,
) -> Result<Vec<T>> {
    let runs = units.chunk_by(|&a, &b| is_like(a, b));
    let parts: Result<Vec<_>> =
        if in_parallel { Vec::from_iter(runs).into_par_iter().map(work).collect() } else { runs.map(work).collect() };
    Ok(parts?.into_iter().flatten().collect())
}

/// The cells whose interval along a column is in a range, sorted by that interval.
fn sorted_along(keys: &Keys, dim: usize, cells: &[u32], wanted: std::ops::RangeInclusive<u32>) -> Vec<u32> {
    let (field, first, span) = (keys.fields()[dim], *wanted.start(), wanted.end() - wanted.start());
    let (mut kept, mut offsets, mut len) = (vec![0; cells.len()], vec![0; cells.len()], 0);
    for &cell in cells {
        let offset = field.index(keys.word(cell as usize, field.word)).wrapping_sub(first);
        (kept[len], offsets[len]) = (cell, offset);
        len += usize::from(offset <= span);
    }
    kept.truncate(len);
    if span == 0 {
        kept
    } else if suits_a_table(span as usize, len) {
        Groups::new(kept.into_iter(), &offsets[..len], span as usize + 1).into_items()
    } else {
        kept.sort_unstable_by_key(|&cell| keys.index(cell as usize, dim));
        kept
    }
}

/// Whether a table with a slot for each interval costs less than sorting the cells.
pub(super) fn suits_a_table(intervals: usize, cells: usize) -> bool {
    intervals <= 4 * cells + 16
}
