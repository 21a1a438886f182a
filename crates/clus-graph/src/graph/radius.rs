//! The graph of the pairs within a radius. Each pair is measured once, from its later slot.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clus_core::{Control, Dissimilarity, Error, Result};
use clus_index::engine::{LEAF, Lanes, Node, Visitor, set_lanes};
use clus_index::{Index, Search};
use clus_metric::engine::memory;

use super::adjacency::{EDGE_BYTES, REMEDY};
use super::{Adjacency, Edge, Graph};

/// At the peak, the graph exists in two orders.
const PEAK_EDGE_BYTES: u128 = 2 * EDGE_BYTES;

/// Free memory is checked each time this many more pairs have been found.
const CHECK_INTERVAL: usize = 1 << 22;

impl Graph {
    /// Joins the items at distance `radius` or less, by edges of weight 1.
    pub fn within(items: &dyn Dissimilarity, radius: f64, control: &Control) -> Result<Self> {
        Error::check_non_negative("the radius", radius)?;
        Self::weighted_within(items, radius, &|_| 1.0, control)
    }

    /// Like [`within`](Self::within), with each edge's weight from its length. A weight of 0 leaves the edge out.
    pub(super) fn weighted_within(
        items: &dyn Dissimilarity,
        radius: f64,
        weight: &(dyn Fn(f64) -> f64 + Sync),
        control: &Control,
    ) -> Result<Self> {
        let index = Index::new_with(items, control)?;
        let (search, curve) = (index.search_stored(), index.curve());
        let limit = curve.largest_key(radius);
        refuse_hopeless(&search, limit, control)?;

        let total = AtomicUsize::new(0);
        let runs = search.for_packets("neighbours", control, |packets| {
            let mut pairs = Vec::new();
            for packet in packets {
                let (before, mut is_full) = (pairs.len(), false);
                visit_earlier(&search, packet, limit, control, |slot, leaf, hits, keys| {
                    is_full = is_full || pairs.try_reserve(LEAF).is_err();
                    for lane in set_lanes(if is_full { 0 } else { hits }) {
                        pairs.push((slot as u32, (leaf * LEAF + lane) as u32, weight(curve.distance(keys[lane]))));
                    }
                })?;
                let earlier = total.fetch_add(pairs.len() - before, Relaxed);
                let so_far = earlier + pairs.len() - before;
                if is_full {
                    return Err(Error::Memory {
                        what: describe(so_far),
                        bytes: so_far as u128 * PEAK_EDGE_BYTES,
                        remedy: REMEDY,
                    });
                } else if so_far / CHECK_INTERVAL > earlier / CHECK_INTERVAL {
                    memory::check_available(so_far as u128 * EDGE_BYTES, || describe(so_far), REMEDY)?;
                }
            }
            Ok(pairs)
        })?;
        let edges = |run: usize| runs[run].iter().map(|&(a, b, weight)| Edge { a: a as usize, b: b as usize, weight });
        let by_slot = Adjacency::scatter(items.len(), runs.len(), edges, control)?;
        drop(runs);
        by_slot.renumbered(&index.slots(), control).map(Self)
    }
}

fn describe(edges: usize) -> String {
    format!("a graph of about {edges} edges or more")
}

/// Counts the pairs of a few evenly spread packets, and fails as soon as they foretell more than memory holds.
fn refuse_hopeless(search: &Search<'_>, limit: f64, control: &Control) -> Result<()> {
    let packets = search.rows().len().div_ceil(LEAF);
    let (step, mut edges) = ((packets / 64).max(64), 0);
    for packet in (step / 2..packets).step_by(step).rev() {
        visit_earlier(search, packet, limit, control, |_, _, hits, _| edges += step * hits.count_ones() as usize)?;
        memory::check_available(edges as u128 * PEAK_EDGE_BYTES, || describe(edges), REMEDY)?;
    }
    Ok(())
}

/// Gives `take` each slot of a packet with a leaf, the lanes of it that are earlier and within `limit`, and their keys.
fn visit_earlier(
    search: &Search<'_>,
    packet: usize,
    limit: f64,
    control: &Control,
    take: impl FnMut(usize, usize, Lanes, &[f64; LEAF]),
) -> Result<()> {
    search.visit(packet, [limit; LEAF], &mut Earlier { packet, limit, take }, control)
}

struct Earlier<T> {
    packet: usize,
    limit: f64,
    take: T,
}

impl<T: FnMut(usize, usize, Lanes, &[f64; LEAF])> Visitor for Earlier<T> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        if node.leaves().start > self.packet { 0 } else { queries }
    }

    fn admit(&mut self, query: usize, leaf: usize, candidates: Lanes) -> Lanes {
        let earlier = (self.packet * LEAF + query).saturating_sub(leaf * LEAF).min(LEAF);
        candidates & ((1u32 << earlier) - 1) as Lanes
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        let hits = self.admit(query, leaf, hits);
        (self.take)(self.packet * LEAF + query, leaf, hits, keys);
        self.limit
    }
}
