//! The k nearest items of each query in a packet.

use super::{LEAF, LaneLists, Lanes, Node, Ranks, Visitor, lanes_where, set_lanes};

/// Up to this k a list is kept sorted. A longer one is a heap of candidates that is cut down when it doubles.
const MOST_SORTED: usize = 32;
/// A shorter list changes too seldom to repay work in all lanes.
const LEAST_IN_LANES: usize = 2;

/// An item near a query. Candidates order by key, and then by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate(u128);

impl Candidate {
    const NONE: Self = Self::new(f64::INFINITY, u32::MAX, 0);

    #[inline(always)]
    const fn new(key: f64, row: u32, slot: u32) -> Self {
        // Keys are not negative, so their bits order as they do; `abs` turns -0 into 0.
        Self((key.abs().to_bits() as u128) << 64 | (row as u128) << 32 | slot as u128)
    }

    /// The key between the query and the item.
    #[inline(always)]
    pub fn key(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    /// The item.
    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 >> 32) as u32 as usize
    }

    /// Where the item is in the index.
    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

/// A [`Visitor`] that keeps the k nearest items of each query.
pub(crate) struct Shortlists<'a> {
    k: usize,
    rows: &'a [u32],
    ranks: Option<&'a Ranks>,
    lists: [Vec<Candidate>; LEAF],
    limits: [f64; LEAF],
    /// Filled instead of `lists` by the scanners that can.
    lanes: Option<LaneLists>,
    /// Whether the packet has enough queries to repay work in all lanes.
    is_crowded: bool,
}

impl<'a> Shortlists<'a> {
    pub fn new(k: usize, rows: &'a [u32], ranks: Option<&'a Ranks>) -> Self {
        Self {
            k,
            rows,
            ranks,
            lanes: None,
            is_crowded: false,
            lists: Default::default(),
            limits: [f64::INFINITY; LEAF],
        }
    }

    /// The nearest items of one query, nearest first. There are fewer than k only if its limit left some out.
    pub fn of(&self, query: usize) -> &[Candidate] {
        &self.lists[query]
    }

    pub fn begin(&mut self, limits: [f64; LEAF], queries: usize) {
        self.is_crowded = limits[..queries].iter().filter(|&&limit| limit >= 0.0).count() > LEAF / 4;
        if self.is_crowded && (LEAST_IN_LANES..=MOST_SORTED).contains(&self.k) {
            self.lanes.get_or_insert_with(|| LaneLists::new(self.k));
        }
        (0..queries).for_each(|query| self.restart(query, limits[query]));
    }

    /// Forgets what one query has met.
    pub fn restart(&mut self, query: usize, limit: f64) {
        self.limits[query] = limit;
        self.lists[query].clear();
        self.lists[query].resize(if self.k <= MOST_SORTED { self.k } else { 0 }, Candidate::NONE);
    }

    pub fn end(&mut self, queries: usize) {
        if let Some(lanes) = self.lanes.as_mut().filter(|lanes| !lanes.is_empty()) {
            let candidate = |(key, slot): (f64, u32)| Candidate::new(key, self.rows[slot as usize], slot);
            for (query, list) in self.lists[..queries].iter_mut().enumerate() {
                match lanes.settled(query) {
                    Some(nearest) => list.iter_mut().zip(nearest).for_each(|(place, found)| *place = candidate(found)),
                    None => lanes.contenders(query).for_each(|found| insert_sorted(list, candidate(found))),
                }
            }
            lanes.clear();
        }
        for list in &mut self.lists[..queries] {
            if self.k > MOST_SORTED {
                list.sort_unstable();
                list.truncate(self.k);
            }
            while list.pop_if(|last| *last == Candidate::NONE).is_some() {}
        }
    }
}

impl Visitor for Shortlists<'_> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        // A row with k lower copies loses the tie to each of them.
        if self.ranks.is_some_and(|ranks| ranks.least_below[node.id()] as usize >= self.k) { 0 } else { queries }
    }

    fn admit(&mut self, _: usize, leaf: usize, candidates: Lanes) -> Lanes {
        let Some(ranks) = self.ranks else { return candidates };
        candidates & lanes_where(&ranks.by_slot[leaf * LEAF..], |&rank| rank < self.k as u32)
    }

    fn lane_lists(&mut self) -> Option<&mut LaneLists> {
        self.lanes.as_mut().filter(|_| self.is_crowded)
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        let (list, k) = (&mut self.lists[query], self.k);
        let candidates = set_lanes(hits).map(|lane| {
            let slot = leaf * LEAF + lane;
            Candidate::new(keys[lane], self.rows[slot], slot as u32)
        });
        if k <= MOST_SORTED {
            for candidate in candidates {
                insert_sorted(list, candidate);
            }
            return list[k - 1].key().min(self.limits[query]);
        }
        let was_short = list.len() < k;
        list.extend(candidates);
        if list.len() >= if was_short { k } else { k + k / 2 } {
            self.limits[query] = list.select_nth_unstable(k - 1).1.key();
            list.truncate(k);
        }
        self.limits[query]
    }
}

#[inline(always)]
fn insert_sorted(list: &mut [Candidate], candidate: Candidate) {
    let mut at = list.len() - 1;
    if candidate < list[at] {
        while at > 0 && candidate < list[at - 1] {
            list[at] = list[at - 1];
            at -= 1;
        }
        list[at] = candidate;
    }
}
