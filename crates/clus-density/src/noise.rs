//! Gives noise to the nearest cluster.

use clus_core::{Control, Dissimilarity, Error, Labels, NOISE, Result};
use clus_index::Index;
use clus_index::engine::{DONE, LEAF, Lanes, Node, Visitor, lanes_where, set_lanes};

/// The labels with each noise item in the cluster of its nearest clustered item, the lowest row on a tie.
/// Where there is no cluster, all stay noise.
pub fn assign_noise(data: &dyn Dissimilarity, labels: &Labels, control: &Control) -> Result<Labels> {
    Error::check_shape("labels (one per row)", data.len(), labels.len())?;
    let index = Index::new_with(data, control)?;
    let (rows, search) = (index.rows(), index.search_stored());
    let clustered: Vec<bool> = rows.iter().map(|&row| labels[row as usize] != NOISE).collect();
    let any_clustered = Node::summarise(rows.len(), |slots| clustered[slots].contains(&true), |a, b| a | b);
    let nearest = search.per_query("noise", control, |packet| {
        let mut finder = Finder {
            rows,
            clustered: &clustered,
            any_clustered: &any_clustered,
            best: [(f64::INFINITY, u32::MAX); LEAF],
        };
        let limits = search.limits(packet, |slot| if clustered[slot] { DONE } else { f64::INFINITY });
        search.visit(packet, limits, &mut finder, control).map(|()| finder.best.map(|(_, row)| row))
    })?;
    let nearest = index.by_row(&nearest);
    let label = |row: usize| labels.cluster(if nearest[row] == u32::MAX { row } else { nearest[row] as usize });
    Ok((0..labels.len()).map(label).collect())
}

struct Finder<'a> {
    rows: &'a [u32],
    clustered: &'a [bool],
    any_clustered: &'a [bool],
    best: [(f64, u32); LEAF],
}

impl Visitor for Finder<'_> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        if self.any_clustered[node.id()] { queries } else { 0 }
    }

    fn admit(&mut self, _: usize, leaf: usize, candidates: Lanes) -> Lanes {
        candidates & lanes_where(&self.clustered[leaf * LEAF..], |&clustered| clustered)
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        for lane in set_lanes(self.admit(query, leaf, hits)) {
            let found = (keys[lane], self.rows[leaf * LEAF + lane]);
            self.best[query] = if found < self.best[query] { found } else { self.best[query] };
        }
        self.best[query].0
    }
}
