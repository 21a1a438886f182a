//! DBSCAN from a list of all pairs within eps, where those are few and costly to find.
//!
//! In many dimensions boxes rule out little, so each of the three searches would measure most pairs. This measures each
//! pair once.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clus_core::{Control, Result};
use clus_index::Search;
use clus_index::engine::{LEAF, Lanes, Node, Visitor, set_lanes};

use super::links::{NONE, join};

/// With fewer dimensions, a search costs less than keeping what it finds.
pub(super) const LEAST_DIMS: usize = 8;
const PROBES: usize = 8;

/// The pairs of slots within eps, in runs. A slot is paired with itself too, if its distance allows.
pub(super) struct Pairs {
    len: usize,
    runs: Vec<Vec<[u32; 2]>>,
}

impl Pairs {
    /// `None` if there are more than about `per_item` for each item.
    pub fn find(search: &Search<'_>, limit: f64, per_item: usize, control: &Control) -> Result<Option<Self>> {
        let (len, packets) = (search.rows().len(), search.rows().len().div_ceil(LEAF));
        let list = |home: usize, pairs: &mut Vec<[u32; 2]>, room: usize| {
            let most = pairs.len() + room;
            search.visit(home, [limit; LEAF], &mut Lister { home, limit, pairs, most }, control)
        };
        let (mut probed, probes) = (Vec::new(), PROBES.min(packets / PROBES));
        for at in 0..probes {
            list((2 * at + 1) * packets / (2 * probes), &mut probed, probes * LEAF * per_item)?;
            if probed.len() > probes * LEAF * per_item {
                return Ok(None);
            }
        }
        // The probes can miss a crowd.
        let (total, most) = (AtomicUsize::new(0), 2 * len * per_item);
        let runs = search.for_packets("pairs", control, |packets| {
            let mut pairs = Vec::new();
            for home in packets.take_while(|_| total.load(Relaxed) <= most) {
                let before = pairs.len();
                list(home, &mut pairs, most + 1)?;
                total.fetch_add(pairs.len() - before, Relaxed);
            }
            Ok(pairs)
        })?;
        Ok((total.into_inner() <= most).then_some(Self { len, runs }))
    }

    fn iter(&self) -> impl Iterator<Item = [usize; 2]> {
        self.runs.iter().flatten().map(|pair| pair.map(|slot| slot as usize))
    }

    /// For each slot, a number that the cores of one cluster share. `weights` is by slot.
    pub fn components(&self, needed: f64, weights: Option<&[f64]>) -> Vec<u32> {
        let (mut totals, weight) = (vec![0.0; self.len], |slot: usize| weights.map_or(1.0, |weights| weights[slot]));
        for [a, b] in self.iter() {
            totals[a] += weight(b);
            totals[b] += if a == b { 0.0 } else { weight(a) };
        }
        let is_link = |pair: &[u32; 2]| pair.iter().all(|&slot| totals[slot as usize] >= needed);
        let roots = join(self.len, self.runs.iter().flatten().copied().filter(is_link));
        roots.into_iter().zip(&totals).map(|(root, &total)| if total >= needed { root } else { NONE }).collect()
    }

    /// For each slot, the lowest label of the cores that it is paired with. `cores` has noise for the other slots.
    pub fn lowest_clusters(&self, cores: &[i32]) -> Vec<i32> {
        // As unsigned numbers, noise is above every cluster.
        let mut lowest = vec![u32::MAX; self.len];
        for [a, b] in self.iter() {
            lowest[a] = lowest[a].min(cores[b].cast_unsigned());
            lowest[b] = lowest[b].min(cores[a].cast_unsigned());
        }
        lowest.into_iter().map(u32::cast_signed).collect()
    }
}

/// Pairs each query with the slots up to its own.
struct Lister<'a> {
    home: usize,
    limit: f64,
    pairs: &'a mut Vec<[u32; 2]>,
    most: usize,
}

impl Visitor for Lister<'_> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        if node.leaves().start > self.home || self.pairs.len() > self.most { 0 } else { queries }
    }

    fn admit(&mut self, query: usize, leaf: usize, candidates: Lanes) -> Lanes {
        match leaf.cmp(&self.home) {
            Ordering::Less => candidates,
            Ordering::Equal => candidates & Lanes::MAX >> (LEAF - 1 - query),
            Ordering::Greater => 0,
        }
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, _: &[f64; LEAF]) -> f64 {
        let (own, hits) = ((self.home * LEAF + query) as u32, self.admit(query, leaf, hits));
        self.pairs.extend(set_lanes(hits).map(|lane| [own, (leaf * LEAF + lane) as u32]));
        self.limit
    }
}
