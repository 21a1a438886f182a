//! The nearest sketches of all stored items at once, where boxes rule out too little to be worth a search.
//!
//! Each pair of sketches is measured once and offered to both its ends, and each item keeps a few more than it was
//! asked for. Only those get a real distance. If the last of them is not clearly too far, the item must search after all.

use clus_core::{AnyPoints, Control, Norm, Result, Stage, threads};
use clus_metric::engine::simd::vectors::{f64x4, i32x16};
use clus_metric::engine::simd::{Simd, SimdBase, SimdMask, lanes};
use clus_metric::engine::sketch::{Sketcher, scores};
use clus_metric::vectorized;

use crate::Index;
use crate::engine::{DONE, LEAF, Lanes, Node, Shortlists, SketchTree, Visitor, exact_key};
use crate::index::Structure;

/// Longer lists cost more to keep sorted than the scan saves.
const MOST_NEIGHBOURS: usize = 64;
const PROBES: usize = 4;
/// Among fewer items, measuring all pairs costs little more than a probe.
const LEAST_PROBED: usize = 512;
/// The share of all pairs from which measuring each of them once is faster than searching.
const LEAST_SCANNED: f64 = 0.4;
/// The coordinate pairs in a run of rows that stays in the cache while it meets another.
const TILE_PAIRS: usize = 1 << 14;
const MOST_TILE_LEAVES: usize = 16;

pub(crate) struct MutualLists<'a> {
    tree: &'a SketchTree,
    sketcher: &'a Sketcher,
    points: AnyPoints<'a>,
    leaves: Vec<Lists>,
}

/// For each slot of a leaf, a 0 and then the nearest so far, ascending.
struct Lists {
    entries: Vec<f64>,
    /// The distance in the last entry of each list, or 0 for an empty slot.
    limits: [i32; LEAF],
}

/// More than any squared sketch distance.
const MOST_DISTANCE: i32 = 2_140_000_000;
/// Makes an entry a normal number, whose bits `min` and `max` preserve in every floating-point mode.
const BIAS: u64 = 1 << 52;

/// A squared sketch distance, less up to 1, over a slot. Entries order as their bits do.
#[inline(always)]
fn entry(distance: i32, slot: usize) -> f64 {
    f64::from_bits(((distance as u64) << 32 | slot as u64) + BIAS)
}

#[inline(always)]
fn distance_and_slot(entry: f64) -> (i32, usize) {
    (((entry.to_bits() - BIAS) >> 32) as i32, entry.to_bits() as u32 as usize)
}

impl<'a> MutualLists<'a> {
    /// `None` unless this is the faster way to the `k` nearest of each item, up to the key `limit`.
    pub fn new(index: &'a Index<'_>, k: usize, limit: f64, control: &Control) -> Result<Option<Self>> {
        let (Structure::Sketches(tree), Some(sketcher), Some(geometry)) =
            (&index.structure, &index.sketcher, index.data().geometry())
        else {
            return Ok(None);
        };
        // Principal components and copies both leave many more than k sketches within reach.
        let is_sharp = sketcher.whole_below() > 0 && index.copies().is_none();
        let (len, listed) = (tree.rows.len(), (k + 3 + k / 4).next_multiple_of(4));
        if !is_sharp || k > MOST_NEIGHBOURS || len < 4 * listed {
            return Ok(None);
        }
        if len >= LEAST_PROBED && scanned_share(index, k, limit, control)? < LEAST_SCANNED {
            return Ok(None);
        }
        let lists = |rows: &[u32]| Lists {
            entries: [&[0.0][..], &vec![entry(MOST_DISTANCE, 0); listed]].concat().repeat(LEAF),
            limits: std::array::from_fn(|lane| if lane < rows.len() { MOST_DISTANCE } else { 0 }),
        };
        let mut leaves: Vec<Lists> = tree.rows.chunks(LEAF).map(lists).collect();
        let tile_leaves = (TILE_PAIRS / LEAF / tree.sketch.width()).clamp(2, MOST_TILE_LEAVES);
        let stage = control.stage("pairs", leaves.len() * leaves.len());
        Scan { tree, tile_leaves, stage }.among(Run { first: 0, leaves: &mut leaves })?;
        Ok(Some(Self { tree, sketcher, points: geometry.points, leaves }))
    }

    /// Shows `lists` the items that are nearest to a slot, up to the key `limit`, and says whether that was all of them.
    #[inline(always)]
    pub fn settle<S: Simd>(&self, simd: S, slot: usize, mut limit: f64, lists: &mut Shortlists<'_>) -> bool {
        let (entries, rows) = (&self.leaves[slot / LEAF].entries, &self.tree.rows);
        let (mut reach, mut keys) = (self.sketcher.reach(limit), [0.0; LEAF]);
        for &entry in &entries[slot % LEAF * (entries.len() / LEAF)..][1..entries.len() / LEAF] {
            let (distance, other) = distance_and_slot(entry);
            if distance > reach {
                return true;
            }
            let [own_row, other_row] = [slot, other].map(|slot| (&self.points, rows[slot] as usize));
            keys[other % LEAF] = exact_key(simd, Norm::Euclidean, own_row, other_row);
            if keys[other % LEAF] <= limit {
                let tighter = lists.meet(slot % LEAF, other / LEAF, 1 << (other % LEAF), &keys);
                if tighter < limit {
                    (limit, reach) = (tighter, self.sketcher.reach(tighter));
                }
            }
        }
        false
    }
}

