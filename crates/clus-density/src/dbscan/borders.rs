//! Giving items to the lowest-numbered cluster that has a core within eps of them.

use clus_core::{Control, Result};
use clus_index::Search;
use clus_index::engine::{DONE, LEAF, Lanes, Node, Visitor, lanes_where, set_lanes};

/// A label for each query, in packet order. `cores` holds the label of each slot that is a core, and else noise.
pub(super) fn lowest_clusters(
    search: &Search<'_>,
    limit: f64,
    cores: &[i32],
    is_asked: impl Fn(usize) -> bool + Sync,
    control: &Control,
) -> Result<Vec<i32>> {
    // As unsigned numbers, noise is above every cluster.
    let lowest =
        |slots: std::ops::Range<usize>| cores[slots].iter().map(|label| label.cast_unsigned()).fold(u32::MAX, u32::min);
    let nodes = Node::summarise(cores.len(), lowest, u32::min);
    search.per_query("borders", control, |packet| {
        let mut finder = Finder { limit, cores, nodes: &nodes, labels: [u32::MAX; LEAF] };
        search.visit(
            packet,
            search.limits(packet, |at| if is_asked(at) { limit } else { DONE }),
            &mut finder,
            control,
        )?;
        Ok(finder.labels.map(u32::cast_signed))
    })
}

struct Finder<'a> {
    limit: f64,
    cores: &'a [i32],
    /// Per node, the lowest label of its cores.
    nodes: &'a [u32],
    labels: [u32; LEAF],
}

impl Visitor for Finder<'_> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        queries & lanes_where(&self.labels, |&label| self.nodes[node.id()] < label)
    }

    fn admit(&mut self, query: usize, leaf: usize, candidates: Lanes) -> Lanes {
        candidates & lanes_where(&self.cores[leaf * LEAF..], |label| label.cast_unsigned() < self.labels[query])
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, _: &[f64; LEAF]) -> f64 {
        let found = set_lanes(hits).map(|lane| self.cores[leaf * LEAF + lane].cast_unsigned());
        self.labels[query] = found.fold(self.labels[query], u32::min);
        self.limit
    }
}
