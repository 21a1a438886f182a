//! What a query asks, and what it returns.

use clus_core::{Error, Labels, NOISE, Result};

use crate::regions::Regions;

/// An attribute, and the closed range that it should lie in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Range {
    pub attribute: usize,
    pub low: f64,
    pub high: f64,
}

/// The conditions that a cell must meet to be part of a region.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Query {
    pub(super) min_points: Option<u64>,
    pub(super) density: f64,
    ranges: Vec<Range>,
    pub(super) share: f64,
    pub(super) region: Option<Vec<(f64, f64)>>,
    pub(super) level: Option<usize>,
    pub(super) exact: bool,
}

impl Default for Query {
    fn default() -> Self {
        Self::new()
    }
}

impl Query {
    /// Asks for the leaves that have the model's `min_points` rows.
    pub fn new() -> Self {
        Self { min_points: None, density: 0.0, ranges: Vec::new(), share: 1.0, region: None, level: None, exact: true }
    }

    /// A cell needs this many rows, in place of the model's number.
    pub fn min_points(self, count: u64) -> Self {
        Self { min_points: Some(count), ..self }
    }

    /// A cell also needs this many rows for each unit of its volume.
    pub fn density(self, density: f64) -> Self {
        Self { density, ..self }
    }

    /// A row is in range if this attribute is from `low` to `high`, which may be infinite. Each call adds a condition.
    pub fn between(mut self, attribute: usize, low: f64, high: f64) -> Self {
        self.ranges.push(Range { attribute, low, high });
        self
    }

    /// The share of a cell's rows that must be in range. The default is 1.
    pub fn share(self, share: f64) -> Self {
        Self { share, ..self }
    }

    /// A cell must reach into this box, which has a `(low, high)` pair for each column. Its sides may be infinite.
    pub fn region(self, sides: Vec<(f64, f64)>) -> Self {
        Self { region: Some(sides), ..self }
    }

    /// Judges the cells of this level instead of the leaves.
    pub fn level(self, level: usize) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Whether to count the rows in range, or to estimate their share from a cell's statistics. The estimate takes
    /// the attributes to be independent and normal between their least and greatest values.
    pub fn exact(self, exact: bool) -> Self {
        Self { exact, ..self }
    }

    /// Checks the query against a model's shape, and gives one range for each attribute that has any.
    pub(super) fn checked_ranges(&self, dims: usize, attributes: usize) -> Result<Vec<Range>> {
        let check_ends = |name: &'static str, low: f64, high: f64| match low <= high {
            true => Ok(()),
            false => Err(Error::parameter(name, "two numbers with the low one first", format!("({low}, {high})"))),
        };
        Error::check_positive("min_points", usize::from(self.min_points != Some(0)))?;
        Error::check_non_negative("density", self.density)?;
        if !(self.share > 0.0 && self.share <= 1.0) {
            return Err(Error::parameter("share", "above 0 and at most 1", self.share));
        }
        if let Some(sides) = &self.region {
            Error::check_shape("sides of the region (one per column)", dims, sides.len())?;
            sides.iter().try_for_each(|&(low, high)| check_ends("a side of the region", low, high))?;
        }
        let mut ranges: Vec<Range> = Vec::new();
        for &range in &self.ranges {
            if range.attribute >= attributes {
                let requirement = format!("below {attributes}, the number of attributes that were fitted");
                return Err(Error::parameter("attribute", requirement, range.attribute));
            }
            check_ends("a range", range.low, range.high)?;
            match ranges.iter_mut().find(|earlier| earlier.attribute == range.attribute) {
                Some(both) => (both.low, both.high) = (both.low.max(range.low), both.high.min(range.high)),
                None => ranges.push(range),
            }
        }
        Ok(ranges)
    }
}

/// The regions that match a query, and what it took to find them.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The matching cells, joined by their faces. They can label new rows.
    pub regions: Regions,
    /// The cells, of all levels, whose statistics were read.
    pub cells_visited: usize,
    /// The rows whose attributes were read, because the statistics left a leaf in doubt.
    pub rows_read: usize,
    pub(super) members: Option<Members>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Members {
    /// The rows of one region after another.
    pub rows: Vec<u32>,
    /// Where each region starts among them, and where the last ends.
    pub starts: Vec<usize>,
    /// The number of rows in the model.
    pub total: usize,
}

impl Answer {
    /// All the rows in the cells of a region, ascending. Panics if there is no such region.
    pub fn members(&self, region: usize) -> Result<Vec<usize>> {
        let Members { rows, starts, .. } = self.kept()?;
        let mut rows = rows[starts[region]..starts[region + 1]].to_vec();
        rows.sort_unstable();
        Ok(rows.into_iter().map(|row| row as usize).collect())
    }

    /// The region of each row of the model.
    pub fn labels(&self) -> Result<Labels> {
        let Members { rows, starts, total } = self.kept()?;
        let mut labels = vec![NOISE; *total];
        for (ends, region) in starts.windows(2).zip(0..) {
            rows[ends[0]..ends[1]].iter().for_each(|&row| labels[row as usize] = region);
        }
        labels.try_into()
    }

    fn kept(&self) -> Result<&Members> {
        let refusal = || Error::Data("the model keeps no rows; label them by predicting with the regions".into());
        self.members.as_ref().ok_or_else(refusal)
    }
}
