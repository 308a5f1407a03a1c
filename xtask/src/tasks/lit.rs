//! The lit tests under `test/`, and the tutorial's.

use std::env;
use std::ffi::OsString;

use anyhow::Result;
use xshell::cmd;

use crate::setup::packages;
use crate::setup::python::Venv;
use crate::workspace::Workspace;

/// For prefixes without a lit of their own, such as conda-forge's. PyPI has no release 22.
const LIT_FROM_PYPI: &str = "lit==23.1.8";

/// The folders that hold lit tests.
pub const ALL: [&str; 2] = ["test", "examples/clock/test"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Options for lit, and the tests to run, relative to the repository's root
    #[arg(default_values = ALL, allow_hyphen_values = true)]
    lit: Vec<OsString>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let venv = Venv::for_tests(workspace)?;
    cmd!(workspace.shell, "cargo build --release --workspace").run()?;
    invoke(workspace, &venv, &arguments.lit)
}

/// Runs lit on the tools as last built. Tests get the venv's Python as `sys.executable`.
pub fn invoke(workspace: &Workspace, venv: &Venv<'_>, arguments: &[OsString]) -> Result<()> {
    let Workspace { shell, mlir, .. } = workspace;
    let (python, binaries) = (venv.bin.join("python"), workspace.binaries());
    let mut lit = mlir.join("bin/lit");
    if !packages::succeeds(cmd!(shell, "{python} {lit} --version")) {
        venv.install(&[LIT_FROM_PYPI])?;
        lit = venv.bin.join("lit");
    }

    // conda-forge keeps FileCheck and `not` in `libexec`.
    let tools = [venv.bin.clone(), mlir.join("libexec/llvm")];
    let path = shell.var_os("PATH").unwrap_or_default();
    let path = env::join_paths(tools.into_iter().chain(env::split_paths(&path)))?;
    let command = cmd!(shell, "{python} {lit} -sv --param bin={binaries} --param mlir={mlir}");
    Ok(command.args(arguments).env("PATH", path).run()?)
}
