use std::ops::Range;

use crate::{Geometry, Result};

/// What a metric guarantees beyond being symmetric and not negative.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Laws {
    /// An item is at distance 0 from itself.
    pub zero_self_distance: bool,
    /// No detour is shorter: d(a, c) ≤ d(a, b) + d(b, c).
    pub triangle_inequality: bool,
    /// There is a [`Geometry`], so a box round some items bounds the distances to them.
    pub bounded_by_boxes: bool,
}

/// Some items and the distances among them: the input of every algorithm that needs no coordinates.
///
/// A distance is finite, symmetric and not negative; an implementation returns an error rather than any other value.
/// Indices out of range may panic.
pub trait Dissimilarity: Sync {
    /// The number of items.
    fn len(&self) -> usize;

    /// Whether there are no items.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The distance between two items.
    fn distance(&self, a: usize, b: usize) -> Result<f64>;

    /// Writes the distances from `rows` to `columns` into `out`, one row after another.
    ///
    /// It runs on the calling thread, and is fastest with four or more rows and columns that start at a multiple of
    /// 16. The values may differ from [`distance`](Self::distance) by rounding.
    fn block(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        fill_block(rows, columns, out, |row, column| self.distance(row, column))
    }

    /// What the metric guarantees.
    fn laws(&self) -> Laws {
        Laws::default()
    }

    /// The items as coordinates, where the metric has such a form.
    fn geometry(&self) -> Option<Geometry<'_>> {
        None
    }

    /// Whether the distances have only `f32` precision, so that storing them as `f32` loses nothing.
    fn is_single_precision(&self) -> bool {
        false
    }

    /// Whether the distances were handed over as a matrix, so that nothing is known of the metric behind them.
    fn is_precomputed(&self) -> bool {
        false
    }

    /// The given items (one or more) in the given order, laid out for fast blocks. `None` if a copy gains nothing.
    ///
    /// Algorithms call [`Subset::of`], which falls back on a view.
    fn repacked(&self, _items: &[usize]) -> Option<Box<dyn Dissimilarity + '_>> {
        None
    }
}

/// New items, and their distances to the items of a [`Dissimilarity`]: the input of a search or a prediction.
pub trait Queries: Sync {
    /// The number of new items.
    fn len(&self) -> usize;

    /// Whether there are no new items.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of stored items.
    fn stored_len(&self) -> usize;

    /// The distance from a new item to a stored one.
    fn distance(&self, query: usize, stored: usize) -> Result<f64>;

    /// Like [`Dissimilarity::block`], from new items to stored ones.
    fn block(&self, queries: &[usize], stored: Range<usize>, out: &mut [f64]) -> Result<()> {
        fill_block(queries, stored, out, |query, item| self.distance(query, item))
    }

    /// The new items in the stored items' geometry: the same transform, precision, norm and curve.
    fn geometry(&self) -> Option<Geometry<'_>> {
        None
    }

    /// The geometry of the stored items.
    fn stored_geometry(&self) -> Option<Geometry<'_>> {
        None
    }
}

fn fill_block(
    rows: &[usize],
    columns: Range<usize>,
    out: &mut [f64],
    distance: impl Fn(usize, usize) -> Result<f64>,
) -> Result<()> {
    for (&row, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
        for (column, out) in columns.clone().zip(out) {
            *out = distance(row, column)?;
        }
    }
    Ok(())
}

/// A view of some items of a [`Dissimilarity`].
pub struct Subset<'a> {
    whole: &'a dyn Dissimilarity,
    items: Vec<usize>,
}

impl<'a> Subset<'a> {
    /// The given items (one or more) in the given order: repacked where that is faster, and else a view.
    pub fn of(whole: &'a dyn Dissimilarity, items: &[usize]) -> Box<dyn Dissimilarity + 'a> {
        whole.repacked(items).unwrap_or_else(|| Box::new(Self { whole, items: items.to_vec() }))
    }
}

impl Dissimilarity for Subset<'_> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        self.whole.distance(self.items[a], self.items[b])
    }

    fn laws(&self) -> Laws {
        Laws { bounded_by_boxes: false, ..self.whole.laws() }
    }

    fn is_single_precision(&self) -> bool {
        self.whole.is_single_precision()
    }
}
