use anyhow::Result;
use clap::Args;
use clus::Fit;
use clus::density::{Dbscan, Role};

use crate::auto::Auto;
use crate::eps::Curve;
use crate::figures;
use crate::job::Job;
use crate::labelled::Added;
use crate::model::Model;
use crate::noise::NoiseOptions;
use crate::options::{ClusterOptions, SaveOptions};
use crate::report::Report;
use crate::space::{MetricOptions, Space};

/// Find dense groups of any shape at one density, and call the other rows noise
#[derive(Debug, Args)]
pub struct Arguments {
    /// Rows at this distance or less are neighbours; "auto" takes the knee of the k-distance curve
    #[arg(long)]
    eps: Auto<f64>,
    /// A core row has this many neighbours, itself included
    #[arg(long, value_name = "ROWS", default_value_t = 5)]
    min_samples: usize,
    /// A column of row weights; a weight of 2 counts as the row given twice
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    /// Add a column `core`: 1 for a core row, and 0 for a border or noise row
    #[arg(long)]
    roles: bool,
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
    let mut job = Job::open(&arguments.shared)?.saving(&arguments.save)?;
    let space =
        Space::read_weighted(&mut job, &arguments.shared.columns, &arguments.metric, arguments.weights.as_deref())?;
    let mut curve = Curve::new(&job, space.items(), arguments.min_samples);
    let eps = arguments.eps.0.map_or_else(|| curve.choose(), Ok)?;
    let dbscan = Dbscan::new(eps, arguments.min_samples);
    let fit = job.run(|control| match &job.weights {
        Some(weights) => dbscan.fit_weighted(space.items(), weights, control),
        None => dbscan.fit_with(space.items(), control),
    })?;
    curve.advise(&fit.labels, "--eps", eps)?;

    let roles = fit.roles();
    let count = |wanted: Role| roles.iter().filter(|&&role| role == wanted).count().into();
    let facts = vec![("eps", eps.into()), ("cores", count(Role::Core)), ("borders", count(Role::Border))];
    let cores =
        || Added { name: "core".into(), values: roles.iter().map(|&role| f64::from(role == Role::Core)).collect() };
    let (labels, added) =
        (arguments.noise.apply(&job, &space, fit.labels)?, arguments.roles.then(cores).into_iter().collect());
    figures::draw(&job.plot, || curve.beside(figures::items(&job, &space, &labels)?, eps))?;
    Report { labels, facts, added, model: Some(Model::Dbscan { model: fit.model, rows: space }) }.write(&job)
}
