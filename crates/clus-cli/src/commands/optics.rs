use anyhow::Result;
use clap::Args;
use clus::Fit;
use clus::density::{Optics, Steep};
use clus::plot::{ReachabilityOptions, reachability};

use crate::eps::Curve;
use crate::figures;
use crate::job::Job;
use crate::labelled::Added;
use crate::noise::{NoiseOptions, uninformative};
use crate::options::ClusterOptions;
use crate::output::say;
use crate::report::Report;
use crate::space::{MetricOptions, Space};

/// Order the rows by density, and take the valleys of their reachability as clusters
#[derive(Debug, Args)]
pub struct Arguments {
    /// A row's density is judged by this many neighbours, itself included
    #[arg(long, value_name = "ROWS", default_value_t = 5)]
    min_samples: usize,
    /// Rows farther apart than this do not reach each other
    #[arg(long, value_name = "EPS", default_value_t = f64::INFINITY)]
    max_eps: f64,
    /// Cut at this eps, instead of at the steep slopes
    #[arg(long, value_name = "EPS", conflicts_with_all = ["xi", "min_cluster_size"])]
    cut: Option<f64>,
    /// The least relative change of reachability that bounds a cluster
    #[arg(long, default_value_t = Steep::default().xi)]
    xi: f64,
    /// The fewest rows in a cluster [default: --min-samples]
    #[arg(long, value_name = "ROWS")]
    min_cluster_size: Option<usize>,
    /// Add the columns `order`, `reachability` and `core_distance`; an infinite distance is an empty cell
    #[arg(long)]
    reachability: bool,
    #[command(flatten)]
    noise: NoiseOptions,
    #[command(flatten)]
    metric: MetricOptions,
    #[command(flatten)]
    shared: ClusterOptions,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let steep = Steep { xi: arguments.xi, min_cluster_size: arguments.min_cluster_size, ..Steep::default() };
    steep.check()?;
    let mut job = Job::open(&arguments.shared)?;
    let space = Space::read(&mut job, &arguments.shared.columns, &arguments.metric)?;
    let fit = job.run(|control| {
        Optics::new(arguments.min_samples).max_eps(arguments.max_eps).fit_with(space.items(), control)
    })?;

    let mut facts = Vec::new();
    let (labels, nested) = if let Some(eps) = arguments.cut {
        let labels = fit.cut(eps)?;
        Curve::new(&job, space.items(), arguments.min_samples).advise(&labels, "--cut", eps)?;
        (labels, Vec::new())
    } else {
        let found = fit.steep_clusters(steep)?;
        if let Some(fault) = uninformative(&found.labels) {
            say(format!("{fault}; try another --xi or --min-samples, a larger --max-eps, or --cut."));
        }
        if job.json {
            facts.push(("nested", found.ranges.iter().map(|range| vec![*range.start(), *range.end()]).collect()));
        }
        (found.labels, found.ranges)
    };
    let labels = arguments.noise.apply(&job, &space, labels)?;
    figures::draw(&job.plot, || {
        let marks = ReachabilityOptions { cut: arguments.cut, nested: &nested };
        let valleys = reachability(fit.ordering(), fit.reachability(), &labels, marks)?;
        Ok(valleys.beside(figures::items(&job, &space, &labels)?))
    })?;

    let mut added = Vec::new();
    if arguments.reachability {
        let mut order = vec![0.0; labels.len()];
        fit.ordering().iter().enumerate().for_each(|(position, &row)| order[row] = position as f64);
        let finite = |distances: &[f64]| {
            distances.iter().map(|&value| if value.is_finite() { value } else { f64::NAN }).collect()
        };
        let columns = [
            ("order", order),
            ("reachability", finite(fit.reachability())),
            ("core_distance", finite(fit.core_distances())),
        ];
        added.extend(columns.map(|(name, values)| Added { name: name.into(), values }));
    }
    Report { facts, added, ..Report::new(labels) }.write(&job)
}
