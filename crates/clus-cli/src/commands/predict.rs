use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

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
}

pub fn run(arguments: Arguments) -> Result<()> {
    let file = ModelFile::load(&arguments.model)?;
    let mut job = Job::new(&arguments.input, &arguments.output)?;
    job.follow(&file.columns, file.scaling)?;
    Report::new(file.model.predict(&mut job)?).write(&job)
}
