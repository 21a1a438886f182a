//! Fits whose rows are held elsewhere, in blocks.
//!
//! Such a fit is a series of passes. A [`Pass`] makes a partial result from each block and merges them, and the fit
//! finishes the step from what is merged. An [`Engine`] only carries passes to the blocks and partial results back.

use crate::threads::OnThreads;
use crate::{Control, Error, Points, Result};

/// Consecutive rows of a larger input.
#[derive(Debug, Clone)]
pub struct Block<'a> {
    /// The number of the first row in the whole input.
    pub first: usize,
    /// The rows.
    pub points: Points<'a, f64>,
}

impl Block<'_> {
    /// The partial result of a pass. An error counts rows as the whole input does.
    pub fn partial<P: Pass>(&self, pass: &P, control: &Control) -> Result<P::Partial> {
        pass.partial(self, control).map_err(|error| match error {
            Error::Row { row, problem } => Error::Row { row: self.first + row, problem },
            other => other,
        })
    }

    /// The place in this block of a row of the whole input.
    pub fn place_of(&self, row: usize) -> Option<usize> {
        row.checked_sub(self.first).filter(|&place| place < self.points.len())
    }
}

/// One reading of all the rows. It keeps no state, so a block may be read again after a failure.
pub trait Pass: Sync {
    /// What is learnt of some rows.
    type Partial: Send;

    /// Reads one block.
    fn partial(&self, block: &Block<'_>, control: &Control) -> Result<Self::Partial>;

    /// Joins the results of some rows and of those that follow them.
    fn merge(&self, earlier: Self::Partial, later: Self::Partial) -> Result<Self::Partial>;

    /// Joins one or more results, which are in the order of their rows.
    fn merge_all(&self, mut parts: Vec<Self::Partial>) -> Result<Self::Partial> {
        if parts.len() <= 1 {
            return parts.pop().ok_or(Error::Empty("rows"));
        }
        let later = parts.split_off(parts.len() / 2);
        self.merge(self.merge_all(parts)?, self.merge_all(later)?)
    }
}

/// The size of an input in blocks.
pub trait Shape {
    /// The rows of all blocks together; at least 1.
    fn rows(&self) -> usize;

    /// The columns of each block.
    fn dims(&self) -> usize;
}

/// What holds the blocks, and runs passes of the type `P` over them.
pub trait Engine<P: Pass>: Shape {
    /// The merged result of all blocks.
    fn run(&self, pass: &P, control: &Control) -> Result<P::Partial>;
}

/// The plainest engine: blocks in memory, which threads read.
#[derive(Debug, Clone)]
pub struct InMemory<'a>(Vec<Block<'a>>);

impl<'a> InMemory<'a> {
    /// Cuts `points` into blocks of `block_rows` rows.
    pub fn new(points: &'a Points<'_, f64>, block_rows: usize) -> Result<Self> {
        Error::check_positive("the rows of a block", block_rows)?;
        let block =
            |(at, values)| Ok(Block { first: at * block_rows, points: Points::from_rows(values, points.dims())? });
        let parts = points.values().chunks(block_rows.saturating_mul(points.dims()));
        parts.enumerate().map(block).collect::<Result<_>>().map(Self)
    }
}

impl Shape for InMemory<'_> {
    fn rows(&self) -> usize {
        self.0.iter().map(|block| block.points.len()).sum()
    }

    fn dims(&self) -> usize {
        self.0[0].points.dims()
    }
}

impl<P: Pass> Engine<P> for InMemory<'_> {
    fn run(&self, pass: &P, control: &Control) -> Result<P::Partial> {
        pass.merge_all(self.0.iter().par_try_map(|block| block.partial(pass, control))?)
    }
}
