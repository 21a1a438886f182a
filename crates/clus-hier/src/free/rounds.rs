//! Merging all mutual nearest neighbours at once, round after round (Yu et al., "ParChain", 2021).
//!
//! A round indexes the centres and searches in packets, on threads. Only clusters whose neighbour has changed search
//! again, since under a reducible linkage no merge brings a nearer one.

use clus_core::{Control, Result};
use clus_index::Index;
use clus_index::engine::{DONE, LEAF};

use super::Clusters;
use super::finder::Finder;
use crate::agglomerative::History;
use crate::greedy::Nearest;

impl Clusters<'_> {
    /// Stops at `count` clusters or fewer, or after a round that merges under one cluster in `least_yield`.
    pub(super) fn merge_in_rounds(
        &mut self,
        count: usize,
        least_yield: usize,
        history: &mut History<'_>,
    ) -> Result<()> {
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
            if (before - self.len()) * least_yield < before {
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
            let mut finder = Finder { clusters: self, geometry, rows: Some(rows), queries, smallest, nearest };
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
