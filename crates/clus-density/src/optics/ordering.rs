//! The ordering, by Prim's algorithm with lazy searches. Everything is by slot, and in keys.
//!
//! A visited core offers its reach to the few neighbours in its list. For all the others it leaves one *watch* in the
//! queue, at the least reach that they could have. Only if the walk gets that far does the core search for the best
//! unvisited item, offer to it, and watch again. So the time hardly depends on `max_eps`.

use clus_core::{Control, Result};
use clus_index::engine::{DONE, LEAF};
use clus_index::{Index, Search};

use super::queue::Queue;
use super::watch::{Lookout, Unvisited};

const NONE: u32 = u32::MAX;
/// Neighbours listed beyond `min_samples`, and the most entries in all lists together.
const SPARE: usize = 4;
const MOST_ENTRIES: usize = 20_000_000;

pub(super) struct Walk {
    pub order: Vec<u32>,
    pub cores: Vec<f64>,
    pub reach: Vec<f64>,
    pub predecessors: Vec<u32>,
}

/// Ordered by key, then by row, and an offer before the watches on the same item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u128);

impl Entry {
    const WATCH: u32 = 1 << 31;

    /// `rank` is one more than the item's row, or 0 for a watch that must come before every item at its key.
    fn new(key: f64, rank: u32, slot: u32) -> Self {
        Self(u128::from(key.abs().to_bits()) << 64 | u128::from(rank) << 32 | u128::from(slot))
    }

    fn key(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    fn is_watch(self) -> bool {
        self.0 as u32 & Self::WATCH != 0
    }

    fn slot(self) -> usize {
        (self.0 as u32 & !Self::WATCH) as usize
    }
}

/// What a visited core knows of the items beyond its list.
#[derive(Clone, Copy)]
struct Watch {
    /// Infinite where it has nothing more to offer.
    key: f64,
    /// The best item at that key, or [`NONE`] before the first search.
    target: u32,
}

impl Watch {
    fn entry(self, slot: usize, rows: &[u32]) -> Entry {
        Entry::new(self.key, rows.get(self.target as usize).map_or(0, |row| row + 1), slot as u32 | Entry::WATCH)
    }
}

struct Walker<'a> {
    search: Search<'a>,
    limit: f64,
    /// For each run of slots, `listed` pairs of a key and a slot per slot, padded with infinite keys.
    lists: Vec<Vec<(f64, u32)>>,
    listed: usize,
    /// The next higher row with the same coordinates. Empty if there are few copies.
    next_copy: Vec<u32>,
    unvisited: Unvisited,
    /// Each slot's place in the order, or [`NONE`].
    places: Vec<u32>,
    watches: Vec<Watch>,
    queue: Queue<Entry>,
    walk: Walk,
}

pub(super) fn walk(index: &Index<'_>, min_samples: usize, limit: f64, control: &Control) -> Result<Walk> {
    let (slots, stage) = (index.slots(), control.stage("ordering", index.rows().len()));
    let mut walker = Walker::new(index, &slots, min_samples, limit, control)?;
    let is_first_copy = |slot: usize| index.copies().is_none_or(|copies| copies.rank[index.rows()[slot] as usize] == 0);
    let mut starts = slots.iter().map(|&slot| slot as usize);
    for place in 1..=slots.len() {
        let reached = walker.least_reachable(control)?;
        let slot = reached.or_else(|| starts.find(|&slot| walker.places[slot] == NONE)).expect("an item is left");
        walker.visit(slot, is_first_copy(slot));
        if place.is_multiple_of(4096) {
            stage.advance(4096)?;
        }
    }
    Ok(walker.walk)
}

