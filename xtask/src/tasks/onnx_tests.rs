//! Runs all of ONNX's node tests, and writes docs/onnx-ops.md.

use anyhow::Result;

use crate::script::script;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run only the tests whose names match, and leave the page as it is
    #[arg(long, value_name = "REGEX")]
    only: Option<String>,
    /// Make every extent of every input dynamic, and leave the page as it is
    #[arg(long)]
    dynamic: bool,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    workspace.build()?;
    let tests = script(workspace, "test/onnx/conformance.py")?
        .args(arguments.only.iter().map(|only| format!("--only={only}")))
        .args(arguments.dynamic.then_some("--dynamic"));
    Ok(tests.run()?)
}
