//! One round over all rows, as shards that each keep their own labels, bounds and sums.
//!
//! A shard needs only the centres, and yields means that merge. The cut into shards depends on the input alone, and
//! they merge in order, so the number of threads changes nothing.

use clus_core::{Control, Points, Result};
use clus_index::engine::{BoxTree, LEAF, Node};
use clus_metric::engine::simd::Lane;
use rayon::prelude::*;

use super::means::ClusterMeans;
use super::tally::Tally;
use crate::nearest::{Bounds, Centres, Filter, Move, Sketched};

/// How rows find their centres. Both ways give the same labels.
pub(super) enum Method {
    Bounds,
    Filter(BoxTree),
}

impl Method {
    /// The tree repays its building where many rows share each of many centres, for many rounds.
    pub fn choose<F: Lane>(rows: &Sketched<'_, F>, clusters: usize, max_iter: usize) -> Self {
        let points = rows.points;
        let suits_tree =
            points.dims() <= Filter::MOST_DIMS && points.len() >= 2048 && clusters.saturating_mul(max_iter) >= 256;
        if suits_tree { Self::Filter(BoxTree::new(&points.erased())) } else { Self::Bounds }
    }
}

/// The rows that one thread assigns at a time.
enum Block<'a> {
    Bounds(Bounds),
    Filter(Filter<'a>),
}

impl Block<'_> {
    /// Each row and its label.
    fn members(&self) -> Box<dyn Iterator<Item = (u32, u32)> + '_> {
        match self {
            Self::Bounds(block) => Box::new(block.rows().map(|row| row as u32).zip(block.labels().iter().copied())),
            Self::Filter(block) => Box::new(block.rows().iter().copied().zip(block.labels().iter().copied())),
        }
    }
}

struct Shard<'a, F: Lane> {
    blocks: Vec<Block<'a>>,
    tally: Tally<'a, F>,
}

pub(super) struct Shards<'a, F: Lane> {
    rows: &'a Sketched<'a, F>,
    centres: Centres<F>,
    shards: Vec<Shard<'a, F>>,
}

impl<'a, F: Lane> Shards<'a, F> {
    pub fn new(
        rows: &'a Sketched<'a, F>,
        weights: Option<&'a [f64]>,
        method: &'a Method,
        start: Points<'static, F>,
        control: &Control,
    ) -> Result<Self> {
        let (points, clusters) = (rows.points, start.len());
        let centres = Centres::new(rows, start, control)?;
        let blocks: Vec<Block<'_>> = match method {
            Method::Filter(tree) => {
                subtrees(tree.root()).into_iter().map(|top| Block::Filter(Filter::new(tree, top))).collect()
            }
            Method::Bounds => {
                let size = Bounds::block_rows(points);
                let block = |first: usize| Block::Bounds(Bounds::new(first..points.len().min(first + size), &centres));
                (0..points.len()).step_by(size).map(block).collect()
            }
        };
        // With 32 rows to a cluster, a shard's sums stay small beside its rows.
        let shard_count = points.len().div_ceil((32 * clusters).max(16_384));
        let blocks_per_shard = blocks.len().div_ceil(shard_count);
        let (mut blocks, mut shards) = (blocks.into_iter(), Vec::new());
        while blocks.len() > 0 {
            let blocks = blocks.by_ref().take(blocks_per_shard).collect();
            shards.push(Shard { blocks, tally: Tally::new(points, weights, clusters) });
        }
        Ok(Self { rows, centres, shards })
    }

    pub fn centres(&self) -> &Points<'static, F> {
        &self.centres.points
    }

    pub fn move_centres(&mut self, centres: Points<'static, F>, control: &Control) -> Result<()> {
        self.centres.move_to(self.rows, centres, control)
    }

    /// Assigns every row to its nearest centre, and returns the means of the clusters.
    pub fn assign(&mut self, control: &Control) -> Result<ClusterMeans> {
        let (rows, centres) = (self.rows, &self.centres);
        let is_filtered = matches!(self.shards[0].blocks[0], Block::Filter(_));
        let widened = is_filtered.then(|| centres.points.scaled::<f64>(1.0)).transpose()?;
        let assign = |block: &mut Block<'_>| match block {
            Block::Bounds(block) => block.assign(rows, centres, control),
            Block::Filter(block) => {
                control.check().map(|()| block.assign(widened.as_ref().expect("made for the filter")))
            }
        };
        // Handing a few microseconds of work to another thread costs more than it saves.
        let least_blocks = if rows.points.values().len() * centres.points.len() < 1 << 22 { 8 } else { 1 };
        self.shards.par_iter_mut().try_for_each(|shard| {
            let moves: Vec<Vec<Move>> =
                shard.blocks.par_iter_mut().with_min_len(least_blocks).map(assign).collect::<Result<_>>()?;
            moves.iter().for_each(|moves| shard.tally.apply(moves));
            if shard.tally.has_lost_digits() {
                shard.tally.recount(shard.blocks.iter().flat_map(Block::members));
            }
            Ok(())
        })?;
        let mut means = ClusterMeans::new(centres.points.len(), centres.points.dims());
        self.shards.iter().for_each(|shard| shard.tally.merge_into(&mut means));
        Ok(means)
    }

    pub fn labels(&self) -> Vec<u32> {
        let mut labels = vec![0; self.rows.points.len()];
        for block in self.shards.iter().flat_map(|shard| &shard.blocks) {
            block.members().for_each(|(row, label)| labels[row as usize] = label);
        }
        labels
    }
}

/// Cuts a tree into subtrees of up to 8,192 rows.
fn subtrees(node: Node) -> Vec<Node> {
    match node.children() {
        Some(children) if node.leaves().len() * LEAF > 8192 => children.into_iter().flat_map(subtrees).collect(),
        _ => vec![node],
    }
}
