use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::figures::{self, PlotOptions};
use crate::job::Job;
use crate::model::ModelFile;
use crate::options::{InputOptions, OutputOptions};
use crate::report::Report;

/// Label new rows with a saved model
#[derive(Debug, Args)]
pub struct Arguments {
    /// A file written by --save
    model: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    plot: PlotOptions,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let file = ModelFile::load(&arguments.model)?;
    let (plot, mut job) = (arguments.plot.open()?, Job::new(&arguments.input, &arguments.output)?);
    job.follow(&file.columns, file.scaling)?;
    let labels = file.model.predict(&mut job)?;
    figures::draw(&plot, || file.model.figure(&mut job, &labels))?;
    Report::new(labels).write(&job)
}
