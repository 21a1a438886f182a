//! Points under a metric, and new points measured against them.

use std::ops::Range;
use std::sync::OnceLock;

use clus_core::{
    AnyPoints, Control, Curve, Dissimilarity, Error, Geometry, Laws, Norm, Points, Queries, Real, Result, with_points,
};

use super::bits::Bits;
use super::formula::Formula;
use super::packed::Packed;
use crate::{FittedMetric, Metric};

/// The rows that go through a kernel together, so that they stay in the cache.
const ROW_BATCH: usize = 96;
/// With more columns than this, another norm bounds a Minkowski distance too loosely to prune a search.
const MOST_BOUNDED_DIMS: usize = 8;

/// Gives [`Points`] a metric.
pub trait WithMetric {
    /// Fits `metric` to these points. The result borrows them, unless the metric has to transform them.
    fn with_metric(&self, metric: Metric) -> Result<MetricPoints<'_>>;
}

impl<F: Real> WithMetric for Points<'_, F> {
    fn with_metric(&self, metric: Metric) -> Result<MetricPoints<'_>> {
        MetricPoints::new(self.erased(), metric)
    }
}

impl WithMetric for AnyPoints<'_> {
    fn with_metric(&self, metric: Metric) -> Result<MetricPoints<'_>> {
        MetricPoints::new(self.view(), metric)
    }
}

/// Points under a fitted metric, as a [`Dissimilarity`].
#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Unchecked"))]
pub struct MetricPoints<'a> {
    metric: FittedMetric,
    #[cfg_attr(feature = "serde", serde(flatten))]
    rows: Rows<'a>,
    #[cfg_attr(feature = "serde", serde(skip))]
    formula: Formula,
    /// Made for the first block, since a tree search asks for none.
    #[cfg_attr(feature = "serde", serde(skip))]
    packed: OnceLock<Packed>,
}

/// Transformed rows.
#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
struct Rows<'a> {
    points: AnyPoints<'a>,
    #[cfg_attr(feature = "serde", serde(skip))]
    bits: Option<Bits>,
}

impl<'a> Rows<'a> {
    fn new(metric: &FittedMetric, points: AnyPoints<'a>) -> Result<Self> {
        metric.check_range(&points)?;
        Ok(Self { bits: with_points!(&points, points => Bits::pack(metric.metric(), points)), points })
    }
}

impl<'a> MetricPoints<'a> {
    /// Like [`WithMetric::with_metric`], but takes the points over.
    pub fn new(points: impl Into<AnyPoints<'a>>, metric: Metric) -> Result<Self> {
        let points = points.into();
        FittedMetric::new(metric, &points)?.apply(points)
    }

    pub(super) fn from_transformed(metric: FittedMetric, points: AnyPoints<'a>) -> Result<Self> {
        Ok(Self { rows: Rows::new(&metric, points)?, formula: metric.formula(), metric, packed: OnceLock::new() })
    }

    /// The fitted metric.
    pub fn metric(&self) -> &FittedMetric {
        &self.metric
    }

