//! The hierarchy of cells, and how it grows.

use std::sync::OnceLock;

use clus_core::{Control, Error, Labels, MAX_ROWS, Points, Predict, Real, Result};
use clus_metric::engine::memory::check_available;

use super::descent::Descent;
use super::rows::Rows;
use super::{Answer, Query, intervals_at};
use crate::cells::Cells;
use crate::groups::Groups;
use crate::regions::Regions;
use crate::summary::Summary;

/// The cells of every level, and the rows of each leaf if it was fitted to rows.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(into = "Saved", try_from = "Saved"))]
pub struct StingModel {
    /// From the one cell of level 0 down to the leaves.
    pub(super) levels: Vec<Cells>,
    /// For each level but the last, the places of each cell's children in the next.
    pub(super) children: Vec<Groups>,
    pub(super) min_points: u64,
    pub(super) rows: Option<Rows>,
    regions: OnceLock<Regions>,
}

impl StingModel {
    pub(super) fn new(leaves: Cells, depth: usize, min_points: u64, control: &Control) -> Result<Self> {
        Error::check_positive("min_points", min_points.min(1) as usize)?;
        if leaves.is_empty() {
            return Err(Error::Empty("cells"));
        }
        let most = intervals_at(depth)?;
        if leaves.grid.intervals().any(|intervals| intervals as usize > most) {
            return Err(Error::parameter("depth", "that at which the cells were counted", depth));
        }
        let cell_bytes = 8 * (leaves.keys.words() + 2) + leaves.attributes() * size_of::<Summary>();
        let (mut levels, mut children) = (vec![leaves], Vec::new());
        for below in 0..depth {
            control.check()?;
            let bytes = (levels[below].len() * cell_bytes) as u128;
            check_available(bytes, || format!("level {}", depth - below - 1), "use a smaller depth or wider cells")?;
            let (parents, groups) = levels[below].parents();
            levels.push(parents);
            children.push(groups);
        }
        levels.reverse();
        children.reverse();
        Ok(Self { levels, children, min_points, rows: None, regions: OnceLock::new() })
    }

    pub(super) fn with_rows(self, rows: Option<Rows>) -> Self {
        Self { rows, ..self }
    }

    /// The level of the leaves.
    pub fn depth(&self) -> usize {
        self.children.len()
    }

    /// The occupied cells of the deepest level.
    pub fn leaves(&self) -> &Cells {
        &self.levels[self.depth()]
    }

    /// The occupied cells of a level.
    pub fn cells(&self, level: usize) -> Result<&Cells> {
        let refusal = || Error::parameter("level", format!("at most the depth, {}", self.depth()), level);
        self.levels.get(level).ok_or_else(refusal)
    }

    /// Descends from the top, and joins the cells that match into regions.
    pub fn query(&self, query: &Query, control: &Control) -> Result<Answer> {
        Descent::new(self, query, control)?.answer()
    }

    /// The regions of the leaves that have `min_points` rows. [`Predict`] labels by these.
    pub fn regions(&self, control: &Control) -> Result<&Regions> {
        if let Some(regions) = self.regions.get() {
            return Ok(regions);
        }
        let regions = Descent::new(self, &Query::new(), control)?.regions()?.0;
        Ok(self.regions.get_or_init(|| regions))
    }

    /// Adds rows inside the grid, numbered on from the earlier ones, which are not read again. The work is that of
    /// the new rows and one merge of the cells. An error leaves the model as it was.
    pub fn add<F: Real>(
        &mut self,
        points: &Points<'_, F>,
        attributes: Option<&Points<'_, f64>>,
        control: &Control,
    ) -> Result<()> {
        let (leaves, leaf_of_row) = Cells::count(&self.leaves().grid, &points.erased(), attributes, control)?;
        let rows = self.rows.as_ref().map(|_| Rows::new(&leaves, &leaf_of_row, attributes));
        self.absorb(&leaves, rows.as_ref(), control)
    }

    /// Adds the rows of a model on the same grid, as [`add`](Self::add) would. Rows are kept only if both keep them.
    pub fn merge(&mut self, other: &Self, control: &Control) -> Result<()> {
        self.absorb(other.leaves(), other.rows.as_ref(), control)
    }

    fn absorb(&mut self, leaves: &Cells, rows: Option<&Rows>, control: &Control) -> Result<()> {
        let (merged, places) = Cells::merge_all(&[self.leaves(), leaves])?;
        if rows.is_some() && self.rows.is_some() && merged.total() > MAX_ROWS as u64 {
            return Err(Error::parameter("the number of rows", format!("at most {MAX_ROWS}"), merged.total()));
        }
        let (len, grown) = (merged.len(), Self::new(merged, self.depth(), self.min_points, control)?);
        let rows = self.rows.take().zip(rows).map(|(own, later)| own.merge(later, &places, len));
        *self = grown.with_rows(rows);
        Ok(())
    }
}

impl<F: Real> Predict<Points<'_, F>> for StingModel {
    fn predict_with(&self, points: &Points<'_, F>, control: &Control) -> Result<Labels> {
        self.regions(control)?.predict_with(points, control)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Saved {
    format: clus_core::FormatVersion,
    depth: usize,
    min_points: u64,
    leaves: Cells,
    rows: Option<super::rows::Batch>,
}

#[cfg(feature = "serde")]
impl From<StingModel> for Saved {
    fn from(mut model: StingModel) -> Self {
        let (format, depth, rows) = (clus_core::FormatVersion, model.depth(), model.rows.as_ref().map(Rows::saved));
        Self { format, depth, min_points: model.min_points, leaves: model.levels.remove(depth), rows }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Saved> for StingModel {
    type Error = Error;

    fn try_from(Saved { depth, min_points, leaves, rows, .. }: Saved) -> Result<Self> {
        let rows = rows.map(|batch| Rows::load(batch, &leaves)).transpose()?;
        Ok(Self::new(leaves, depth, min_points, &Control::new())?.with_rows(rows))
    }
}
