//! What the density subcommands share: noticing a useless result, and giving noise to clusters.

use anyhow::Result;
use clap::Args;
use clus::Labels;
use clus::density::assign_noise;

use crate::job::Job;
use crate::output::say;
use crate::space::Space;
use crate::words::count;

/// A result with this share of the rows as noise, or in one cluster, says nothing.
const NEARLY_ALL: f64 = 0.9;

#[derive(Debug, Args)]
pub struct NoiseOptions {
    /// Give each noise row the cluster of its nearest clustered row
    #[arg(long)]
    assign_noise: bool,
}

impl NoiseOptions {
    pub fn apply(&self, job: &Job, space: &Space, labels: Labels) -> Result<Labels> {
        if !self.assign_noise || labels.cluster_count() == 0 {
            return Ok(labels);
        }
        say(format!("Noise given to the nearest cluster: {}.", count(labels.noise_count(), "row")));
        job.run(|control| assign_noise(space.items(), &labels, control))
    }
}

/// What is wrong with the labels, if nearly all rows have the same one.
pub fn uninformative(labels: &Labels) -> Option<&'static str> {
    let is_nearly_all = |rows: usize| rows as f64 >= NEARLY_ALL * labels.len() as f64;
    if is_nearly_all(labels.noise_count()) {
        return Some("Nearly every row is noise");
    }
    labels.sizes().into_iter().any(is_nearly_all).then_some("Nearly every row is in one cluster")
}