    /// The same points, copied if they were borrowed.
    pub fn into_owned(self) -> MetricPoints<'static> {
        let Self { metric, rows: Rows { points, bits }, formula, packed } = self;
        let points = with_points!(points, points => points.into_owned().into());
        MetricPoints { metric, rows: Rows { points, bits }, formula, packed }
    }

    /// A copy of the given rows under the same fitted metric, as a saved model needs. Panics if one does not exist.
    pub fn select(&self, rows: &[usize]) -> Result<MetricPoints<'static>> {
        let points = with_points!(&self.rows.points, points => points.select(rows)?.into());
        MetricPoints::from_transformed(self.metric.clone(), points)
    }

    /// New points to measure against these, at a cost in the new rows only. They take the stored precision.
    pub fn queries<'q, F: Real>(&'q self, points: &'q Points<'_, F>) -> Result<PointQueries<'q>> {
        self.erased_queries(points.erased())
    }

    /// Like [`queries`](Self::queries), for points of either precision.
    pub fn erased_queries<'q>(&'q self, points: AnyPoints<'q>) -> Result<PointQueries<'q>> {
        let points = match (self.metric.transform(points, &Control::new())?, &self.rows.points) {
            (AnyPoints::F32(new), AnyPoints::F64(_)) => new.scaled::<f64>(1.0)?.into(),
            // Rounding could turn a tiny value to false, and bits have no precision to match.
            (AnyPoints::F64(new), AnyPoints::F32(_)) if !self.metric.metric().is_boolean() => {
                new.scaled::<f32>(1.0).map_err(|_| self.metric.overflow())?.into()
            }
            (same, _) => same,
        };
        Ok(PointQueries { stored: self, rows: Rows::new(&self.metric, points)? })
    }

    fn distance_from(&self, source: &Rows<'_>, row: usize, column: usize) -> Result<f64> {
        if let (Some(source), Some(stored)) = (&source.bits, &self.rows.bits) {
            return Ok(source.distance(self.metric.metric(), row, stored, column));
        }
        let distance = match (&source.points, &self.rows.points) {
            (AnyPoints::F32(source), AnyPoints::F32(own)) => self.formula.distance(source.row(row), own.row(column)),
            (AnyPoints::F64(source), AnyPoints::F64(own)) => self.formula.distance(source.row(row), own.row(column)),
            _ => unreachable!("queries take the stored precision"),
        };
        if distance.is_finite() {
            return Ok(distance);
        }
        Err(Error::row(row, format!("has no finite {} distance to row {column}", self.metric.metric())))
    }

    fn block_from(&self, source: &Rows<'_>, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        assert!(columns.end <= self.len(), "the columns must exist");
        let out = &mut out[..rows.len() * columns.len()];
        let mut batches = rows.chunks(ROW_BATCH).zip(out.chunks_mut(ROW_BATCH * columns.len()));
        batches.try_for_each(|(rows, out)| self.batch_from(source, rows, columns.clone(), out))
    }

    fn batch_from(&self, source: &Rows<'_>, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        if let (Some(source), Some(stored)) = (&source.bits, &self.rows.bits) {
            source.block(self.metric.metric(), rows, stored, columns, out);
            return Ok(());
        }
        let (formula, stored) = (self.formula, &self.rows.points);
        let packed = self.packed.get_or_init(|| Packed::new(formula, stored));
        if packed.block(&source.points, rows, stored, columns.clone(), out) {
            for (at, out) in out.iter_mut().enumerate().filter(|(_, out)| !out.is_finite()) {
                *out = self.distance_from(source, rows[at / columns.len()], columns.start + at % columns.len())?;
            }
        }
        Ok(())
    }

    fn geometry_of<'r>(&self, rows: &'r Rows<'_>) -> Option<Geometry<'r>> {
        let (norm, curve) = match self.formula {
            Formula::Norm(norm, curve) => (norm, curve),
            // A p-norm falls as p grows.
            Formula::Minkowski { p, factor: 1.0 } if self.metric.dims() <= MOST_BOUNDED_DIMS => {
                (if p < 1.0 { Norm::Manhattan } else { Norm::Chebyshev }, Curve::LowerBound)
            }
            _ => return None,
        };
        Some(Geometry { points: rows.points.view(), norm, curve })
    }
}

impl Clone for MetricPoints<'_> {
    fn clone(&self) -> Self {
        Self::from_transformed(self.metric.clone(), self.rows.points.clone()).expect("these rows passed before")
    }
}

impl PartialEq for MetricPoints<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.metric == other.metric && self.rows.points == other.rows.points
    }
}

impl Dissimilarity for MetricPoints<'_> {
    fn len(&self) -> usize {
        self.rows.points.len()
    }

    fn distance(&self, a: usize, b: usize) -> Result<f64> {
        self.distance_from(&self.rows, a, b)
    }

    fn block(&self, rows: &[usize], columns: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.block_from(&self.rows, rows, columns, out)
    }

    fn laws(&self) -> Laws {
        Laws { bounded_by_boxes: self.geometry().is_some(), ..self.metric.metric().laws() }
    }

    fn geometry(&self) -> Option<Geometry<'_>> {
        self.geometry_of(&self.rows)
    }

    /// Only where `f32` also has the range for the distances.
    fn is_single_precision(&self) -> bool {
        let in_range = matches!(&self.rows.points, AnyPoints::F32(rows) if (1e-10..1e15).contains(&rows.magnitude()));
        in_range && self.formula != Formula::Mismatches
    }

    fn repacked(&self, items: &[usize]) -> Option<Box<dyn Dissimilarity + '_>> {
        Some(Box::new(self.select(items).ok()?))
    }
}

/// New points and their distances to some [`MetricPoints`].
#[derive(Debug)]
pub struct PointQueries<'a> {
    stored: &'a MetricPoints<'a>,
    rows: Rows<'a>,
}

impl Queries for PointQueries<'_> {
    fn len(&self) -> usize {
        self.rows.points.len()
    }

    fn stored_len(&self) -> usize {
        self.stored.len()
    }

    fn distance(&self, query: usize, stored: usize) -> Result<f64> {
        self.stored.distance_from(&self.rows, query, stored)
    }

    fn block(&self, queries: &[usize], stored: Range<usize>, out: &mut [f64]) -> Result<()> {
        self.stored.block_from(&self.rows, queries, stored, out)
    }

    fn geometry(&self) -> Option<Geometry<'_>> {
        self.stored.geometry_of(&self.rows)
    }

    fn stored_geometry(&self) -> Option<Geometry<'_>> {
        self.stored.geometry()
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    metric: FittedMetric,
    points: AnyPoints<'static>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for MetricPoints<'_> {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self> {
        Self::from_transformed(stored.metric, stored.points).map_err(|cause| Error::Model(cause.to_string()))
    }
}
