//! Gower's distance on mixed tables with gaps: the weighted mean of the columns' distances, over the columns in
//! which both rows have a value.
//!
//! Numbers are divided by their column's range, and categories become whole numbers, so every column's distance is
//! `min(|a − b|, 1)`. A gap is NaN.

use std::collections::BTreeSet;
use std::ops::Range;

use clus_core::{Dissimilarity, Error, Laws, Queries, Result};

use crate::vectorized;

/// One column of a mixed table.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Numbers, with NaN for a gap.
    Numeric(Vec<f64>),
    /// Names that are either equal or not, with `None` for a gap.
    Categorical(Vec<Option<String>>),
}

/// What a column's values were when the metric was fitted.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
enum Scale {
    Range {
        low: f64,
        high: f64,
    },
    /// In ascending order.
    Categories(Vec<String>),
}

impl Scale {
    fn fit(column: &Column) -> Self {
        match column {
            Column::Numeric(values) => {
                let extreme = |pick| values.iter().copied().filter(|x| x.is_finite()).reduce(pick).unwrap_or(0.0);
                Self::Range { low: extreme(f64::min as fn(f64, f64) -> f64), high: extreme(f64::max) }
            }
            Column::Categorical(names) => {
                Self::Categories(names.iter().flatten().collect::<BTreeSet<_>>().into_iter().cloned().collect())
            }
        }
    }

    fn encode(&self, index: usize, column: &Column) -> Result<Vec<f64>> {
        match (self, column) {
            (&Self::Range { low, high }, Column::Numeric(values)) => {
                if let Some(row) = values.iter().position(|value| value.is_infinite()) {
                    return Err(Error::NotFinite { row, column: index, value: values[row] });
                }
                // Halves cannot overflow. Beyond the clamp a new value is over 1 from every stored one anyway.
                let range = (0.5 * high - 0.5 * low).max(f64::MIN_POSITIVE);
                Ok(values.iter().map(|value| ((0.5 * value - 0.5 * low) / range).clamp(-1.0, 2.0)).collect())
            }
            (Self::Categories(known), Column::Categorical(names)) => {
                let code = |name| known.binary_search(name).map_or(-1.0, |code| code as f64);
                Ok(names.iter().map(|name| name.as_ref().map_or(f64::NAN, code)).collect())
            }
            (Self::Range { .. }, _) => Err(Error::Data(format!("column {index} must hold numbers, as when fitted"))),
            _ => Err(Error::Data(format!("column {index} must hold categories, as when fitted"))),
        }
    }
}

/// A mixed table under Gower's distance, as a [`Dissimilarity`].
///
/// ```
/// use clus_metric::{Column, Dissimilarity, Gower};
///
/// let colours = Column::Categorical(vec![Some("red".into()), Some("blue".into()), None]);
/// let table = Gower::new(&[Column::Numeric(vec![0.0, 5.0, 10.0]), colours])?;
/// assert_eq!((table.distance(0, 1)?, table.distance(1, 2)?), (0.75, 0.5));
/// # Ok::<(), clus_metric::Error>(())
/// ```
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unchecked"))]
pub struct Gower {
    #[cfg(feature = "serde")]
    format: clus_core::FormatVersion,
    scales: Vec<Scale>,
    weights: Vec<f64>,
    /// Column by column.
    #[cfg_attr(feature = "serde", serde(serialize_with = "gaps_as_none"))]
    codes: Vec<Vec<f64>>,
}

impl Gower {
    /// Fits each column's range or categories. All columns weigh the same.
    pub fn new(columns: &[Column]) -> Result<Self> {
        Self::weighted(columns, vec![1.0; columns.len()])
    }

    /// Like [`new`](Self::new), with a weight for each column.
    pub fn weighted(columns: &[Column], weights: Vec<f64>) -> Result<Self> {
        let scales: Vec<_> = columns.iter().map(Scale::fit).collect();
        let codes = encode(&scales, columns)?;
        crate::check_weights(&weights, columns.len())?;
        Ok(Self {
            #[cfg(feature = "serde")]
            format: clus_core::FormatVersion,
            scales,
            weights,
            codes,
        })
    }

