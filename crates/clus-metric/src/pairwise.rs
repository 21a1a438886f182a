//! All distances at once. Each thread fills a band of rows, through a tile that stays in its cache.

use std::ops::Range;

use clus_core::threads::OnThreads;
use clus_core::{Control, Dissimilarity, Error, Queries, Real, Result};

use crate::engine::memory::try_zeros;
use crate::vectorized;

/// A multiple of every kernel's tile width.
const TILE_COLUMNS: usize = 384;
const REMEDY: &str = "use fewer rows, or a method that needs no matrix, such as a neighbour search";

/// The distance of every pair, in SciPy's condensed order: (0, 1), (0, 2), ..., (1, 2), ...
pub fn pdist<F: Real>(items: &dyn Dissimilarity, control: &Control) -> Result<Vec<F>> {
    let len = items.len();
    let pairs = len as u128 * len.saturating_sub(1) as u128 / 2;
    let mut distances = try_zeros(pairs, || format!("the distance matrix of {len} rows"), REMEDY)?;
    let block = |rows: &[usize], columns, out: &mut [f64]| items.block(rows, columns, out);
    fill(&mut distances, (len, len), |row| row + 1, items.geometry().is_some(), &block, control)?;
    Ok(distances)
}

/// The distance from every query to every stored item, one query after another.
pub fn cdist<F: Real>(queries: &dyn Queries, control: &Control) -> Result<Vec<F>> {
    let (height, width) = (queries.len(), queries.stored_len());
    let what = || format!("a distance matrix of {height} by {width}");
    let mut distances = try_zeros(height as u128 * width as u128, what, REMEDY)?;
    let block = |rows: &[usize], columns, out: &mut [f64]| queries.block(rows, columns, out);
    fill(&mut distances, (height, width), |_| 0, true, &block, control)?;
    Ok(distances)
}

type Block<'a> = dyn Fn(&[usize], Range<usize>, &mut [f64]) -> Result<()> + Sync + 'a;

/// Fills `rest` with the columns of each row from `first_column(row)` on, which never falls from row to row.
/// Where distances are cheap, whole tiles cross that edge, and what lies before it is dropped.
fn fill<F: Real>(
    mut rest: &mut [F],
    (height, width): (usize, usize),
    first_column: fn(usize) -> usize,
    is_cheap: bool,
    block: &Block<'_>,
    control: &Control,
) -> Result<()> {
    let stage = control.stage("distances", rest.len());
    let band = if height < 1024 { 16 } else { 96 };
    let mut lines: Vec<_> = (0..height).filter_map(|row| rest.split_off_mut(..width - first_column(row))).collect();
    let fill_band = |(index, lines): (usize, &mut [&mut [F]])| {
        let mut tile = vec![0.0; lines.len() * TILE_COLUMNS.min(width)];
        let rows: Vec<_> = (index * band..).take(lines.len()).collect();
        let shared = match is_cheap {
            true => first_column(rows[0]) / 16 * 16,
            false => first_column(rows[rows.len() - 1]).next_multiple_of(16).min(width),
        };
        let mut fill_tile = |lines_at: Range<usize>, columns: Range<usize>| {
            let (rows, tile) = (&rows[lines_at.clone()], &mut tile[..lines_at.len() * columns.len()]);
            block(rows, columns.clone(), tile)?;
            for ((&row, line), values) in rows.iter().zip(&mut lines[lines_at]).zip(tile.chunks(columns.len())) {
                let first = columns.start.max(first_column(row));
                narrow(&values[first - columns.start..], &mut line[first - first_column(row)..])
                    .ok_or_else(|| Error::row(row, "has a distance too large for f32; use f64"))?;
            }
            stage.advance(tile.len())
        };
        // Row by row up to the diagonal's end, so that a costly metric is asked for each pair only once.
        for (at, &row) in rows.iter().enumerate().filter(|(_, row)| first_column(**row) < shared) {
            fill_tile(at..at + 1, first_column(row)..shared)?;
        }
        let mut starts = (shared..width).step_by(TILE_COLUMNS);
        starts.try_for_each(|start| fill_tile(0..rows.len(), start..width.min(start + TILE_COLUMNS)))
    };
    lines.chunks_mut(band).enumerate().par_try_each(fill_band)
}

/// `None` if a value does not fit.
fn narrow<F: Real>(values: &[f64], out: &mut [F]) -> Option<()> {
    vectorized!(_simd => {
        // A flag outside the kernel would be written through a pointer, which keeps the loop from being vectorised.
        let mut overflow = false;
        for (out, &value) in out.iter_mut().zip(values) {
            *out = F::from_f64(value);
            overflow |= F::SINGLE & (*out == F::from_f64(f64::INFINITY));
        }
        (!overflow).then_some(())
    })
}
