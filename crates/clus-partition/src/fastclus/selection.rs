//! Seed selection: one pass in which a row becomes a seed, or replaces one, if that spreads the seeds out.
//!
//! Each seed remembers its nearest other seed, so a row costs one distance per seed, and no matrix is kept.

use clus_core::{Control, Result};

use super::seeds::{Seeds, lowest};
use super::{FastClus, Replace};

struct Selection {
    seeds: Seeds,
    /// For each seed, the nearest other seed (the lowest on a tie) and its key.
    neighbours: Vec<(usize, f64)>,
    /// The key of the closest two seeds, the higher of them, and the lower: the least such triple.
    closest: (f64, usize, usize),
}

/// The seeds among some complete rows, and the least distance between two of them.
pub(super) fn select<'a>(
    options: &FastClus,
    rows: impl Iterator<Item = &'a [f64]>,
    dims: usize,
    control: &Control,
) -> Result<(Seeds, f64)> {
    let seeds = Seeds::new(dims, options.least);
    let mut selection = Selection { seeds, neighbours: Vec::new(), closest: (f64::INFINITY, 0, 0) };
    let mut keys = Vec::new();
    for row in rows {
        control.check()?;
        let (count, (nearest, key)) = (selection.seeds.len(), selection.seeds.measure(row, &mut keys));
        if count > 0 && options.least.root(key) <= options.radius {
            continue;
        }
        if count < options.max_clusters {
            selection.seeds.push(row);
            selection.neighbours.push((count, f64::INFINITY));
            selection.renew(count);
        } else if matches!(options.replace, Replace::None | Replace::Random) {
            break;
        } else if let Some(seed) = selection.replaced(options.replace, nearest, &mut keys) {
            selection.seeds.set(seed, row);
            selection.renew(seed);
        }
    }
    Ok((selection.seeds, options.least.root(selection.closest.0)))
}

impl Selection {
    /// The seed that a row with these keys replaces, if any.
    fn replaced(&self, replace: Replace, nearest: usize, keys: &mut [f64]) -> Option<usize> {
        let (closest, high, low) = self.closest;
        if keys[nearest] > closest {
            let isolation = |seed: usize, partner: usize| {
                let mut others = Vec::new();
                self.seeds.measure_seed(seed, &mut others);
                others[partner] = keys[seed];
                lowest(&others).1
            };
            return Some(if isolation(low, high) < isolation(high, low) { low } else { high });
        }
        keys[nearest] = f64::INFINITY;
        (replace == Replace::Full && lowest(keys).1 > self.neighbours[nearest].1).then_some(nearest)
    }

    /// Brings the neighbours up to date after one seed has changed.
    fn renew(&mut self, changed: usize) {
        let (mut keys, mut scratch) = (Vec::new(), Vec::new());
        self.neighbours[changed] = self.seeds.measure_seed(changed, &mut keys);
        for (seed, neighbour) in self.neighbours.iter_mut().enumerate().filter(|(seed, _)| *seed != changed) {
            if (keys[seed], changed) <= (neighbour.1, neighbour.0) {
                *neighbour = (changed, keys[seed]);
            } else if neighbour.0 == changed {
                *neighbour = self.seeds.measure_seed(seed, &mut scratch);
            }
        }
        let pairs =
            self.neighbours.iter().enumerate().map(|(seed, &(other, key))| (key, seed.max(other), seed.min(other)));
        self.closest = pairs.fold((f64::INFINITY, 0, 0), |least, pair| if pair < least { pair } else { least });
    }
}
