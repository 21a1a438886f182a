//! The tasks on the Python package, in a virtual environment of their own under `target`.
//!
//! The package is built as a release wheel and installed there. No extension module is left among the sources, where
//! it would shadow a later build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{cargo, command, root, run};

const REQUIREMENTS: &str = "xtask/requirements.txt";
const PIP_INSTALL: &str = "pip install --quiet --disable-pip-version-check";

const SPARK_TESTS: &str = "crates/clus-py/tests/spark";

pub struct Python {
    environment: PathBuf,
}

impl Python {
    /// Creates the environment, unless it is there with the pinned tools.
    pub fn set_up(target: &Path) -> Result<Self> {
        let python = Self { environment: target.join("venv") };
        let (wanted, installed) = (fs::read(root().join(REQUIREMENTS))?, python.environment.join("installed.txt"));
        if !python.interpreter().exists() || fs::read(&installed).ok().as_ref() != Some(&wanted) {
            run(command(if cfg!(windows) { "python" } else { "python3" }, "-m venv --clear").arg(&python.environment))?;
            run(python.module(PIP_INSTALL).args(["--requirement", REQUIREMENTS]))?;
            fs::write(installed, wanted)?;
        }
        Ok(python)
    }

    pub fn lint(&self) -> Result<()> {
        run(&mut self.module("ruff check"))?;
        run(&mut self.module("ruff format --check"))?;
        run(&mut self.module("mypy"))
    }

    fn install_package(&self) -> Result<()> {
        let wheels = self.environment.join("wheels");
        if wheels.exists() {
            fs::remove_dir_all(&wheels)?;
        }
        let mut build = self.module("maturin build --release --locked --manifest-path crates/clus-py/Cargo.toml");
        run(build.arg("--interpreter").arg(self.interpreter()).arg("--out").arg(&wheels))?;
        let mut install = self.module(PIP_INSTALL);
        run(install.args(["--force-reinstall", "--no-deps", "--no-index", "clus-rs", "--find-links"]).arg(&wheels))
    }

    pub fn race(&self, options: &[String]) -> Result<()> {
        run(self.module(PIP_INSTALL).args(["--requirement", "benches/peers/requirements.txt"]))?;
        self.install_package()?;
        run(&mut cargo("build --release --locked --package clus-cli"))?;
        run(command(self.interpreter(), "-B benches/peers/run.py").args(options).env_remove("PYTHONPATH"))
    }

    pub fn test(&self) -> Result<()> {
        self.install_package()?;
        run(self.module("pytest --quiet crates/clus-py/tests --ignore").arg(SPARK_TESTS))?;
        check_java()?;
        run(self.module("pytest --quiet").arg(SPARK_TESTS))
    }

    fn interpreter(&self) -> PathBuf {
        self.environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
    }

    /// `python -I -m ARGUMENTS`. No other copy of the package on `PYTHONPATH` is tested, here or in Spark's workers.
    fn module(&self, arguments: &str) -> Command {
        let mut module = command(self.interpreter(), &format!("-I -m {arguments}"));
        module.env_remove("PYTHONPATH");
        module
    }
}

/// Looks where Spark does. The Spark tests come last, so that all others have run by now.
fn check_java() -> Result<()> {
    let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
    let java = home.map_or("java".into(), |home| Path::new(&home).join("bin/java"));
    run(&mut command(java, "-version")).context(
        "the other tests passed, but Java is missing, and the Spark tests need version 17 or later; \
         install it (default-jre-headless on Debian) or set JAVA_HOME",
    )
}
