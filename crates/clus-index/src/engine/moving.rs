//! A box tree whose points move and vanish, searched one point at a time.
//!
//! Boxes only ever grow, so the tree stays right but gets slower; its user rebuilds it as it thins.

use clus_core::Norm;
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Simd, SimdBase};

use super::scanners::{add_axis, at_most, load, store};
use super::{BoxTree, LEAF, Node, set_lanes};

impl BoxTree {
    /// Puts `point` in a slot.
    pub fn replace(&mut self, slot: usize, point: &[f64]) {
        let lines = &mut self.lines[slot / LEAF * self.dims..][..self.dims];
        lines.iter_mut().zip(point).for_each(|(line, &value)| line[slot % LEAF] = value);
        let holds =
            |bounds: &[[f64; 2]]| bounds.iter().zip(point).all(|([low, high], value)| (low..=high).contains(&value));
        if self.root().path_to(slot / LEAF).last().is_some_and(|leaf| holds(self.bounds(leaf))) {
            return;
        }
        for node in self.root().path_to(slot / LEAF) {
            for ([low, high], &value) in self.boxes[node.id() * self.dims..].iter_mut().zip(point) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
    }

    /// Empties a slot.
    pub fn remove(&mut self, slot: usize) {
        self.lines[slot / LEAF * self.dims..][..self.dims].iter_mut().for_each(|line| line[slot % LEAF] = f64::NAN);
    }

    /// Calls `meet` with each slot, and its key, that is within the limit of `point`, starting at the slot `near`.
    /// The limit starts infinite, and `meet` returns the new one. `pending` is working memory.
    #[inline(always)]
    pub fn visit_around<S: Simd>(
        &self,
        simd: S,
        norm: Norm,
        (point, near): (&[f64], usize),
        pending: &mut Vec<(Node, f64)>,
        mut meet: impl FnMut(usize, f64) -> f64,
    ) {
        let (mut node, mut limit) = (self.root(), f64::INFINITY);
        while let Some([left, right]) = node.children() {
            let (own, other) =
                std::hint::select_unpredictable(near / LEAF < left.leaves().end, (left, right), (right, left));
            pending.push((other, self.gap(norm, point, other)));
            node = own;
        }
        pending.push((node, 0.0));
        while let Some((node, gap)) = pending.pop() {
            if gap > limit {
                continue;
            }
            if let Some([left, right]) = node.children() {
                let (left, right) = ((left, self.gap(norm, point, left)), (right, self.gap(norm, point, right)));
                pending.extend(std::hint::select_unpredictable(left.1 < right.1, [right, left], [left, right]));
                continue;
            }
            let (leaf, mut keys) = (node.leaves().start, [f64x8::splat(simd, 0.0); 2]);
            for (line, &value) in self.leaf(leaf).iter().zip(point) {
                for (keys, values) in keys.iter_mut().zip(load(simd, line)) {
                    *keys = add_axis(norm, *keys, values - value);
                }
            }
            let mut stored = [0.0; LEAF];
            store(keys, &mut stored);
            let mut unmet = at_most(&keys, &[f64x8::splat(simd, limit); 2]);
            // Nearest first, since the limit that it brings usually rules out the rest.
            while let Some(lane) = set_lanes(unmet).min_by_key(|&lane| stored[lane].to_bits()) {
                // A vector maximum may drop the NaN of an empty slot.
                if !self.leaf(leaf)[0][lane].is_nan() {
                    limit = meet(leaf * LEAF + lane, stored[lane]);
                }
                unmet &= !(1 << lane) & at_most(&keys, &[f64x8::splat(simd, limit); 2]);
            }
        }
    }

    /// The least key from `point` to the box of a node.
    #[inline(always)]
    fn gap(&self, norm: Norm, point: &[f64], node: Node) -> f64 {
        let gaps = self.bounds(node).iter().zip(point).map(|(&[low, high], &value)| {
            let (below, above) = (low - value, value - high);
            let gap = if below > above { below } else { above };
            if gap > 0.0 { gap } else { 0.0 }
        });
        match norm {
            Norm::Euclidean => gaps.fold(0.0, |sum, gap| sum + gap * gap),
            Norm::Manhattan => gaps.sum(),
            Norm::Chebyshev => gaps.fold(0.0, f64::max),
        }
    }
}
