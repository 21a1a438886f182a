//! Answers a query from the top down.
//!
//! A cell is dropped only where none below it can match: it has too few rows, lies outside the region, or has an
//! attribute wholly out of range. So the answer is that of judging every cell of the last level.

use clus_core::{Control, Error, Result};

use super::query::{Members, Range};
use super::rows::Rows;
use super::{Answer, Query, StingModel};
use crate::regions::Regions;

/// A count this near to a density meets it. In binary, 100 rows to the unit in a cell of 0.1 by 0.1 are just over 1.
const ROUNDING: f64 = 1e-12;

pub(super) struct Descent<'a> {
    model: &'a StingModel,
    query: &'a Query,
    control: &'a Control,
    ranges: Vec<Range>,
    /// The level whose cells are judged, and the rows that one of them needs.
    last: usize,
    least: u64,
    cells_visited: usize,
    rows_read: usize,
}

impl<'a> Descent<'a> {
    pub fn new(model: &'a StingModel, query: &'a Query, control: &'a Control) -> Result<Self> {
        let last = query.level.unwrap_or(model.depth());
        let cells = model.cells(last)?;
        let ranges = query.checked_ranges(cells.grid.dims(), cells.attributes())?;
        let by_density = (query.density * cells.grid.cell_volume() * (1.0 - ROUNDING)).ceil() as u64;
        let least = query.min_points.unwrap_or(model.min_points).max(by_density);
        Ok(Self { model, query, control, ranges, last, least, cells_visited: 0, rows_read: 0 })
    }

    pub fn answer(mut self) -> Result<Answer> {
        let (regions, cells) = self.regions()?;
        let members = self.model.rows.as_ref().map(|rows| self.members(rows, &regions, &cells));
        Ok(Answer { regions, cells_visited: self.cells_visited, rows_read: self.rows_read, members })
    }

    /// The regions, and the places of their cells in the last level.
    pub fn regions(&mut self) -> Result<(Regions, Vec<u32>)> {
        let mut open = vec![0];
        for level in 0..=self.last {
            self.control.check()?;
            if level > 0 {
                let children = &self.model.children[level - 1];
                open = open.iter().flat_map(|&cell| children.get(cell as usize)).copied().collect();
            }
            self.cells_visited += open.len();
            open.retain(|&cell| self.may_match(level, cell as usize));
        }
        open.sort_unstable();
        let mut matching = Vec::new();
        for cell in open {
            self.control.check()?;
            if self.has_share_in_range(cell as usize)? {
                matching.push(cell);
            }
        }
        Ok((Regions::connect(self.model.levels[self.last].select(&matching), self.control)?, matching))
    }

    fn may_match(&self, level: usize, cell: usize) -> bool {
        let cells = &self.model.levels[level];
        let reaches = |sides: &Vec<(f64, f64)>| {
            cells.grid.axes().iter().zip(cells.index(cell)).zip(sides).all(|((axis, index), &(low, high))| {
                low <= axis.high && axis.low <= high && (axis.nearest(low)..=axis.nearest(high)).contains(&index)
            })
        };
        cells.counts[cell] >= self.least && !self.is_out(level, cell) && self.query.region.as_ref().is_none_or(reaches)
    }

    /// Whether no row of a cell can be in range.
    fn is_out(&self, level: usize, cell: usize) -> bool {
        let summaries = self.model.levels[level].summaries(cell);
        self.ranges.iter().any(|it| summaries[it.attribute].max < it.low || it.high < summaries[it.attribute].min)
    }

    /// Whether every row of a cell is in range.
    fn is_in(&self, level: usize, cell: usize) -> bool {
        let summaries = self.model.levels[level].summaries(cell);
        self.ranges.iter().all(|it| it.low <= summaries[it.attribute].min && summaries[it.attribute].max <= it.high)
    }

    fn has_share_in_range(&mut self, cell: usize) -> Result<bool> {
        let (cells, share) = (&self.model.levels[self.last], self.query.share);
        // The least and the greatest value belong to rows, so a share of 1 needs no more than these.
        let is_in = self.is_in(self.last, cell);
        if is_in || share == 1.0 {
            return Ok(is_in);
        }
        if self.query.exact {
            // A quotient meets the share where the decimals say so: 7 / 100 is 0.07, but 0.07 * 100 is above 7.
            return Ok(self.count_in_range(self.last, cell)? as f64 / cells.counts[cell] as f64 >= share);
        }
        let estimate = |range: &Range| cells.summaries(cell)[range.attribute].estimated_share(range.low, range.high);
        Ok(self.ranges.iter().map(estimate).product::<f64>() >= share)
    }

    fn count_in_range(&mut self, level: usize, cell: usize) -> Result<u64> {
        let model = self.model;
        if self.is_out(level, cell) {
            return Ok(0);
        }
        if self.is_in(level, cell) {
            return Ok(model.levels[level].counts[cell]);
        }
        if let Some(children) = model.children.get(level).map(|children| children.get(cell)) {
            self.cells_visited += children.len();
            return children.iter().map(|&child| self.count_in_range(level + 1, child as usize)).sum();
        }
        let Some(kept) = &model.rows else {
            return Err(Error::Data("the model keeps no rows to count; ask for an estimate, or a share of 1".into()));
        };
        self.rows_read += model.leaves().counts[cell] as usize;
        let is_in =
            |row: &&[f64]| self.ranges.iter().all(|it| (it.low <= row[it.attribute]) & (row[it.attribute] <= it.high));
        let rows = kept.of_leaf(cell).flat_map(|(_, values)| values.chunks_exact(model.leaves().attributes()));
        Ok(rows.filter(is_in).count() as u64)
    }

    fn members(&self, kept: &Rows, regions: &Regions, places: &[u32]) -> Members {
        let (mut rows, mut starts) = (Vec::with_capacity(regions.cells().total() as usize), vec![0]);
        for region in regions.iter() {
            region.cells().iter().for_each(|&cell| self.gather(kept, self.last, places[cell as usize], &mut rows));
            starts.push(rows.len());
        }
        Members { rows, starts, total: self.model.levels[0].total() as usize }
    }

    fn gather(&self, kept: &Rows, level: usize, cell: u32, rows: &mut Vec<u32>) {
        match self.model.children.get(level) {
            Some(children) => children.get(cell as usize).iter().for_each(|&it| self.gather(kept, level + 1, it, rows)),
            None => kept.of_leaf(cell as usize).for_each(|(numbers, _)| rows.extend(numbers)),
        }
    }
}
