//! Places for the nodes of a graph. Each cluster starts as a disc; in a small graph, forces then move the nodes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::f64::consts::TAU;

use clus_core::{Control, Error, Result};

use crate::thinning::rank;

/// A round of forces takes all pairs of nodes.
const MOST_NODES_FOR_FORCES: usize = 1000;
const ROUNDS: usize = 200;
/// The pull to the middle, which keeps unconnected parts near the rest.
const GRAVITY: f64 = 0.3;

/// An edge between two rows or nodes, which count from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    /// The two ends.
    pub ends: [usize; 2],
    /// Heavier edges are drawn first when there is no room for all.
    pub weight: f64,
}

impl Link {
    pub(crate) fn checked(self, nodes: usize) -> Result<Self> {
        match self.ends.into_iter().find(|&end| end >= nodes) {
            Some(end) => Err(Error::parameter("the end of an edge", format!("below {nodes}"), end)),
            None => Ok(self),
        }
    }
}

/// The places, and what they mean.
pub(super) fn arrange(
    labels: &[i32],
    links: &mut dyn Iterator<Item = Link>,
    control: &Control,
) -> Result<(Vec<[f64; 2]>, &'static str)> {
    if labels.is_empty() {
        return Err(Error::Empty("nodes"));
    }
    let mut places = discs(labels);
    if labels.len() > MOST_NODES_FOR_FORCES {
        return Ok((places, "Each cluster is laid out as a disc."));
    }
    let links = links.map(|link| link.checked(labels.len())).collect::<Result<Vec<_>>>()?;
    let reach = (labels.len() as f64).sqrt() / 4.0;
    for round in 0..ROUNDS {
        control.check()?;
        relax(&mut places, &links, reach * (1.0 - round as f64 / ROUNDS as f64).powi(2));
    }
    Ok((places, "Joined nodes are drawn together."))
}

/// The clusters stand in lines, the largest first, and the nodes of each fill a disc as a sunflower's seeds do.
fn discs(labels: &[i32]) -> Vec<[f64; 2]> {
    let mut clusters = BTreeMap::<i32, Vec<usize>>::new();
    labels.iter().enumerate().for_each(|(node, &label)| clusters.entry(label).or_default().push(node));
    let mut clusters = Vec::from_iter(clusters.into_values());
    clusters.sort_by_key(|nodes| Reverse(nodes.len()));
    let side = |nodes: &Vec<usize>| 2.6 * (nodes.len() as f64).sqrt();
    let width = 1.2 * clusters.iter().map(|nodes| side(nodes).powi(2)).sum::<f64>().sqrt();

    let (mut places, mut left, mut top, mut height) = (vec![[0.0; 2]; labels.len()], 0.0, 0.0, 0.0_f64);
    for nodes in &clusters {
        let side = side(nodes);
        if left + side / 2.0 > width {
            (left, top, height) = (0.0, top - height, 0.0);
        }
        for (seed, &node) in nodes.iter().enumerate() {
            let (radius, (sine, cosine)) = ((seed as f64 + 0.5).sqrt(), (TAU * rank(seed)).sin_cos());
            places[node] = [left + (side - width) / 2.0 + radius * cosine, top - side / 2.0 + radius * sine];
        }
        (left, height) = (left + side, height.max(side));
    }
    places
}

/// One round of Fruchterman and Reingold (1991): all nodes repel, edges attract, and none moves farther than `reach`.
fn relax(places: &mut [[f64; 2]], links: &[Link], reach: f64) {
    let mut forces: Vec<_> = places.iter().map(|place| place.map(|value| -GRAVITY * value)).collect();
    let mut pull = |a: usize, b: usize, strength: &dyn Fn(f64) -> f64| {
        let gap = [0, 1].map(|axis| places[b][axis] - places[a][axis]);
        let strength = strength(gap[0] * gap[0] + gap[1] * gap[1] + 1e-9);
        for axis in 0..2 {
            forces[a][axis] += strength * gap[axis];
            forces[b][axis] -= strength * gap[axis];
        }
    };
    (0..places.len()).for_each(|a| (0..a).for_each(|b| pull(a, b, &|squared| -1.0 / squared)));
    // A pull that grows only with the length, and is shared among a node's edges, leaves dense clusters legible.
    let stiffness = (places.len() as f64 / links.len().max(1) as f64).min(1.0) * 2.0;
    links.iter().for_each(|link| pull(link.ends[0], link.ends[1], &|_| stiffness));
    for (place, [x, y]) in places.iter_mut().zip(forces) {
        let step = (reach / x.hypot(y)).min(0.2);
        *place = [place[0] + step * x, place[1] + step * y];
    }
}
