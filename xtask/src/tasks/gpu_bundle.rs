//! Pack GPU checks that need only a driver and Python.

use anyhow::Result;

use crate::script::script;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(workspace: &Workspace, _: &Arguments) -> Result<()> {
    workspace.build()?;
    let archive = workspace.target.join("ferrolect-gpu.tar.xz");
    Ok(script(workspace, "test/support/gpu_bundle.py")?.arg(archive).run()?)
}
