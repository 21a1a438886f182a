//! STING (Wang, Yang and Muntz, 1997): a hierarchy of cells with statistics, and queries that descend it.
//!
//! The rows are read once, into the leaves. Each level above is merged from the one below.

mod descent;
mod model;
mod query;
mod rows;

use clus_core::{AnyPoints, Control, Error, Fit, Points, Real, Result};

pub use self::model::StingModel;
pub use self::query::{Answer, Query};
use self::rows::Rows;
use crate::bounds::Bounds;
use crate::cells::Cells;
use crate::grid::{Grid, MAX_DEPTH, Spacing};
use crate::passes::{self, GridEngine};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Leaves {
    Depth(usize),
    Width(f64),
}

/// The parameters of STING. Level 0 is one cell, and each level halves every column.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Sting {
    leaves: Leaves,
    min_points: u64,
    bounds: Option<Bounds>,
}

impl Default for Sting {
    fn default() -> Self {
        Self::new()
    }
}

impl Sting {
    /// A depth of 4, at which every occupied leaf is dense.
    pub fn new() -> Self {
        Self { leaves: Leaves::Depth(4), min_points: 1, bounds: None }
    }

    /// The level of the leaves, which cut each column into 2 to this power intervals.
    pub fn depth(self, depth: usize) -> Self {
        Self { leaves: Leaves::Depth(depth), ..self }
    }

    /// The width of the leaves instead. The depth is then the least at which one cell covers them all.
    pub fn cell_width(self, width: f64) -> Self {
        Self { leaves: Leaves::Width(width), ..self }
    }

    /// The rows that a cell needs to be part of a region, unless a query says otherwise.
    pub fn min_points(self, min_points: u64) -> Self {
        Self { min_points, ..self }
    }

    /// Lays the grid over this box, which must hold every row, later ones too. The default is the smallest such box.
    pub fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds: Some(bounds), ..self }
    }

    /// Fits the rows that an engine holds, in two passes, or in one with given [`bounds`](Self::bounds). The model
    /// keeps no rows.
    pub fn fit_blocks(&self, engine: &impl GridEngine, control: &Control) -> Result<StingModel> {
        self.finish(passes::count(engine, self.bounds.as_ref(), |bounds| self.grid(bounds), control)?, control)
    }

    /// Fits points that each have a row of attributes. The model keeps those, for exact queries.
    pub fn fit_attributes<F: Real>(
        &self,
        points: &Points<'_, F>,
        attributes: Option<&Points<'_, f64>>,
        control: &Control,
    ) -> Result<StingModel> {
        self.fit_any(&points.erased(), attributes, control)
    }

    fn fit_any(
        &self,
        points: &AnyPoints<'_>,
        attributes: Option<&Points<'_, f64>>,
        control: &Control,
    ) -> Result<StingModel> {
        let bounds = self.bounds.clone().unwrap_or_else(|| Bounds::of_any(points));
        let (leaves, leaf_of_row) = Cells::count(&self.grid(&bounds)?, points, attributes, control)?;
        let model = self.finish(leaves, control)?;
        let rows = Rows::new(model.leaves(), &leaf_of_row, attributes);
        Ok(model.with_rows(Some(rows)))
    }

    /// Builds the hierarchy over the leaves of all the rows. The model keeps no rows.
    fn finish(&self, leaves: Cells, control: &Control) -> Result<StingModel> {
        let depth = match self.leaves {
            Leaves::Depth(depth) => depth,
            Leaves::Width(_) => leaves.grid.intervals().max().unwrap_or(1).next_power_of_two().ilog2() as usize,
        };
        StingModel::new(leaves, depth, self.min_points, control)
    }

    fn grid(&self, bounds: &Bounds) -> Result<Grid> {
        match self.leaves {
            Leaves::Depth(depth) => Grid::new(bounds, Spacing::Intervals(intervals_at(depth)?)),
            Leaves::Width(width) => Grid::new(bounds, Spacing::Width(width)),
        }
    }
}

fn intervals_at(depth: usize) -> Result<usize> {
    if depth > MAX_DEPTH {
        Err(Error::parameter("depth", format!("at most {MAX_DEPTH}"), depth))
    } else {
        Ok(1 << depth)
    }
}

impl<F: Real> Fit<Points<'_, F>> for Sting {
    type Model = StingModel;

    fn fit_with(&self, points: &Points<'_, F>, control: &Control) -> Result<StingModel> {
        self.fit_attributes(points, None, control)
    }
}
