//! An approximate inverse of L + shift · M, by aggregation multigrid.
//!
//! A Jacobi step removes the error that differs between neighbours, and a smaller graph of groups removes the smooth
//! rest. The cost is linear in the edges, and the quality hardly falls as a graph grows long and thin. The map is
//! symmetric and positive definite.

use clus_core::{Control, Error, Result};
use clus_metric::vectorized;
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};

use super::Laplacian;
use super::coarsening::coarsen;
use super::panels::{LANES, Line, Panel, lanes};

/// A graph with up to this many nodes is solved outright.
const MOST_SOLVED_NODES: usize = 96;

/// Below 1, a Jacobi step shrinks every error, since no eigenvalue of D⁻¹L is above 2.
const DAMPING: f64 = 0.8;

/// A vector that is constant on groups has steps, which make it too stiff, and so a correction comes out too small.
/// Below 2, the cycle stays positive definite.
const OVERCORRECTION: f64 = 1.6;

/// With more edges than this at each node, L is close to its diagonal, and products would not repay their cost.
const DENSE_DEGREE: usize = 200;

pub(super) struct Multigrid<'a> {
    finest: &'a Laplacian,
    /// Each smaller graph, after the group of each node of the one before.
    coarser: Vec<(Vec<u32>, Laplacian)>,
    shift: f64,
    coarsest_inverse: DMatrix<f64>,
}

/// The working memory of one level: its guess, and two problems and answers on the next level.
pub(super) struct Scratch {
    guess: Panel,
    problems: [Panel; 2],
    answers: [Panel; 2],
}

impl<'a> Multigrid<'a> {
    pub fn new(finest: &'a Laplacian, control: &Control) -> Result<Self> {
        let mut grid = Self { finest, coarser: Vec::new(), shift: 0.0, coarsest_inverse: DMatrix::zeros(0, 0) };
        while grid.level(grid.coarser.len()).len() > MOST_SOLVED_NODES {
            grid.coarser.push(coarsen(grid.level(grid.coarser.len()), control)?);
        }
        Ok(grid)
    }

    /// Sets a shift, which must be well above the rounding error. This comes before any [`solve`](Self::solve).
    pub fn set_shift(&mut self, shift: f64) -> Result<()> {
        let factors = self.level(self.coarser.len()).to_dense(shift).cholesky();
        let factors = factors.ok_or_else(|| Error::Data("the eigensolver met a singular matrix".into()))?;
        (self.shift, self.coarsest_inverse) = (shift, factors.inverse());
        Ok(())
    }

    pub fn scratch(&self) -> Result<Vec<Scratch>> {
        let of_level = |depth: usize| {
            let pair = || Ok([Panel::zeros(self.level(depth + 1).len())?, Panel::zeros(self.level(depth + 1).len())?]);
            Ok(Scratch { guess: Panel::zeros(self.level(depth).len())?, problems: pair()?, answers: pair()? })
        };
        (0..self.coarser.len()).map(of_level).collect()
    }

    /// `scratch` is the part of [`scratch`](Self::scratch) from the level of `problem` on.
    pub fn solve(&self, problem: &[Line], answer: &mut [Line], scratch: &mut [Scratch]) {
        let depth = self.coarser.len() - scratch.len();
        let Some((Scratch { guess, problems, answers }, deeper)) = scratch.split_first_mut() else {
            let problem = DMatrixView::from_slice(problem.as_flattened(), LANES, problem.len());
            let mut answer = DMatrixViewMut::from_slice(answer.as_flattened_mut(), LANES, problem.ncols());
            return answer.gemm(1.0, &problem, &self.coarsest_inverse, 0.0);
        };
        let (fine, (groups, coarse)) = (self.level(depth), &self.coarser[depth]);
        let is_dense = depth == 0 && fine.cost() > DENSE_DEGREE * fine.len();
        let guess = &mut guess[..];

        vectorized!(_simd => for (node, (guess, problem)) in guess.iter_mut().zip(problem).enumerate() {
            let (step, problem) = (self.step(fine, node), *problem);
            *guess = lanes(|lane| step * problem[lane]);
        });
        if !is_dense {
            self.remainder(fine, problem, guess, answer);
        }
        sum_by_group(if is_dense { problem } else { answer }, groups, &mut problems[0]);

        self.solve(&problems[0], &mut answers[0], deeper);
        // A second visit keeps the quality from falling level by level, and the cost linear if the level is small.
        let is_repeated = !deeper.is_empty() && 3 * coarse.cost() <= fine.cost() * 5 / 4;
        if is_repeated {
            let [first, second] = problems;
            self.remainder(coarse, first, &answers[0], second);
            self.solve(second, &mut answers[1], deeper);
        }
        let factor = if is_repeated || deeper.is_empty() { OVERCORRECTION } else { 1.0 };
        for correction in &answers[..1 + usize::from(is_repeated)] {
            add_by_group(correction, factor, groups, guess);
        }

        if is_dense {
            return answer.copy_from_slice(guess);
        }
        fine.multiply(
            guess,
            answer,
            #[inline(always)]
            |node, product| {
                let (step, shifted, guess, problem) =
                    (self.step(fine, node), self.shift * fine.masses[node], guess[node], problem[node]);
                lanes(|lane| guess[lane] + step * (problem[lane] - product[lane] - shifted * guess[lane]))
            },
        );
    }

    fn level(&self, depth: usize) -> &Laplacian {
        depth.checked_sub(1).map_or(self.finest, |above| &self.coarser[above].1)
    }

    /// The factor of a node's Jacobi step.
    #[inline(always)]
    fn step(&self, level: &Laplacian, node: usize) -> f64 {
        DAMPING / (level.degrees[node] + self.shift * level.masses[node])
    }

    /// What `guess` leaves of `problem`.
    fn remainder(&self, level: &Laplacian, problem: &[Line], guess: &[Line], out: &mut [Line]) {
        level.multiply(
            guess,
            out,
            #[inline(always)]
            |node, product| {
                let (shifted, guess, problem) = (self.shift * level.masses[node], guess[node], problem[node]);
                lanes(|lane| problem[lane] - product[lane] - shifted * guess[lane])
            },
        );
    }
}

fn sum_by_group(lines: &[Line], groups: &[u32], sums: &mut [Line]) {
    sums.fill([0.0; LANES]);
    vectorized!(_simd => for (line, &group) in lines.iter().zip(groups) {
        if let Some(sum) = sums.get_mut(group as usize) {
            *sum = lanes(|lane| sum[lane] + line[lane]);
        }
    });
}

fn add_by_group(of_groups: &[Line], factor: f64, groups: &[u32], lines: &mut [Line]) {
    vectorized!(_simd => for (line, &group) in lines.iter_mut().zip(groups) {
        if let Some(added) = of_groups.get(group as usize) {
            *line = lanes(|lane| line[lane] + factor * added[lane]);
        }
    });
}
