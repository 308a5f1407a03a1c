//! Measure each function's largest error, on all inputs or on dense samples.

use anyhow::{Result, bail};

use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Workspace, _: &Arguments) -> Result<()> {
    bail!("this task is not written yet")
}
