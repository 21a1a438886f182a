use anyhow::Result;
use clap::{Args, ValueEnum};
use clus::partition::{KMeans, MiniBatchKMeans, Start};
use clus::{Fit, Points, Weighted};
use serde_json::Value;

use crate::figures;
use crate::job::Job;
use crate::model::Model;
use crate::options::{ClusterOptions, SaveOptions};
use crate::output::say;
use crate::report::Report;

/// Split the rows into k compact groups round their means
#[derive(Debug, Args)]
pub struct Arguments {
    #[command(flatten)]
    search: SearchOptions,
    /// Cluster by direction: scale rows and centres to length 1
    #[arg(long)]
    spherical: bool,
    /// Learn from random batches of this many rows, which is faster and a little less exact [default: 1024]
    #[arg(long, alias = "batch-size", value_name = "ROWS", num_args = 0..=1, default_missing_value = "1024")]
    #[arg(conflicts_with = "spherical")]
    mini_batch: Option<usize>,
    /// A column of row weights; a weight of 2 counts as the row given twice
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    save: SaveOptions,
}

/// What k-means and k-medians share.
#[derive(Debug, Args)]
pub struct SearchOptions {
    /// The number of clusters
    #[arg(short, long = "clusters")]
    pub k: usize,
    /// How many starts to try; the best wins
    #[arg(long, default_value_t = 10)]
    pub restarts: usize,
    /// The most rounds of one start
    #[arg(long, value_name = "ROUNDS", default_value_t = 300)]
    pub max_iter: usize,
    /// Stop once the centres move less than this, relative to the variance of the data
    #[arg(long, default_value_t = 1e-4)]
    pub tol: f64,
    /// How to choose the first centres
    #[arg(long, value_enum, default_value_t = Init::PlusPlus)]
    init: Init,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Init {
    #[value(name = "k-means++", alias = "kmeans++")]
    PlusPlus,
    Random,
}

impl SearchOptions {
    pub fn start(&self) -> Start {
        match self.init {
            Init::PlusPlus => Start::PlusPlus,
            Init::Random => Start::Random,
        }
    }
}

pub fn run(Arguments { search, spherical, mini_batch, weights, shared, save }: Arguments) -> Result<()> {
    let mut job = Job::open(&shared)?.saving(&save)?;
    let points = job.read_points(&shared.columns, weights.as_deref())?;
    let (facts, model, labels) = if let Some(rows) = mini_batch {
        let kmeans = MiniBatchKMeans::new(search.k).start(search.start(), search.restarts).batch_size(rows);
        let fit = fit(&kmeans.max_passes(search.max_iter).tolerance(search.tol).seed(shared.seed), points, &job)?;
        (vec![("inertia", fit.inertia.into()), ("batches", fit.state.steps.into())], fit.model, fit.labels)
    } else {
        let kmeans = KMeans::new(search.k).start(search.start()).restarts(search.restarts).spherical(spherical);
        let fit = fit(&kmeans.max_iter(search.max_iter).tolerance(search.tol).seed(shared.seed), points, &job)?;
        (rounds_facts(("inertia", fit.inertia), fit.rounds, fit.converged), fit.model, fit.labels)
    };
    figures::draw(&job.plot, || figures::points(&job, &labels))?;
    Report { facts, model: Some(Model::KMeans(model)), ..Report::new(labels) }.write(&job)
}

/// Fits the points, with the job's weights if it has any.
fn fit<P, M>(parameters: &P, points: Points<'static, f64>, job: &Job) -> Result<M>
where
    P: Fit<Points<'static, f64>, Model = M> + for<'a> Fit<Weighted<'a, Points<'static, f64>>, Model = M>,
{
    job.run(|control| match &job.weights {
        Some(weights) => parameters.fit_with(&Weighted::new(&points, weights)?, control),
        None => parameters.fit_with(&points, control),
    })
}

/// The figures of a fit that goes in rounds. It also says so if they ran out.
pub fn rounds_facts(cost: (&'static str, f64), rounds: usize, converged: bool) -> Vec<(&'static str, Value)> {
    if !converged {
        say("The centres were still moving at the last round; raise --max-iter.");
    }
    vec![(cost.0, cost.1.into()), ("rounds", rounds.into()), ("converged", converged.into())]
}
