//! Compiles and runs a very long program and a very large one, each beside a tenth of itself.

use anyhow::Result;

use super::docs::script;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    workspace.build()?;
    let sizes = ["--ops", "10000", "100000", "--megabytes", "208", "2080"];
    Ok(script(workspace, "test/tools/scale.py")?.args(sizes).run()?)
}
