//! Compressed rows, and the steps from which every graph is put together.

use std::ops::Range;

use clus_core::threads::{self, OnThreads};
use clus_core::{Control, Result};
use clus_metric::engine::memory;

use super::Edge;

pub(super) const REMEDY: &str = "keep fewer edges, by a smaller radius, a higher threshold or a few nearest neighbours";

/// An edge is stored at both ends, as a neighbour and a weight.
pub(super) const EDGE_BYTES: u128 = 24;

const BLOCK_NODES: usize = 256;

/// The edges at each node, in the layout of a CSR matrix.
#[derive(Debug, Clone, PartialEq)]
pub struct Adjacency {
    /// Node i's edges are at `offsets[i]..offsets[i + 1]` of the other two.
    pub offsets: Vec<usize>,
    /// The node at the other end.
    pub neighbours: Vec<u32>,
    /// The weight of the edge.
    pub weights: Vec<f64>,
}

impl Adjacency {
    /// Zeros, with room for the given number of entries in each row.
    fn with_counts(counts: impl Iterator<Item = usize>) -> Result<Self> {
        let mut offsets = vec![0];
        offsets.extend(counts.scan(0, |total, count| {
            *total += count;
            Some(*total)
        }));
        let entries = offsets[offsets.len() - 1] as u128;
        let what = || format!("a graph of {} edges", entries / 2);
        memory::check_available(entries / 2 * EDGE_BYTES, what, REMEDY)?;
        let (neighbours, weights) =
            (memory::try_zeros(entries, what, REMEDY)?, memory::try_zeros(entries, what, REMEDY)?);
        Ok(Self { offsets, neighbours, weights })
    }

    /// Enters the edges of each of `parts` at both ends, in the order given. Loops and weights of 0 are left out.
    pub(crate) fn scatter<I: Iterator<Item = Edge>>(
        nodes: usize,
        parts: usize,
        edges: impl Fn(usize) -> I,
        control: &Control,
    ) -> Result<Self> {
        let kept = |part| edges(part).filter(|edge| edge.a != edge.b && edge.weight > 0.0);
        let mut counts: Vec<usize> =
            memory::try_zeros(nodes as u128, || format!("a graph of {nodes} nodes"), "number the nodes without gaps")?;
        for part in 0..parts {
            control.check()?;
            kept(part).for_each(|edge| [edge.a, edge.b].into_iter().for_each(|end| counts[end] += 1));
        }
        let mut rows = Self::with_counts(counts.iter().copied())?;
        let mut next = counts;
        next.copy_from_slice(&rows.offsets[..nodes]);
        for part in 0..parts {
            control.check()?;
            kept(part).for_each(|Edge { a, b, weight }| {
                for (from, to) in [(a, b), (b, a)] {
                    (rows.neighbours[next[from]], rows.weights[next[from]]) = (to as u32, weight);
                    next[from] += 1;
                }
            });
        }
        Ok(rows)
    }

    /// A copy in which node i is the present node `order[i]`, and each row ascends.
    pub(crate) fn renumbered(&self, order: &[u32], control: &Control) -> Result<Self> {
        let numbers = inverse(order);
        let spans = threads::tabulate(order.len(), 1 << 14, |at| self.span(order[at] as usize));
        let mut copy = Self::with_counts(spans.iter().map(Range::len))?;
        let (mut neighbours, mut weights) = (&mut copy.neighbours[..], &mut copy.weights[..]);
        let blocks = spans.chunks(BLOCK_NODES).filter_map(|spans| {
            let entries = ..spans.iter().map(Range::len).sum();
            Some((spans, neighbours.split_off_mut(entries)?, weights.split_off_mut(entries)?))
        });
        blocks.par_try_each(|(spans, neighbours, weights)| {
            // Copying first lets the reads of many scattered rows overlap.
            let mut start = 0;
            for span in spans {
                neighbours[start..][..span.len()].copy_from_slice(&self.neighbours[span.clone()]);
                weights[start..][..span.len()].copy_from_slice(&self.weights[span.clone()]);
                start += span.len();
            }
            neighbours.iter_mut().for_each(|node| *node = numbers[*node as usize]);
            let (mut start, mut keys) = (0, Vec::new());
            for span in spans {
                keys.clear();
                keys.extend(
                    neighbours[start..][..span.len()].iter().zip(0..).map(|(&node, at)| u64::from(node) << 32 | at),
                );
                keys.sort_unstable();
                for (at, &key) in (start..).zip(&keys) {
                    (neighbours[at], weights[at]) =
                        ((key >> 32) as u32, self.weights[span.start + key as u32 as usize]);
                }
                start += span.len();
            }
            control.check()
        })?;
        Ok(copy)
    }

    /// Adds up the adjacent entries of a row that have one neighbour, and keeps the sums above `floor`.
    pub(super) fn merged_above(mut self, floor: f64) -> Self {
        let (mut kept, mut at) = (0, 0);
        for end in &mut self.offsets[1..] {
            while at < *end {
                let neighbour = self.neighbours[at];
                let repeats = self.neighbours[at..*end].iter().take_while(|&&other| other == neighbour).count();
                let weight: f64 = self.weights[at..][..repeats].iter().sum();
                (self.neighbours[kept], self.weights[kept]) = (neighbour, weight);
                (kept, at) = (kept + usize::from(weight > floor), at + repeats);
            }
            *end = kept;
        }
        self.neighbours.truncate(kept);
        self.weights.truncate(kept);
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub(crate) fn span(&self, node: usize) -> Range<usize> {
        self.offsets[node]..self.offsets[node + 1]
    }

    /// The neighbours of a node, each with its edge's weight.
    #[inline(always)]
    pub(crate) fn row(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + '_ {
        let span = self.span(node);
        self.neighbours[span.clone()].iter().zip(&self.weights[span]).map(|(&other, &weight)| (other as usize, weight))
    }

    /// The nodes in breadth-first order, which keeps neighbours close, and each component's range of that order.
    pub(crate) fn breadth_first(&self) -> (Vec<u32>, Vec<Range<usize>>) {
        // The spare place takes the writes of nodes that were seen before, which saves a branch.
        let (mut order, mut seen, mut components) = (vec![0; self.len() + 1], vec![false; self.len()], Vec::new());
        let (mut done, mut found) = (0, 0);
        for root in 0..self.len() {
            if std::mem::replace(&mut seen[root], true) {
                continue;
            }
            let start = found;
            (order[found], found) = (root as u32, found + 1);
            while done < found && found < self.len() {
                for &other in &self.neighbours[self.span(order[done] as usize)] {
                    order[found] = other;
                    found += usize::from(!std::mem::replace(&mut seen[other as usize], true));
                }
                done += 1;
            }
            components.push(start..found);
        }
        order.pop();
        (order, components)
    }
}

/// Where each node is in `order`.
fn inverse(order: &[u32]) -> Vec<u32> {
    let mut places = memory::zeros(order.len());
    order.iter().zip(0..).for_each(|(&node, place)| places[node as usize] = place);
    places
}
