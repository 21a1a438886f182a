//! The edges of a graph: in a cluster's colour inside it, and dark between clusters.

use clus_core::Result;

use crate::draw::{Chart, Colour, Mark, Pen, Place};
use crate::layout::Link;
use crate::thinning::rank;

const MOST_EDGES: usize = 12_000;
/// More edges to a node than this fill a cluster with ink.
const MOST_PER_NODE: usize = 15;

#[derive(Debug, Clone, Default)]
pub struct Edges {
    /// Each with its number, whose rank breaks ties of weight evenly.
    shown: Vec<(usize, Link)>,
    total: usize,
}

impl Edges {
    /// Keeps the heaviest, in bounded memory.
    pub fn new(nodes: usize, links: &mut dyn Iterator<Item = Link>) -> Result<Self> {
        let (mut edges, room) = (Self::default(), MOST_EDGES.min(MOST_PER_NODE * nodes));
        for link in links {
            edges.shown.push((edges.total, link.checked(nodes)?));
            edges.total += 1;
            if edges.shown.len() > 2 * room {
                edges.keep(room);
            }
        }
        edges.keep(room);
        Ok(edges)
    }

    fn keep(&mut self, room: usize) {
        if self.shown.len() > room {
            self.shown.select_nth_unstable_by(room, |a, b| {
                b.1.weight.total_cmp(&a.1.weight).then_with(|| rank(a.0).total_cmp(&rank(b.0)))
            });
            self.shown.truncate(room);
        }
    }

    pub fn draw(&self, chart: &mut Chart, places: &[Place], labels: &[i32]) {
        let lines = self.shown.iter().map(|&(_, Link { ends: [a, b], .. })| {
            (if labels[a] == labels[b] { Colour::of(labels[a]) } else { Colour::INK }, vec![places[a], places[b]])
        });
        let (percent, width) = match self.shown.len() {
            ..=300 => (55, 1.0),
            301..=3000 => (45, 0.7),
            _ => (25, 0.5),
        };
        chart.add_by_colour(lines, |lines, colour| Mark::Lines(lines, Pen::solid(colour.faded(percent), width)));
        if self.total > self.shown.len() {
            chart.note(format!("The {} heaviest of {} edges are drawn.", self.shown.len(), self.total));
        }
    }
}
