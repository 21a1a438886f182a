use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::output::Output;

/// Print the script that lets a shell complete subcommands and options
#[derive(Debug, Args)]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Result<()> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Arguments::command(), "clus", &mut script);
    Output::open(None)?.write(|out| Ok(out.write_all(&script)?))
}
