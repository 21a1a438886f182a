//! The bottom-up search for dense units. Every projection of a dense unit is dense, so those of k columns are found
//! among the joins of those of k - 1.
//!
//! Candidates are never listed: a fine grid has far more of them than cells. Instead the cells of each dense unit are
//! counted along each column in which it has a candidate, so a subspace costs at most one step for each cell.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clus_core::{Control, Error, Result};
use rayon::prelude::*;

use super::units::{Pair, Units};
use super::{Clique, Subspace, mdl};
use crate::cells::Cells;
use crate::keys::Keys;
use crate::regions::Regions;

/// The columns of each subspace that has dense units, and the places of those among the units of its size.
type Level = BTreeMap<Vec<usize>, Vec<u32>>;

/// Every subspace in which some unit has `least` rows, from the fewest columns up.
pub(super) fn dense_subspaces(clique: &Clique, cells: &Cells, least: u64, control: &Control) -> Result<Vec<Subspace>> {
    let search = Search { clique, cells, least, control, units_found: AtomicUsize::new(0) };
    search.probe()?;
    let (mut units, mut level) = (Units::whole_space(), Level::from([(Vec::new(), vec![0])]));
    let (mut found, mut budget) = (Vec::new(), clique.max_subspaces);
    while !level.is_empty() {
        let columns = search.further_columns(&level, &mut budget)?;
        let counts;
        (units, counts) = search.dense_units(&units, &level, &columns)?;
        level = by_subspace(&units);
        if clique.mdl && units.size > 1 {
            let coverage = |places: &Vec<u32>| places.iter().map(|&unit| counts[unit as usize]).sum::<u64>();
            let least = mdl::least_coverage(level.values().map(coverage).collect(), control)?;
            level.retain(|_, places| coverage(places) >= least);
        }
        let connect = |(dims, places): (&Vec<usize>, &Vec<u32>)| search.connect(dims, places, &units, &counts);
        found.extend(level.par_iter().map(connect).collect::<Result<Vec<_>>>()?);
    }
    Ok(found)
}

struct Search<'a> {
    clique: &'a Clique,
    cells: &'a Cells,
    least: u64,
    control: &'a Control,
    units_found: AtomicUsize,
}

