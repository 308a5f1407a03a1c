//! Compare resizes with Arm's TOSA reference model.

use std::env;

use anyhow::Result;
use xshell::cmd;

use crate::setup::python::Venv;
use crate::workspace::Workspace;

/// It pins a NumPy of its own, so it gets its own environment.
const TOSA_TOOLS: &str = "tosa-tools==2026.11.0";

#[derive(clap::Args)]
pub struct Arguments {
    /// How many resizes to compare
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    cases: u32,
    /// Draws other resizes
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let venv = Venv::open(workspace, "tosa-reference")?;
    venv.install(&[TOSA_TOOLS])?;
    workspace.build()?;

    let inherited = env::var_os("PATH").unwrap_or_default();
    let path =
        env::join_paths([workspace.binaries()].into_iter().chain(env::split_paths(&inherited)))?;
    let (bin, cases, seed) = (&venv.bin, arguments.cases.to_string(), arguments.seed.to_string());
    let compare = cmd!(workspace.shell, "{bin}/python -B test/support/tosa_reference.py");
    let options = ["--cases", &cases, "--seed", &seed, "--tools"];
    Ok(compare.args(options).arg(bin).env("PATH", path).run()?)
}
