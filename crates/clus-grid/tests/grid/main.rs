//! Compares CLIQUE and STING with plain versions that look at every subspace and every cell.

mod clique;
#[cfg(feature = "serde")]
mod saving;
mod sting;

use std::collections::{BTreeMap, BTreeSet};

use clus_core::Generator;
use clus_grid::{Interval, Points, Result};
use rand::RngExt;

type Rows = BTreeSet<usize>;

/// Whole numbers from 0 to `top`, so that many lie on edges. Half of them are near one of a few centres.
fn sample(random: &mut Generator, rows: usize, dims: usize, top: u32) -> Points<'static, f64> {
    let centres: Vec<_> = (0..3 * dims).map(|_| random.random_range(0..top)).collect();
    let mut values = Vec::new();
    for row in 0..rows {
        for centre in &centres[row % 3 * dims..][..dims] {
            let is_near = row % 2 == 0 && random.random_range(0..8) > 0;
            values.push(f64::from(if is_near {
                centre + random.random_range(0..2)
            } else {
                random.random_range(0..=top)
            }));
        }
    }
    Points::from_vec(values, dims).unwrap()
}

/// The rows in each cell of a grid from 0 with cells of `width`, along `dims`.
fn bin(points: &Points<'_, f64>, dims: &[usize], width: f64, intervals: u32) -> BTreeMap<Vec<u32>, Rows> {
    let mut cells = BTreeMap::<_, Rows>::new();
    for (row, values) in points.rows().enumerate() {
        let index = dims.iter().map(|&dim| ((values[dim] / width) as u32).min(intervals - 1));
        cells.entry(index.collect()).or_default().insert(row);
    }
    cells
}

/// The rows of each set of cells that faces connect.
fn flood(mut cells: BTreeMap<Vec<u32>, Rows>) -> BTreeSet<Rows> {
    let mut regions = BTreeSet::new();
    while let Some((first, mut rows)) = cells.pop_first() {
        let mut open = vec![first];
        while let Some(cell) = open.pop() {
            for (dim, step) in (0..cell.len()).flat_map(|dim| [(dim, -1), (dim, 1)]) {
                let mut next = cell.clone();
                next[dim] = next[dim].wrapping_add_signed(step);
                if let Some(more) = cells.remove(&next) {
                    rows.extend(more);
                    open.push(next);
                }
            }
        }
        regions.insert(rows);
    }
    regions
}

fn holds(sides: &[Interval], values: impl Iterator<Item = f64>) -> bool {
    sides.iter().zip(values).all(|(side, value)| side.low <= value && (value < side.high || side.closed))
}

fn part<'a>(points: &'a Points<'_, f64>, rows: std::ops::Range<usize>) -> Points<'a, f64> {
    Points::from_rows(&points.values()[rows.start * points.dims()..rows.end * points.dims()], points.dims()).unwrap()
}

#[track_caller]
fn refuses<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "{cause:?} is not in {message:?}");
}
