//! The search for the cluster that is cheapest to merge with, among those whose centres an index meets.

use clus_core::Geometry;
use clus_index::engine::{LEAF, Lanes, Visitor, set_lanes};
use clus_metric::vectorized;

use super::Clusters;
use crate::greedy::Nearest;

pub(super) struct Finder<'a> {
    pub clusters: &'a Clusters<'a>,
    pub geometry: &'a Geometry<'a>,
    /// The cluster in each slot, unless clusters are numbered by their slots.
    pub rows: Option<&'a [u32]>,
    pub queries: &'a [u32],
    /// No cluster has fewer items.
    pub smallest: f64,
    pub nearest: [Nearest; LEAF],
}

impl Visitor for Finder<'_> {
    fn meet(&mut self, query: usize, leaf: usize, mut hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        let (own, best) = (self.queries[query] as usize, &mut self.nearest[query]);
        let mut limit = self.clusters.reach(self.geometry, own, self.smallest, best.cost);
        // Nearest first, since the limit that it brings usually rules out the rest.
        while let Some(lane) =
            set_lanes(hits).min_by_key(|&lane| keys[lane].to_bits()).filter(|&lane| keys[lane] <= limit)
        {
            hits ^= 1 << lane;
            let slot = leaf * LEAF + lane;
            let cluster = self.rows.map_or(slot as u32, |rows| rows[slot]);
            if cluster as usize != own {
                let cost = vectorized!(simd => self.clusters.cost(simd, self.geometry, [own, cluster as usize], keys[lane], best.cost));
                if (Nearest { cost, cluster }) < *best {
                    *best = Nearest { cost, cluster };
                    limit = self.clusters.reach(self.geometry, own, self.smallest, cost);
                }
            }
        }
        limit
    }
}
