//! Runs the Python tests outside lit.

use std::env;

use anyhow::Result;
use xshell::{Cmd, cmd};

use crate::setup::python::Venv;
use crate::workspace::Workspace;

/// A command that runs one of the Python tests as lit would, but with its output in view.
pub fn script<'w>(workspace: &'w Workspace, path: &str) -> Result<Cmd<'w>> {
    script_in(workspace, &Venv::for_tests(workspace)?, path)
}

/// Like [`script`], in another environment.
pub fn script_in<'w>(workspace: &'w Workspace, venv: &Venv<'_>, path: &str) -> Result<Cmd<'w>> {
    let (shell, bin) = (&workspace.shell, &venv.bin);
    let inherited = shell.var_os("PATH").unwrap_or_default();
    let tools = [workspace.binaries(), workspace.mlir.join("bin")];
    let programs = env::join_paths(tools.into_iter().chain(env::split_paths(&inherited)))?;
    Ok(cmd!(shell, "{bin}/python {path}")
        .env("PATH", programs)
        .env("PYTHONPATH", "test/support")
        .env("PYTHONPYCACHEPREFIX", workspace.target.join("pycache")))
}
