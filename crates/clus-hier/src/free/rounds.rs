//! Merging all mutual nearest neighbours at once, round after round (Yu et al., "ParChain", 2021).
//!
//! A round indexes the centres and searches in packets, on threads. Only clusters whose neighbour has changed search
//! again, since under a reducible linkage no merge brings a nearer one.

use clus_core::{Control, Geometry, Result};
use clus_index::Index;
use clus_index::engine::{DONE, LEAF, Lanes, Visitor, set_lanes};
use clus_metric::vectorized;

use super::Clusters;
use crate::agglomerative::History;
use crate::greedy::Nearest;

/// Ties and steadily growing gaps leave few mutual pairs. A round that merges under one cluster in this many is the last.
const LEAST_YIELD: usize = 64;

impl Clusters<'_> {
    /// Stops at `count` clusters or fewer, or when rounds no longer pay.
    pub(super) fn merge_in_rounds(&mut self, count: usize, history: &mut History<'_>) -> Result<()> {
        while self.len() > count {
            let before = self.len();
            self.nearest = self.all_nearest(history.control)?;
            let mut has_merged = vec![false; before];
            for cluster in 0..before {
                let Nearest { cost, cluster: other } = self.nearest[cluster];
                if cluster < other as usize && self.nearest[other as usize].cluster as usize == cluster {
                    self.merge(cluster, other as usize, cost, history)?;
                    (has_merged[cluster], has_merged[other as usize]) = (true, true);
                }
            }
            self.nearest
                .iter_mut()
                .filter(|nearest| has_merged[nearest.cluster as usize])
                .for_each(|nearest| *nearest = Nearest::NONE);
            self.keep(0..before);
            if (before - self.len()) * LEAST_YIELD < before {
                break;
            }
        }
        Ok(())
    }

    /// The nearest neighbour of each cluster, searched for where it is not known. There are two or more clusters, and no gaps.
    pub(super) fn all_nearest(&self, control: &Control) -> Result<Vec<Nearest>> {
        let Some(geometry) = &self.geometry else {
            return super::Groups::new(self, control).all_nearest();
        };
        let coordinates = self.centre_coordinates(geometry)?;
        let index = Index::new_with(&coordinates, control)?;
        let (search, smallest) = (index.search_stored(), self.sizes.iter().copied().fold(f64::INFINITY, f64::min));
        let rows = index.rows();
        let found = search.per_query("neighbours", &control.silent(), |packet| {
            let (queries, nearest) = (&rows[search.packet(packet)], [Nearest::NONE; LEAF]);
            let mut finder = Finder { clusters: self, geometry, rows, queries, smallest, nearest };
            let is_unknown = |slot: usize| self.nearest[rows[slot] as usize] == Nearest::NONE;
            let limits = search.limits(packet, |slot| if is_unknown(slot) { f64::INFINITY } else { DONE });
            search.visit(packet, limits, &mut finder, control).map(|()| finder.nearest)
        })?;
        let mut nearest = self.nearest.clone();
        rows.iter()
            .zip(found)
            .filter(|(_, found)| *found != Nearest::NONE)
            .for_each(|(&row, found)| nearest[row as usize] = found);
        Ok(nearest)
    }
}

struct Finder<'a> {
    clusters: &'a Clusters<'a>,
    geometry: &'a Geometry<'a>,
    rows: &'a [u32],
    queries: &'a [u32],
    smallest: f64,
    nearest: [Nearest; LEAF],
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
            let cluster = self.rows[leaf * LEAF + lane];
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
