//! Rousseeuw's silhouette: how much nearer an item is, on average, to its own cluster than to the next.
//!
//! The items are sorted by cluster and cut into blocks. Each item then meets the others in order, and needs only a
//! running sum, so memory is linear whatever the number of clusters. The tile of blocks (i, j) serves both, and runs
//! in wave i + j: a block meets its tiles in order, and no two tiles of a wave share a block.

use std::ops::Range;

use clus_core::{Control, Dissimilarity, Error, Labels, Result, Subset};
use clus_metric::vectorized;
use rayon::prelude::*;

use super::Groups;

/// The items in a block: a multiple of every kernel's tile width.
const BLOCK: usize = 384;
/// The rows of a tile that are measured at once, so that they stay in the cache.
const BAND: usize = 48;

/// The silhouettes of a clustering, from -1 to 1. Higher is better, and round clusters score best.
#[derive(Debug, Clone, PartialEq)]
pub struct Silhouette {
    /// One per item: 0 for an item alone in its cluster, and NaN for noise.
    pub values: Vec<f64>,
    /// The mean over the items that are not noise.
    pub mean: f64,
}

/// The silhouette of each item, in quadratic time and linear memory. Noise takes no part.
pub fn silhouette(items: &dyn Dissimilarity, labels: &Labels, control: &Control) -> Result<Silhouette> {
    let groups = Groups::to_compare(labels, items.len(), "the silhouette")?;
    let (sorted, len) = (Subset::of(items, &groups.rows), groups.rows.len());
    let mut blocks: Vec<_> = (0..len).step_by(BLOCK).map(|at| Block::new(at..len.min(at + BLOCK), &groups)).collect();
    let count = blocks.len();
    let stage = control.stage("silhouette", count * (count + 1) / 2);
    for wave in 0..2 * count - 1 {
        let involved = &mut blocks[wave.saturating_sub(count - 1)..=wave.min(count - 1)];
        let (earlier, later) = involved.split_at_mut(involved.len().div_ceil(2));
        let partners = later.iter_mut().rev().map(Some).chain([None]);
        let tiles: Vec<_> = earlier.iter_mut().zip(partners).collect();
        let run = |buffer: &mut Vec<f64>, (rows, columns): (&mut Block, _)| {
            rows.meet(columns, &*sorted, buffer, control).and_then(|()| stage.advance(1))
        };
        let failure = tiles.into_par_iter().map_init(Vec::new, run).find_map_first(Result::err);
        failure.map_or(Ok(()), Err)?;
    }

    let (mut values, mut total) = (vec![f64::NAN; items.len()], 0.0);
    for (&row, value) in groups.rows.iter().zip(blocks.iter().flat_map(Block::silhouettes)) {
        values[row] = value;
        total += value;
    }
    if total.is_nan() {
        return Err(Error::Data("the distances are too large to add up; scale the data down".into()));
    }
    Ok(Silhouette { values, mean: total / len as f64 })
}

/// The part of one cluster that lies in a block.
#[derive(Clone)]
struct Piece {
    cluster: usize,
    /// Counted from the block's start.
    items: Range<usize>,
    /// The size of the whole cluster.
    size: f64,
    ends_cluster: bool,
}

struct Block {
    items: Range<usize>,
    pieces: Vec<Piece>,
    sums: Sums,
}

/// What each item of a block has learnt so far.
struct Sums {
    /// The distances to the cluster that it is in the middle of meeting.
    open: Vec<f64>,
    /// The distances to its own cluster.
    own: Vec<f64>,
    /// The least mean distance to another cluster.
    nearest: Vec<f64>,
}

impl Sums {
    /// Ends the meeting of `items`, which are in the cluster `own`, with the cluster of `met`.
    #[inline(always)]
    fn close(&mut self, items: Range<usize>, own: usize, met: &Piece) {
        for item in items {
            let sum = std::mem::take(&mut self.open[item]);
            match own == met.cluster {
                true => self.own[item] = sum,
                false => self.nearest[item] = self.nearest[item].min(sum / met.size),
            }
        }
    }
}

