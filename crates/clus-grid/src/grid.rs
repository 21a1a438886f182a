//! Cuts each column into equal intervals, and finds the cell of each row.

use std::ops::Range;

use clus_core::{AnyPoints, Control, Error, Labels, Real, Result, with_points};
use rayon::prelude::*;

use crate::bounds::{Bounds, LARGEST};
use crate::keys::Keys;
use crate::locate::fill;

/// A column has at most 2 to this power intervals.
pub(crate) const MAX_DEPTH: usize = 30;
const MAX_INTERVALS: usize = 1 << MAX_DEPTH;

/// The rows that one thread takes at a time. It is fixed, so that sums do not depend on the number of threads.
pub(crate) const BLOCK: usize = 1 << 17;

/// How finely to cut.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Spacing {
    Intervals(usize),
    Width(f64),
}

/// One side of a box: from `low` up to `high`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower edge, which belongs to the interval.
    pub low: f64,
    /// The upper edge.
    pub high: f64,
    /// Whether the upper edge belongs to it too, as it does at the end of the grid.
    pub closed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Axis {
    pub low: f64,
    pub high: f64,
    /// 0 only for a constant column.
    pub width: f64,
    pub intervals: u32,
}

impl Axis {
    fn new(dim: usize, (low, high): (f64, f64), spacing: Spacing) -> Result<Self> {
        let unfit =
            || Error::Data(format!("column {dim} runs from {low:e} to {high:e}, which no grid fits; rescale it"));
        if low.abs().max(high.abs()) > LARGEST {
            return Err(unfit());
        }
        match spacing {
            Spacing::Intervals(_) if low == high => Ok(Self { low, high, width: 0.0, intervals: 1 }),
            Spacing::Intervals(intervals) => {
                let width = (high - low) / intervals as f64;
                width.is_normal().then_some(Self { low, high, width, intervals: intervals as u32 }).ok_or_else(unfit)
            }
            Spacing::Width(width) => {
                let intervals = ((high - low) / width).floor() + 1.0;
                if intervals > MAX_INTERVALS as f64 {
                    let least = (high - low) / MAX_INTERVALS as f64;
                    let requirement = format!("above {least:.3e}, or column {dim} has over 2^{MAX_DEPTH} intervals");
                    return Err(Error::parameter("cell_width", requirement, format!("{width:e}")));
                }
                Ok(Self { low, high: high.max(low + intervals * width), width, intervals: intervals as u32 })
            }
        }
    }

    /// The interval nearest to a value. A constant column gives 0 / 0, which the cast turns into 0.
    #[inline(always)]
    pub fn nearest(&self, value: f64) -> u32 {
        (((value - self.low) / self.width) as u32).min(self.intervals - 1)
    }

    /// The span of the intervals from `first` to `last`.
    pub fn span(&self, first: u32, last: u32) -> Interval {
        let edge = |index: u32| (self.low + f64::from(index) * self.width).min(self.high);
        let closed = last + 1 == self.intervals;
        Interval { low: edge(first), high: if closed { self.high } else { edge(last + 1) }, closed }
    }
}

/// Equal intervals along each column. A value `x` lies in interval `min(floor((x - low) / width), intervals - 1)`.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "Vec<Axis>"))]
pub struct Grid(Vec<Axis>);

impl Grid {
    pub(crate) fn new(bounds: &Bounds, spacing: Spacing) -> Result<Self> {
        match spacing {
            Spacing::Intervals(count) if !(1..=MAX_INTERVALS).contains(&count) => {
                Err(Error::parameter("intervals", format!("from 1 to {MAX_INTERVALS}"), count))
            }
            Spacing::Width(width) if !(width > 0.0 && width <= LARGEST) => {
                Err(Error::parameter("cell_width", format!("above 0 and at most {LARGEST:e}"), format!("{width:?}")))
            }
            _ => {
                let axes = bounds.sides().iter().enumerate().map(|(dim, &side)| Axis::new(dim, side, spacing));
                axes.collect::<Result<_>>().map(Self)
            }
        }
    }

    /// The number of columns.
    pub fn dims(&self) -> usize {
        self.0.len()
    }

