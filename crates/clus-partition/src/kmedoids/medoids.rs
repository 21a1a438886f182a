//! A set of medoids, with each item's nearest two, and what a swap would change.
//!
//! One pass over a candidate's row prices its swap with every medoid (Schubert and Rousseeuw, "Fast and eager
//! k-medoids clustering", 2021). Only items nearer to the candidate than to their second medoid need any work.
//!
//! A price is a difference of sums, so it may be off by rounding. A swap is therefore made only if the cost, summed
//! afresh, falls. That sum depends on the set of medoids alone, so no set recurs and every search ends.

use std::borrow::Cow;

use clus_core::threads::OnThreads;
use clus_core::{Control, Result};
use clus_metric::engine::memory::check_available;
use clus_metric::engine::simd::{Lane, Simd, SimdBase, SimdMask, lanes};
use clus_metric::vectorized;

use super::rows::Rows;

/// The candidates that share the tiles of one thread.
const GROUP: usize = 12;

pub(super) struct Medoids<'a, F: Lane> {
    rows: &'a Rows<'a, F>,
    /// The medoid in each slot, and its distances.
    pub items: Vec<usize>,
    distances: Vec<Cow<'a, [F]>>,
    is_medoid: Vec<bool>,
    /// For each item, the slot of its nearest medoid, and the two least distances.
    slot: Vec<u32>,
    nearest: Vec<F>,
    second: Vec<F>,
    /// What the cost would rise by if a slot were emptied.
    removal: Vec<f64>,
    cost: f64,
}

/// The change in cost if one candidate took each slot.
#[derive(Clone)]
pub(super) struct Prices {
    shared: f64,
    by_slot: Vec<f64>,
}

impl Prices {
    pub fn of(&self, slot: usize) -> f64 {
        self.shared + self.by_slot[slot]
    }

    pub fn best_slot(&self) -> usize {
        (1..self.by_slot.len()).fold(0, |best, slot| if self.by_slot[slot] < self.by_slot[best] { slot } else { best })
    }
}

impl<'a, F: Lane> Medoids<'a, F> {
    pub fn new(rows: &'a Rows<'a, F>, items: Vec<usize>, control: &Control) -> Result<Self> {
        let (len, count) = (rows.len(), items.len());
        let what = || format!("the distances from {count} medoids to {len} rows");
        check_available((len * size_of::<F>()) as u128 * count as u128, what, "use CLARA, or fewer clusters")?;
        let mut medoids = Self {
            rows,
            distances: items.iter().par_try_map(|&item| control.check().and_then(|()| rows.row(item)))?,
            is_medoid: vec![false; len],
            slot: vec![0; len],
            nearest: vec![F::default(); len],
            second: vec![F::default(); len],
            removal: vec![0.0; count],
            cost: 0.0,
            items,
        };
        medoids.items.iter().for_each(|&item| medoids.is_medoid[item] = true);
        (0..len).for_each(|item| medoids.rank(item));
        medoids.sum_removals();
        medoids.cost = medoids.cost_after(0, &medoids.distances[0]);
        Ok(medoids)
    }

    /// The number of items, medoids included.
    pub fn len(&self) -> usize {
        self.slot.len()
    }

    pub fn contains(&self, item: usize) -> bool {
        self.is_medoid[item]
    }

    /// The prices of each candidate.
    pub fn prices(&self, candidates: &[usize], control: &Control) -> Result<Vec<Prices>> {
        let of_group = |group: &[usize]| {
            control.check()?;
            let mut prices = vec![Prices { shared: 0.0, by_slot: self.removal.clone() }; group.len()];
            self.rows.scan(group, |at, first, part| match self.items.len() {
                1 => prices[at].shared += self.change_of_only_medoid(first, part),
                _ => vectorized!(simd => self.add_prices(simd, first, part, &mut prices[at])),
            })?;
            Ok(prices)
        };
        let groups = candidates.chunks(GROUP).par_try_map(of_group)?;
        Ok(groups.into_iter().flatten().collect())
    }

