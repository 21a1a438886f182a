//! The k nearest neighbours.

use std::ops::Range;

use clus_core::{Control, Error, Result};

use crate::engine::{Candidate, LEAF, Shortlists};
use crate::neighbours::NeighboursWriter;
use crate::{Index, Neighbours, Search};

impl Search<'_> {
    /// The `k` nearest stored items of each query, nearest first, with ties to the lowest row.
    pub fn nearest(&self, k: usize, control: &Control) -> Result<Neighbours> {
        Error::check_count("the number of neighbours", k, self.index.rows().len())?;
        self.list_nearest(k, false, control)
    }

    fn list_nearest(&self, k: usize, others_only: bool, control: &Control) -> Result<Neighbours> {
        let writer =
            NeighboursWriter::new(self.rows().iter().map(|_| k), "ask for fewer neighbours, or query in batches")?;
        let (curve, places) = (self.index.curve(), |query: usize| query * k..(query + 1) * k);
        self.for_shortlists(
            k + usize::from(others_only),
            f64::INFINITY,
            control,
            |_| (),
            |(), at, list| {
                if let Some(&coming) = self.rows().get(at + LEAF) {
                    writer.prefetch(places(coming as usize));
                }
                let query = self.rows()[at] as usize;
                let wanted = list.iter().filter(|candidate| !(others_only && candidate.row() == query));
                writer.write(places(query), wanted.map(|candidate| (candidate.row(), curve.distance(candidate.key()))));
            },
        )?;
        Ok(writer.finish())
    }

    /// For algorithms: finds each query's `k` nearest items up to the key `limit`, and keeps only what `take` does.
    ///
    /// Each run of queries gets a state from `begin`; `take` gets that, a position in [`rows`](Self::rows), and the list.
    pub fn for_shortlists<T: Send>(
        &self,
        k: usize,
        limit: f64,
        control: &Control,
        begin: impl Fn(Range<usize>) -> T + Sync,
        take: impl Fn(&mut T, usize, &[Candidate]) + Sync,
    ) -> Result<Vec<T>> {
        let least_rank = self.index.copies_and_ranks().map(|(_, ranks)| ranks.as_slice());
        self.for_packets("neighbours", control, |packets| {
            let mut state = begin(packets.start * LEAF..self.rows().len().min(packets.end * LEAF));
            let mut lists = Shortlists::new(k, self.index.rows(), least_rank);
            for packet in packets {
                let queries = self.packet(packet);
                lists.begin([limit; LEAF], queries.len());
                self.visit(packet, [limit; LEAF], &mut lists, control)?;
                lists.end(queries.len());
                queries.enumerate().for_each(|(lane, at)| take(&mut state, at, lists.of(lane)));
            }
            Ok(state)
        })
    }
}

impl Index<'_> {
    /// The `k` nearest other items of each stored item, nearest first, with ties to the lowest row.
    pub fn nearest_others(&self, k: usize, control: &Control) -> Result<Neighbours> {
        Error::check_positive("the number of neighbours", k)?;
        Error::check_count("the number of neighbours, with the row itself,", k.saturating_add(1), self.rows().len())?;
        self.search_stored().list_nearest(k, true, control)
    }

    /// Each item's distance to its `min_samples`th nearest item, itself included: the least eps that makes it a core.
    pub fn core_distances(&self, min_samples: usize, control: &Control) -> Result<Vec<f64>> {
        Error::check_count("min_samples", min_samples, self.rows().len())?;
        let last = |cores: &mut Vec<f64>, _, list: &[Candidate]| {
            cores.push(self.curve().distance(list[min_samples - 1].key()));
        };
        let runs = self.search_stored().for_shortlists(min_samples, f64::INFINITY, control, |_| Vec::new(), last)?;
        Ok(self.by_row(&runs.concat()))
    }
}
