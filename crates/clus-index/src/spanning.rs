//! The minimum spanning tree, plain or by mutual reachability, by Borůvka's algorithm.
//!
//! In each round every component takes its lightest edge outwards, so there are at most log₂ n rounds. Most of those
//! edges are in the items' neighbour lists. Each item has a *floor*, below which it has no outward edge that it does
//! not know of, and only items whose floor is under their component's best edge search the index. Weights are keys.

use std::hint::select_unpredictable;

use clus_core::{Control, Error, Result};
use rayon::prelude::*;

use crate::engine::{DONE, LEAF, Lanes, Node, Visitor, lanes_where, set_lanes};
use crate::stretched::Stretched;
use crate::{Index, Search};

/// How many other items are listed for each.
const LISTED: usize = 7;
const MIXED: u32 = u32::MAX;

/// An edge between two items.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    /// The two items.
    pub ends: [usize; 2],
    /// Their distance, or their mutual reachability.
    pub weight: f64,
}

/// A minimum spanning tree.
#[derive(Debug, Clone, PartialEq)]
pub struct SpanningTree {
    /// One fewer than the items, lightest first.
    pub edges: Vec<Edge>,
    /// Each item's distance to its `min_samples`th nearest item, itself included.
    pub core_distances: Vec<f64>,
}

impl Index<'_> {
    /// The minimum spanning tree under max(distance, core distance of either end). With `min_samples` 1, core
    /// distances are 0, and that is the plain tree.
    pub fn spanning_tree(&self, min_samples: usize, control: &Control) -> Result<SpanningTree> {
        self.robust_spanning_tree(min_samples, 1.0, control)
    }

    /// The same under max(distance / `alpha`, core distance of either end), for a finite `alpha` above 0.
    pub fn robust_spanning_tree(&self, min_samples: usize, alpha: f64, control: &Control) -> Result<SpanningTree> {
        Error::check_count("min_samples", min_samples, self.rows().len())?;
        let search = self.search_stored();
        let (rows, curve) = (self.rows(), Stretched::new(self.curve(), alpha)?);
        let mut forest = Forest::from_neighbours(&search, min_samples, curve, control)?;
        let core_distances = match min_samples {
            1 => vec![0.0; rows.len()],
            _ => self.by_row(&forest.cores).into_iter().map(|core| curve.distance(core)).collect(),
        };

        forest.attach_copies(self);
        let stage = control.stage("spanning tree", rows.len() - 1);
        while forest.edges.len() + 1 < rows.len() {
            let before = forest.edges.len();
            forest.grow(&search, &control.silent())?;
            stage.advance(forest.edges.len() - before)?;
        }
        sort_by_weight(&mut forest.edges);
        let edge = |link: &Link| Edge {
            ends: [link.from, link.to].map(|slot| rows[slot as usize] as usize),
            weight: curve.distance(link.weight),
        };
        Ok(SpanningTree { edges: forest.edges.par_iter().with_min_len(1 << 14).map(edge).collect(), core_distances })
    }
}

/// An edge between two slots.
#[derive(Debug, Clone, Copy)]
struct Link {
    weight: f64,
    from: u32,
    to: u32,
}

const NO_LINK: Link = Link { weight: f64::INFINITY, from: 0, to: 0 };

/// What one run of slots knows of its outward edges.
struct Run {
    first: usize,
    /// Per slot: some near slots, and the weights of the edges to them.
    others: Vec<[u32; LISTED]>,
    weights: Vec<[f64; LISTED]>,
    floors: Vec<f64>,
    /// Per leaf: the slots that may still have an outward edge in their list.
    open: Vec<Lanes>,
}

/// Everything is by slot.
struct Forest {
    runs: Vec<Run>,
    /// Infinite for copies, which are attached at the start and take no further part.
    cores: Vec<f64>,
    /// Components are numbered afresh in each round.
    components: Vec<u32>,
    sizes: Vec<u32>,
    edges: Vec<Link>,
}

impl Forest {
    fn from_neighbours(search: &Search<'_>, min_samples: usize, curve: Stretched, control: &Control) -> Result<Self> {
        let len = search.rows().len();
        let begin = |slots: std::ops::Range<usize>| {
            let (first, len) = (slots.start, slots.len());
            let open = (0..len).step_by(LEAF).map(|at| Lanes::MAX >> LEAF.saturating_sub(len - at)).collect();
            let (others, weights) = (Vec::with_capacity(len), Vec::with_capacity(len));
            (Run { first, others, weights, floors: Vec::with_capacity(len), open }, Vec::with_capacity(len))
        };
        let wanted = min_samples.max(LISTED + 1).min(len);
        let runs = search.for_shortlists(wanted, f64::INFINITY, control, begin, |(run, cores), slot, list| {
            let core = if min_samples > 1 { curve.core(list[min_samples - 1].key()) } else { 0.0 };
            // The item itself is nearly always first, and is of no use in its list.
            let skipped = usize::from(list[0].slot() == slot);
            let listed: [_; LISTED] = std::array::from_fn(|at| list[(at + skipped).min(list.len() - 1)]);
            run.others.push(listed.map(|candidate| candidate.slot() as u32));
            run.weights.push(listed.map(|candidate| candidate.key().max(core)));
            run.floors.push(listed[LISTED - 1].key().max(core));
            cores.push(core);
        })?;
        let (mut runs, cores): (Vec<Run>, Vec<Vec<f64>>) = runs.into_iter().unzip();
        let cores = cores.concat();
        if min_samples > 1 {
            runs.par_iter_mut().for_each(|run| {
                for (weight, &other) in run.weights.as_flattened_mut().iter_mut().zip(run.others.as_flattened()) {
                    *weight = weight.max(cores[other as usize]);
                }
            });
        }
        Ok(Self {
            runs,
            cores,
            components: (0..len as u32).collect(),
            sizes: vec![1; len],
            edges: Vec::with_capacity(len),
        })
    }

