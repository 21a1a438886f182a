//! Choosing rows to start from. Greedy k-means++ is from Arthur and Vassilvitskii (2007).
//!
//! A step of k-means++ scores all its candidates in one scan of the sketches. Only rows that a candidate might win
//! get a real distance, and their share falls as centres are added.

use std::ops::Range;

use clus_core::{Control, Generator, Result};
use clus_metric::engine::simd::vectors::i32x16;
use clus_metric::engine::simd::{Lane, Simd, SimdBase, SimdMask, lanes};
use clus_metric::engine::sketch::{PANEL, Panels, scores};
use clus_metric::engine::squared::squared_distance;
use clus_metric::vectorized;
use rand::RngExt;
use rayon::prelude::*;

use crate::nearest::Sketched;

const BLOCK_ROWS: usize = 2048;

/// `count` distinct rows, drawn in proportion to their weights. Equal weights draw the rows that none would.
pub(crate) fn random_rows(rows: usize, weights: Option<&[f64]>, count: usize, random: &mut Generator) -> Vec<usize> {
    let weights = weights.filter(|weights| weights.iter().any(|&weight| weight != weights[0]));
    let Some(weights) = weights else { return rand::seq::index::sample(random, rows, count).into_vec() };
    let mut arrivals: Vec<(f64, usize)> = weights.iter().map(|&weight| arrival(weight, random)).zip(0..).collect();
    arrivals.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
    arrivals[..count].iter().map(|&(_, row)| row).collect()
}

/// The first arrivals of exponential clocks, whose rates are the weights, are a draw without replacement.
pub(super) fn arrival(weight: f64, random: &mut Generator) -> f64 {
    (1.0 - random.random::<f64>()).ln().abs() / weight
}

/// `count` rows by greedy k-means++. Rows repeat only where there are fewer distinct ones.
pub(crate) fn plus_plus<F: Lane>(
    rows: &Sketched<'_, F>,
    weights: Option<&[f64]>,
    count: usize,
    random: &mut Generator,
    control: &Control,
) -> Result<Vec<usize>> {
    let (len, stage) = (rows.points.len(), control.stage("k-means++ centres", count));
    let block = |first: usize| Block::new(rows, weights, first..len.min(first + BLOCK_ROWS));
    let mut blocks: Vec<Block<'_>> = (0..len).into_par_iter().step_by(BLOCK_ROWS).map(block).collect();
    let mut chosen = Vec::with_capacity(count);
    let mut candidates = random_rows(len, weights, 1, random);
    loop {
        blocks.par_iter_mut().for_each(|block| vectorized!(simd => block.try_candidates(simd, rows, &candidates)));
        let gain = |candidate: usize| blocks.iter().map(|block| block.trials[candidate].gain).sum::<f64>();
        let best = (1..candidates.len()).fold(0, |best, other| if gain(other) > gain(best) { other } else { best });
        chosen.push(candidates[best]);
        stage.advance(1)?;
        if chosen.len() == count {
            return Ok(chosen);
        }
        blocks.par_iter_mut().with_min_len(8).for_each(|block| block.accept(rows, best));
        let draws = 2 + (count as f64).ln() as usize;
        candidates = (0..draws).map(|_| draw(&blocks, random).unwrap_or(chosen[0])).collect();
    }
}

/// A row drawn in proportion to its cost, unless all cost nothing.
fn draw(blocks: &[Block<'_>], random: &mut Generator) -> Option<usize> {
    let mut left = random.random::<f64>() * blocks.iter().map(|block| block.cost).sum::<f64>();
    let block = &blocks[land_on(blocks.iter().map(|block| block.cost), &mut left)?];
    Some(block.rows.start + land_on((0..block.rows.len()).map(|at| block.cost_of(at)), &mut left)?)
}

/// The position at which the running sum of `costs` passes `left`, or else the last with any cost.
fn land_on(costs: impl Iterator<Item = f64>, left: &mut f64) -> Option<usize> {
    let mut last = None;
    for (at, cost) in costs.enumerate().filter(|&(_, cost)| cost > 0.0) {
        last = Some(at);
        if *left < cost {
            break;
        }
        *left -= cost;
    }
    last
}

/// What one candidate would change in one block.
#[derive(Clone, Default)]
struct Trial {
    gain: f64,
    /// The rows that it wins, and their squared distances to it.
    won: Vec<(usize, f64)>,
}

struct Block<'a> {
    rows: Range<usize>,
    weights: Option<&'a [f64]>,
    panels: Panels,
    /// Each row's squared distance to its nearest centre, and half the sketch reach of that.
    nearest: Vec<f64>,
    half_reach: Vec<i32>,
    cost: f64,
    trials: Vec<Trial>,
}

impl<'a> Block<'a> {
    fn new<F: Lane>(all: &Sketched<'_, F>, weights: Option<&'a [f64]>, rows: Range<usize>) -> Self {
        let mut half_reach = vec![i32::MAX / 2; rows.len()];
        half_reach.resize(rows.len().next_multiple_of(PANEL), 0);
        Self {
            panels: Panels::new(&all.sketch, &rows.clone().map(|row| row as u32).collect::<Vec<_>>()),
            weights: weights.map(|weights| &weights[rows.clone()]),
            nearest: vec![f64::INFINITY; rows.len()],
            half_reach,
            cost: 0.0,
            trials: Vec::new(),
            rows,
        }
    }

    #[inline(always)]
    fn weight(&self, at: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[at])
    }

    #[inline(always)]
    fn cost_of(&self, at: usize) -> f64 {
        self.weight(at) * self.nearest[at]
    }

    #[inline(always)]
    fn try_candidates<S: Simd, F: Lane>(&mut self, simd: S, all: &Sketched<'_, F>, candidates: &[usize]) {
        self.trials = vec![Trial::default(); candidates.len()];
        for panel in 0..self.half_reach.len() / PANEL {
            let half_reach = i32x16::from_slice(simd, &self.half_reach[panel * PANEL..][..PANEL]);
            for (first, three) in (0..).step_by(3).zip(candidates.chunks(3)) {
                let sketches = [0, 1, 2].map(|at| all.sketch.row(three[at.min(three.len() - 1)]));
                let scores = scores(simd, sketches, self.panels.panel(panel));
                for (trial, (&candidate, scores)) in (first..).zip(three.iter().zip(scores)) {
                    // This is `score ≥ least_score(candidate, reach)`, with each lane's reach moved to the left.
                    let in_reach = (scores + half_reach).simd_ge((all.sketch.norm(candidate) >> 1) - 1);
                    for at in lanes(in_reach.to_bitmask()).map(|lane| panel * PANEL + lane) {
                        let squared =
                            squared_distance(simd, all.points.row(self.rows.start + at), all.points.row(candidate));
                        if squared < self.nearest[at] {
                            self.trials[trial].gain += self.weight(at) * (self.nearest[at] - squared);
                            self.trials[trial].won.push((at, squared));
                        }
                    }
                }
            }
        }
    }

    fn accept<F: Lane>(&mut self, all: &Sketched<'_, F>, candidate: usize) {
        let won = std::mem::take(&mut self.trials[candidate].won);
        for &(at, squared) in &won {
            self.nearest[at] = squared;
            self.half_reach[at] = all.sketcher.reach(squared) >> 1;
        }
        if !won.is_empty() {
            self.cost = (0..self.rows.len()).map(|at| self.cost_of(at)).sum();
        }
    }
}
