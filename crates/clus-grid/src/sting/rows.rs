//! The rows of each leaf, which give a region its members and settle a query where statistics cannot.
//!
//! Each batch of rows is sorted by leaf and appended, so adding rows moves no others. A leaf is a chain of runs, one
//! from each batch that reached it.

use std::ops::Range;

use clus_core::Points;
use rayon::prelude::*;

use crate::cells::Cells;
use crate::groups::Groups;

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Batch {
    pub numbers: Vec<u32>,
    /// The attributes, row after row.
    pub values: Vec<f64>,
}

#[derive(Debug, Clone)]
struct Run {
    places: Range<u32>,
    earlier: u32,
}

const NO_RUN: u32 = u32::MAX;

#[derive(Debug, Clone)]
pub(super) struct Rows {
    all: Batch,
    attributes: usize,
    runs: Vec<Run>,
    /// The last run of each leaf.
    latest: Vec<u32>,
}

impl Rows {
    pub fn new(leaves: &Cells, leaf_of_row: &[u32], attributes: Option<&Points<'_, f64>>) -> Self {
        const CHUNK: usize = 1 << 12;
        let (numbers, width) = (Groups::new(0.., leaf_of_row, leaves.len()).into_items(), leaves.attributes());
        let mut values = vec![0.0; numbers.len() * width];
        if let Some(source) = attributes.map(Points::values) {
            values.par_chunks_mut(CHUNK * width).zip(numbers.par_chunks(CHUNK)).for_each(|(values, numbers)| {
                for column in 0..width {
                    let places = values.chunks_exact_mut(width).zip(numbers);
                    places.for_each(|(row, &number)| row[column] = source[number as usize * width + column]);
                }
            });
        }
        Self::of_sorted(Batch { numbers, values }, leaves)
    }

    fn of_sorted(all: Batch, leaves: &Cells) -> Self {
        let mut end = 0;
        let run = |&count: &u64| {
            end += count as u32;
            Run { places: end - count as u32..end, earlier: NO_RUN }
        };
        let runs = leaves.counts().iter().map(run).collect();
        Self { all, attributes: leaves.attributes(), runs, latest: (0..leaves.len() as u32).collect() }
    }

    /// The numbers and the attributes of a leaf's rows, in parts.
    pub fn of_leaf(&self, leaf: usize) -> impl Iterator<Item = (&[u32], &[f64])> {
        self.runs_of(leaf).map(|run| {
            let (start, end) = (run.places.start as usize, run.places.end as usize);
            (&self.all.numbers[start..end], &self.all.values[start * self.attributes..end * self.attributes])
        })
    }

    fn runs_of(&self, leaf: usize) -> impl Iterator<Item = &Run> {
        std::iter::successors(self.runs.get(self.latest[leaf] as usize), |run| self.runs.get(run.earlier as usize))
    }

    /// Appends `later`, numbered on from these rows. `places` says where the leaves of each go among the new `leaves`.
    pub fn merge(mut self, later: &Self, places: &[Vec<u32>], leaves: usize) -> Self {
        let (first, mut latest) = (self.all.numbers.len() as u32, vec![NO_RUN; leaves]);
        self.latest.iter().zip(&places[0]).for_each(|(&run, &place)| latest[place as usize] = run);
        for (leaf, &place) in places[1].iter().enumerate() {
            for Run { places, .. } in later.runs_of(leaf) {
                let earlier = std::mem::replace(&mut latest[place as usize], self.runs.len() as u32);
                self.runs.push(Run { places: first + places.start..first + places.end, earlier });
            }
        }
        self.all.numbers.extend(later.all.numbers.iter().map(|number| first + number));
        self.all.values.extend(&later.all.values);
        Self { latest, ..self }
    }
}

#[cfg(feature = "serde")]
impl Rows {
    /// All the rows, sorted by leaf.
    pub fn saved(&self) -> Batch {
        let parts = || (0..self.latest.len()).flat_map(|leaf| self.of_leaf(leaf));
        let numbers = parts().flat_map(|part| part.0).copied().collect();
        Batch { numbers, values: parts().flat_map(|part| part.1).copied().collect() }
    }

    pub fn load(batch: Batch, leaves: &Cells) -> clus_core::Result<Self> {
        let len = batch.numbers.len();
        let is_sound = len as u64 == leaves.total()
            && batch.values.len() == len * leaves.attributes()
            && batch.numbers.iter().all(|&number| (number as usize) < len);
        let rows = is_sound.then(|| Self::of_sorted(batch, leaves));
        rows.ok_or_else(|| clus_core::Error::Model("its rows do not fit its cells".into()))
    }
}