    /// Puts `candidate` in `slot` if that lowers the cost, and says whether it did.
    pub fn try_swap(&mut self, slot: usize, candidate: usize) -> Result<bool> {
        let row = self.rows.row(candidate)?;
        let cost = self.cost_after(slot, &row);
        if cost >= self.cost {
            return Ok(false);
        }
        self.is_medoid[self.items[slot]] = false;
        (self.is_medoid[candidate], self.items[slot], self.cost) = (true, candidate, cost);
        let old = std::mem::replace(&mut self.distances[slot], row);
        for (item, &old) in old.iter().enumerate() {
            let new = self.distances[slot][item];
            if old <= self.second[item] {
                self.rank(item);
            } else if new < self.nearest[item] {
                (self.slot[item], self.nearest[item], self.second[item]) = (slot as u32, new, self.nearest[item]);
            } else if new < self.second[item] {
                self.second[item] = new;
            }
        }
        self.sum_removals();
        Ok(true)
    }

    /// Finds an item's nearest two medoids.
    fn rank(&mut self, item: usize) {
        let (mut slot, mut nearest, mut second) = (0, f64::INFINITY, f64::INFINITY);
        for (other, row) in (0..).zip(&self.distances) {
            let distance = row[item].to_f64();
            slot = if distance < nearest { other } else { slot };
            second = lesser(second, greater(nearest, distance));
            nearest = lesser(nearest, distance);
        }
        (self.slot[item], self.nearest[item], self.second[item]) = (slot, F::from_f64(nearest), F::from_f64(second));
    }

    fn sum_removals(&mut self) {
        self.removal.fill(0.0);
        if self.items.len() > 1 {
            for ((&slot, nearest), second) in self.slot.iter().zip(&self.nearest).zip(&self.second) {
                self.removal[slot as usize] += second.to_f64() - nearest.to_f64();
            }
        }
    }

    /// The cost if the item with these distances took `slot`.
    fn cost_after(&self, slot: usize, row: &[F]) -> f64 {
        let items = self.slot.iter().zip(&self.nearest).zip(&self.second).zip(row);
        let cost = |(((&own, &nearest), &second), &new): (((&u32, &F), &F), &F)| {
            lesser(new, if own as usize == slot { second } else { nearest }).to_f64()
        };
        items.map(cost).sum()
    }

    fn change_of_only_medoid(&self, first: usize, part: &[F]) -> f64 {
        part.iter().zip(&self.nearest[first..]).map(|(new, old)| new.to_f64() - old.to_f64()).sum()
    }

    /// Adds the items from `first` on, whose distances to the candidate are `part`.
    #[inline(always)]
    fn add_prices<S: Simd>(&self, simd: S, first: usize, part: &[F], prices: &mut Prices) {
        let columns = first..first + part.len();
        let (slots, nearest) = (&self.slot[columns.clone()], &self.nearest[columns.clone()]);
        let (second, by_slot, mut shared) = (&self.second[columns], &mut prices.by_slot[..], prices.shared);
        for (start, (new, limits)) in (0..).step_by(64).zip(part.chunks(64).zip(second.chunks(64))) {
            for at in lanes(below(simd, new, limits)).map(|lane| start + lane) {
                let (new, nearest) = (part[at].to_f64(), nearest[at].to_f64());
                // The item gains whichever medoid leaves; if that is its own, it no longer falls back on the second.
                shared += lesser(new, nearest) - nearest;
                by_slot[slots[at] as usize] += greater(new, nearest) - second[at].to_f64();
            }
        }
        prices.shared = shared;
    }
}

/// A bit for each of up to 64 values that is below its limit.
#[inline(always)]
fn below<S: Simd, F: Lane>(simd: S, values: &[F], limits: &[F]) -> u64 {
    let (Ok(values), Ok(limits)) = (<&[F; 64]>::try_from(values), <&[F; 64]>::try_from(limits)) else {
        return values.iter().zip(limits).rev().fold(0, |mask, (value, limit)| mask << 1 | u64::from(value < limit));
    };
    let (width, mut mask) = (F::Fixed::<S>::LEN, 0);
    for vector in 0..64 / width {
        let values = F::Fixed::<S>::from_slice(simd, &values[vector * width..][..width]);
        let limits = F::Fixed::<S>::from_slice(simd, &limits[vector * width..][..width]);
        mask |= values.simd_lt(limits).to_bitmask() << (vector * width);
    }
    mask
}

/// Unlike `f64::min` and `f64::max`, these are one instruction each.
#[inline(always)]
fn lesser<F: PartialOrd>(a: F, b: F) -> F {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater<F: PartialOrd>(a: F, b: F) -> F {
    if a > b { a } else { b }
}
