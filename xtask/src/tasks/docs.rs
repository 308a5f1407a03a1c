//! Writes the op reference from the `.td` files.

use anyhow::Result;

use crate::script::script;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    Ok(script(workspace, "test/docs/op_reference.py")?.arg("--write").run()?)
}
