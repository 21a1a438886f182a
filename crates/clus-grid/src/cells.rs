//! The occupied cells of a grid: the partial result of both methods, and its merge.

use clus_core::{AnyPoints, Control, Error, MAX_ROWS, Points, Result};
use rayon::prelude::*;

use crate::grid::{BLOCK, Grid, Interval};
use crate::groups::Groups;
use crate::keys::Keys;
use crate::summary::Summary;

/// Counts up to this are exact as `f64`, and their sums cannot overflow.
const MAX_COUNT: u64 = 1 << 53;

/// The squares of `MAX_COUNT` attributes of this size still have a finite sum.
const LARGEST_ATTRIBUTE: f64 = 1e140;

/// The occupied cells of a grid in the order of their indices, each with its count and a summary of each attribute.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(into = "Saved", try_from = "Saved"))]
pub struct Cells {
    pub(crate) grid: Grid,
    pub(crate) keys: Keys,
    pub(crate) counts: Vec<u64>,
    attributes: usize,
    summaries: Vec<Summary>,
}

impl Cells {
    /// Counts each block of rows on a thread, and merges the blocks. Also gives the cell of each row.
    pub(crate) fn count(
        grid: &Grid,
        points: &AnyPoints<'_>,
        attributes: Option<&Points<'_, f64>>,
        control: &Control,
    ) -> Result<(Self, Vec<u32>)> {
        Error::check_shape("columns, as the grid has", grid.dims(), points.dims())?;
        if let Some(attributes) = attributes {
            Error::check_shape("rows of attributes", points.len(), attributes.len())?;
            if attributes.magnitude() > LARGEST_ATTRIBUTE {
                let found = format!("{:e}", attributes.magnitude());
                return Err(Error::parameter("each attribute", format!("within ±{LARGEST_ATTRIBUTE:e}"), found));
            }
        }
        let (width, values) = attributes.map_or((0, &[][..]), |attributes| (attributes.dims(), attributes.values()));
        let (mut cell_of_row, stage) = (vec![0; points.len()], control.stage("rows counted", points.len()));
        let count_block = |(block, cell_of_row): (usize, &mut [u32])| {
            control.check()?;
            let rows = block * BLOCK..block * BLOCK + cell_of_row.len();
            let (keys, places) = grid.locate(points, rows.clone())?.distinct();
            let mut part = Self::vacant(grid.clone(), keys, width);
            part.add_rows(&places, &values[rows.start * width..rows.end * width]);
            cell_of_row.copy_from_slice(&places);
            stage.advance(rows.len()).map(|()| part)
        };
        let parts: Vec<_> = cell_of_row.par_chunks_mut(BLOCK).enumerate().map(count_block).collect();
        let mut parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        if parts.len() == 1 {
            return Ok((parts.remove(0), cell_of_row));
        }
        let (whole, places) = Self::merge_all(&parts.iter().collect::<Vec<_>>())?;
        cell_of_row.par_chunks_mut(BLOCK).zip(places).for_each(|(cells, places)| {
            cells.iter_mut().for_each(|cell| *cell = places[*cell as usize]);
        });
        Ok((whole, cell_of_row))
    }

    /// The cells of the rows behind both. Counts and ranges do not depend on how the rows were split.
    pub(crate) fn merge(&self, other: &Self) -> Result<Self> {
        Ok(Self::merge_all(&[self, other])?.0)
    }

    /// Merges one or more parts, and gives the new place of each part's cells.
    pub(crate) fn merge_all(parts: &[&Self]) -> Result<(Self, Vec<Vec<u32>>)> {
        let (first, mut keys) = (parts[0], Keys::new(parts[0].grid.intervals()));
        for part in parts {
            if part.grid != first.grid {
                return Err(Error::Data("the grids differ; give both the same bounds and the same spacing".into()));
            }
            Error::check_shape("attributes", first.attributes, part.attributes)?;
            keys.extend(&part.keys);
        }
        if keys.len() > MAX_ROWS || parts.iter().map(|part| part.total()).sum::<u64>() > MAX_COUNT {
            return Err(Error::Data(format!("a merge takes at most {MAX_ROWS} cells and 2^53 rows; use wider cells")));
        }
        let (keys, places) = keys.distinct_of_runs();
        let (mut whole, mut rest) = (Self::vacant(first.grid.clone(), keys, first.attributes), &places[..]);
        let add = |part: &&Self| {
            let places = rest.split_off(..part.len()).unwrap_or_default();
            whole.add_cells(places, part);
            places.to_vec()
        };
        let places = parts.iter().map(add).collect();
        Ok((whole, places))
    }

