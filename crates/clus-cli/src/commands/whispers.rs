use anyhow::Result;
use clap::{Args, ValueEnum};
use clus::Fit;
use clus::graph::{ChineseWhispers, Weighting};

use crate::graphs::GraphOptions;
use crate::job::Job;
use crate::labelled::Added;
use crate::options::ClusterOptions;
use crate::report::{Report, rounds};

/// Find the communities of a graph by Chinese Whispers, without knowing their number
#[derive(Debug, Args)]
pub struct Arguments {
    /// What a neighbour's vote counts for
    #[arg(long, value_enum, default_value_t = Vote::Top)]
    weighting: Vote,
    /// The most rounds of one run
    #[arg(long, value_name = "ROUNDS", default_value_t = 20)]
    max_iter: usize,
    /// How many runs to make in different orders; the result is their consensus
    #[arg(long, default_value_t = 10)]
    runs: usize,
    /// Add a column `agreement`: the share of the runs that put the row with most of its cluster
    #[arg(long)]
    agreement: bool,
    #[command(flatten)]
    shared: ClusterOptions,
    #[command(flatten)]
    graph: GraphOptions,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Vote {
    /// The edge's weight
    Top,
    /// The weight over the neighbour's degree
    Lin,
    /// The weight over log2(degree + 1)
    Log,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let weighting = match arguments.weighting {
        Vote::Top => Weighting::Top,
        Vote::Lin => Weighting::Linear,
        Vote::Log => Weighting::Logarithmic,
    };
    let whispers = ChineseWhispers::new().weighting(weighting).max_iter(arguments.max_iter).runs(arguments.runs);
    let mut job = Job::open(&arguments.shared)?;
    let network = arguments.graph.read(&mut job, &arguments.shared, 2)?;
    let fit = job.run(|control| whispers.seed(arguments.shared.seed).fit_with(&network.graph, control))?;
    let mean = fit.agreement.iter().sum::<f64>() / fit.agreement.len() as f64;
    let mut facts = vec![("mean_agreement", mean.into())];
    facts.extend(rounds(fit.rounds, fit.converged));
    let added = arguments.agreement.then(|| Added { name: "agreement".into(), values: fit.agreement });
    network.write(&job, Report { facts, added: added.into_iter().collect(), ..Report::new(fit.labels) })
}
