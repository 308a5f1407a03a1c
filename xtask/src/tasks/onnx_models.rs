//! Compares whole networks with ONNX Runtime.

use anyhow::Result;

use crate::script::script_in;
use crate::setup::python::Venv;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Instead of the four benchmarked networks, many with random weights, from both exporters
    #[arg(long)]
    architectures: bool,
    /// Check only the networks whose names match
    #[arg(long, value_name = "REGEX")]
    only: Option<String>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let venv = Venv::with_peers(workspace)?;
    workspace.build()?;
    let checks = script_in(workspace, &venv, "test/support/networks.py")?
        .env("PYTHONPATH", ".")
        .arg(workspace.target.join("bench/networks"))
        .args(arguments.architectures.then_some("--architectures"))
        .args(arguments.only.iter().map(|only| format!("--only={only}")));
    Ok(checks.run()?)
}
