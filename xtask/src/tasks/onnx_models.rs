//! Compares whole networks with ONNX Runtime, and checks what their calls allocate.

use anyhow::Result;

use crate::script::script_in;
use crate::setup::python::Venv;
use crate::workspace::Workspace;

const NETWORKS: [&str; 4] = ["minilm", "resnet18", "unet", "vit"];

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
    let folder = workspace.target.join("bench/networks");
    let checks = script_in(workspace, &venv, "test/support/networks.py")?
        .env("PYTHONPATH", ".")
        .arg(&folder)
        .args(arguments.architectures.then_some("--architectures"))
        .args(arguments.only.iter().map(|only| format!("--only={only}")));
    checks.run()?;
    if !arguments.architectures && arguments.only.is_none() {
        let models = NETWORKS.map(|name| folder.join(name).with_extension("onnx"));
        script_in(workspace, &venv, "test/tools/footprint.py")?.args(models).run()?;
    }
    Ok(())
}