    fn attach_copies(&mut self, index: &Index<'_>) {
        let Some(copies) = index.copies() else { return };
        let slots = index.slots();
        let mut links = vec![NO_LINK; slots.len()];
        for (&from, &first) in slots.iter().zip(&copies.first).filter(|(from, first)| **from != slots[**first as usize])
        {
            let weight = std::mem::replace(&mut self.cores[from as usize], f64::INFINITY);
            links[from as usize] = Link { weight, from, to: slots[first as usize] };
        }
        self.join(&links);
    }

    fn grow(&mut self, search: &Search<'_>, control: &Control) -> Result<()> {
        let mut best = vec![NO_LINK; self.sizes.len()];
        let components = &self.components;
        let known: Vec<Vec<Link>> = self.runs.par_iter_mut().map(|run| run.known_links(components)).collect();
        keep_lightest(&mut best, components, known);

        // The largest component would cost the most to search from, and the others' edges join it anyway.
        let largest = (0..self.sizes.len()).max_by_key(|&component| self.sizes[component]).unwrap_or_default();
        best[largest] = Link { weight: 0.0, ..NO_LINK };
        let nodes = Node::summarise(
            components.len(),
            |slots| {
                let (own, least_core) =
                    (&components[slots.clone()], self.cores[slots].iter().copied().fold(f64::INFINITY, f64::min));
                (if own.iter().all(|&component| component == own[0]) { own[0] } else { MIXED }, least_core)
            },
            |a, b| (if a.0 == b.0 { a.0 } else { MIXED }, a.1.min(b.1)),
        );
        let seeker =
            Seeker { components, cores: &self.cores, nodes: &nodes, first: 0, own: [0; LEAF], links: [NO_LINK; LEAF] };
        let found = self.runs.par_iter_mut().map(|run| run.search(seeker.clone(), &best, search, control));
        let found = found.collect::<Result<_>>()?;
        keep_lightest(&mut best, components, found);
        self.join(&best);
        Ok(())
    }

    /// Adds the link of each component, if it has one. Following links ends at a component without one, or in a
    /// cycle of equal weights, whose last link is left out.
    fn join(&mut self, links: &[Link]) {
        const UNSEEN: u32 = u32::MAX;
        const ON_PATH: u32 = u32::MAX - 1;
        let (mut numbers, mut sizes, mut path) = (vec![UNSEEN; links.len()], Vec::new(), Vec::new());
        for mut next in 0..links.len() {
            while numbers[next] == UNSEEN {
                numbers[next] = ON_PATH;
                path.push(next);
                let Link { from, to, .. } = links[next];
                next = if from == to { next } else { self.components[to as usize] as usize };
            }
            let mut number = numbers[next];
            if number == ON_PATH
                && let Some(last) = path.pop()
            {
                number = sizes.len() as u32;
                numbers[last] = number;
                sizes.push(self.sizes[last]);
            }
            for component in path.drain(..) {
                numbers[component] = number;
                sizes[number as usize] += self.sizes[component];
                self.edges.push(links[component]);
            }
        }
        self.components
            .par_iter_mut()
            .with_min_len(1 << 15)
            .for_each(|component| *component = numbers[*component as usize]);
        self.sizes = sizes;
    }
}

/// Splitting at medians lets threads share the standard sort, which is faster than rayon's.
fn sort_by_weight(links: &mut [Link]) {
    let (key, middle) = (|link: &Link| link.weight.to_bits(), links.len() / 2);
    if links.len() < 1 << 16 {
        return links.sort_unstable_by_key(key);
    }
    let (low, _, high) = links.select_nth_unstable_by_key(middle, key);
    rayon::join(|| sort_by_weight(low), || sort_by_weight(high));
}

fn keep_lightest(best: &mut [Link], components: &[u32], links: Vec<Vec<Link>>) {
    for link in links.into_iter().flatten() {
        let best = &mut best[components[link.from as usize] as usize];
        *best = select_unpredictable(link.weight < best.weight, link, *best);
    }
}

impl Run {
    /// The lightest outward edge in the lists of each stretch of slots that share a component.
    fn known_links(&mut self, components: &[u32]) -> Vec<Link> {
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
    fn search(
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
struct Seeker<'a> {
    components: &'a [u32],
    cores: &'a [f64],
    /// Per node: the component of all its slots or [`MIXED`], and their least core.
    nodes: &'a [(u32, f64)],
    first: usize,
    own: [u32; LEAF],
    links: [Link; LEAF],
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
