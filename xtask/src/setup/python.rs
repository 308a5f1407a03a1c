//! Python virtual environments under the target directory.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::packages;
use crate::workspace::Workspace;

/// Debian ships `ensurepip`, which `venv` needs, apart from Python.
const IS_SUITABLE: &str = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";

/// A virtual environment.
pub struct Venv<'a> {
    shell: &'a Shell,
    /// Its folder of programs.
    pub bin: PathBuf,
}

impl<'a> Venv<'a> {
    /// The environment `target/<name>`, created if need be.
    pub fn open(workspace: &'a Workspace, name: &str) -> Result<Self> {
        let (shell, directory) = (&workspace.shell, workspace.target.join(name));
        let bin = directory.join("bin");
        if !packages::succeeds(cmd!(shell, "{bin}/python -m pip --version")) {
            let python = interpreter(shell)?;
            cmd!(shell, "{python} -m venv --clear {directory}").run()?;
        }
        Ok(Self { shell, bin })
    }

    /// The environment with the tests' libraries and the Python linters.
    pub fn for_tests(workspace: &'a Workspace) -> Result<Self> {
        let venv = Self::open(workspace, "venv")?;
        venv.install(&["--requirement", "xtask/requirements.txt"])?;
        Ok(venv)
    }

    /// The environment with the benchmarks' peers, and with what exports networks.
    pub fn with_peers(workspace: &'a Workspace) -> Result<Self> {
        eprintln!("Checking the peers. Their first installation takes minutes, and about 8 GB.");
        let venv = Self::open(workspace, "peers")?;
        venv.install(&["--requirement", "bench/requirements.txt"])?;
        venv.install(&["--no-deps", "--requirement", "bench/requirements-no-deps.txt"])?;
        Ok(venv)
    }

    /// Runs `pip install`, which needs no network for pinned versions that are present.
    pub fn install(&self, arguments: &[&str]) -> Result<()> {
        let bin = &self.bin;
        let pip = cmd!(self.shell, "{bin}/python -m pip install -q --disable-pip-version-check");
        // Few of the modules are ever imported, and those are compiled when they are.
        let pip = pip.arg("--no-compile");
        Ok(pip.args(arguments).run()?)
    }
}

fn interpreter(shell: &Shell) -> Result<PathBuf> {
    let conda = packages::conda_prefix(shell).join("bin/python3");
    let candidates = ["python3".into(), "/usr/bin/python3".into(), conda];
    let is_suitable =
        |python: &&PathBuf| packages::succeeds(cmd!(shell, "{python} -c {IS_SUITABLE}"));
    if !candidates.iter().any(|python| is_suitable(&python)) {
        packages::install(shell, "Python", &["python3-venv"], &["python=3.11"])?;
    }
    candidates.iter().find(is_suitable).cloned().context("Python 3.11 or newer is needed")
}
