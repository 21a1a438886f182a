//! The project's automation. Run it as `cargo xtask TASK`; without a task, it lists them.

mod python;
mod rust;
mod shell;

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::python::Python;
use crate::rust::Workspace;

const USAGE: &str = "usage: cargo xtask TASK
  test            every Rust and Python test
  ci              the tests, with formatting, lints, docs and each crate and feature built alone
  bench [FILTER]  the benchmarks whose names match, beside the Rust peers
  peers [ARGS]    the race against the Python peers, which it installs; see --help";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let Err(error) = run(&arguments) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(arguments: &[String]) -> Result<()> {
    let workspace = Workspace::read()?;
    match arguments {
        [task] if task == "test" => test(&workspace, &Python::set_up(&workspace.target)?),
        [task] if task == "ci" => ci(&workspace, &Python::set_up(&workspace.target)?),
        [task, filter @ ..] if task == "bench" => rust::bench(filter),
        [task, options @ ..] if task == "peers" => Python::set_up(&workspace.target)?.race(options),
        _ => bail!("{USAGE}"),
    }
}

fn test(workspace: &Workspace, python: &Python) -> Result<()> {
    workspace.test()?;
    python.test()
}

/// The quick checks come first.
fn ci(workspace: &Workspace, python: &Python) -> Result<()> {
    python.lint()?;
    rust::lint()?;
    workspace.check_each_alone()?;
    test(workspace, python)
}
