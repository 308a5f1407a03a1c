//! What every task starts from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::setup::mlir;

/// The repository, ready to be built.
pub struct Workspace {
    /// Runs commands at the repository's root, with the variables that locate MLIR.
    pub shell: Shell,
    /// Cargo's target directory.
    pub target: PathBuf,
    /// The prefix that MLIR is installed under.
    pub mlir: PathBuf,
}

impl Workspace {
    /// Finds or installs MLIR.
    pub fn prepare() -> Result<Self> {
        let shell = Shell::new()?;
        let metadata = cmd!(shell, "cargo metadata --no-deps --format-version 1").read()?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let directory = |key| metadata[key].as_str().map(Path::new).context("bad Cargo metadata");
        shell.change_dir(directory("workspace_root")?);
        let target = directory("target_directory")?.to_owned();
        // A relative setting would mean another place now that the directory has changed.
        shell.set_var("CARGO_TARGET_DIR", &target);
        let mlir = mlir::ensure(&shell)?;
        Ok(Self { shell, target, mlir })
    }

    /// Where the release binaries go.
    pub fn binaries(&self) -> PathBuf {
        self.target.join("release")
    }

    /// Builds the tools, and returns the path of `ferrolect`.
    pub fn build(&self) -> Result<PathBuf> {
        cmd!(self.shell, "cargo build --release").run()?;
        Ok(self.binaries().join("ferrolect"))
    }
}
