//! Distances that the caller has already computed. They are checked once, on all threads, and never copied.

use std::borrow::Cow;
use std::ops::Range;

use clus_core::threads::OnThreads;
use clus_core::{Dissimilarity, Error, Laws, Queries, Real, Result};

const ZERO_DIAGONAL: Laws = Laws { zero_self_distance: true, triangle_inequality: false, bounded_by_boxes: false };
const CHECK_BLOCK: usize = 1 << 16;
/// The side of the tiles in which a matrix is compared with its transpose.
const MIRROR_TILE: usize = 32;

/// The upper triangle of a distance matrix, row after row, as [`pdist`](crate::pdist) returns it.
#[derive(Debug, Clone)]
pub struct Condensed<'a, F: Real> {
    values: Cow<'a, [F]>,
    len: usize,
}

impl<'a, F: Real> Condensed<'a, F> {
    /// Borrows the n(n − 1)/2 distances among n items.
    pub fn new(values: &'a [F]) -> Result<Self> {
        Self::checked(values.into())
    }

    /// Like [`new`](Self::new), but owns the distances.
    pub fn from_vec(values: Vec<F>) -> Result<Self> {
        Self::checked(values.into())
    }

    fn checked(values: Cow<'a, [F]>) -> Result<Self> {
        let len = (2 * values.len()).isqrt() + 1;
        if len * (len - 1) / 2 != values.len() {
            return Err(Error::parameter("the length of a condensed matrix", "n(n - 1)/2 for some n", values.len()));
        }
        let matrix = Self { values, len };
        largest_distance(&matrix.values, |at| {
            let row = (0..len).take_while(|&row| matrix.index(row, row + 1) <= at).count() - 1;
            (row, row + 1 + at - matrix.index(row, row + 1))
        })?;
        Ok(matrix)
    }

    /// The distances, in condensed order.
    pub fn values(&self) -> &[F] {
        &self.values
    }

    fn index(&self, low: usize, high: usize) -> usize {
        low * (2 * self.len - low - 1) / 2 + high - low - 1
    }

    fn get(&self, a: usize, b: usize) -> f64 {
        if a == b { 0.0 } else { self.values[self.index(a.min(b), a.max(b))].to_f64().abs() }
    }
}

impl<F: Real> Dissimilarity for Condensed<'_, F> {
    fn len(&self) -> usize {
        self.len
    }

    fn is_precomputed(&self) -> bool {
        true
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        Ok(self.get(a, b))
    }

    fn block(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        let width = columns.len();
        // Below the diagonal the rows of one column lie together, so go column by column.
        let last_row = rows.iter().max().map_or(0, |row| row + 1);
        for column in columns.start..columns.end.min(last_row) {
            for (at, &row) in rows.iter().enumerate().filter(|(_, row)| column <= **row) {
                out[at * width + column - columns.start] = self.get(column, row);
            }
        }
        for (at, &row) in rows.iter().enumerate() {
            let first = columns.start.max(row + 1);
            if first < columns.end {
                let out = &mut out[at * width..][first - columns.start..width];
                widen(&self.values[self.index(row, first)..], out);
            }
        }
        Ok(())
    }

    fn laws(&self) -> Laws {
        ZERO_DIAGONAL
    }

    fn is_single_precision(&self) -> bool {
        F::SINGLE
    }
}

/// A whole distance matrix, row after row.
///
/// It may be asymmetric, or off 0 on its diagonal, by rounding error. The diagonal then reads as 0, and the upper
/// triangle stands for the lower in [`distance`](Dissimilarity::distance).
#[derive(Debug, Clone)]
pub struct Square<'a, F: Real>(Rectangular<'a, F>);

impl<'a, F: Real> Square<'a, F> {
    /// Borrows the n² distances among n items.
    pub fn new(values: &'a [F]) -> Result<Self> {
        Self::checked(values.into())
    }

    /// Like [`new`](Self::new), but owns the distances.
    pub fn from_vec(values: Vec<F>) -> Result<Self> {
        Self::checked(values.into())
    }

