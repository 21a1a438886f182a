//! The search for the cluster that is cheapest to merge with, among those whose centres an index meets.

use clus_core::{Curve, Geometry, Norm};
use clus_index::engine::{LEAF, Lanes, Visitor, exact_key, set_lanes};
use clus_metric::engine::simd::Simd;
use clus_metric::vectorized;

use super::Clusters;
use crate::Linkage;
use crate::greedy::Nearest;

pub(super) struct Finder<'a> {
    pub clusters: &'a Clusters<'a>,
    pub geometry: &'a Geometry<'a>,
    /// The cluster in each slot, unless clusters are numbered by their slots.
    pub rows: Option<&'a [u32]>,
    pub queries: &'a [u32],
    /// No cluster has fewer items.
    pub smallest: f64,
    pub nearest: [Nearest; LEAF],
}

impl Visitor for Finder<'_> {
    fn meet(&mut self, query: usize, leaf: usize, mut hits: Lanes, keys: &[f64; LEAF]) -> f64 {
        let (own, best) = (self.queries[query] as usize, &mut self.nearest[query]);
        let mut limit = self.clusters.reach(self.geometry, own, self.smallest, best.cost);
        // Nearest first, since the limit that it brings usually rules out the rest.
        while let Some(lane) =
            set_lanes(hits).min_by_key(|&lane| keys[lane].to_bits()).filter(|&lane| keys[lane] <= limit)
        {
            hits ^= 1 << lane;
            let slot = leaf * LEAF + lane;
            let cluster = self.rows.map_or(slot as u32, |rows| rows[slot]);
            if cluster as usize != own {
                let cost = vectorized!(simd => self.clusters.cost(simd, self.geometry, [own, cluster as usize], keys[lane], best.cost));
                if (Nearest { cost, cluster }) < *best {
                    *best = Nearest { cost, cluster };
                    limit = self.clusters.reach(self.geometry, own, self.smallest, cost);
                }
            }
        }
        limit
    }
}

impl Clusters<'_> {
    /// The cost of merging two clusters whose centres are `key` apart. It may stop early, at any cost above `enough`.
    #[inline(always)]
    fn cost<S: Simd>(&self, simd: S, geometry: &Geometry<'_>, [a, b]: [usize; 2], key: f64, enough: f64) -> f64 {
        if self.linkage.uses_centres() {
            return key * self.linkage.size_factor(self.sizes[a], self.sizes[b]);
        }
        let (points, mut cost) = (&geometry.points, 0f64);
        // One order for both ways round, so that they round alike.
        for first in &self.members[a.min(b)] {
            let (mut farthest, mut mean) = (0f64, 0.0);
            for second in &self.members[a.max(b)] {
                let key = exact_key(simd, geometry.norm, (points, first.item), (points, second.item));
                match self.linkage {
                    Linkage::Complete => farthest = if key > farthest { key } else { farthest },
                    _ => mean += second.share * geometry.curve.distance(key),
                }
            }
            cost = if self.linkage == Linkage::Complete {
                cost.max(geometry.curve.distance(farthest))
            } else {
                cost + first.share * mean
            };
            if cost > enough {
                break;
            }
        }
        cost
    }

    /// The largest key between centres at which a cluster of `smallest` or more items can cost `cost` to merge with.
    #[inline(always)]
    fn reach(&self, geometry: &Geometry<'_>, cluster: usize, smallest: f64, cost: f64) -> f64 {
        if self.linkage.uses_centres() {
            return cost / self.linkage.size_factor(self.sizes[cluster], smallest) * (1.0 + 4.0 * f64::EPSILON);
        }
        let key = match geometry.curve {
            Curve::Root(factor) => (cost / factor).powi(2),
            Curve::Linear(factor) => cost / factor,
            // An arc is no shorter than its chord.
            Curve::Arc | Curve::LowerBound => cost * cost,
        };
        let key = if geometry.norm == Norm::Euclidean {
            (key.sqrt() + self.centre_error).powi(2)
        } else {
            key + self.centre_error
        };
        // Keys of `f32` items are rounded far more than those of the centres.
        key * 1.001
    }
}
