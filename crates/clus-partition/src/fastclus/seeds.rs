//! Seeds that change one at a time, stored by column so that a row is measured against all of them in vectors.

use clus_core::{Points, Result};
use clus_metric::vectorized;

use super::Least;

pub(super) struct Seeds {
    pub least: Least,
    columns: Vec<Vec<f64>>,
}

impl Seeds {
    pub fn new(dims: usize, least: Least) -> Self {
        Self { least, columns: vec![Vec::new(); dims] }
    }

    pub fn of(points: &Points<'_, f64>, least: Least) -> Self {
        let mut seeds = Self::new(points.dims(), least);
        points.rows().for_each(|row| seeds.push(row));
        seeds
    }

    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    pub fn get(&self, seed: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[seed]).collect()
    }

    pub fn push(&mut self, row: &[f64]) {
        self.columns.iter_mut().zip(row).for_each(|(column, &value)| column.push(value));
    }

    pub fn set(&mut self, seed: usize, row: &[f64]) {
        self.columns.iter_mut().zip(row).for_each(|(column, &value)| column[seed] = value);
    }

    pub fn remove(&mut self, seed: usize) {
        for column in &mut self.columns {
            column.remove(seed);
        }
    }

    pub fn points(&self) -> Result<Points<'static, f64>> {
        Points::from_vec((0..self.len()).flat_map(|seed| self.get(seed)).collect(), self.columns.len())
    }

    /// Writes the key from `row` to each seed, and returns the nearest seed and its key.
    pub fn measure(&self, row: &[f64], keys: &mut Vec<f64>) -> (usize, f64) {
        keys.clear();
        keys.resize(self.len(), 0.0);
        // Naming the criterion in each arm takes its test out of the loop.
        vectorized!(_simd => match self.least {
            Least::Absolute => self.add_columns(Least::Absolute, row, keys),
            Least::Squares => self.add_columns(Least::Squares, row, keys),
            Least::Largest => self.add_columns(Least::Largest, row, keys),
        });
        lowest(keys)
    }

    /// Like [`measure`](Self::measure), from one seed to the others.
    pub fn measure_seed(&self, seed: usize, keys: &mut Vec<f64>) -> (usize, f64) {
        self.measure(&self.get(seed), keys);
        keys[seed] = f64::INFINITY;
        lowest(keys)
    }

    #[inline(always)]
    fn add_columns(&self, least: Least, row: &[f64], keys: &mut [f64]) {
        for (column, value) in self.columns.iter().zip(row) {
            for (key, seed) in keys.iter_mut().zip(column) {
                *key = least.add(*key, value - seed);
            }
        }
    }
}

/// The first of the least keys, and its value; infinity if there are none.
pub(super) fn lowest(keys: &[f64]) -> (usize, f64) {
    // As integers, keys keep their order and their minimum vectorises.
    let least = vectorized!(_simd => keys.iter().fold(f64::INFINITY.to_bits(), |least, key| least.min(key.to_bits())));
    (keys.iter().position(|key| key.to_bits() == least).unwrap_or(0), f64::from_bits(least))
}
