//! The `clus` command. Data goes to standard output, and everything else to standard error.
#![forbid(unsafe_code)]

mod auto;
mod cells;
mod columns;
mod commands;
mod edges;
mod eps;
mod figures;
mod formats;
mod gaps;
mod graphs;
mod job;
mod labelled;
mod model;
mod noise;
mod options;
mod output;
mod progress;
mod report;
mod scaling;
mod space;
mod style;
mod table;
mod words;

use anyhow::Result;
use clap::Parser;

/// Fast, exact cluster analysis of CSV, Parquet, Excel and NumPy files
#[derive(Debug, Parser)]
#[command(name = "clus", version, after_help = "Example: clus kmeans penguins.csv -k 3 --scale")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    /// How many threads to use, which never changes a result [default: all cores]
    #[arg(long, global = true, value_parser = clap::value_parser!(u16).range(1..=1024), display_order = 100)]
    threads: Option<u16>,
}

/// The status by which shells know that Ctrl-C ended a program.
const INTERRUPTED: i32 = 130;

fn main() {
    if let Err(error) = run(Arguments::parse()) {
        output::say(format!("error: {error:#}"));
        output::abandon(1);
    }
}

fn run(arguments: Arguments) -> Result<()> {
    ctrlc::set_handler(|| output::abandon(INTERRUPTED))?;
    rayon::ThreadPoolBuilder::new().num_threads(arguments.threads.map_or(0, usize::from)).build_global()?;
    arguments.command.run()?;
    output::commit()
}
