//! ξ-steep extraction: a cluster runs from a steep fall of the reachability plot to a steep rise. It follows section
//! 4.3 of the OPTICS paper, with the predecessor correction of Schubert and Gertz (2018).

use std::ops::RangeInclusive;

use clus_core::{Error, Labels, NOISE, Result};

use super::OpticsFit;

/// The parameters of ξ-steep extraction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Steep {
    /// The least relative change between two neighbouring reachabilities that is steep; from 0 to 1.
    pub xi: f64,
    /// The fewest items in a cluster; `None` for `min_samples`.
    pub min_cluster_size: Option<usize>,
    /// Whether to drop from a cluster's end the items that were reached from outside it.
    pub predecessor_correction: bool,
}

impl Default for Steep {
    fn default() -> Self {
        Self { xi: 0.05, min_cluster_size: None, predecessor_correction: true }
    }
}

impl Steep {
    /// Fails for parameters out of range, which is worth knowing before a long fit.
    pub fn check(&self) -> Result<()> {
        if !(0.0..=1.0).contains(&self.xi) {
            return Err(Error::parameter("xi", "between 0 and 1", self.xi));
        }
        Error::check_positive("min_cluster_size", self.min_cluster_size.unwrap_or(1))
    }
}

/// Nested clusters, and the flat labels of the innermost.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SteepClusters {
    /// Each cluster as positions in the ordering. One comes before those that contain it.
    pub ranges: Vec<RangeInclusive<usize>>,
    /// By item: the clusters that contain no other.
    pub labels: Labels,
}

/// A steep fall that may still begin a cluster.
struct Fall {
    start: usize,
    end: usize,
    /// The highest reachability since.
    peak: f64,
}

struct Plot {
    /// By position, with an infinite one at the end.
    heights: Vec<f64>,
    /// By position: the position of the predecessor.
    predecessors: Vec<Option<usize>>,
    gentle: f64,
    min_samples: usize,
}

impl OpticsFit {
    /// The ξ-steep clusters.
    pub fn steep_clusters(&self, steep: Steep) -> Result<SteepClusters> {
        steep.check()?;
        let mut positions = vec![0; self.ordering.len()];
        self.ordering.iter().enumerate().for_each(|(position, &item)| positions[item] = position);
        let plot = Plot {
            heights: self.ordering.iter().map(|&item| self.reachability[item]).chain([f64::INFINITY]).collect(),
            predecessors: self
                .ordering
                .iter()
                .map(|&item| self.predecessors[item].map(|from| positions[from]))
                .collect(),
            gentle: 1.0 - steep.xi,
            min_samples: self.parameters.min_samples,
        };
        let ranges = plot.clusters(steep.min_cluster_size.unwrap_or(plot.min_samples), steep.predecessor_correction);

        let (mut labels, mut cluster, mut free_from) = (vec![NOISE; positions.len()], 0, 0);
        for range in &ranges {
            if *range.start() >= free_from {
                self.ordering[range.clone()].iter().for_each(|&item| labels[item] = cluster);
                (cluster, free_from) = (cluster + 1, range.end() + 1);
            }
        }
        Ok(SteepClusters { ranges, labels: labels.try_into()? })
    }
}

impl Plot {
    fn clusters(&self, min_size: usize, corrects: bool) -> Vec<RangeInclusive<usize>> {
        let (mut falls, mut clusters, mut peak, mut at) = (Vec::<Fall>::new(), Vec::new(), 0f64, 0);
        let is_fall = |at: usize| self.ratio(at) >= 1.0 / self.gentle;
        let is_rise = |at: usize| self.ratio(at) <= self.gentle;
        while at + 1 < self.heights.len() {
            peak = peak.max(self.heights[at]);
            if !is_fall(at) && !is_rise(at) {
                at += 1;
                continue;
            }
            falls.retain_mut(|fall| {
                fall.peak = fall.peak.max(peak);
                peak.is_finite() && peak <= self.heights[fall.start] * self.gentle
            });
            let end = if is_fall(at) {
                let end = self.end_of_slope(at, is_fall, |ratio| ratio < 1.0);
                falls.push(Fall { start: at, end, peak: 0.0 });
                end
            } else {
                let end = self.end_of_slope(at, is_rise, |ratio| ratio > 1.0);
                let between = falls.iter().rev().filter_map(|fall| self.cluster_between(fall, at..=end, corrects));
                clusters.extend(between.filter(|cluster| cluster.end() + 1 - cluster.start() >= min_size));
                end
            };
            (at, peak) = (end + 1, 0.0);
        }
        clusters
    }

    fn ratio(&self, at: usize) -> f64 {
        self.heights[at] / self.heights[at + 1]
    }

    /// The last steep step of a slope, which ends where it turns back or stays gentle for over `min_samples` steps.
    fn end_of_slope(&self, start: usize, is_steep: impl Fn(usize) -> bool, turns_back: impl Fn(f64) -> bool) -> usize {
        let mut end = start;
        for at in start..self.heights.len() - 1 {
            if is_steep(at) {
                end = at;
            } else if turns_back(self.ratio(at)) || at - end > self.min_samples {
                break;
            }
        }
        end
    }

    fn cluster_between(
        &self,
        fall: &Fall,
        rise: RangeInclusive<usize>,
        corrects: bool,
    ) -> Option<RangeInclusive<usize>> {
        let (mut start, mut end) = (fall.start, *rise.end());
        let (left, right) = (self.heights[start], self.heights[end + 1]);
        if right * self.gentle < fall.peak {
            return None;
        }
        // The higher side is trimmed to about the level of the lower.
        if left * self.gentle >= right {
            while start < fall.end && self.heights[start + 1] > right {
                start += 1;
            }
        } else if right * self.gentle >= left {
            while end > *rise.start() && self.heights[end - 1] > left {
                end -= 1;
            }
        }
        if corrects {
            let belongs = |&end: &usize| {
                self.heights[start] > self.heights[end] || self.predecessors[end].is_some_and(|from| from >= start)
            };
            end = (*rise.start()..=end).rev().find(belongs)?;
        }
        Some(start..=end)
    }
}