    fn checked(values: Cow<'a, [F]>) -> Result<Self> {
        let len = values.len().isqrt();
        if len == 0 || len * len != values.len() {
            return Err(Error::parameter("the length of a square matrix", "n * n for some n above 0", values.len()));
        }
        let at = |row: usize, column: usize| values[row * len + column].to_f64();
        // `1 - similarity` can leave the diagonal a little below 0, so only its size is checked.
        let largest = (0..len).par_try_map(|row| {
            let before = largest_distance(&values[row * len..][..row], |column| (row, column))?;
            let after = &values[row * len..][row + 1..len];
            Ok(largest_distance(after, |offset| (row, row + 1 + offset))?.max(before))
        })?;
        let largest = largest.into_iter().fold(0.0, f64::max);
        // The dot-product shortcut of other libraries keeps only half of the digits of a small distance.
        let tolerance = if F::SINGLE { 1e-3 } else { 1e-6 } * largest;
        if let Some(row) = (0..len).find(|&row| at(row, row).is_nan() || at(row, row).abs() > tolerance) {
            let problem = format!("of the precomputed matrix has {} on the diagonal, which must be 0", at(row, row));
            return Err(Error::row(row, problem));
        }
        let lopsided = (0..len).step_by(MIRROR_TILE).par_map(|top| {
            (top..len).step_by(MIRROR_TILE).find_map(|left| {
                (top..len.min(top + MIRROR_TILE)).find_map(|row| {
                    let mut columns = left..len.min(left + MIRROR_TILE);
                    Some((row, columns.find(|&column| (at(row, column) - at(column, row)).abs() > tolerance)?))
                })
            })
        });
        if let Some((a, b)) = lopsided.into_iter().flatten().next() {
            let (there, back) = (at(a, b), at(b, a));
            let cause = format!("row {a}, column {b} is {there}, but row {b}, column {a} is {back}");
            return Err(Error::Data(format!("the precomputed matrix is not symmetric: {cause}")));
        }
        Ok(Self(Rectangular { values, width: len }))
    }
}

impl<F: Real> Dissimilarity for Square<'_, F> {
    fn len(&self) -> usize {
        self.0.width
    }

    fn is_precomputed(&self) -> bool {
        true
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        if a == b { Ok(0.0) } else { self.0.distance(a.min(b), a.max(b)) }
    }

    fn block(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.0.block(rows, columns.clone(), out)?;
        for (at, row) in rows.iter().enumerate().filter(|(_, row)| columns.contains(row)) {
            out[at * columns.len() + row - columns.start] = 0.0;
        }
        Ok(())
    }

    fn laws(&self) -> Laws {
        ZERO_DIAGONAL
    }

    fn is_single_precision(&self) -> bool {
        F::SINGLE
    }
}

/// The distances from new items to stored ones, as [`cdist`](crate::cdist) returns them.
#[derive(Debug, Clone)]
pub struct Rectangular<'a, F: Real> {
    values: Cow<'a, [F]>,
    width: usize,
}

impl<'a, F: Real> Rectangular<'a, F> {
    /// Borrows one row of `stored_len` distances for each new item.
    pub fn new(values: &'a [F], stored_len: usize) -> Result<Self> {
        Error::check_positive("the number of stored items", stored_len)?;
        if !values.len().is_multiple_of(stored_len) {
            Error::check_shape("distances in the last row", stored_len, values.len() % stored_len)?;
        }
        largest_distance(values, |at| (at / stored_len, at % stored_len))?;
        Ok(Self { values: values.into(), width: stored_len })
    }
}

impl<F: Real> Queries for Rectangular<'_, F> {
    fn len(&self) -> usize {
        self.values.len() / self.width
    }

    fn stored_len(&self) -> usize {
        self.width
    }

    fn distance(&self, query: usize, stored: usize) -> Result<f64> {
        Ok(self.values[query * self.width + stored].to_f64().abs())
    }

    fn block(&self, queries: &[usize], stored: Range<usize>, out: &mut [f64]) -> Result<()> {
        for (query, out) in queries.iter().zip(out.chunks_mut(stored.len().max(1))) {
            widen(&self.values[query * self.width..][stored.clone()], out);
        }
        Ok(())
    }
}

/// The absolute value clears the sign of -0, which would sort apart from 0.
fn widen<F: Real>(values: &[F], out: &mut [f64]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out = value.to_f64().abs());
}

/// The largest value, if all are distances. `locate` gives the row and column of a position.
fn largest_distance<F: Real>(values: &[F], locate: impl Fn(usize) -> (usize, usize)) -> Result<f64> {
    // As integers, the bits of NaN and of negative numbers are above those of any distance. Adding 0 turns -0 to 0.
    let largest_bits = |values: &[F]| crate::vectorized!(_simd => values.iter().fold(0, |most, value| (value.to_f64() + 0.0).to_bits().max(most)));
    let largest = f64::from_bits(values.chunks(CHECK_BLOCK).par_map(largest_bits).into_iter().max().unwrap_or(0));
    if crate::is_distance(largest) {
        return Ok(largest);
    }
    let at = values.iter().take_while(|value| crate::is_distance(value.to_f64())).count();
    let ((row, column), value) = (locate(at), values[at].to_f64());
    Err(match value.is_finite() {
        true => Error::Data(format!("Negative values in data: the distance at row {row}, column {column} is {value}")),
        false => Error::NotFinite { row, column, value },
    })
}
