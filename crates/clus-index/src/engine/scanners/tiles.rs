//! Scanning without coordinates: nothing bounds a node, so every distance comes from the metric, a tile at a time.

use clus_core::{Control, Queries, Result};
use clus_metric::engine::simd::Simd;

use super::{Packet, Scanner, at_most, load};
use crate::engine::{LEAF, Lanes, Node, Visitor, lanes_where, set_lanes};

const TILE_LEAVES: usize = 8;

/// Slots are rows here, and keys are distances.
pub(crate) struct TileScanner<'a> {
    metric: &'a dyn Queries,
    packet: Packet<'a>,
    control: &'a Control,
    tile: [f64; LEAF * LEAF * TILE_LEAVES + LEAF],
}

impl<'a> TileScanner<'a> {
    #[inline(always)]
    pub fn new(metric: &'a dyn Queries, packet: Packet<'a>, control: &'a Control) -> Self {
        Self { metric, packet, control, tile: [0.0; _] }
    }
}

impl<S: Simd> Scanner<S> for TileScanner<'_> {
    type Gaps = ();

    #[inline(always)]
    fn scanned_leaves(&self) -> usize {
        TILE_LEAVES
    }

    fn touching(&self, _: S) {}

    fn gaps(&self, _: S, _: Node) {}

    #[inline(always)]
    fn within_limits(&self, _: S, (): &()) -> Lanes {
        lanes_where(&self.packet.limits, |&limit| limit >= 0.0)
    }

    fn nearer((): &(), (): &()) -> Lanes {
        0
    }

    fn unlimited(&self, _: S) -> Lanes {
        0
    }

    #[inline(always)]
    fn scan(&mut self, simd: S, node: Node, queries: Lanes, visitor: &mut dyn Visitor) -> Result<()> {
        // A user's metric may be slow enough that a whole packet is too long to wait for.
        self.control.check()?;
        let (slots, count) = (node.slots(self.packet.stored_rows.len()), queries.count_ones() as usize);
        let mut rows = [0; LEAF];
        rows.iter_mut().zip(set_lanes(queries)).for_each(|(row, query)| *row = self.packet.query_rows[query] as usize);
        self.metric.block(&rows[..count], slots.clone(), &mut self.tile[..count * slots.len()])?;
        for (at, query) in set_lanes(queries).enumerate() {
            for (leaf, offset) in node.leaves().zip((0..).step_by(LEAF)) {
                let keys = self.tile[at * slots.len() + offset..].first_chunk().expect("the tile is padded");
                let filled = Lanes::MAX >> LEAF.saturating_sub(slots.len() - offset);
                let hits = filled & at_most(&load(simd, keys), &load(simd, &[self.packet.limits[query]; LEAF]));
                if hits != 0 {
                    self.packet.limits[query] = visitor.meet(query, leaf, hits, keys);
                }
            }
        }
        Ok(())
    }
}