impl Block {
    fn new(items: Range<usize>, groups: &Groups) -> Self {
        let bounds = &groups.bounds;
        let piece = |cluster: usize| Piece {
            cluster,
            items: bounds[cluster].max(items.start) - items.start..bounds[cluster + 1].min(items.end) - items.start,
            size: (bounds[cluster + 1] - bounds[cluster]) as f64,
            ends_cluster: bounds[cluster + 1] <= items.end,
        };
        let first = bounds.partition_point(|&bound| bound <= items.start) - 1;
        let pieces = (first..bounds.partition_point(|&bound| bound < items.end)).map(piece).collect();
        let len = items.len();
        let sums = Sums { open: vec![0.0; len], own: vec![0.0; len], nearest: vec![f64::INFINITY; len] };
        Self { items, pieces, sums }
    }

    /// Adds the distances to a later block to the sums of both, or with `None` those within this block.
    fn meet(
        &mut self,
        mut later: Option<&mut Self>,
        items: &dyn Dissimilarity,
        buffer: &mut Vec<f64>,
        control: &Control,
    ) -> Result<()> {
        let columns = later.as_ref().map_or(&self.items, |later| &later.items).clone();
        let rows: Vec<_> = self.items.clone().collect();
        let mut piece = 0;
        for band in rows.chunks(BAND) {
            buffer.resize(band.len() * columns.len(), 0.0);
            control.check()?;
            items.block(band, columns.clone(), buffer)?;
            vectorized!(_simd => for (row, line) in band.iter().zip(buffer.chunks_exact_mut(columns.len())) {
                let item = row - self.items.start;
                piece += usize::from(item == self.pieces[piece].items.end);
                let own = &self.pieces[piece];
                match &mut later {
                    Some(later) => later.add_column(line, own, item),
                    // Some metrics put an item at a distance from itself.
                    None => line[item] = 0.0,
                }
                for met in later.as_ref().map_or(&self.pieces, |later| &later.pieces) {
                    self.sums.open[item] += sum(&line[met.items.clone()]);
                    if met.ends_cluster {
                        self.sums.close(item..item + 1, own.cluster, met);
                    }
                }
            });
        }
        Ok(())
    }

    /// Adds the distances to `item`, of the piece `met` in an earlier block.
    #[inline(always)]
    fn add_column(&mut self, distances: &[f64], met: &Piece, item: usize) {
        for (open, distance) in self.sums.open.iter_mut().zip(distances) {
            *open += distance;
        }
        if met.ends_cluster && item + 1 == met.items.end {
            for own in &self.pieces {
                self.sums.close(own.items.clone(), own.cluster, met);
            }
        }
    }

    fn silhouettes(&self) -> impl Iterator<Item = f64> {
        let value = |item: usize, size: f64| {
            let (own, nearest) = (self.sums.own[item] / (size - 1.0), self.sums.nearest[item]);
            if size == 1.0 || own.max(nearest) == 0.0 { 0.0 } else { (nearest - own) / own.max(nearest) }
        };
        self.pieces.iter().flat_map(move |piece| piece.items.clone().map(move |item| value(item, piece.size)))
    }
}

/// Separate lanes let the compiler vectorise it.
#[inline(always)]
fn sum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<16>();
    let mut total = 0.0;
    if !chunks.is_empty() {
        let mut lanes = [0.0; 16];
        for chunk in chunks {
            for lane in 0..16 {
                lanes[lane] += chunk[lane];
            }
        }
        for width in [8, 4, 2, 1] {
            for lane in 0..width {
                lanes[lane] += lanes[lane + width];
            }
        }
        total = lanes[0];
    }
    for value in rest {
        total += value;
    }
    total
}
