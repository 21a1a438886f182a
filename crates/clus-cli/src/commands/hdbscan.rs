use anyhow::Result;
use clap::Args;
use clus::Fit;
use clus::density::{Extraction, Hdbscan, Selection};

use crate::figures;
use crate::job::Job;
use crate::labelled::Added;
use crate::model::Model;
use crate::noise::{NoiseOptions, uninformative};
use crate::options::{ClusterOptions, SaveOptions};
use crate::output::say;
use crate::report::Report;
use crate::space::{MetricOptions, Space};

/// Find dense groups of any shape and density, and call the other rows noise
#[derive(Debug, Args)]
pub struct Arguments {
    /// Smaller groups are noise
    #[arg(long, value_name = "ROWS", default_value_t = 5)]
    min_cluster_size: usize,
    /// Take the parts of a cluster that is larger than this
    #[arg(long, value_name = "ROWS", conflicts_with = "leaf")]
    max_cluster_size: Option<usize>,
    /// A row's density is judged by this many neighbours, itself included [default: --min-cluster-size]
    #[arg(long, value_name = "ROWS")]
    min_samples: Option<usize>,
    /// Take the finest clusters, instead of the most lasting
    #[arg(long)]
    leaf: bool,
    /// Clusters that split off below this distance stay together
    #[arg(long, value_name = "EPS", default_value_t = 0.0)]
    selection_epsilon: f64,
    /// Accept a result with only one cluster
    #[arg(long)]
    allow_single_cluster: bool,
    /// Add the columns `probability` and `outlier_score`
    #[arg(long)]
    scores: bool,
    #[command(flatten)]
    noise: NoiseOptions,
    #[command(flatten)]
    metric: MetricOptions,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    save: SaveOptions,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let hdbscan = Hdbscan::with_extraction(Extraction {
        selection: if arguments.leaf { Selection::Leaf } else { Selection::ExcessOfMass },
        epsilon: arguments.selection_epsilon,
        allow_single_cluster: arguments.allow_single_cluster,
        min_cluster_size: arguments.min_cluster_size,
        max_cluster_size: arguments.max_cluster_size.unwrap_or(usize::MAX),
    });
    let hdbscan = arguments.min_samples.into_iter().fold(hdbscan, Hdbscan::min_samples);
    let mut job = Job::open(&arguments.shared)?.saving(&arguments.save)?;
    let space = Space::read(&mut job, &arguments.shared.columns, &arguments.metric)?;
    let fit = job.run(|control| hdbscan.fit_with(space.items(), control))?;
    if let Some(fault) = uninformative(&fit.labels) {
        say(format!("{fault}; try a smaller --min-cluster-size or --min-samples, or --leaf."));
    }

    let scores = [("probability", fit.probabilities), ("outlier_score", fit.outlier_scores)];
    let added = scores
        .into_iter()
        .filter(|_| arguments.scores)
        .map(|(name, values)| Added { name: name.into(), values })
        .collect();
    let labels = arguments.noise.apply(&job, &space, fit.labels)?;
    figures::draw(&job.plot, || figures::items(&job, &space, &labels))?;
    Report { added, model: Some(Model::Hdbscan { model: fit.model, rows: space }), ..Report::new(labels) }.write(&job)
}
