//! How a packet of queries is measured against boxes and leaves: one scanner per kind of index.

mod boxes;
mod sketches;
mod tiles;

use clus_core::{AnyPoints, Norm, Queries, Real, Result};
use clus_metric::engine::simd::vectors::f64x8;
use clus_metric::engine::simd::{Lane, Simd, SimdBase, SimdMask};
use clus_metric::engine::squared::squared_distance;

pub(crate) use self::boxes::BoxScanner;
pub(crate) use self::sketches::SketchScanner;
pub(crate) use self::tiles::TileScanner;
use super::layout::{LEAF, Node};
use super::traversal::{Lanes, Visitor, set_lanes};

pub(crate) trait Scanner<S: Simd> {
    /// For each query, a lower bound on its keys to the items of a node, in the scanner's own units.
    type Gaps: Copy;

    /// Nodes with up to this many leaves are cheaper to scan than to descend.
    fn scanned_leaves(&self) -> usize;

    /// Gaps of zero.
    fn touching(&self, simd: S) -> Self::Gaps;

    fn gaps(&self, simd: S, node: Node) -> Self::Gaps;

    fn within_limits(&self, simd: S, gaps: &Self::Gaps) -> Lanes;

    fn nearer(gaps: &Self::Gaps, than: &Self::Gaps) -> Lanes;

    fn unlimited(&self, simd: S) -> Lanes;

    /// Shows `visitor` the items of `node` that are within the limits of `queries`.
    fn scan(&mut self, simd: S, node: Node, queries: Lanes, visitor: &mut dyn Visitor) -> Result<()>;
}

/// One `f64` for each of 16 lanes.
pub(super) type Keys<S> = [f64x8<S>; 2];

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f64; LEAF]) -> Keys<S> {
    [f64x8::from_slice(simd, &values[..8]), f64x8::from_slice(simd, &values[8..])]
}

#[inline(always)]
pub(super) fn store<S: Simd>(keys: Keys<S>, values: &mut [f64; LEAF]) {
    keys[0].store_slice(&mut values[..8]);
    keys[1].store_slice(&mut values[8..]);
}

#[inline(always)]
pub(super) fn at_most<S: Simd>(keys: &Keys<S>, limits: &Keys<S>) -> Lanes {
    (keys[0].simd_le(limits[0]).to_bitmask() | keys[1].simd_le(limits[1]).to_bitmask() << 8) as Lanes
}

/// The keys after one more axis, on which the coordinates differ by `gaps`.
#[inline(always)]
pub(crate) fn add_axis<S: Simd>(norm: Norm, keys: f64x8<S>, gaps: f64x8<S>) -> f64x8<S> {
    match norm {
        Norm::Euclidean => keys + gaps * gaps,
        Norm::Manhattan => keys + gaps.abs(),
        Norm::Chebyshev => keys.max(gaps.abs()),
    }
}

/// The key between a row of one table and a row of another.
#[inline(always)]
pub fn exact_key<S: Simd>(simd: S, norm: Norm, a: (&AnyPoints<'_>, usize), b: (&AnyPoints<'_>, usize)) -> f64 {
    #[inline(always)]
    fn typed<S: Simd, F: Lane>(simd: S, norm: Norm, a: &[F], b: &[F]) -> f64 {
        let gaps = a.iter().zip(b).map(|(a, b)| Real::abs(a.to_f64() - b.to_f64()));
        match norm {
            Norm::Euclidean => squared_distance(simd, a, b),
            Norm::Manhattan => gaps.sum(),
            Norm::Chebyshev => gaps.fold(0.0, f64::max),
        }
    }
    match (a.0, b.0) {
        (AnyPoints::F32(first), AnyPoints::F32(second)) => typed(simd, norm, first.row(a.1), second.row(b.1)),
        (AnyPoints::F64(first), AnyPoints::F64(second)) => typed(simd, norm, first.row(a.1), second.row(b.1)),
        _ => unreachable!("a search checks that the precisions agree"),
    }
}

/// Where the real keys come from, for scanners that compute only bounds.
#[derive(Clone, Copy)]
pub(crate) enum Truth<'a> {
    Euclidean { queries: &'a AnyPoints<'a>, stored: &'a AnyPoints<'a> },
    Metric(&'a dyn Queries),
}

/// The queries of a packet, their limits, and the stored rows that they are measured against.
pub(crate) struct Packet<'a> {
    pub query_rows: &'a [u32],
    pub stored_rows: &'a [u32],
    pub limits: [f64; LEAF],
}

impl Packet<'_> {
    /// Computes the keys of the `candidates` that `visitor` admits, and shows it the hits. True if the limit changed.
    #[inline(always)]
    fn confirm<S: Simd>(
        &mut self,
        simd: S,
        truth: Truth<'_>,
        (query, leaf): (usize, usize),
        candidates: Lanes,
        visitor: &mut dyn Visitor,
    ) -> Result<bool> {
        let (mut keys, mut hits, limit) = ([0.0; LEAF], 0, self.limits[query]);
        let query_row = self.query_rows[query] as usize;
        for lane in set_lanes(visitor.admit(query, leaf, candidates)) {
            let row = self.stored_rows[leaf * LEAF + lane] as usize;
            keys[lane] = match truth {
                Truth::Euclidean { queries, stored } => {
                    exact_key(simd, Norm::Euclidean, (queries, query_row), (stored, row))
                }
                Truth::Metric(metric) => metric.distance(query_row, row)?,
            };
            hits |= Lanes::from(keys[lane] <= limit) << lane;
        }
        if hits != 0 {
            self.limits[query] = visitor.meet(query, leaf, hits, &keys);
        }
        Ok(self.limits[query] != limit)
    }
}
