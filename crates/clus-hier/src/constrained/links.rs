//! An undirected graph with lengths, whose nodes can be merged.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use clus_core::threads::OnThreads;
use clus_core::{Control, Dissimilarity, Error, Result};
use clus_index::Edge;
use clus_metric::engine::memory::check_available;

/// What a link takes at most: an entry in two half-full maps, and an [`Edge`] on its way there.
const LINK_BYTES: u128 = 100;

/// For each node, the length of its link to each neighbour.
pub(super) struct Links(Vec<BTreeMap<u32, f64>>);

impl Links {
    pub fn measure(data: &dyn Dissimilarity, pairs: &[[usize; 2]], control: &Control) -> Result<Self> {
        if let Some(at) = pairs.iter().position(|pair| pair.iter().any(|&item| item >= data.len())) {
            return Err(Error::row(at, "of the links names an item that does not exist"));
        }
        check_available(LINK_BYTES * pairs.len() as u128, || format!("{} links", pairs.len()), "give fewer links")?;
        let mut links = Self(vec![BTreeMap::new(); data.len()]);
        for &[a, b] in pairs {
            control.check()?;
            if a != b && !links.0[a].contains_key(&(b as u32)) {
                links.set(a, b, data.distance(a, b)?);
            }
        }
        Ok(links)
    }

    /// The neighbours of a node, ascending, with the lengths.
    pub fn of(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        self.0[node].iter().map(|(&other, &length)| (other as usize, length))
    }

    /// Hands the links of `gone` to `kept`. Where both have one to a node, `combine` takes their lengths in that order.
    pub fn contract(&mut self, kept: usize, gone: usize, combine: impl Fn(f64, f64) -> f64) {
        for (other, length) in std::mem::take(&mut self.0[gone]) {
            self.0[other as usize].remove(&(gone as u32));
            if other as usize != kept {
                let length = self.0[kept].get(&other).map_or(length, |&own| combine(own, length));
                self.set(kept, other as usize, length);
            }
        }
    }

    /// Links every two components at their closest items, and returns how many there were.
    pub fn connect(&mut self, data: &dyn Dissimilarity, control: &Control) -> Result<usize> {
        let mut components = self.components();
        // Each is searched against those before it, so the largest need never be.
        components.sort_by_key(|members| Reverse(members.len()));
        let count = components.len();
        let what = || format!("linking every two of {count} components");
        check_available(LINK_BYTES * (count as u128).pow(2) / 2, what, "give a connected graph")?;
        let bridges = (1..count).par_try_map(|at| bridges(data, &components[at], &components[..at], control))?;
        for Edge { ends: [a, b], weight } in bridges.into_iter().flatten() {
            control.check()?;
            self.set(a, b, weight);
        }
        Ok(count)
    }

    /// The minimum spanning tree of a connected graph by Prim's algorithm, lightest edge first.
    pub fn spanning_tree(&self, control: &Control) -> Result<Vec<Edge>> {
        let (mut edges, mut is_reached) = (Vec::new(), vec![false; self.0.len()]);
        // Lengths are not negative, so their bits order as they do.
        let mut frontier = BinaryHeap::from([Reverse((0, 0, 0))]);
        while let Some(Reverse((bits, from, to))) = frontier.pop() {
            control.check()?;
            if !std::mem::replace(&mut is_reached[to], true) {
                edges.extend((from != to).then_some(Edge { ends: [from, to], weight: f64::from_bits(bits) }));
                let outward = self.of(to).filter(|&(other, _)| !is_reached[other]);
                frontier.extend(outward.map(|(other, length)| Reverse((length.abs().to_bits(), to, other))));
            }
        }
        edges.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        Ok(edges)
    }

    fn set(&mut self, a: usize, b: usize, length: f64) {
        self.0[a].insert(b as u32, length);
        self.0[b].insert(a as u32, length);
    }

    fn components(&self) -> Vec<Vec<usize>> {
        let (mut components, mut is_seen) = (Vec::new(), vec![false; self.0.len()]);
        for start in 0..self.0.len() {
            let mut is_new = |&node: &usize| !std::mem::replace(&mut is_seen[node], true);
            let (mut members, mut done) = (Vec::from_iter(Some(start).filter(&mut is_new)), 0);
            while let Some(&node) = members.get(done) {
                members.extend(self.of(node).map(|(other, _)| other).filter(&mut is_new));
                done += 1;
            }
            components.extend((done > 0).then_some(members));
        }
        components
    }
}

/// The shortest edge from `members` to each of the `others`.
fn bridges(data: &dyn Dissimilarity, members: &[usize], others: &[Vec<usize>], control: &Control) -> Result<Vec<Edge>> {
    let mut shortest = vec![Edge { ends: [0; 2], weight: f64::INFINITY }; others.len()];
    let mut distances = vec![0.0; data.len()];
    for &from in members {
        control.check()?;
        data.block(&[from], 0..data.len(), &mut distances)?;
        for (edge, other) in shortest.iter_mut().zip(others) {
            for &to in other {
                if distances[to] < edge.weight {
                    *edge = Edge { ends: [from, to], weight: distances[to] };
                }
            }
        }
    }
    Ok(shortest)
}
