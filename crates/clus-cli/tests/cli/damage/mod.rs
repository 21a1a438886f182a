//! Seeded fuzzing: whatever it is given, the command succeeds or says why not, in bounded time and memory.
//!
//! `CLUS_FUZZ=100` runs a hundred times as many cases.

mod found;
mod inputs;
mod models;
mod mutation;
mod options;

use std::fs;
use std::process::{Command, Stdio};

use clus::{Generator, generator};
use rayon::prelude::*;

use crate::Done;

/// A command line, and the files that it names.
struct Case {
    arguments: Vec<String>,
    files: Vec<(&'static str, Vec<u8>)>,
}

impl Case {
    fn new(arguments: &str, data: impl Into<Vec<u8>>) -> Self {
        Self { arguments: arguments.split_whitespace().map(String::from).collect(), files: vec![("data", data.into())] }
    }

    /// The caps turn a hang or a runaway allocation into a signal.
    fn run(&self) -> Done {
        let folder = tempfile::tempdir().unwrap();
        self.files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        let mut command = Command::new("prlimit");
        command.args(["--as=1000000000", "--cpu=5", "--core=0", env!("CARGO_BIN_EXE_clus"), "--threads=1"]);
        command.args(&self.arguments).current_dir(&folder).stdin(Stdio::null()).output().unwrap().into()
    }

    fn fault(&self) -> Option<String> {
        let Done { status, err, .. } = self.run();
        let is_sound = status == Some(0) || matches!(status, Some(1 | 2)) && err.contains("error: ");
        let files = || self.files.iter().map(|(name, bytes)| format!("{name}: {}\n", bytes.escape_ascii()));
        (!is_sound || err.contains("panicked"))
            .then(|| format!("clus {:?} ended with {status:?}\n{err}{}", self.arguments, String::from_iter(files())))
    }
}

/// Runs `trial` with each of `count` seeds, and fails with all the faults that it reports.
fn fuzz(count: u64, trial: impl Fn(&mut Generator) -> Option<String> + Sync) {
    let factor = std::env::var("CLUS_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    assert_none((0..count * factor).into_par_iter().filter_map(|seed| trial(&mut generator(seed, 0))).collect());
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} faults:\n\n{}", faults.len(), faults.join("\n"));
}
