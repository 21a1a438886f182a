use anyhow::Result;
use clap::{Args, ValueEnum};
use clus::partition::{KMeans, Start};
use clus::{Fit, Weighted};

use crate::job::Job;
use crate::model::Model;
use crate::options::{ClusterOptions, SaveOptions};
use crate::output::say;
use crate::report::Report;

/// Split the rows into k compact groups round their means
#[derive(Debug, Args)]
pub struct Arguments {
    /// The number of clusters
    #[arg(short, long = "clusters")]
    k: usize,
    /// How many starts to try; the one with the least inertia wins
    #[arg(long, default_value_t = 10)]
    restarts: usize,
    /// The most rounds of one start
    #[arg(long, value_name = "ROUNDS", default_value_t = 300)]
    max_iter: usize,
    /// Stop once the centres move less than this, relative to the variance of the data
    #[arg(long, default_value_t = 1e-4)]
    tol: f64,
    /// How to choose the first centres
    #[arg(long, value_enum, default_value_t = Init::PlusPlus)]
    init: Init,
    /// A column of row weights; a weight of 2 counts as the row given twice
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    save: SaveOptions,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Init {
    #[value(name = "k-means++", alias = "kmeans++")]
    PlusPlus,
    Random,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let kmeans = KMeans::new(arguments.k)
        .seed(arguments.shared.seed)
        .restarts(arguments.restarts)
        .max_iter(arguments.max_iter)
        .tolerance(arguments.tol)
        .start(match arguments.init {
            Init::PlusPlus => Start::PlusPlus,
            Init::Random => Start::Random,
        });
    let mut job = Job::open(&arguments.shared)?.saving(&arguments.save)?;
    let points = job.read_points(&arguments.shared.columns, arguments.weights.as_deref())?;
    let fit = job.run(|control| match &job.weights {
        Some(weights) => kmeans.fit_with(&Weighted::new(&points, weights)?, control),
        None => kmeans.fit_with(&points, control),
    })?;
    drop(points);
    if !fit.converged {
        say("The centres were still moving at the last round; raise --max-iter.");
    }
    let facts =
        vec![("inertia", fit.inertia.into()), ("rounds", fit.rounds.into()), ("converged", fit.converged.into())];
    Report { facts, model: Some(Model::KMeans(fit.model)), ..Report::new(fit.labels) }.write(&job)
}
