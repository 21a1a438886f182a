//! Finding identical rows. No tree can tell them apart, so searches skip the copies that cannot matter.

use std::hash::{BuildHasher, Hasher};

use clus_core::{Points, Real};
use rayon::prelude::*;

use super::layout::LEAF;

/// Which rows repeat an earlier one.
#[derive(Debug, Clone)]
pub struct Copies {
    /// For each row, the lowest row with the same coordinates.
    pub first: Vec<u32>,
    /// For each row, how many lower rows have the same coordinates.
    pub rank: Vec<u32>,
}

impl Copies {
    /// `None` unless some leaf of `rows`, a tree's order, holds one point only: fewer copies cost a search little.
    pub(crate) fn find<F: Real>(points: &Points<'_, F>, rows: &[u32]) -> Option<Self> {
        if !rows.chunks_exact(LEAF).any(|leaf| is_one_point(points, leaf)) {
            return None;
        }
        let hash = |row: usize| {
            let mut hasher = foldhash::quality::FixedState::default().build_hasher();
            // Adding zero turns -0 into 0.
            points.row(row).iter().for_each(|value| hasher.write_u64((value.to_f64() + 0.0).to_bits()));
            hasher.finish() << 32 | row as u64
        };
        let mut hashed: Vec<u64> = (0..points.len()).into_par_iter().map(hash).collect();
        hashed.par_sort_unstable();

        let mut copies = Self { first: vec![0; points.len()], rank: vec![0; points.len()] };
        // The first row and the count so far of each point with the current hash.
        let mut seen: Vec<(u32, u32)> = Vec::new();
        for same_hash in hashed.chunk_by(|a, b| a >> 32 == b >> 32) {
            seen.clear();
            for row in same_hash.iter().map(|&item| item as u32 as usize) {
                let known = seen.iter().position(|&(first, _)| points.row(first as usize) == points.row(row));
                let at = known.unwrap_or_else(|| {
                    seen.push((row as u32, 0));
                    seen.len() - 1
                });
                (copies.first[row], copies.rank[row]) = seen[at];
                seen[at].1 += 1;
            }
        }
        Some(copies)
    }
}

pub(super) fn is_one_point<F: Real>(points: &Points<'_, F>, rows: &[u32]) -> bool {
    rows[1..].iter().all(|&row| points.row(row as usize) == points.row(rows[0] as usize))
}
