//! Joins cells that share a face into regions: CLIQUE's clusters in one subspace, and the answer to a STING query.

use std::cmp::Reverse;

use clus_core::{Control, Labels, NOISE, Points, Predict, Real, Result};
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;

use crate::cells::Cells;
use crate::cover::cover;
use crate::grid::Interval;
use crate::groups::Groups;
use crate::keys::Keys;
use crate::summary::Summary;

/// Chosen cells, joined where they share a face. Regions are numbered from the one with the most rows.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(into = "Cells", try_from = "Cells"))]
pub struct Regions {
    cells: Cells,
    region_of_cell: Vec<u32>,
    members: Groups,
    sizes: Vec<u64>,
}

impl Regions {
    pub(crate) fn connect(cells: Cells, control: &Control) -> Result<Self> {
        let mut sets = UnionFind::<u32>::new(cells.len());
        for (dim, intervals) in cells.grid.intervals().enumerate() {
            control.check()?;
            join_neighbours(&cells.keys, dim, intervals, &mut sets);
        }
        let roots = sets.into_labeling();
        let (mut sizes, mut order) = (vec![0; cells.len()], Vec::new());
        for (&root, count) in roots.iter().zip(&cells.counts) {
            if sizes[root as usize] == 0 {
                order.push(root as usize);
            }
            sizes[root as usize] += count;
        }
        order.sort_by_key(|&root| Reverse(sizes[root]));
        let mut numbers = vec![0; cells.len()];
        order.iter().zip(0..).for_each(|(&root, number)| numbers[root] = number);
        let region_of_cell: Vec<_> = roots.iter().map(|&root| numbers[root as usize]).collect();
        let members = Groups::new(0.., &region_of_cell, order.len());
        Ok(Self { cells, region_of_cell, members, sizes: order.iter().map(|&root| sizes[root]).collect() })
    }

    /// The number of regions.
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// Whether there are no regions.
    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// One region. Its methods panic if there is no such region.
    pub fn get(&self, number: usize) -> Region<'_> {
        Region { regions: self, number }
    }

    /// The regions in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Region<'_>> {
        (0..self.len()).map(|number| self.get(number))
    }

    /// The cells of all the regions.
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    /// The region of each of [`cells`](Self::cells).
    pub fn region_of_cell(&self) -> &[u32] {
        &self.region_of_cell
    }

    /// The region of each of some other cells, or noise. `dims` says which of their columns these regions span.
    pub(crate) fn label_cells(&self, cells: &Keys, dims: &[usize]) -> Vec<i32> {
        let label = |key: &mut Vec<u64>, cell: usize| {
            let indices = || dims.iter().map(|&dim| cells.index(cell, dim));
            let is_inside = indices().zip(self.cells.grid.intervals()).all(|(index, intervals)| index < intervals);
            let place = if is_inside { self.cells.keys.find(indices(), key) } else { None };
            place.map_or(NOISE, |place| self.region_of_cell[place] as i32)
        };
        let space = || vec![0; self.cells.keys.words()];
        (0..cells.len()).into_par_iter().with_min_len(1 << 12).map_init(space, label).collect()
    }
}

/// A step along a column keeps cells in order, so one sweep with two places finds all the neighbours along it.
fn join_neighbours(keys: &Keys, dim: usize, intervals: u32, sets: &mut UnionFind<u32>) {
    let (field, len, mut ahead) = (keys.fields()[dim], keys.len(), 0);
    for cell in (0..len).filter(|&cell| keys.index(cell, dim) + 1 < intervals) {
        let wanted = |word: usize| keys.word(cell, word) + if word == field.word { field.bits(1) } else { 0 };
        while ahead < len {
            let differing = (0..keys.words()).find(|&word| keys.word(ahead, word) != wanted(word));
            match differing {
                Some(word) if keys.word(ahead, word) > wanted(word) => break,
                Some(_) => {}
                None => drop(sets.union(cell as u32, ahead as u32)),
            }
            ahead += 1;
        }
    }
}

/// A row's label is the region that holds it, and noise if none does.
impl<F: Real> Predict<Points<'_, F>> for Regions {
    fn predict_with(&self, points: &Points<'_, F>, control: &Control) -> Result<Labels> {
        let dims: Vec<_> = (0..self.cells.grid.dims()).collect();
        self.cells.grid.label_rows(&points.erased(), control, &|cells| Ok(self.label_cells(cells, &dims)))
    }
}

#[cfg(feature = "serde")]
impl From<Regions> for Cells {
    fn from(regions: Regions) -> Self {
        regions.cells
    }
}

#[cfg(feature = "serde")]
impl TryFrom<Cells> for Regions {
    type Error = clus_core::Error;

    fn try_from(cells: Cells) -> Result<Self> {
        Self::connect(cells, &Control::new())
    }
}

/// One connected set of cells.
#[derive(Debug, Clone, Copy)]
pub struct Region<'a> {
    regions: &'a Regions,
    number: usize,
}

impl<'a> Region<'a> {
    /// Its place among its [`Regions`].
    pub fn number(&self) -> usize {
        self.number
    }

    /// The number of rows that were counted in it.
    pub fn size(&self) -> u64 {
        self.regions.sizes[self.number]
    }

    /// The places of its cells in [`Regions::cells`], ascending.
    pub fn cells(&self) -> &'a [u32] {
        self.regions.members.get(self.number)
    }

    /// The summary of each attribute over its rows.
    pub fn summaries(&self) -> Vec<Summary> {
        let mut whole = vec![Summary::EMPTY; self.regions.cells.attributes()];
        for &cell in self.cells() {
            let parts = self.regions.cells.summaries(cell as usize);
            whole.iter_mut().zip(parts).for_each(|(whole, part)| whole.merge(part));
        }
        whole
    }

    /// A few boxes, the largest first, whose union is exactly the region. They may overlap.
    pub fn boxes(&self, control: &Control) -> Result<Vec<Vec<Interval>>> {
        let Cells { grid, keys, .. } = &self.regions.cells;
        let boxes = cover(&keys.select(self.cells()), control)?;
        let sides = |ranges: Vec<(u32, u32)>| {
            grid.axes().iter().zip(ranges).map(|(axis, (first, last))| axis.span(first, last)).collect()
        };
        Ok(boxes.into_iter().map(sides).collect())
    }
}
