//! Compiles and runs a very long program and a very large one, each beside a tenth of itself,
//! and looks for leaks over a thousand compilations.

use anyhow::Result;
use xshell::cmd;

use crate::script::script;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    workspace.build()?;
    let sizes = ["--ops", "10000", "100000", "--megabytes", "208", "2080"];
    script(workspace, "test/tools/scale.py")?.args(sizes).run()?;
    Ok(cmd!(workspace.shell, "cargo test --release --test endurance -- --ignored").run()?)
}
