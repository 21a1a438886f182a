//! What the density subcommands share: advice on a useless eps, and giving noise to clusters.

use anyhow::Result;
use clap::Args;
use clus::Labels;
use clus::density::assign_noise;
use clus::index::Index;

use crate::job::Job;
use crate::output::say;
use crate::space::Space;
use crate::words::{count, digits};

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

/// Where `eps`, given as `option`, made the labels uninformative, names one that leaves a share of the rows as cores.
pub fn advise_eps(
    job: &Job,
    space: &Space,
    labels: &Labels,
    (option, eps): (&str, f64),
    min_samples: usize,
) -> Result<()> {
    let Some(fault) = uninformative(labels) else { return Ok(()) };
    if min_samples > labels.len() {
        say(format!("{fault}, because --min-samples is above the number of rows."));
        return Ok(());
    }
    // With one sample every row is a core, and the gap to the next row is what counts.
    let min_samples = min_samples.max(2).min(labels.len());
    let mut cores = job.run(|control| Index::new_with(space.items(), control)?.core_distances(min_samples, control))?;
    cores.sort_by(f64::total_cmp);
    let wants_more = 2 * labels.noise_count() > labels.len();
    let is_better = |&(_, other): &(usize, f64)| if wants_more { other > eps } else { other < 0.9 * eps };
    match [90, 70, 50].into_iter().map(|percent| (percent, cores[cores.len() * percent / 100])).find(is_better) {
        Some((percent, better)) => {
            let better = digits(better, 3);
            say(format!(
                "{fault}. Try {option} {better}, within which about {percent}% of the rows have enough neighbours."
            ));
        }
        None => say(format!("{fault}, and the distances between neighbours suggest no better {option}.")),
    }
    Ok(())
}