    /// The number of intervals along each column.
    pub fn intervals(&self) -> impl ExactSizeIterator<Item = u32> + '_ {
        self.0.iter().map(|axis| axis.intervals)
    }

    /// The whole span of each column.
    pub fn extent(&self) -> Vec<Interval> {
        self.0.iter().map(|axis| axis.span(0, axis.intervals - 1)).collect()
    }

    /// The volume of a cell, leaving out columns of no width.
    pub(crate) fn cell_volume(&self) -> f64 {
        self.0.iter().map(|axis| axis.width).filter(|&width| width > 0.0).product()
    }

    pub(crate) fn axes(&self) -> &[Axis] {
        &self.0
    }

    pub(crate) fn projected(&self, dims: &[usize]) -> Self {
        Self(dims.iter().map(|&dim| self.0[dim]).collect())
    }

    /// Joins the intervals in pairs. Doubling a width is exact, so each value's index is exactly halved.
    pub(crate) fn coarser(&self) -> Self {
        let joined = |axis: &Axis| {
            let width = (2.0 * axis.width).min(f64::MAX);
            Axis { width, intervals: axis.intervals.div_ceil(2), ..*axis }
        };
        Self(self.0.iter().map(joined).collect())
    }

    /// The cell of each of the given rows, which must lie inside the grid.
    pub(crate) fn locate(&self, points: &AnyPoints<'_>, rows: Range<usize>) -> Result<Keys> {
        let mut keys = Keys::new(self.intervals());
        if self.fill(&mut keys, points, rows.clone()) {
            return Ok(keys);
        }
        for row in rows {
            for (dim, axis) in self.0.iter().enumerate() {
                let value = with_points!(points, points => points.row(row)[dim].to_f64());
                if !(axis.low..=axis.high).contains(&value) {
                    let (low, high) = (axis.low, axis.high);
                    let problem = format!("has {value:?} in column {dim}, outside the grid's {low:?} to {high:?}");
                    return Err(Error::row(row, format!("{problem}; fit with wider bounds")));
                }
            }
        }
        unreachable!("a value lies outside the grid")
    }

    /// Labels each row as `label` does its cell. Along a column, a row outside the grid is one past the last interval.
    pub(crate) fn label_rows(
        &self,
        points: &AnyPoints<'_>,
        control: &Control,
        label: &(dyn Fn(&Keys) -> Result<Vec<i32>> + Sync),
    ) -> Result<Labels> {
        Error::check_shape("columns", self.dims(), points.dims())?;
        let (mut labels, stage) = (vec![0; points.len()], control.stage("rows labelled", points.len()));
        labels.par_chunks_mut(BLOCK).enumerate().try_for_each(|(block, labels)| {
            control.check()?;
            let (mut keys, first) = (Keys::new(self.intervals().map(|intervals| intervals + 1)), block * BLOCK);
            self.fill(&mut keys, points, first..first + labels.len());
            let (cells, cell_of_row) = keys.distinct();
            let found = label(&cells)?;
            labels.iter_mut().zip(cell_of_row).for_each(|(label, cell)| *label = found[cell as usize]);
            stage.advance(labels.len())
        })?;
        labels.try_into()
    }

    fn fill(&self, keys: &mut Keys, points: &AnyPoints<'_>, rows: Range<usize>) -> bool {
        let places = rows.start * self.dims()..rows.end * self.dims();
        with_points!(points, points => fill(&self.0, keys, &points.values()[places]))
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Vec<Axis>> for Grid {
    type Error = Error;

    fn try_from(axes: Vec<Axis>) -> Result<Self> {
        let is_sound = |axis: &Axis| {
            (axis.high - axis.low).is_finite()
                && axis.low <= axis.high
                && (axis.width > 0.0 || axis.width == 0.0 && axis.intervals == 1)
                && (1..=MAX_INTERVALS).contains(&(axis.intervals as usize))
        };
        if axes.is_empty() || !axes.iter().all(is_sound) {
            return Err(Error::Model("its grid is impossible".into()));
        }
        Ok(Self(axes))
    }
}
