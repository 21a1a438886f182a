//! The search for the unvisited item that a core reaches best.

use clus_index::engine::{LEAF, Lanes, Node, Visitor, set_lanes};

/// The slots that are open to searches.
pub(super) struct Unvisited {
    root: Node,
    leaves: Vec<Lanes>,
    /// Per node: how many of its leaves have an open slot.
    open_leaves: Vec<u32>,
}

impl Unvisited {
    /// All slots start open.
    pub fn new(len: usize) -> Self {
        let leaves = (0..len).step_by(LEAF).map(|first| Lanes::MAX >> LEAF.saturating_sub(len - first)).collect();
        Self { root: Node::root(len), leaves, open_leaves: Node::summarise(len, |_| 1, |a, b| a + b) }
    }

    pub fn set(&mut self, slot: usize, open: bool) {
        let (leaf, lane) = (&mut self.leaves[slot / LEAF], slot % LEAF);
        let was_open = *leaf != 0;
        *leaf = *leaf & !(1 << lane) | Lanes::from(open) << lane;
        if was_open != (*leaf != 0) {
            for node in self.root.path_to(slot / LEAF) {
                let count = &mut self.open_leaves[node.id()];
                *count = if open { *count + 1 } else { *count - 1 };
            }
        }
    }
}

pub(super) struct Lookout<'a> {
    unvisited: &'a Unvisited,
    rows: &'a [u32],
    /// Of the queries.
    cores: &'a [f64],
    limit: f64,
    /// For each query: the reach, the row and the slot of the best item.
    pub best: [(f64, u32, u32); LEAF],
}

impl<'a> Lookout<'a> {
    pub fn new(unvisited: &'a Unvisited, rows: &'a [u32], cores: &'a [f64], limit: f64) -> Self {
        Self { unvisited, rows, cores, limit, best: [(f64::INFINITY, u32::MAX, u32::MAX); LEAF] }
    }
}

impl Visitor for Lookout<'_> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        if self.unvisited.open_leaves[node.id()] > 0 { queries } else { 0 }
    }

    fn admit(&mut self, _: usize, leaf: usize, candidates: Lanes) -> Lanes {
        candidates & self.unvisited.leaves[leaf]
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        for lane in set_lanes(self.admit(query, leaf, hits)) {
            let slot = leaf * LEAF + lane;
            let found = (keys[lane].max(self.cores[query]), self.rows[slot], slot as u32);
            self.best[query] = if found < self.best[query] { found } else { self.best[query] };
        }
        self.best[query].0.min(self.limit)
    }
}
