//! The tasks on the Python package, in a virtual environment of their own under `target`.
//!
//! The package is built as a release wheel and installed there. No extension module is left among the sources, where
//! it would shadow a later build.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::shell::{command, root, run};

const REQUIREMENTS: &str = "xtask/requirements.txt";
const PIP_INSTALL: &str = "pip install --quiet --disable-pip-version-check";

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

    pub fn test(&self) -> Result<()> {
        let wheels = self.environment.join("wheels");
        if wheels.exists() {
            fs::remove_dir_all(&wheels)?;
        }
        let mut build = self.module("maturin build --release --locked --manifest-path crates/clus-py/Cargo.toml");
        run(build.arg("--interpreter").arg(self.interpreter()).arg("--out").arg(&wheels))?;
        let mut install = self.module(PIP_INSTALL);
        run(install.args(["--force-reinstall", "--no-deps", "--no-index", "clus-rs", "--find-links"]).arg(&wheels))?;
        run(&mut self.module("pytest --quiet crates/clus-py/tests"))
    }

    fn interpreter(&self) -> PathBuf {
        self.environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
    }

    /// `python -I -m ARGUMENTS`. Isolation keeps another copy of the package on `PYTHONPATH` from being tested.
    fn module(&self, arguments: &str) -> Command {
        command(self.interpreter(), &format!("-I -m {arguments}"))
    }
}
