//! The cells of a grid, as their shadows on the two columns in view.

use std::collections::HashSet;

use clus_core::{Error, Result};

use crate::draw::{Chart, Colour, Mark, Pen};
use crate::layout::{Column, View};
use crate::thinning::sample;

/// Each takes about 110 bytes of SVG.
const MOST_CELLS: usize = 6000;
/// The share of an axis that stands for all of it in a cell. It lies within the axis' margin.
const STRIP: f64 = 0.03;

/// A box that belongs to a cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    /// The label of the cluster.
    pub cluster: usize,
    /// A column with the low and the high edge along it. The box spans the whole of any other column.
    pub sides: Vec<(usize, f64, f64)>,
}

#[derive(Debug, Clone, Default)]
pub struct Tiles {
    /// Two opposite corners of each distinct shadow.
    shown: Vec<(Colour, [[f64; 2]; 2])>,
    total: usize,
    columns: usize,
}

impl Tiles {
    pub fn new(view: &View, cells: &mut dyn Iterator<Item = Cell>) -> Result<Self> {
        let &View::Columns { dims, x, y } = view else {
            return Err(Error::Data("cells can be drawn only on a layout of columns".into()));
        };
        let (mut seen, mut tiles) = (HashSet::new(), Vec::new());
        for cell in cells {
            let side = |column: Column| {
                let &(_, low, high) = cell.sides.iter().find(|side| side.0 == column.at)?;
                Some([column.show(low), column.show(high)])
            };
            let sides = [side(x), y.and_then(side)];
            let [across, up] = sides.map(|side| side.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]));
            let corners = [0, 1].map(|end| [across[end], up[end]]);
            if sides != [None; 2] && seen.insert((cell.cluster, corners.map(|corner| corner.map(f64::to_bits)))) {
                tiles.push((Colour::of_cluster(cell.cluster), corners));
            }
        }
        let shown = sample(tiles.len(), MOST_CELLS).into_iter().map(|at| tiles[at]).collect();
        Ok(Self { shown, total: tiles.len(), columns: dims })
    }

    pub fn corners(&self) -> impl Iterator<Item = &[f64; 2]> {
        self.shown.iter().flat_map(|(_, corners)| corners)
    }

    pub fn draw(&self, chart: &mut Chart) {
        // Bands across the whole frame would cross, and bury the other cells.
        let ends = [&chart.x, &chart.y].map(|axis| axis.low + STRIP * (axis.high - axis.low));
        let is_strip = |end: f64| self.columns > 1 && end == f64::INFINITY;
        let boxes = Vec::from_iter(self.shown.iter().map(|&(colour, [from, to])| {
            (colour, chart.rectangle(from, [0, 1].map(|axis| if is_strip(to[axis]) { ends[axis] } else { to[axis] })))
        }));
        chart.add_by_colour(boxes.clone(), |boxes, colour| Mark::Areas(boxes, colour.faded(20)));
        chart.add_by_colour(boxes, |boxes, colour| Mark::Lines(boxes, Pen::solid(colour.faded(50), 0.5)));
        if self.columns > 2 {
            chart.note(format!("2 of {} columns are shown.", self.columns));
        }
        if self.corners().flatten().any(|&end| is_strip(end)) {
            chart.note("Cells at an axis span the other one.");
        }
        if self.total > self.shown.len() {
            chart.note(format!("{} of {} cells are drawn.", self.shown.len(), self.total));
        }
    }
}
