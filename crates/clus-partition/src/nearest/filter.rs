//! Assignment in few dimensions, by filtering the centres down a box tree (Kanungo et al., 2002).
//!
//! A node drops each centre that another beats in the whole of its box. A node left with one centre is labelled as a
//! whole, at no cost if it had that centre before. So a round works only along the borders between clusters.

use clus_core::Points;
use clus_index::engine::{BoxTree, LEAF, Node};
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Select, Simd, SimdBase};
use clus_metric::vectorized;

use super::{Move, UNASSIGNED};

/// The labels of one subtree.
pub(crate) struct Filter<'a> {
    tree: &'a BoxTree,
    top: Node,
    /// By slot, from the subtree's first.
    labels: Vec<u32>,
    /// By node, from `top`: the label of all rows below, if the last visit found one.
    owners: Vec<u32>,
}

impl<'a> Filter<'a> {
    /// The most dimensions that the filter is compiled for. With more, boxes rule out too little.
    pub const MOST_DIMS: usize = 3;

    pub fn new(tree: &'a BoxTree, top: Node) -> Self {
        let labels = vec![UNASSIGNED; top.slots(tree.rows().len()).len()];
        Self { tree, top, labels, owners: vec![UNASSIGNED; top.node_count()] }
    }

    pub fn rows(&self) -> &[u32] {
        &self.tree.rows()[self.top.slots(self.tree.rows().len())]
    }

    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// Brings the labels up to date, and returns the changes.
    pub fn assign(&mut self, centres: &Points<'_, f64>) -> Vec<Move> {
        match centres.dims() {
            1 => vectorized!(simd => self.descend::<_, 1>(simd, centres.values().as_chunks().0)),
            2 => vectorized!(simd => self.descend::<_, 2>(simd, centres.values().as_chunks().0)),
            _ => vectorized!(simd => self.descend::<_, 3>(simd, centres.values().as_chunks().0)),
        }
    }

    #[inline(always)]
    fn descend<S: Simd, const DIMS: usize>(&mut self, simd: S, centres: &[[f64; DIMS]]) -> Vec<Move> {
        let mut moves = Vec::new();
        // The candidates of the nodes on the path, one ascending run after another.
        let mut candidates: Vec<u32> = (0..centres.len() as u32).collect();
        let mut pending = vec![(self.top, 0..centres.len())];
        while let Some((node, inherited)) = pending.pop() {
            candidates.truncate(inherited.end);
            candidates.extend_from_within(inherited.clone());
            let kept = drop_beaten(self.tree.bounds(node), centres, &mut candidates[inherited.end..]);
            let own = inherited.end..inherited.end + kept;
            let owner = if kept == 1 { candidates[own.start] } else { UNASSIGNED };
            let old_owner = std::mem::replace(&mut self.owners[node.id() - self.top.id()], owner);
            if kept == 1 {
                if owner != old_owner {
                    self.owners[node.id() - self.top.id()..][..node.node_count()].fill(owner);
                    self.relabel(node, |_| owner, &mut moves);
                }
            } else if let Some([left, right]) = node.children() {
                pending.extend([(right, own.clone()), (left, own)]);
            } else {
                let nearest = nearest_in_leaf(simd, self.tree.leaf(node.leaves().start), centres, &candidates[own]);
                self.relabel(node, |lane| nearest[lane], &mut moves);
            }
        }
        moves
    }

    #[inline(always)]
    fn relabel(&mut self, node: Node, label: impl Fn(usize) -> u32, moves: &mut Vec<Move>) {
        let slots = node.slots(self.tree.rows().len());
        let labels = &mut self.labels[slots.start - self.top.leaves().start * LEAF..][..slots.len()];
        for (at, (old, &row)) in labels.iter_mut().zip(&self.tree.rows()[slots]).enumerate() {
            if *old != label(at) {
                moves.push(Move { row, from: std::mem::replace(old, label(at)), to: label(at) });
            }
        }
    }
}

/// Moves the candidates that can be nearest somewhere in the box to the front, in order, and returns their number.
#[inline(always)]
fn drop_beaten<const DIMS: usize>(bounds: &[[f64; 2]], centres: &[[f64; DIMS]], candidates: &mut [u32]) -> usize {
    let bounds = &bounds[..DIMS];
    let squared = |a: &[f64; DIMS], b: &[f64; DIMS]| (0..DIMS).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>();
    let middle = std::array::from_fn(|axis| 0.5 * (bounds[axis][0] + bounds[axis][1]));
    let (mut leader, mut least) = (candidates[0], f64::INFINITY);
    for &centre in candidates.iter() {
        let distance = squared(&centres[centre as usize], &middle);
        (leader, least) = if distance < least { (centre, distance) } else { (leader, least) };
    }
    let leader = &centres[leader as usize];
    // The leader's squared distance stays below `farthest` in the box, so a lead above this outlasts any rounding.
    let farthest = 2.0 * least + bounds.iter().map(|[low, high]| (high - low).powi(2)).sum::<f64>();
    let safe_lead = 1e-13 * farthest;
    let mut kept = 0;
    for at in 0..candidates.len() {
        let centre = &centres[candidates[at] as usize];
        // The corner that favours this centre over the leader most.
        let corner = std::array::from_fn(|axis| bounds[axis][usize::from(centre[axis] > leader[axis])]);
        candidates[kept] = candidates[at];
        kept += usize::from(squared(centre, &corner) <= squared(leader, &corner) + safe_lead);
    }
    kept
}

#[inline(always)]
fn nearest_in_leaf<S: Simd, const DIMS: usize>(
    simd: S,
    leaf: &[[f64; LEAF]],
    centres: &[[f64; DIMS]],
    candidates: &[u32],
) -> [u32; LEAF] {
    let mut least = [f64x8::splat(simd, f64::INFINITY); 2];
    let mut nearest = [f64x8::splat(simd, f64::from_bits(candidates[0].into())); 2];
    for &centre in candidates {
        for half in 0..2 {
            let mut sum = f64x8::splat(simd, 0.0);
            for (line, &coordinate) in leaf[..DIMS].iter().zip(&centres[centre as usize]) {
                let gap = f64x8::from_slice(simd, &line[8 * half..][..8]) - coordinate;
                sum += gap * gap;
            }
            let nearer = sum.simd_lt(least[half]);
            least[half] = nearer.select(sum, least[half]);
            nearest[half] = nearer.select(f64x8::splat(simd, f64::from_bits(centre.into())), nearest[half]);
        }
    }
    std::array::from_fn(|lane| nearest[lane / 8][lane % 8].to_bits() as u32)
}
