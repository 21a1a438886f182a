//! A score that ranks clusterings of any shape and any number of clusters against each other.
//!
//! The best clustering is taken to be the finest one whose every border runs along a valley of the density. So each
//! border is tested for a valley, and clusters with none between them are merged, weakest border first. What is left
//! earns the information that an item's cluster gives about its neighbours' clusters. What was merged is charged at
//! its entropy. One cluster scores 0, so a clustering that scores less has found no structure.

mod cylinder;
mod hills;
mod terrain;

use std::ops::Range;

use clus_core::{Control, Error, Labels, Result};

use self::hills::Hills;
pub use self::terrain::Terrain;

/// Evidence is in standard errors beyond what the search for a gap finds by chance. Below this range a border counts
/// as absent and above it as real. Within it the score blends both readings, so that it has no jumps.
const DOUBT: Range<f64> = 0.75..2.25;
/// Time and memory grow with the items times the clusters.
const MOST_CLUSTERS: usize = 256;

/// How well valleys of the density part the clusters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Separation {
    /// In nats. Clusters of equal size that are all well apart give the logarithm of their number.
    pub score: f64,
    /// How many groups are left once the clusters that no valley parts are merged.
    pub groups: usize,
}

impl Terrain {
    /// Scores labels that have no noise and at most 256 clusters.
    pub fn separation(&self, labels: &Labels, control: &Control) -> Result<Separation> {
        Error::check_shape("labels (one per row)", self.len(), labels.len())?;
        if labels.noise_count() > 0 || labels.cluster_count() > MOST_CLUSTERS {
            return Err(Error::Data(format!("separation needs labels from 0 to {}, and no noise", MOST_CLUSTERS - 1)));
        }
        let mut hills = Hills::new(self, labels);
        let (whole_entropy, mut score, mut groups, mut belief) = (hills.entropy(), 0.0, None, 0.0);
        // `belief` is the weight of the readings in which an earlier, finer stage has only real borders.
        while belief < 1.0 {
            control.check()?;
            let weakest = hills.weakest_border();
            let evidence = weakest.map_or(f64::INFINITY, |(_, evidence)| evidence);
            let next_belief = ((evidence - DOUBT.start) / (DOUBT.end - DOUBT.start)).clamp(belief, 1.0);
            score += (next_belief - belief) * (hills.information() - (whole_entropy - hills.entropy()));
            groups = groups.or((next_belief >= 0.5).then(|| hills.count()));
            belief = next_belief;
            weakest.into_iter().for_each(|(pair, _)| hills.merge(pair));
        }
        Ok(Separation { score, groups: groups.unwrap_or(1) })
    }
}
