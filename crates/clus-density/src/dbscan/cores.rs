//! Finding the cores: each item counts its neighbours, own leaf first, and stops at `min_samples`.

use clus_core::{Control, Result};
use clus_index::Search;
use clus_index::engine::{DONE, LEAF, Lanes, Visitor, set_lanes};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Density {
    /// No other item is within eps, so it cannot be a border either.
    #[default]
    Alone,
    Sparse,
    Core,
}

/// The density of each slot. `weights` is by slot too.
pub(super) fn densities(
    search: &Search<'_>,
    limit: f64,
    needed: f64,
    weights: Option<&[f64]>,
    control: &Control,
) -> Result<Vec<Density>> {
    // A negative weight can take a total back below what is needed, so then every neighbour is counted.
    let enough =
        if weights.is_some_and(|weights| weights.iter().any(|&weight| weight < 0.0)) { f64::INFINITY } else { needed };
    search.per_query("cores", control, |packet| {
        let mut counter = Counter { home: packet, limit, enough, weights, totals: [0.0; LEAF], accompanied: 0 };
        search.visit(packet, [limit; LEAF], &mut counter, control)?;
        Ok(std::array::from_fn(|lane| match (counter.totals[lane] >= needed, counter.accompanied >> lane & 1) {
            (true, _) => Density::Core,
            (false, 1) => Density::Sparse,
            (false, _) => Density::Alone,
        }))
    })
}

struct Counter<'a> {
    home: usize,
    limit: f64,
    enough: f64,
    weights: Option<&'a [f64]>,
    totals: [f64; LEAF],
    accompanied: Lanes,
}

impl Visitor for Counter<'_> {
    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, _: &[f64; LEAF]) -> f64 {
        self.totals[query] += match self.weights {
            None => f64::from(hits.count_ones()),
            Some(weights) => set_lanes(hits).map(|lane| weights[leaf * LEAF + lane]).sum(),
        };
        self.accompanied |= Lanes::from(leaf != self.home || hits != 1 << query) << query;
        if self.totals[query] >= self.enough { DONE } else { self.limit }
    }
}
