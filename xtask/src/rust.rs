//! The tasks on the Rust crates.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::shell::{cargo, command, read, run};

const UMBRELLA: &str = "clus";
/// Its peers are slow to compile, so only clippy and `bench` build it.
const BENCHES: &str = "clus-benches";
/// The crates whose tests also run on the narrower vector instructions.
const VECTORIZED: [&str; 9] = [
    "clus-metric",
    "clus-index",
    "clus-partition",
    "clus-hier",
    "clus-density",
    "clus-mixture",
    "clus-graph",
    "clus-grid",
    "clus-eval",
];

/// The part of `cargo metadata` that the tasks use.
#[derive(Deserialize)]
pub struct Workspace {
    packages: Vec<Package>,
    #[serde(rename = "target_directory")]
    pub target: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    features: Map<String, Value>,
}

/// The part of a message from `cargo test` that names a built test.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    executable: PathBuf,
}

impl Workspace {
    pub fn read() -> Result<Self> {
        Ok(serde_json::from_str(&read(&mut cargo("metadata --no-deps --format-version 1"))?)?)
    }

    /// Every test and doctest, and then the vector kernels' tests at each lower level, from the same build.
    pub fn test(&self) -> Result<()> {
        let test =
            format!("test --locked --workspace --all-features --exclude {BENCHES} --exclude clus-py --exclude xtask");
        run(&mut cargo(&test))?;
        // Selecting packages with -p would unify features differently, and so build everything again.
        let messages = read(cargo(&test).args(["--no-run", "--quiet", "--message-format=json"]))?;
        for artifact in messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()) {
            let folder = artifact.manifest_path.with_file_name("");
            let is_test = artifact.executable.parent().is_some_and(|parent| parent.ends_with("deps"));
            if is_test && VECTORIZED.iter().any(|name| folder.ends_with(name)) {
                for level in lower_levels() {
                    eprint!("CLUS_SIMD={level} ");
                    run(command(&artifact.executable, "--quiet").current_dir(&folder).env("CLUS_SIMD", level))?;
                }
            }
        }
        Ok(())
    }

    /// Finds a feature that a crate forgot to ask for, which a workspace build hides.
    pub fn check_each_alone(&self) -> Result<()> {
        for Package { name, features } in self.packages.iter().filter(|package| package.name != BENCHES) {
            let check = format!("check --locked --quiet --package {name}");
            run(&mut cargo(&check))?;
            if name == UMBRELLA {
                for feature in features.keys().map(String::as_str).filter(|&feature| feature != "default").chain([""]) {
                    run(cargo(&check).args(["--no-default-features", "--features", feature]))?;
                }
            }
        }
        Ok(())
    }
}

pub fn lint() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --locked --workspace --all-targets --all-features -- -D warnings"))?;
    let doc = format!("doc --locked --workspace --all-features --no-deps --exclude {BENCHES}");
    run(cargo(&doc).env("RUSTDOCFLAGS", "-D warnings"))
}

pub fn bench(filter: &[String]) -> Result<()> {
    run(cargo(&format!("bench --locked --package {BENCHES} --")).args(filter))
}

/// The values of `CLUS_SIMD` that choose other kernels than this machine runs by default.
#[cfg(target_arch = "x86_64")]
fn lower_levels() -> &'static [&'static str] {
    match (is_x86_feature_detected!("avx512f"), is_x86_feature_detected!("avx2")) {
        (true, _) => &["avx2", "baseline"],
        (_, true) => &["baseline"],
        _ => &[],
    }
}

/// Other processors have one level.
#[cfg(not(target_arch = "x86_64"))]
fn lower_levels() -> &'static [&'static str] {
    &[]
}