/// The share of all pairs that a search scans, by a few packets.
fn scanned_share(index: &Index<'_>, k: usize, limit: f64, control: &Control) -> Result<f64> {
    struct Probe<'a>(Shortlists<'a>, usize);

    impl Visitor for Probe<'_> {
        fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
            let leaves = node.leaves().len();
            self.1 += if leaves <= SketchTree::SCANNED_LEAVES { leaves * queries.count_ones() as usize } else { 0 };
            queries
        }

        fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, keys: &[f64; LEAF]) -> f64 {
            self.0.meet(query, leaf, hits, keys)
        }
    }

    // Every fourth query of a packet tells enough.
    let limits = std::array::from_fn(|lane| if lane % 4 == 0 { limit } else { DONE });
    let (mut probe, leaves) = (Probe(Shortlists::new(k, index.rows(), None), 0), index.rows().len() / LEAF);
    for at in 0..PROBES {
        probe.0.begin(limits, LEAF);
        index.search_stored().visit((2 * at + 1) * leaves / (2 * PROBES), limits, &mut probe, control)?;
    }
    Ok(probe.1 as f64 / (PROBES * LEAF / 4 * leaves) as f64)
}

/// Consecutive leaves.
struct Run<'a> {
    first: usize,
    leaves: &'a mut [Lists],
}

impl Run<'_> {
    fn halves(&mut self) -> [Run<'_>; 2] {
        let (low, high) = self.leaves.split_at_mut(self.leaves.len() / 2);
        let middle = self.first + low.len();
        [Run { first: self.first, leaves: low }, Run { first: middle, leaves: high }]
    }
}

/// Halving as the tree does brings near pairs first, which tightens the limits early. No two threads share a leaf.
struct Scan<'a> {
    tree: &'a SketchTree,
    tile_leaves: usize,
    stage: Stage<'a>,
}

impl Scan<'_> {
    fn among(&self, mut run: Run<'_>) -> Result<()> {
        if let [lists] = run.leaves {
            vectorized!(simd => self.meet(simd, (run.first, lists), run.first, None));
            return self.stage.advance(1);
        }
        let [low, high] = run.halves();
        threads::try_join(|| self.among(low), || self.among(high))?;
        let [low, high] = run.halves();
        self.between(low, high)
    }

    fn between(&self, mut one: Run<'_>, mut other: Run<'_>) -> Result<()> {
        if one.leaves.len() <= self.tile_leaves {
            vectorized!(simd => for (own, own_lists) in (one.first..).zip(one.leaves.iter_mut()) {
                for (leaf, lists) in (other.first..).zip(other.leaves.iter_mut()) {
                    self.meet(simd, (own, own_lists), leaf, Some(lists));
                }
            });
            return self.stage.advance(2 * one.leaves.len() * other.leaves.len());
        }
        let ([a, b], [c, d]) = (one.halves(), other.halves());
        threads::try_join(|| self.between(a, c), || self.between(b, d))?;
        let ([a, b], [c, d]) = (one.halves(), other.halves());
        threads::try_join(|| self.between(a, d), || self.between(b, c))
    }

    /// Measures one leaf against another, or without `lists` against itself.
    #[inline(always)]
    fn meet<S: Simd>(
        &self,
        simd: S,
        (own, own_lists): (usize, &mut Lists),
        leaf: usize,
        mut lists: Option<&mut Lists>,
    ) {
        let (sketch, panel, rows) = (&self.tree.sketch, self.tree.panels.panel(leaf), &self.tree.rows);
        let filled = Lanes::MAX >> LEAF.saturating_sub(rows.len() - leaf * LEAF);
        let limits = i32x16::load_array(simd, lists.as_ref().map_or([0; LEAF], |lists| lists.limits));
        for first in (0..LEAF).step_by(4) {
            // Only the last leaf has empty slots, and it is `own` only against itself, where their limits are 0.
            let four = [0, 1, 2, 3].map(|at| rows[(own * LEAF + first + at).min(rows.len() - 1)] as usize);
            let (mut table, mut hits) = ([[0; LEAF]; 4], 0);
            for (at, scores) in scores(simd, four.map(|row| sketch.row(row)), panel).into_iter().enumerate() {
                let distances = (i32x16::splat(simd, sketch.norm(four[at])) - (scores << 1)).max(0);
                let is_hit = distances.simd_lt(limits.max(own_lists.limits[first + at]));
                hits |= (is_hit.to_bitmask() & u64::from(filled)) << (at * LEAF);
                table[at] = *distances;
            }
            for hit in lanes(hits) {
                let (own_lane, lane, distance) = (first + hit / LEAF, hit % LEAF, table[hit / LEAF][hit % LEAF]);
                own_lists.offer(simd, own_lane, distance, leaf * LEAF + lane);
                if let Some(lists) = &mut lists {
                    lists.offer(simd, lane, distance, own * LEAF + own_lane);
                }
            }
        }
    }
}

impl Lists {
    /// Each place takes the middle of the new entry, its own and the one before it, which needs no branch.
    #[inline(always)]
    fn offer<S: Simd>(&mut self, simd: S, lane: usize, distance: i32, slot: usize) {
        if distance < self.limits[lane] {
            let len = self.entries.len() / LEAF;
            let (list, new) = (&mut self.entries[lane * len..][..len], entry(distance, slot));
            self.limits[lane] = distance.max(distance_and_slot(list[len - 2]).0);
            for at in (0..len / 4).rev().map(|vector| 4 * vector) {
                let five = &mut list[at..][..5];
                let (before, own) = (f64x4::from_slice(simd, &five[..4]), f64x4::from_slice(simd, &five[1..]));
                before.max(new).min(own).store_slice(&mut five[1..]);
            }
        }
    }
}
