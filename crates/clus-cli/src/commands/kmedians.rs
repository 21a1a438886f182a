use anyhow::Result;
use clap::Args;
use clus::Fit;
use clus::partition::KMedians;

use super::kmeans::{SearchOptions, rounds_facts};
use crate::figures;
use crate::job::Job;
use crate::model::Model;
use crate::options::{ClusterOptions, SaveOptions};
use crate::report::Report;

/// Split the rows into k groups round their medians, which outliers pull less than means
#[derive(Debug, Args)]
pub struct Arguments {
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    save: SaveOptions,
}

pub fn run(Arguments { search, shared, save }: Arguments) -> Result<()> {
    let kmedians = KMedians::new(search.k)
        .start(search.start())
        .restarts(search.restarts)
        .max_iter(search.max_iter)
        .tolerance(search.tol)
        .seed(shared.seed);
    let mut job = Job::open(&shared)?.saving(&save)?;
    let points = job.read_points(&shared.columns, None)?;
    let fit = job.run(|control| kmedians.fit_with(&points, control))?;
    let facts = rounds_facts(("cost", fit.cost), fit.rounds, fit.converged);
    figures::draw(&job.plot, || figures::points(&job, &fit.labels))?;
    Report { facts, model: Some(Model::KMedians(fit.model)), ..Report::new(fit.labels) }.write(&job)
}
