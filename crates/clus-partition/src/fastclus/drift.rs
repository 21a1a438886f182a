//! Drift: one pass in which each row moves its nearest seed to the running mean of the rows assigned so far.

use clus_core::{Control, Moments, Result};

use super::FastClus;
use super::model::is_measurable;
use super::observations::Observations;
use super::seeds::Seeds;

/// The rows that a seed has taken in.
#[derive(Clone)]
struct Taken {
    frequency: f64,
    columns: Vec<Moments>,
}

/// Moves the seeds, and returns the frequency of each.
pub(super) fn drift(
    options: &FastClus,
    rows: &Observations<'_>,
    seeds: &mut Seeds,
    control: &Control,
) -> Result<Vec<f64>> {
    let mut taken = vec![Taken { frequency: 0.0, columns: vec![Moments::default(); rows.dims()] }; seeds.len()];
    let mut keys = Vec::new();
    for (at, row) in
        rows.rows().enumerate().filter(|&(at, row)| rows.mass(at) > 0.0 && is_measurable(row, options.nomiss))
    {
        control.check()?;
        let (mut seed, key) = seeds.measure(row, &mut keys);
        if options.strict.is_some_and(|limit| options.least.distance(key, row) > limit) {
            continue;
        }
        taken[seed].frequency += rows.frequency(at);
        let cells = taken[seed].columns.iter_mut().zip(row).filter(|(_, value)| !value.is_nan());
        cells.for_each(|(column, &value)| column.add(value, rows.mass(at)));
        move_to_mean(seeds, seed, &taken[seed]);
        // The seeds began over the radius apart, so only the one that moved can be within it of another.
        while options.merge
            && seeds.len() > 1
            && let (other, key) = seeds.measure_seed(seed, &mut keys)
            && options.least.root(key) <= options.radius
        {
            let gone = taken.remove(seed.max(other));
            seeds.remove(seed.max(other));
            seed = seed.min(other);
            taken[seed].frequency += gone.frequency;
            taken[seed].columns.iter_mut().zip(&gone.columns).for_each(|(column, part)| column.merge(part));
            move_to_mean(seeds, seed, &taken[seed]);
        }
    }
    Ok(taken.iter().map(|taken| taken.frequency).collect())
}

fn move_to_mean(seeds: &mut Seeds, seed: usize, taken: &Taken) {
    let mut mean = seeds.get(seed);
    let known = mean.iter_mut().zip(&taken.columns).filter(|(_, column)| column.weight > 0.0);
    known.for_each(|(mean, column)| *mean = column.mean);
    seeds.set(seed, &mean);
}