    /// A copy of the given rows under the same fitted ranges. Panics if one does not exist.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let codes: Vec<_> = self.codes.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect();
        check_table(&codes)?;
        Ok(Self {
            #[cfg(feature = "serde")]
            format: self.format,
            scales: self.scales.clone(),
            weights: self.weights.clone(),
            codes,
        })
    }

    /// New rows to measure against these. A value beyond the fitted range adds at most 1, as a new category does.
    pub fn queries(&self, columns: &[Column]) -> Result<GowerQueries<'_>> {
        Ok(GowerQueries { stored: self, codes: encode(&self.scales, columns)? })
    }

    fn block_from(&self, source: &[Vec<f64>], rows: &[usize], items: Range<usize>, out: &mut [f64]) -> Result<()> {
        let mut totals = vec![0.0; items.len()];
        for (&row, sums) in rows.iter().zip(out.chunks_mut(items.len().max(1))) {
            sums.fill(0.0);
            totals.fill(0.0);
            vectorized!(_simd => for ((source, stored), &weight) in source.iter().zip(&self.codes).zip(&self.weights) {
                let own = source[row];
                for ((sum, total), other) in sums.iter_mut().zip(&mut totals).zip(&stored[items.clone()]) {
                    let gap = (own - other).abs();
                    let weight = if gap.is_nan() { 0.0 } else { weight };
                    *sum += weight * if gap < 1.0 { gap } else { 1.0 };
                    *total += weight;
                }
            });
            if let Some(at) = totals.iter().position(|&total| total == 0.0) {
                let other = items.start + at;
                return Err(Error::row(row, format!("has no Gower distance to row {other}: they share no column")));
            }
            sums.iter_mut().zip(&totals).for_each(|(sum, total)| *sum /= total);
        }
        Ok(())
    }

    fn distance_from(&self, source: &[Vec<f64>], row: usize, item: usize) -> Result<f64> {
        let mut out = [0.0];
        self.block_from(source, &[row], item..item + 1, &mut out).map(|()| out[0])
    }
}

fn encode(scales: &[Scale], columns: &[Column]) -> Result<Vec<Vec<f64>>> {
    Error::check_shape("columns", scales.len(), columns.len())?;
    let codes = scales.iter().zip(columns).enumerate().map(|(index, (scale, column))| scale.encode(index, column));
    let codes = codes.collect::<Result<Vec<_>>>()?;
    check_table(&codes).map(|()| codes)
}

fn check_table(codes: &[Vec<f64>]) -> Result<()> {
    match codes.first().ok_or(Error::Empty("columns"))?.len() {
        0 => Err(Error::Empty("rows")),
        rows => codes.iter().try_for_each(|column| Error::check_shape("rows in every column", rows, column.len())),
    }
}

impl Dissimilarity for Gower {
    fn len(&self) -> usize {
        self.codes[0].len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        self.distance_from(&self.codes, a, b)
    }

    fn block(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.block_from(&self.codes, rows, columns, out)
    }

    /// With gaps the triangle inequality can fail.
    fn laws(&self) -> Laws {
        let triangle_inequality = !self.codes.iter().flatten().any(|code| code.is_nan());
        Laws { zero_self_distance: true, triangle_inequality, bounded_by_boxes: false }
    }

    fn repacked(&self, items: &[usize]) -> Option<Box<dyn Dissimilarity + '_>> {
        Some(Box::new(self.select(items).ok()?))
    }
}

/// New rows and their distances to a [`Gower`] table.
#[derive(Debug)]
pub struct GowerQueries<'a> {
    stored: &'a Gower,
    codes: Vec<Vec<f64>>,
}

impl Queries for GowerQueries<'_> {
    fn len(&self) -> usize {
        self.codes[0].len()
    }

    fn stored_len(&self) -> usize {
        self.stored.len()
    }

    fn distance(&self, query: usize, stored: usize) -> Result<f64> {
        self.stored.distance_from(&self.codes, query, stored)
    }

    fn block(&self, queries: &[usize], stored: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.stored.block_from(&self.codes, queries, stored, out)
    }
}

#[cfg(feature = "serde")]
fn gaps_as_none<S: serde::Serializer>(codes: &[Vec<f64>], serializer: S) -> Result<S::Ok, S::Error> {
    let optional = |column: &Vec<f64>| column.iter().map(|&code| (!code.is_nan()).then_some(code)).collect::<Vec<_>>();
    serializer.collect_seq(codes.iter().map(optional))
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    format: clus_core::FormatVersion,
    scales: Vec<Scale>,
    weights: Vec<f64>,
    codes: Vec<Vec<Option<f64>>>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Gower {
    type Error = Error;

    fn try_from(Unchecked { format, scales, weights, codes }: Unchecked) -> Result<Self> {
        let with_gaps = |column: Vec<Option<f64>>| column.into_iter().map(|code| code.unwrap_or(f64::NAN)).collect();
        let codes: Vec<_> = codes.into_iter().map(with_gaps).collect();
        check_table(&codes)
            .and_then(|()| Error::check_shape("columns", scales.len(), codes.len()))
            .and_then(|()| crate::check_weights(&weights, codes.len()))
            .map_err(|cause| Error::Model(cause.to_string()))?;
        let in_order = |scale: &Scale| match scale {
            Scale::Range { low, high } => low <= high,
            Scale::Categories(names) => names.is_sorted(),
        };
        if !scales.iter().all(in_order) {
            return Err(Error::Model("a range or a list of categories is out of order".into()));
        }
        Ok(Self { format, scales, weights, codes })
    }
}