impl<'a> Walker<'a> {
    fn new(index: &'a Index<'a>, slots: &[u32], min_samples: usize, limit: f64, control: &Control) -> Result<Self> {
        let (search, len) = (index.search_stored(), slots.len());
        let listed = (min_samples + SPARE).min((MOST_ENTRIES / len).max(8));
        let begin = |slots: std::ops::Range<usize>| (Vec::with_capacity(slots.len() * listed), Vec::new());
        let runs =
            search.for_shortlists(min_samples.max(listed), limit, control, begin, |(lists, cores), _, list| {
                let pairs = list.iter().map(|candidate| (candidate.key(), candidate.slot() as u32));
                lists.extend(pairs.chain(std::iter::repeat((f64::INFINITY, NONE))).take(listed));
                cores.push(list.get(min_samples - 1).map_or(f64::INFINITY, |candidate| candidate.key()));
            })?;
        let (lists, cores): (Vec<_>, Vec<Vec<f64>>) = runs.into_iter().unzip();

        // Copies are reached alike and visited in row order, so only the first unvisited one is open to searches.
        let (mut unvisited, mut next_copy) = (Unvisited::new(len), Vec::new());
        if let Some(copies) = index.copies() {
            let mut latest = slots.to_vec();
            next_copy.resize(len, NONE);
            for (&slot, &first) in
                slots.iter().zip(&copies.first).filter(|(slot, first)| **slot != slots[**first as usize])
            {
                next_copy[std::mem::replace(&mut latest[first as usize], slot) as usize] = slot;
                unvisited.set(slot as usize, false);
            }
        }
        let walk = Walk {
            order: Vec::with_capacity(len),
            cores: cores.concat(),
            reach: vec![f64::INFINITY; len],
            predecessors: vec![NONE; len],
        };
        let watches = vec![Watch { key: f64::INFINITY, target: NONE }; len];
        Ok(Self {
            search,
            limit,
            lists,
            listed,
            next_copy,
            unvisited,
            places: vec![NONE; len],
            watches,
            queue: Queue::new(),
            walk,
        })
    }

    fn visit(&mut self, slot: usize, is_first_copy: bool) {
        self.places[slot] = self.walk.order.len() as u32;
        self.walk.order.push(slot as u32);
        self.unvisited.set(slot, false);
        let core = self.walk.cores[slot];
        if let Some(&copy) = self.next_copy.get(slot).filter(|&&copy| copy != NONE) {
            self.unvisited.set(copy as usize, true);
            self.offer(self.walk.predecessors[slot] as usize, copy as usize, self.walk.reach[slot]);
            self.offer(slot, copy as usize, core);
        }
        // A later copy has nothing to offer that the first has not.
        if core.is_infinite() || !is_first_copy {
            return;
        }
        let run_slots = self.search.run_packets() * LEAF;
        let (run, first) = (slot / run_slots, slot % run_slots * self.listed);
        for at in first..first + self.listed {
            let (key, other) = self.lists[run][at];
            if key.is_finite() && self.places[other as usize] == NONE {
                self.offer(slot, other as usize, key.max(core));
            }
        }
        self.watch(slot, Watch { key: self.lists[run][first + self.listed - 1].0.max(core), target: NONE });
    }

    fn offer(&mut self, from: usize, to: usize, key: f64) {
        let (reach, predecessor) = (&mut self.walk.reach[to], &mut self.walk.predecessors[to]);
        if key < *reach {
            (*reach, *predecessor) = (key, from as u32);
            self.queue.push(Entry::new(key, self.search.rows()[to] + 1, to as u32));
        } else if key == *reach && key.is_finite() && self.places[from] < self.places[*predecessor as usize] {
            *predecessor = from as u32;
        }
    }

    fn watch(&mut self, slot: usize, watch: Watch) {
        self.watches[slot] = watch;
        if watch.key.is_finite() {
            self.queue.push(watch.entry(slot, self.search.rows()));
        }
    }

    fn least_reachable(&mut self, control: &Control) -> Result<Option<usize>> {
        loop {
            let is_live = |entry: Entry| match entry.is_watch() {
                true => {
                    // Most stale watches differ in the key, which spares a look at the rows.
                    let watch = self.watches[entry.slot()];
                    watch.key.abs() == entry.key() && watch.entry(entry.slot(), self.search.rows()) == entry
                }
                false => self.places[entry.slot()] == NONE,
            };
            match self.queue.pop(is_live) {
                Some(entry) if entry.is_watch() => self.search_again(entry.slot() / LEAF, entry.key(), control)?,
                offer => return Ok(offer.map(Entry::slot)),
            }
        }
    }

    /// Renews the watches of a packet that have come due. Those soon due join them, since that costs little more.
    fn search_again(&mut self, packet: usize, level: f64, control: &Control) -> Result<()> {
        let slots = self.search.packet(packet);
        let is_due = |slot: usize| {
            let Watch { key, target } = self.watches[slot];
            key <= level * 2.0 && (target == NONE || self.places[target as usize] != NONE)
        };
        let limits = self.search.limits(packet, |slot| if is_due(slot) { self.limit } else { DONE });
        let mut lookout =
            Lookout::new(&self.unvisited, self.search.rows(), &self.walk.cores[slots.clone()], self.limit);
        self.search.visit(packet, limits, &mut lookout, control)?;
        for ((slot, limit), (key, _, target)) in slots.zip(limits).zip(lookout.best) {
            if limit >= 0.0 {
                self.watch(slot, Watch { key, target });
                if target != NONE {
                    self.offer(slot, target as usize, key);
                }
            }
        }
        Ok(())
    }
}
