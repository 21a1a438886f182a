//! The agreement scores that rest on entropy, in nats.

use clus_core::{Control, Error, Result};

use super::Contingency;
use super::chance::expected_information;

/// How the entropies of two labellings combine into the most that their mutual information could be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Average {
    Least,
    Geometric,
    #[default]
    Arithmetic,
    Greatest,
}

/// Rosenberg and Hirschberg's scores, each from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct VMeasure {
    /// 1 if no cluster mixes classes.
    pub homogeneity: f64,
    /// 1 if no class is split over clusters.
    pub completeness: f64,
    /// Their weighted harmonic mean.
    pub score: f64,
}

impl Contingency {
    /// What one labelling tells of the other.
    pub fn mutual_information(&self) -> f64 {
        let ([classes, clusters], len) = (self.sizes(), self.len as f64);
        let term = |cell: &super::Cell| {
            let count = cell.count as f64;
            count / len * (count * len / (classes[cell.class] as f64 * clusters[cell.cluster] as f64)).ln()
        };
        self.cells.iter().map(term).sum::<f64>().max(0.0)
    }

    /// The mutual information as a share of the most that it could be.
    pub fn normalised_mutual_information(&self, average: Average) -> f64 {
        self.without_entropy().unwrap_or_else(|| (self.mutual_information() / self.bound(average)).min(1.0))
    }

    /// The normalised mutual information, corrected so that chance gives 0 (Vinh, Epps and Bailey).
    pub fn adjusted_mutual_information(&self, average: Average, control: &Control) -> Result<f64> {
        if let Some(score) = self.without_entropy() {
            return Ok(score);
        }
        let chance = expected_information(self.sizes(), control)?;
        let (found, most) = (self.mutual_information() - chance, self.bound(average) - chance);
        // Where every order of the rows gives the most, as with a group for each row, the ratio is 0 over 0.
        Ok(if most <= 1e-12 * chance { 1.0 } else { (found / most).min(1.0) })
    }

    /// Homogeneity, completeness and their mean, in which completeness counts `beta` times as much.
    pub fn v_measure(&self, beta: f64) -> Result<VMeasure> {
        if !(0.0..f64::INFINITY).contains(&beta) {
            return Err(Error::parameter("beta", "finite and not negative", beta));
        }
        let information = self.mutual_information();
        let share = |sizes: &[usize]| if sizes.len() > 1 { (information / entropy(sizes)).min(1.0) } else { 1.0 };
        let [homogeneity, completeness] = self.sizes().map(share);
        let product = homogeneity * completeness;
        let score = if product > 0.0 { (1.0 + beta) * product / (beta * homogeneity + completeness) } else { 0.0 };
        Ok(VMeasure { homogeneity, completeness, score })
    }

    /// The score if a labelling has only one group: 1 if both do, and else 0.
    fn without_entropy(&self) -> Option<f64> {
        let [first, second] = self.sizes().map(|sizes| sizes.len() < 2);
        (first || second).then_some(f64::from(first && second))
    }

    fn bound(&self, average: Average) -> f64 {
        let [first, second] = self.sizes().map(entropy);
        match average {
            Average::Least => first.min(second),
            Average::Geometric => (first * second).sqrt(),
            Average::Arithmetic => first.midpoint(second),
            Average::Greatest => first.max(second),
        }
    }
}

/// The entropy of groups of these sizes.
pub(crate) fn entropy(sizes: &[usize]) -> f64 {
    let len = sizes.iter().sum::<usize>() as f64;
    sizes.iter().filter(|&&size| size > 0).map(|&size| size as f64 / len * (len / size as f64).ln()).sum()
}
