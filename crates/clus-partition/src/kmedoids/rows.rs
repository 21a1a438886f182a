//! Whole rows of the distance matrix: stored where that wins, and else computed as they are asked for.
//!
//! Both ways give the same values, and an item is at distance 0 from itself under every metric.

use std::borrow::Cow;
use std::ops::Range;

use clus_core::{Control, Dissimilarity, Error, Queries, Real, Result};
use clus_metric::cdist;

/// With up to this many coordinates, computing a distance is as fast as fetching it from main memory.
const FEW_DIMS: usize = 8;
/// A matrix of up to this size stays in the cache, so it wins at any dimension.
const CACHED_BYTES: usize = 16 << 20;
/// The columns that are computed at a time.
const TILE_COLUMNS: usize = 512;

pub(super) struct Rows<'a, F> {
    items: &'a dyn Dissimilarity,
    matrix: Option<Vec<F>>,
}

impl<'a, F: Real> Rows<'a, F> {
    /// Stores the matrix if it takes at most `budget` bytes, and is worth them.
    pub fn new(items: &'a dyn Dissimilarity, budget: usize, control: &Control) -> Result<Self> {
        let is_cheap = items.geometry().is_some_and(|geometry| geometry.points.dims() <= FEW_DIMS);
        let budget = if is_cheap { budget.min(CACHED_BYTES) } else { budget };
        let fits = items.len().saturating_pow(2) <= budget / size_of::<F>();
        let matrix = match fits.then(|| cdist(&Among(items), control)) {
            None | Some(Err(Error::Memory { .. })) => None,
            Some(matrix) => Some(matrix?),
        };
        Ok(Self { items, matrix })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn row(&self, item: usize) -> Result<Cow<'_, [F]>> {
        if let Some(matrix) = &self.matrix {
            return Ok(matrix[item * self.len()..][..self.len()].into());
        }
        let mut row = Vec::with_capacity(self.len());
        self.scan(&[item], |_, _, part| row.extend_from_slice(part))?;
        Ok(row.into())
    }

    /// Shows `visit` the rows of `items` in parts, from left to right: a position in `items`, the first column of the
    /// part, and its distances.
    pub fn scan(&self, items: &[usize], mut visit: impl FnMut(usize, usize, &[F])) -> Result<()> {
        if let Some(matrix) = &self.matrix {
            items.iter().enumerate().for_each(|(at, item)| visit(at, 0, &matrix[item * self.len()..][..self.len()]));
            return Ok(());
        }
        let (mut tile, mut narrowed) = (vec![0.0; items.len() * TILE_COLUMNS], [F::default(); TILE_COLUMNS]);
        for first in (0..self.len()).step_by(TILE_COLUMNS) {
            let width = TILE_COLUMNS.min(self.len() - first);
            let tile = &mut tile[..items.len() * width];
            Among(self.items).block(items, first..first + width, tile)?;
            for (at, line) in tile.chunks_exact(width).enumerate() {
                narrowed.iter_mut().zip(line).for_each(|(narrowed, &distance)| *narrowed = F::from_f64(distance));
                visit(at, first, &narrowed[..width]);
            }
        }
        Ok(())
    }
}

/// The items as queries against themselves.
struct Among<'a>(&'a dyn Dissimilarity);

impl Queries for Among<'_> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn stored_len(&self) -> usize {
        self.0.len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        if a == b { Ok(0.0) } else { self.0.distance(a, b) }
    }

    fn block(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.0.block(rows, columns.clone(), out)?;
        for (line, row) in out.chunks_mut(columns.len()).zip(rows).filter(|(_, row)| columns.contains(row)) {
            line[row - columns.start] = 0.0;
        }
        Ok(())
    }
}
