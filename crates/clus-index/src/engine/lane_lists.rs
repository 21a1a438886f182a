//! The k nearest items of all queries in a packet at once, with one query to a vector lane.
//!
//! The lists hold *tags*: the high half of a key's bits over the number of a candidate. Tags order as their keys do,
//! unless the high halves are equal, so an insertion is a chain of minima and maxima with no branch. Each candidate's
//! whole keys are kept aside, and settle the rare list in which high halves tie.

use clus_metric::engine::simd::vectors::{f64x8, u64x8};
use clus_metric::engine::simd::{Bytes, Simd, SimdBase};

use super::LEAF;
use super::scanners::{Keys, load, store};

const LOW_HALF: u64 = u32::MAX as u64;

/// The lists of a packet.
#[derive(Debug)]
pub struct LaneLists {
    /// The k + 1 least tags of each query. The last shows whether the kth has a rival.
    ranks: Vec<[f64; LEAF]>,
    /// Per candidate. A key is infinite for the queries that had no use for it.
    keys: Vec<[f64; LEAF]>,
    slots: Vec<u32>,
}

impl LaneLists {
    pub(super) fn new(k: usize) -> Self {
        Self {
            ranks: vec![[f64::MAX; LEAF]; k + 1],
            keys: Vec::with_capacity(8 * LEAF),
            slots: Vec::with_capacity(8 * LEAF),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.ranks.fill([f64::MAX; LEAF]);
        self.keys.clear();
        self.slots.clear();
    }

    #[inline(always)]
    pub(super) fn insert<S: Simd>(&mut self, simd: S, slot: usize, keys: &[f64; LEAF]) {
        let number = u64x8::splat(simd, self.slots.len() as u64);
        self.keys.push(*keys);
        self.slots.push(slot as u32);
        let mut carried = load(simd, keys);
        for tags in &mut carried {
            // The clamp keeps a tag a normal number, whose bits `min` and `max` preserve in every floating-point mode.
            let bits: u64x8<S> = tags.max(f64::MIN_POSITIVE).min(f64::MAX).bitcast();
            *tags = (bits & !LOW_HALF | number).bitcast();
        }
        for rank in &mut self.ranks {
            let held = load(simd, rank);
            store([held[0].min(carried[0]), held[1].min(carried[1])], rank);
            carried = [held[0].max(carried[0]), held[1].max(carried[1])];
        }
    }

    /// For each query, a key that is no less than its kth.
    #[inline(always)]
    pub(super) fn limits<S: Simd>(&self, simd: S) -> Keys<S> {
        let mut limits = load(simd, &self.ranks[self.ranks.len() - 2]);
        for limits in &mut limits {
            *limits = (limits.bitcast::<u64x8<S>>() | LOW_HALF).bitcast::<f64x8<S>>();
        }
        limits
    }

    /// The keys and slots of a query's k nearest items, nearest first, if its tags settle them.
    #[inline]
    pub(super) fn settled(&self, query: usize) -> Option<impl Iterator<Item = (f64, u32)>> {
        let tag = move |rank: &[f64; LEAF]| rank[query].to_bits();
        let is_settled = self.ranks.windows(2).all(|pair| tag(&pair[0]) ^ tag(&pair[1]) > LOW_HALF);
        let numbers = self.ranks[..self.ranks.len() - 1].iter().map(move |rank| (tag(rank) & LOW_HALF) as usize);
        is_settled.then(|| numbers.map(move |number| (self.keys[number][query], self.slots[number])))
    }

    /// The keys and slots, in no order, of all items that can be among a query's k nearest.
    pub(super) fn contenders(&self, query: usize) -> impl Iterator<Item = (f64, u32)> {
        let limit = f64::from_bits(self.ranks[self.ranks.len() - 2][query].to_bits() | LOW_HALF);
        let all = self.keys.iter().zip(&self.slots).map(move |(keys, &slot)| (keys[query], slot));
        all.filter(move |&(key, _)| key <= limit)
    }
}
