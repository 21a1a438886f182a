//! CLIQUE (Agrawal, Gehrke, Gunopulos and Raghavan, 1998): the connected dense units of every subspace.
//!
//! The rows are read once, into the counts of the occupied cells. All the rest works on those.

mod mdl;
mod model;
#[cfg(feature = "serde")]
mod saved;
mod search;
mod units;

use clus_core::{AnyPoints, Control, Error, Fit, Labels, Points, Real, Result};

pub use self::model::{CliqueModel, Cluster, Subspace};
use crate::bounds::Bounds;
use crate::cells::Cells;
use crate::grid::{Grid, Spacing};
use crate::passes::{self, GridEngine};
use crate::regions::Regions;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Density {
    ShareAbove(f64),
    AtLeast(u64),
}

/// The parameters of CLIQUE. A unit is a cell of a subspace, and a cluster is a set of dense units joined by faces.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Clique {
    spacing: Spacing,
    density: Density,
    bounds: Option<Bounds>,
    subspaces: bool,
    mdl: bool,
    max_subspaces: usize,
    max_units: usize,
}

impl Default for Clique {
    fn default() -> Self {
        Self::new()
    }
}

impl Clique {
    /// The default of [`max_subspaces`](Self::max_subspaces).
    pub const MAX_SUBSPACES: usize = 100_000;
    /// The default of [`max_units`](Self::max_units).
    pub const MAX_UNITS: usize = 2_000_000;

    /// Ten intervals to a column, and a threshold of 0.02, in all subspaces.
    pub fn new() -> Self {
        Self {
            spacing: Spacing::Intervals(10),
            density: Density::ShareAbove(0.02),
            bounds: None,
            subspaces: true,
            mdl: false,
            max_subspaces: Self::MAX_SUBSPACES,
            max_units: Self::MAX_UNITS,
        }
    }

    /// Cuts each column into this many intervals.
    pub fn intervals(self, count: usize) -> Self {
        Self { spacing: Spacing::Intervals(count), ..self }
    }

    /// Cuts each column into intervals of this width instead.
    pub fn cell_width(self, width: f64) -> Self {
        Self { spacing: Spacing::Width(width), ..self }
    }

    /// A unit is dense if its share of the rows is above this.
    pub fn threshold(self, share: f64) -> Self {
        Self { density: Density::ShareAbove(share), ..self }
    }

    /// A unit is dense if it has this many rows instead.
    pub fn min_points(self, count: u64) -> Self {
        Self { density: Density::AtLeast(count), ..self }
    }

    /// Lays the grid over this box, which must hold every row. The default is the smallest such box.
    pub fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds: Some(bounds), ..self }
    }

    /// Whether to search all subspaces, or only the full space.
    pub fn subspaces(self, subspaces: bool) -> Self {
        Self { subspaces, ..self }
    }

    /// Whether to drop subspaces of two or more columns whose dense units hold few rows. That can lose clusters.
    pub fn mdl(self, mdl: bool) -> Self {
        Self { mdl, ..self }
    }

    /// Refuses a search that has to count more subspaces than this.
    pub fn max_subspaces(self, max_subspaces: usize) -> Self {
        Self { max_subspaces, ..self }
    }

    /// Refuses a search of subspaces that finds more dense units than this.
    pub fn max_units(self, max_units: usize) -> Self {
        Self { max_units, ..self }
    }

    /// Fits the rows that an engine holds, in two passes, or in one with given [`bounds`](Self::bounds).
    pub fn fit_blocks(&self, engine: &impl GridEngine, control: &Control) -> Result<CliqueModel> {
        self.check()?;
        let lay = |bounds: &Bounds| Grid::new(bounds, self.spacing);
        Ok(self.cluster(&passes::count(engine, self.bounds.as_ref(), lay, control)?, control)?.0)
    }

    fn fit_any(&self, points: &AnyPoints<'_>, control: &Control) -> Result<CliqueFit> {
        self.check()?;
        let bounds = self.bounds.clone().unwrap_or_else(|| Bounds::of_any(points));
        let (cells, cell_of_row) = Cells::count(&Grid::new(&bounds, self.spacing)?, points, None, control)?;
        let (model, labels) = self.cluster(&cells, control)?;
        Ok(CliqueFit { model, labels: spread(&labels, &cell_of_row), cells, cell_of_row })
    }

    /// The model, and the flat label of each cell.
    fn cluster(&self, cells: &Cells, control: &Control) -> Result<(CliqueModel, Vec<i32>)> {
        let least = self.least_count(cells.total());
        let subspaces = if self.subspaces {
            search::dense_subspaces(self, cells, least, control)?
        } else {
            let dense: Vec<_> = (0..cells.len() as u32).filter(|&cell| cells.counts[cell as usize] >= least).collect();
            let regions = Regions::connect(cells.select(&dense), control)?;
            Vec::from_iter((!dense.is_empty()).then(|| Subspace { dims: (0..cells.grid.dims()).collect(), regions }))
        };
        CliqueModel::numbered(cells, subspaces, control)
    }

    fn check(&self) -> Result<()> {
        Error::check_positive("max_subspaces", self.max_subspaces)?;
        Error::check_positive("max_units", self.max_units)?;
        match self.density {
            Density::ShareAbove(share) if !(0.0..1.0).contains(&share) => {
                Err(Error::parameter("threshold", "a share of the rows, at least 0 and below 1", share))
            }
            Density::AtLeast(0) => Error::check_positive("min_points", 0),
            _ => Ok(()),
        }
    }

    /// The fewest rows of a dense unit.
    fn least_count(&self, total: u64) -> u64 {
        match self.density {
            Density::AtLeast(count) => count,
            // The product can round across a whole number, so the share itself decides.
            Density::ShareAbove(share) => {
                let near = ((share * total as f64) as u64).max(1);
                (near..=total).find(|&count| count as f64 / total as f64 > share).unwrap_or(1)
            }
        }
    }
}

impl<F: Real> Fit<Points<'_, F>> for Clique {
    type Model = CliqueFit;

    fn fit_with(&self, points: &Points<'_, F>, control: &Control) -> Result<CliqueFit> {
        self.fit_any(&points.erased(), control)
    }
}

/// The clusters, and where the fitted rows lie.
///
/// A row is in a cluster of each of very many subspaces, so members are listed only on request.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(try_from = "saved::Fit"))]
pub struct CliqueFit {
    /// The clusters.
    pub model: CliqueModel,
    /// The cluster of each row that has the most columns; among those, the one with the most rows.
    pub labels: Labels,
    cells: Cells,
    cell_of_row: Vec<u32>,
}

impl CliqueFit {
    /// The occupied cells of the full space.
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    /// The region of each row in one of the model's subspaces. Panics if there is no such subspace.
    pub fn labels_in(&self, subspace: usize) -> Labels {
        let Subspace { dims, regions } = &self.model.subspaces()[subspace];
        spread(&regions.label_cells(&self.cells.keys, dims), &self.cell_of_row)
    }

    /// The rows of a cluster, ascending, from a pass over all rows. Panics if there is no such cluster.
    pub fn members(&self, cluster: usize) -> Vec<usize> {
        let Cluster { subspace, region, .. } = self.model.cluster(cluster);
        let labels = self.labels_in(subspace);
        (0..labels.len()).filter(|&row| labels.cluster(row) == Some(region.number())).collect()
    }
}

fn spread(label_of_cell: &[i32], cell_of_row: &[u32]) -> Labels {
    cell_of_row.iter().map(|&cell| usize::try_from(label_of_cell[cell as usize]).ok()).collect()
}
