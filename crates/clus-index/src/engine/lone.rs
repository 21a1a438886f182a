//! Walking a box tree with one query, for which a packet's box tests would be fifteen parts waste.

use std::hint::select_unpredictable;

use clus_core::Norm;
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Simd, SimdBase};

use super::scanners::{add_axis, at_most, load, store};
use super::{BoxTree, LEAF, Node, Visitor};

/// No tree over `u32` rows is deeper.
const MOST_DEPTH: usize = 32;

impl BoxTree {
    /// Shows `visitor`, as its query 0, the slots within its `limit` of `point`. `home` is a leaf to begin with.
    #[inline(always)]
    pub fn visit_alone<S: Simd, V: Visitor + ?Sized>(
        &self,
        simd: S,
        norm: Norm,
        (point, home): (&[f64], Option<usize>),
        mut limit: f64,
        visitor: &mut V,
    ) {
        let (mut pending, mut depth, mut home) = ([(self.root(), 0.0); MOST_DEPTH], 1, home);
        'pending: while depth > 0 {
            depth -= 1;
            let (mut node, mut gap) = pending[depth];
            loop {
                if gap > limit || visitor.enter(node, 1) == 0 {
                    home = None;
                    continue 'pending;
                }
                let Some([left, right]) = node.children() else { break };
                ((node, gap), pending[depth % MOST_DEPTH]) = match home {
                    Some(leaf) => {
                        let (own, other) = select_unpredictable(leaf < left.leaves().end, (left, right), (right, left));
                        ((own, 0.0), (other, self.gap(norm, point, other)))
                    }
                    None => {
                        let (left, right) =
                            ((left, self.gap(norm, point, left)), (right, self.gap(norm, point, right)));
                        if left.1 <= right.1 { (left, right) } else { (right, left) }
                    }
                };
                depth += 1;
            }
            home = None;
            let (leaf, mut keys) = (node.leaves().start, [f64x8::splat(simd, 0.0); 2]);
            for (line, &value) in self.leaf(leaf).iter().zip(point) {
                for (keys, values) in keys.iter_mut().zip(load(simd, line)) {
                    *keys = add_axis(norm, *keys, values - value);
                }
            }
            // A vector maximum may drop the NaN of an empty slot.
            let first = load(simd, &self.leaf(leaf)[0]);
            let hits = at_most(&first, &first) & at_most(&keys, &[f64x8::splat(simd, limit); 2]);
            if hits != 0 {
                let mut stored = [0.0; LEAF];
                store(keys, &mut stored);
                limit = visitor.meet(0, leaf, hits, &stored);
            }
        }
    }

    /// The least key from `point` to the box of a node.
    #[inline(always)]
    fn gap(&self, norm: Norm, point: &[f64], node: Node) -> f64 {
        let gaps = self.bounds(node)[..point.len()].iter().zip(point).map(|(&[low, high], &value)| {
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