    /// The level above, whose cells are twice as wide, and the children of each of those.
    pub(crate) fn parents(&self) -> (Self, Groups) {
        let grid = self.grid.coarser();
        let mut keys = Keys::new(grid.intervals());
        (0..self.len()).for_each(|cell| keys.push(self.keys.indices(cell).map(|index| index / 2)));
        let (keys, places) = keys.distinct();
        let mut parents = Self::vacant(grid, keys, self.attributes);
        parents.add_cells(&places, self);
        let children = Groups::new(0.., &places, parents.len());
        (parents, children)
    }

    /// Takes sorted, distinct keys and their counts.
    pub(crate) fn counted(grid: Grid, keys: Keys, counts: Vec<u64>) -> Self {
        Self { grid, keys, counts, attributes: 0, summaries: Vec::new() }
    }

    fn vacant(grid: Grid, keys: Keys, attributes: usize) -> Self {
        let (counts, summaries) = (vec![0; keys.len()], vec![Summary::EMPTY; keys.len() * attributes]);
        Self { grid, keys, counts, attributes, summaries }
    }

    fn add_rows(&mut self, cell_of_row: &[u32], values: &[f64]) {
        cell_of_row.iter().for_each(|&cell| self.counts[cell as usize] += 1);
        for (&cell, row) in cell_of_row.iter().zip(values.chunks_exact(self.attributes.max(1))) {
            let summaries = &mut self.summaries[cell as usize * self.attributes..];
            summaries.iter_mut().zip(row).for_each(|(summary, &value)| summary.add(value));
        }
    }

    fn add_cells(&mut self, places: &[u32], part: &Self) {
        for (cell, &place) in places.iter().enumerate() {
            self.counts[place as usize] += part.counts[cell];
            let summaries = &mut self.summaries[place as usize * self.attributes..];
            summaries.iter_mut().zip(part.summaries(cell)).for_each(|(whole, part)| whole.merge(part));
        }
    }

    /// A copy of the given cells, which are ascending.
    pub(crate) fn select(&self, cells: &[u32]) -> Self {
        Self {
            grid: self.grid.clone(),
            keys: self.keys.select(cells),
            counts: cells.iter().map(|&cell| self.counts[cell as usize]).collect(),
            attributes: self.attributes,
            summaries: cells.iter().flat_map(|&cell| self.summaries(cell as usize)).copied().collect(),
        }
    }

    /// The grid that the cells belong to.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// The number of rows in each cell.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The number of rows in all the cells.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The number of attributes.
    pub fn attributes(&self) -> usize {
        self.attributes
    }

    /// The interval of a cell along each column. Panics if there is no such cell.
    pub fn index(&self, cell: usize) -> impl ExactSizeIterator<Item = u32> + '_ {
        self.keys.indices(cell)
    }

    /// The sides of a cell's box. Panics if there is no such cell.
    pub fn sides(&self, cell: usize) -> impl ExactSizeIterator<Item = Interval> + '_ {
        self.grid.axes().iter().zip(self.index(cell)).map(|(axis, index)| axis.span(index, index))
    }

    /// A cell's summary of each attribute. Panics if there is no such cell.
    pub fn summaries(&self, cell: usize) -> &[Summary] {
        &self.summaries[cell * self.attributes..][..self.attributes]
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Saved {
    format: clus_core::FormatVersion,
    grid: Grid,
    indices: Vec<u32>,
    counts: Vec<u64>,
    attributes: u32,
    summaries: Vec<Summary>,
}

#[cfg(feature = "serde")]
impl From<Cells> for Saved {
    fn from(cells: Cells) -> Self {
        let indices = (0..cells.len()).flat_map(|cell| cells.index(cell)).collect();
        let Cells { grid, counts, attributes, summaries, .. } = cells;
        Self { format: clus_core::FormatVersion, grid, indices, counts, attributes: attributes as u32, summaries }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Saved> for Cells {
    type Error = Error;

    fn try_from(Saved { grid, indices, counts, attributes, summaries, .. }: Saved) -> Result<Self> {
        let (mut keys, attributes) = (Keys::new(grid.intervals()), attributes as usize);
        indices.chunks(grid.dims()).for_each(|cell| keys.push(cell.iter().copied()));
        let is_inside = |cell: &[u32]| cell.iter().zip(grid.intervals()).all(|(&index, intervals)| index < intervals);
        let is_sound = indices.len() == counts.len() * grid.dims()
            && summaries.len() == counts.len().saturating_mul(attributes)
            && indices.chunks(grid.dims()).all(is_inside)
            && indices.chunks(grid.dims()).is_sorted_by(|a, b| a < b)
            && !counts.contains(&0)
            && counts.iter().fold(0, |total: u64, &count| total.saturating_add(count)) <= MAX_COUNT
            && summaries.iter().all(|it| it.min <= it.max && it.moments.weight > 0.0 && it.moments.squares >= 0.0);
        let cells = is_sound.then_some(Self { grid, keys, counts, attributes, summaries });
        cells.ok_or_else(|| Error::Model("its table of cells is impossible".into()))
    }
}
