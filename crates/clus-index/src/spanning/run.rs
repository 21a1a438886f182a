//! One thread's share of a round of Borůvka's algorithm: the lightest outward edges of a run of slots.

use std::hint::select_unpredictable;

use clus_core::{Control, Result};

use super::Link;
use crate::Search;
use crate::engine::{DONE, LEAF, Lanes, Node, Visitor, lanes_where, set_lanes};

/// How many other items are listed for each.
pub(super) const LISTED: usize = 7;
pub(super) const MIXED: u32 = u32::MAX;
pub(super) const NO_LINK: Link = Link { weight: f64::INFINITY, from: 0, to: 0 };

/// What one run of slots knows of its outward edges.
pub(super) struct Run {
    pub first: usize,
    /// Per slot: some near slots, and the weights of the edges to them.
    pub others: Vec<[u32; LISTED]>,
    pub weights: Vec<[f64; LISTED]>,
    pub floors: Vec<f64>,
    /// Per leaf: the slots that may still have an outward edge in their list.
    pub open: Vec<Lanes>,
}

impl Run {
    /// The lightest outward edge in the lists of each stretch of slots that share a component.
    pub fn known_links(&mut self, components: &[u32]) -> Vec<Link> {
        let mut links = vec![NO_LINK; 1 + self.open.iter().map(|open| open.count_ones() as usize).sum::<usize>()];
        let (mut last, mut last_component) = (0, MIXED);
        for (leaf, open) in self.open.iter_mut().enumerate() {
            for lane in set_lanes(*open) {
                let at = leaf * LEAF + lane;
                let component = components[self.first + at];
                last += usize::from(std::mem::replace(&mut last_component, component) != component);
                // Weights are not negative, so their bits order as they do. Nothing here branches.
                let (mut least, mut to) = (u64::MAX, 0);
                for (&other, weight) in self.others[at].iter().zip(self.weights[at]) {
                    let bits =
                        select_unpredictable(components[other as usize] == component, u64::MAX, weight.to_bits());
                    (least, to) = (least.min(bits), select_unpredictable(bits < least, other, to));
                }
                *open &= !(Lanes::from(least == u64::MAX) << lane);
                let link = Link { weight: f64::from_bits(least), from: (self.first + at) as u32, to };
                links[last] = *select_unpredictable(least < links[last].weight.to_bits(), &link, &links[last]);
            }
        }
        links.truncate(last + 1);
        links
    }

    /// Searches from the slots that could beat their component's `best` edge, and raises their floors.
    pub fn search(
        &mut self,
        mut seeker: Seeker<'_>,
        best: &[Link],
        search: &Search<'_>,
        control: &Control,
    ) -> Result<Vec<Link>> {
        // Bounds tighten within the run alone. Sharing them between threads would let timing decide ties.
        let mut recent = [(MIXED, 0.0); 64];
        let mut links = Vec::new();
        for (first, floors) in (self.first..).step_by(LEAF).zip(self.floors.chunks_mut(LEAF)) {
            // Most leaves lie within one component, and too deep inside it to beat its edge.
            let own = &seeker.components[first..][..floors.len()];
            if own.iter().fold(0, |bits, &component| bits | (component ^ own[0])) == 0 {
                let bound = best[own[0] as usize].weight;
                if !floors.iter().fold(false, |any, &floor| any | (floor < bound)) {
                    continue;
                }
            }
            let (mut limits, mut searching) = ([DONE; LEAF], 0);
            for (lane, &floor) in floors.iter().enumerate() {
                let component = seeker.components[first + lane];
                let (known, bound) = recent[component as usize % recent.len()];
                let bound = if known == component { bound } else { best[component as usize].weight };
                if floor < bound && seeker.cores[first + lane] < bound {
                    (seeker.own[lane], seeker.links[lane]) = (component, Link { weight: bound, ..NO_LINK });
                    limits[lane] = bound.next_down();
                    searching |= 1 << lane;
                }
            }
            if searching == 0 {
                continue;
            }
            seeker.first = first;
            search.visit(first / LEAF, limits, &mut seeker, control)?;
            for lane in set_lanes(searching) {
                let (link, component) = (seeker.links[lane], seeker.own[lane]);
                floors[lane] = link.weight;
                if link.from != link.to {
                    links.push(link);
                    let entry = &mut recent[component as usize % 64];
                    *entry = (component, if entry.0 == component { entry.1.min(link.weight) } else { link.weight });
                    // The entry that this replaces is no lighter than the new floor.
                    let at = first + lane - self.first;
                    (self.others[at][LISTED - 1], self.weights[at][LISTED - 1]) = (link.to, link.weight);
                    self.open[at / LEAF] |= 1 << lane;
                }
            }
        }
        Ok(links)
    }
}

/// Finds the lightest outward edge of each query that is lighter than the link it starts with.
#[derive(Clone)]
pub(super) struct Seeker<'a> {
    components: &'a [u32],
    cores: &'a [f64],
    /// Per node: the component of all its slots or [`MIXED`], and their least core.
    nodes: &'a [(u32, f64)],
    first: usize,
    own: [u32; LEAF],
    links: [Link; LEAF],
}

impl<'a> Seeker<'a> {
    pub fn new(components: &'a [u32], cores: &'a [f64], nodes: &'a [(u32, f64)]) -> Self {
        Self { components, cores, nodes, first: 0, own: [0; LEAF], links: [NO_LINK; LEAF] }
    }
}

impl Visitor for Seeker<'_> {
    fn enter(&mut self, node: Node, queries: Lanes) -> Lanes {
        let (component, least_core) = self.nodes[node.id()];
        let foreign = queries & lanes_where(&self.own, |&own| own != component);
        if foreign == 0 || least_core == 0.0 {
            foreign
        } else {
            foreign & lanes_where(&self.links, |link| least_core < link.weight)
        }
    }

    fn admit(&mut self, query: usize, leaf: usize, candidates: Lanes) -> Lanes {
        candidates & lanes_where(&self.components[leaf * LEAF..], |&component| component != self.own[query])
    }

    fn meet(&mut self, query: usize, leaf: usize, hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        let (from, foreign) = (self.first + query, self.admit(query, leaf, hits));
        let link = &mut self.links[query];
        for lane in set_lanes(foreign) {
            let weight = keys[lane].abs().max(self.cores[leaf * LEAF + lane]).max(self.cores[from]);
            if weight < link.weight {
                *link = Link { weight, from: from as u32, to: (leaf * LEAF + lane) as u32 };
            }
        }
        if link.weight <= self.cores[from] { DONE } else { link.weight.next_down() }
    }
}
