//! Flat clusters from the tree. Each cut takes linear time, and numbers its clusters by first appearance.

use clus_core::{Error, Labels, Moments, Result};

use super::Dendrogram;

impl Dendrogram {
    /// Exactly `count` clusters, by undoing the last merges.
    pub fn cut_count(&self, count: usize) -> Result<Labels> {
        Error::check_count("the number of clusters", count, self.len())?;
        Ok(self.cut_where(|merge| merge < self.len() - count))
    }

    /// The largest clusters in which no merge is above `height`.
    pub fn cut_height(&self, height: f64) -> Result<Labels> {
        Error::check_non_negative("the height", height)?;
        self.cut_score(&self.heights(), height)
    }

    /// The largest clusters in which no merge has an [`inconsistency`](Self::inconsistency) above `threshold`.
    pub fn cut_inconsistency(&self, threshold: f64, depth: usize) -> Result<Labels> {
        self.cut_score(&self.inconsistency(depth)?, threshold)
    }

    /// The largest clusters in which no merge has a score above `threshold`. There is one score per merge.
    pub fn cut_score(&self, scores: &[f64], threshold: f64) -> Result<Labels> {
        if threshold.is_nan() {
            return Err(Error::parameter("the threshold", "a number", threshold));
        }
        let highest = self.highest_below(scores)?;
        Ok(self.cut_where(|merge| highest[merge] <= threshold))
    }

    /// The cut by score at the lowest threshold that gives at most `count` clusters. Ties can make them fewer.
    pub fn cut_score_to_count(&self, scores: &[f64], count: usize) -> Result<Labels> {
        Error::check_positive("the number of clusters", count)?;
        let mut highest = self.highest_below(scores)?;
        let threshold = match self.len().saturating_sub(count) {
            0 => f64::NEG_INFINITY,
            merges => *highest.select_nth_unstable_by(merges - 1, f64::total_cmp).1,
        };
        self.cut_score(scores, threshold)
    }

    /// The height of each merge.
    pub fn heights(&self) -> Vec<f64> {
        self.merges.iter().map(|merge| merge.height).collect()
    }

    /// For each merge, how many standard deviations its height is above the mean of the merges within `depth` levels
    /// of it, itself included.
    pub fn inconsistency(&self, depth: usize) -> Result<Vec<f64>> {
        if !(1..=MOST_DEPTH).contains(&depth) {
            return Err(Error::parameter("the depth", format!("between 1 and {MOST_DEPTH}"), depth));
        }
        let mut nearby = vec![Moments::default(); self.merges.len()];
        for _ in 0..depth.min(self.len()) {
            // From the root down, so that each merge sees its children as they were one level ago.
            for (at, merge) in self.merges.iter().enumerate().rev() {
                let mut moments = Moments::from_iter([merge.height]);
                self.merges_among(merge.children).for_each(|child| moments.merge(&nearby[child]));
                nearby[at] = moments;
            }
        }
        let score = |(height, nearby): (f64, Moments)| {
            if nearby.squares > 0.0 { (height - nearby.mean) / nearby.sample_variance().sqrt() } else { 0.0 }
        };
        Ok(self.heights().into_iter().zip(nearby).map(score).collect())
    }

    fn merges_among(&self, nodes: [usize; 2]) -> impl Iterator<Item = usize> {
        nodes.into_iter().filter_map(|node| node.checked_sub(self.len()))
    }

    /// For each merge, the highest score at or below it.
    fn highest_below(&self, scores: &[f64]) -> Result<Vec<f64>> {
        Error::check_shape("scores (one per merge)", self.merges.len(), scores.len())?;
        if let Some(merge) = scores.iter().position(|score| score.is_nan()) {
            return Err(Error::row(merge, "of the scores is NaN"));
        }
        let mut highest = scores.to_vec();
        for (at, merge) in self.merges.iter().enumerate() {
            highest[at] = self.merges_among(merge.children).fold(highest[at], |most, child| most.max(highest[child]));
        }
        Ok(highest)
    }

    /// `is_kept` must hold for all merges below one for which it holds.
    fn cut_where(&self, is_kept: impl Fn(usize) -> bool) -> Labels {
        let mut tops: Vec<usize> = (0..=self.root()).collect();
        for (at, merge) in self.merges.iter().enumerate().rev().filter(|&(at, _)| is_kept(at)) {
            merge.children.iter().for_each(|&child| tops[child] = tops[self.len() + at]);
        }
        Labels::by_first_appearance(tops[..self.len()].iter().map(|&top| Some(top)), tops.len())
    }
}

/// Each level costs a pass over the tree.
const MOST_DEPTH: usize = 1000;
