//! A balanced cut of space into tiles, chosen from a sample.
//!
//! The tiles `low..high` are parted at their middle number by the cut that is stored under that number. Where there is
//! none, they stay one tile, which takes the number `low`.

use std::ops::Range;

use clus_core::{Control, Points, Result};

/// A cut is not made if one side, with its halo, would keep more than this share of the rows.
const MOST_KEPT: f64 = 0.9;

/// Rows with a coordinate below `at` lie on the lower side.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Cut {
    axis: usize,
    at: f64,
}

impl Cut {
    /// Whether a coordinate is within `reach` of the lower side, and of the upper.
    fn sides(self, value: f64, reach: f64) -> [bool; 2] {
        [value - self.at < reach, self.at - value <= reach]
    }
}

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Cuts(Vec<Option<Cut>>);

impl Cuts {
    /// Up to `tiles` tiles, each of which holds about as many rows of the sample, those within `halo` of it included.
    pub fn new(sample: &Points<'_, f64>, tiles: usize, halo: f64, control: &Control) -> Result<Self> {
        let tiles = tiles.min(sample.len());
        let (mut cuts, mut parts) = (vec![None; tiles], vec![(0..tiles, sample.rows().collect::<Vec<_>>())]);
        while let Some((tiles, rows)) = parts.pop() {
            control.check()?;
            let Some(halves) = halves(&tiles).filter(|_| !rows.is_empty()) else { continue };
            let Some(cut) = best_cut(&rows, [halves[0].len(), halves[1].len()], halo) else { continue };
            cuts[halves[1].start] = Some(cut);
            let (lower, upper) = rows.iter().partition(|row| row[cut.axis] < cut.at);
            parts.extend(halves.into_iter().zip([lower, upper]));
        }
        Ok(Self(cuts))
    }

    /// Whether rows of this width can be placed.
    pub fn suit(&self, dims: usize) -> bool {
        self.0.iter().flatten().all(|cut| cut.axis < dims)
    }

    /// Shows `visit` each tile within `reach` of a row along every axis. With 0, that is the one tile that holds it.
    pub fn near(&self, row: &[f64], reach: f64, visit: &mut impl FnMut(u32)) {
        self.descend(0..self.0.len(), row, reach, visit);
    }

    fn descend(&self, tiles: Range<usize>, row: &[f64], reach: f64, visit: &mut impl FnMut(u32)) {
        let Some((cut, halves)) = halves(&tiles).and_then(|halves| Some((self.0[halves[1].start]?, halves))) else {
            return visit(tiles.start as u32);
        };
        for (half, _) in halves.into_iter().zip(cut.sides(row[cut.axis], reach)).filter(|(_, is_near)| *is_near) {
            self.descend(half, row, reach, visit);
        }
    }
}

fn halves(tiles: &Range<usize>) -> Option<[Range<usize>; 2]> {
    let middle = tiles.start.midpoint(tiles.end);
    (tiles.len() > 1).then_some([tiles.start..middle, middle..tiles.end])
}

/// The cut that leaves the fewest rows to a tile, and on a tie the one across the widest axis.
fn best_cut(rows: &[&[f64]], tiles: [usize; 2], halo: f64) -> Option<Cut> {
    let mut trials = Vec::new();
    for axis in 0..rows[0].len() {
        let mut values: Vec<f64> = rows.iter().map(|row| row[axis]).collect();
        values.sort_unstable_by(f64::total_cmp);
        let (even, width) = (values[rows.len() * tiles[0] / (tiles[0] + tiles[1])], values[rows.len() - 1] - values[0]);
        // An even cut may run through a clump that both halos would hold, so also try passing it by.
        for cut in [even, even - 2.0 * halo, even + 2.0 * halo].map(|at| Cut { axis, at }) {
            let kept = [0, 1].map(|side| values.iter().filter(|&&value| cut.sides(value, halo)[side]).count() as f64);
            if cut.at.is_finite() && kept[0].max(kept[1]) <= MOST_KEPT * rows.len() as f64 {
                trials.push(((kept[0] / tiles[0] as f64).max(kept[1] / tiles[1] as f64), width, cut));
            }
        }
    }
    trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1))).map(|(_, _, cut)| cut)
}
