//! Measures each function's largest error in compiled code, and prints the tables of
//! docs/semantics.md.

use anyhow::Result;
use xshell::cmd;

use crate::script::script;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// The number of samples for each function and type
    #[arg(long, default_value_t = 1 << 20)]
    samples: usize,
    /// Skip the sweep of the unary f32 functions over all 2^32 inputs
    #[arg(long)]
    samples_only: bool,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    workspace.build()?;
    let sampled = script(workspace, "test/ops/accuracy.py")?;
    sampled.arg(format!("--samples={}", arguments.samples)).run()?;
    if !arguments.samples_only {
        cmd!(workspace.shell, "cargo test --release --test exhaustive -- --ignored --nocapture")
            .run()?;
    }
    Ok(())
}