impl Search<'_> {
    /// A dense unit of k columns proves 2^k - 1 subspaces. Following the fullest one refuses many searches at once.
    fn probe(&self) -> Result<()> {
        let too_deep = self.clique.max_subspaces.saturating_add(1).ilog2() as usize + 1;
        if self.clique.mdl || self.cells.grid.dims() < too_deep {
            return Ok(());
        }
        let mut dims: Vec<_> = (0..self.cells.grid.dims()).collect();
        let mut inside: Vec<_> = (0..self.cells.len() as u32).collect();
        for _ in 0..too_deep {
            let fullest = self.dense_pairs(&inside, &dims)?.into_iter().max_by_key(|&(_, count)| count);
            let Some((pair, _)) = fullest else { return Ok(()) };
            dims.retain(|&dim| dim != pair.dim as usize);
            inside.retain(|&cell| self.cells.keys.index(cell as usize, pair.dim as usize) == pair.interval);
        }
        Err(over_budget("max_subspaces", self.clique.max_subspaces, "subspaces"))
    }

    /// For each subspace, the later columns that give one whose projections all have dense units.
    fn further_columns(&self, level: &Level, budget: &mut usize) -> Result<Vec<Vec<usize>>> {
        let subspaces: Vec<_> = level.keys().collect();
        let columns = |(place, dims): (usize, &&Vec<usize>)| {
            self.control.check()?;
            let columns: Vec<_> = match dims.split_last() {
                None => (0..self.cells.grid.dims()).collect(),
                Some((_, shared)) => {
                    let partners = subspaces[place + 1..].iter().take_while(|other| other.starts_with(shared));
                    let has_projections = |&dim: &usize| {
                        let without = |skip: usize| [&dims[..skip], &dims[skip + 1..], &[dim]].concat();
                        (0..shared.len()).all(|skip| level.contains_key(&without(skip)))
                    };
                    partners.map(|other| other[shared.len()]).filter(has_projections).collect()
                }
            };
            let left = budget.checked_sub(columns.len());
            *budget = left.ok_or_else(|| over_budget("max_subspaces", self.clique.max_subspaces, "subspaces"))?;
            Ok(columns)
        };
        subspaces.iter().enumerate().map(columns).collect()
    }

    /// The dense units with one more column than `units`, in order, and their counts.
    fn dense_units(&self, units: &Units, level: &Level, columns: &[Vec<usize>]) -> Result<(Units, Vec<u64>)> {
        let mut columns_of = vec![&[][..]; units.len];
        for (places, columns) in level.values().zip(columns) {
            places.iter().for_each(|&unit| columns_of[unit as usize] = columns);
        }
        let growing: Vec<_> = (0..units.len as u32).filter(|&unit| !columns_of[unit as usize].is_empty()).collect();
        let stage = self.control.stage("dense units extended", growing.len());
        let extend = |unit: u32, inside: &[u32]| {
            // Looking up a candidate costs about as much as counting this many cells.
            const CELLS_PER_LOOKUP: usize = 256;
            let is_open = |&dim: &usize| units.may_have_candidate(unit, dim as u32, inside.len() / CELLS_PER_LOOKUP);
            let dims: Vec<_> = columns_of[unit as usize].iter().copied().filter(is_open).collect();
            let dense = self.dense_pairs(inside, &dims)?;
            if self.units_found.fetch_add(dense.len(), Relaxed) + dense.len() > self.clique.max_units {
                return Err(over_budget("max_units", self.clique.max_units, "dense units"));
            }
            stage.advance(1).map(|()| dense.into_iter().map(|(pair, count)| (unit, pair, count)).collect())
        };
        let all: Vec<_> = (0..self.cells.len() as u32).collect();
        let found = units.walk(&growing, &self.cells.keys, &all, &extend)?;
        let mut larger = Units::new(units.size + 1);
        found.iter().for_each(|&(unit, pair, _)| larger.push(units.get(unit).iter().copied().chain([pair])));
        Ok((larger, found.iter().map(|found| found.2).collect()))
    }

    /// The intervals along `dims` in which the cells `inside` have enough rows, in order, with their counts.
    fn dense_pairs(&self, inside: &[u32], dims: &[usize]) -> Result<Vec<(Pair, u64)>> {
        let Cells { grid, keys, counts, .. } = self.cells;
        let (mut dense, mut sums, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        for dims in dims.chunk_by(|&a, &b| keys.fields()[a].word == keys.fields()[b].word) {
            self.control.check()?;
            let word = keys.fields()[dims[0]].word;
            entries.clear();
            entries.extend(inside.iter().map(|&cell| (keys.word(cell as usize, word), counts[cell as usize])));
            for &dim in dims {
                let (field, intervals) = (keys.fields()[dim], grid.axes()[dim].intervals as usize);
                let mut offer = |interval: u32, count: u64| {
                    if count >= self.least {
                        dense.push((Pair { dim: dim as u32, interval }, count));
                    }
                };
                if super::units::suits_a_table(intervals, inside.len()) {
                    sums.clear();
                    sums.resize(intervals, 0);
                    entries.iter().for_each(|&(word, count)| sums[field.index(word) as usize] += count);
                    sums.iter().zip(0..).for_each(|(&count, interval)| offer(interval, count));
                } else {
                    entries.sort_unstable_by_key(|entry| field.index(entry.0));
                    for same in entries.chunk_by(|a, b| field.index(a.0) == field.index(b.0)) {
                        offer(field.index(same[0].0), same.iter().map(|entry| entry.1).sum());
                    }
                }
            }
        }
        Ok(dense)
    }

    fn connect(&self, dims: &[usize], places: &[u32], units: &Units, counts: &[u64]) -> Result<Subspace> {
        let grid = self.cells.grid.projected(dims);
        let mut keys = Keys::new(grid.intervals());
        places.iter().for_each(|&unit| keys.push(units.get(unit).iter().map(|pair| pair.interval)));
        let dense = Cells::counted(grid, keys, places.iter().map(|&unit| counts[unit as usize]).collect());
        Ok(Subspace { dims: dims.to_vec(), regions: Regions::connect(dense, self.control)? })
    }
}

fn by_subspace(units: &Units) -> Level {
    let (mut level, places) = (Level::new(), Vec::from_iter(0..units.len as u32));
    let dims = |unit: u32| units.get(unit).iter().map(|pair| pair.dim as usize);
    for run in places.chunk_by(|&a, &b| dims(a).eq(dims(b))) {
        level.entry(dims(run[0]).collect()).or_default().extend(run);
    }
    level
}

fn over_budget(name: &str, limit: usize, what: &str) -> Error {
    Error::Data(format!(
        "the search needs more than {limit} {what}; raise threshold or min_points, use fewer columns, prune by MDL, \
         keep to the full space, or raise {name}"
    ))
}
