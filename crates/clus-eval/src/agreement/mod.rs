//! How well two labellings of the same rows agree. Every score comes from their contingency table, of which only the
//! occupied cells are kept, so memory is linear however many groups there are.

mod chance;
mod information;

use std::hash::Hash;

use clus_core::{Error, Result};
use foldhash::HashMap;

pub(crate) use self::information::entropy;
pub use self::information::{Average, VMeasure};

/// How many rows each pair of groups shares. Groups are numbered by first appearance, and noise is one of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contingency {
    len: usize,
    sides: [Side; 2],
    cells: Vec<Cell>,
}

/// The rows that a class of the first labelling shares with a cluster of the second.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// The group in the first labelling.
    pub class: usize,
    /// The group in the second.
    pub cluster: usize,
    /// How many rows; at least 1.
    pub count: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Side {
    sizes: Vec<usize>,
    first_rows: Vec<usize>,
}

impl Side {
    /// Counts `count` rows with this label, of which `row` is the first, and returns their group.
    fn add<T: Hash + Eq>(&mut self, groups: &mut HashMap<T, usize>, label: T, row: usize, count: usize) -> usize {
        let group = *groups.entry(label).or_insert(self.sizes.len());
        if group == self.sizes.len() {
            self.sizes.push(0);
            self.first_rows.push(row);
        }
        self.sizes[group] += count;
        group
    }
}

impl Contingency {
    /// Counts the rows by their two labels, which may be of any type.
    pub fn new<A: Hash + Eq, B: Hash + Eq>(classes: &[A], clusters: &[B]) -> Result<Self> {
        Error::check_shape("labels in the second labelling, as in the first", classes.len(), clusters.len())?;
        let mut pairs = HashMap::default();
        for (row, pair) in classes.iter().zip(clusters).enumerate() {
            pairs.entry(pair).or_insert((row, 0)).1 += 1;
        }
        let mut pairs: Vec<(usize, usize)> = pairs.into_values().collect();
        pairs.sort_unstable();
        let mut sides = [Side::default(), Side::default()];
        let (mut class_groups, mut cluster_groups) = (HashMap::default(), HashMap::default());
        let cell = |(row, count): (usize, usize)| Cell {
            class: sides[0].add(&mut class_groups, &classes[row], row, count),
            cluster: sides[1].add(&mut cluster_groups, &clusters[row], row, count),
            count,
        };
        let cells = pairs.into_iter().map(cell).collect();
        Ok(Self { len: classes.len(), sides, cells })
    }

    /// The occupied cells, by first appearance.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The number of rows in each class, and in each cluster.
    pub fn sizes(&self) -> [&[usize]; 2] {
        self.sides.each_ref().map(|side| &side.sizes[..])
    }

    /// The first row of each class, and of each cluster. Its label names the group.
    pub fn first_rows(&self) -> [&[usize]; 2] {
        self.sides.each_ref().map(|side| &side.first_rows[..])
    }

    /// The share of the pairs of rows on which both agree, corrected so that chance gives 0 (Hubert and Arabie).
    pub fn adjusted_rand(&self) -> f64 {
        let ([first, second], both, all) = (self.pairs_within(), self.pairs_within_both(), pairs(self.len));
        if first == both && second == both {
            return 1.0;
        }
        2.0 * (both * all - first * second) as f64 / ((first + second) * all - 2 * first * second) as f64
    }

    /// The geometric mean of precision and recall over the pairs of rows that share a group.
    pub fn fowlkes_mallows(&self) -> f64 {
        match self.pairs_within_both() {
            0 => 0.0,
            both => self.pairs_within().iter().map(|&pairs| (both as f64 / pairs as f64).sqrt()).product(),
        }
    }

    fn pairs_within(&self) -> [i128; 2] {
        self.sizes().map(|sizes| sizes.iter().copied().map(pairs).sum())
    }

    fn pairs_within_both(&self) -> i128 {
        self.cells.iter().map(|cell| pairs(cell.count)).sum()
    }
}

fn pairs(count: usize) -> i128 {
    count as i128 * (count as i128 - 1) / 2
}
