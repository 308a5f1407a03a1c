//! Compares resizes with Arm's TOSA reference model.

use anyhow::Result;

use crate::script::script_in;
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

    let (cases, seed) = (arguments.cases.to_string(), arguments.seed.to_string());
    let compare = script_in(workspace, &venv, "test/support/tosa_reference.py")?;
    Ok(compare.args(["--cases", &cases, "--seed", &seed, "--tools"]).arg(&venv.bin).run()?)
}
