//! Filling a symmetric matrix on threads, with each cost computed once.

use clus_core::threads::{self, OnThreads};
use clus_core::{Control, Error, Result};
use clus_metric::engine::memory;
use clus_metric::engine::simd::Lane;
use clus_metric::vectorized;

use super::Costs;

/// A tile and its mirror image stay in the second-level cache.
const TILE: usize = 128;

/// The costs among `len` clusters, row after row, with an infinite diagonal.
pub(super) fn fill<F: Lane>(len: usize, costs: &Costs<'_>, control: &Control) -> Result<Vec<F>> {
    let what = || format!("the matrix of distances among {len} clusters");
    let mut cells =
        memory::try_zeros::<F>((len as u128).pow(2), what, "pass the points themselves, or lower the memory budget")?;
    // Each thread brings in its own pages; otherwise both would wait on the same ones below.
    cells.chunks_mut(1 << 20).par_try_each(|part| {
        part.iter_mut().step_by(512).for_each(|cell| *cell = std::hint::black_box(F::default()));
        control.check()
    })?;
    let mut rows: Vec<&mut [F]> = cells.chunks_exact_mut(len).collect();
    Filler { costs, control }.triangle(0, &mut rows)?;
    Ok(cells)
}

struct Filler<'a> {
    costs: &'a Costs<'a>,
    control: &'a Control,
}

/// A rectangle of the matrix, as a slice of each of its rows.
type Block<'a, 'b, F> = &'a mut [&'b mut [F]];

fn split_columns<'a, F>(block: Block<'a, '_, F>, at: usize) -> (Vec<&'a mut [F]>, Vec<&'a mut [F]>) {
    block.iter_mut().map(|row| row.split_at_mut(at)).unzip()
}

fn half(len: usize) -> usize {
    len.div_ceil(TILE) / 2 * TILE
}

impl Filler<'_> {
    /// Fills a square on the diagonal, whose first row and column is `first`.
    fn triangle<F: Lane>(&self, first: usize, block: Block<'_, '_, F>) -> Result<()> {
        let len = block.len();
        if len <= TILE {
            let tile = self.tile::<F>((first, len), (first, len))?;
            for (row, cells) in block.iter_mut().enumerate() {
                let (before, after) = cells.split_at_mut(row);
                before.iter_mut().zip(tile.chunks_exact(len)).for_each(|(cell, costs)| *cell = F::from_f64(costs[row]));
                after.iter_mut().zip(&tile[row * len + row..]).for_each(|(cell, &cost)| *cell = F::from_f64(cost));
                cells[row] = F::from_f64(f64::INFINITY);
            }
            return Ok(());
        }
        let (top, bottom) = block.split_at_mut(half(len));
        let ((mut top_left, mut above), (mut below, mut bottom_right)) =
            (split_columns(top, half(len)), split_columns(bottom, half(len)));
        threads::try_join(
            || self.rectangle(first, &mut above, first + half(len), &mut below),
            || {
                threads::try_join(
                    || self.triangle(first, &mut top_left),
                    || self.triangle(first + half(len), &mut bottom_right),
                )
            },
        )
    }

    /// Fills a rectangle that starts at a row and a column, and its mirror image.
    fn rectangle<F: Lane>(
        &self,
        row: usize,
        block: Block<'_, '_, F>,
        column: usize,
        mirror: Block<'_, '_, F>,
    ) -> Result<()> {
        let (height, width) = (block.len(), mirror.len());
        if height.max(width) <= TILE {
            let tile = self.tile::<F>((row, height), (column, width))?;
            vectorized!(_simd => {
                for (cells, costs) in block.iter_mut().zip(tile.chunks_exact(width)) {
                    cells.iter_mut().zip(costs).for_each(|(cell, &cost)| *cell = F::from_f64(cost));
                }
                for (at, cells) in mirror.iter_mut().enumerate() {
                    cells.iter_mut().zip(tile.chunks_exact(width)).for_each(|(cell, costs)| *cell = F::from_f64(costs[at]));
                }
            });
            return Ok(());
        }
        if height >= width {
            let ((top, bottom), (mut left, mut right)) =
                (block.split_at_mut(half(height)), split_columns(mirror, half(height)));
            threads::try_join(
                || self.rectangle(row, top, column, &mut left),
                || self.rectangle(row + half(height), bottom, column, &mut right),
            )
        } else {
            let ((top, bottom), (mut left, mut right)) =
                (mirror.split_at_mut(half(width)), split_columns(block, half(width)));
            threads::try_join(
                || self.rectangle(row, &mut left, column, top),
                || self.rectangle(row, &mut right, column + half(width), bottom),
            )
        }
    }

    fn tile<F: Lane>(&self, (row, height): (usize, usize), (column, width): (usize, usize)) -> Result<Vec<f64>> {
        self.control.check()?;
        let mut tile = vec![0.0; height * width];
        (self.costs)(row..row + height, column..column + width, &mut tile)?;
        // Updates take weighted means, and Ward's costs grow with the sizes, so they need some room above.
        let largest = if F::SINGLE { 1e38 } else { 1e290 };
        match vectorized!(_simd => tile.iter().fold(true, move |fits, &cost| fits & (cost <= largest))) {
            true => Ok(tile),
            false => Err(Error::Data("the distances are too large to combine; scale the values down".into())),
        }
    }
}
