//! The two passes of a fit over rows in blocks: one finds the box, and one counts its cells.

use clus_core::blocks::{Block, Engine, Pass};
use clus_core::{Control, Result};

use crate::{Bounds, Cells, Grid};

/// The pass that finds the smallest box round the rows.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Enclose;

impl Pass for Enclose {
    type Partial = Bounds;

    fn partial(&self, block: &Block<'_>, _: &Control) -> Result<Bounds> {
        Ok(Bounds::of(&block.points))
    }

    fn merge(&self, earlier: Bounds, later: Bounds) -> Result<Bounds> {
        earlier.merge(later)
    }
}

/// The pass that counts the rows in each cell of a grid.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Count(Grid);

impl Pass for Count {
    type Partial = Cells;

    fn partial(&self, block: &Block<'_>, control: &Control) -> Result<Cells> {
        Ok(Cells::count(&self.0, &block.points.erased(), None, control)?.0)
    }

    fn merge(&self, earlier: Cells, later: Cells) -> Result<Cells> {
        earlier.merge(&later)
    }
}

/// An engine that runs both passes.
pub trait GridEngine: Engine<Enclose> + Engine<Count> {}

impl<E: Engine<Enclose> + Engine<Count>> GridEngine for E {}

/// The cells of the grid that `lay` puts over the given bounds, or else over those of the rows.
pub(crate) fn count(
    engine: &impl GridEngine,
    bounds: Option<&Bounds>,
    lay: impl FnOnce(&Bounds) -> Result<Grid>,
    control: &Control,
) -> Result<Cells> {
    let bounds = bounds.cloned().map_or_else(|| engine.run(&Enclose, control), Ok)?;
    engine.run(&Count(lay(&bounds)?), control)
}
