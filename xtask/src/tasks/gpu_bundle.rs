//! Pack GPU checks and benchmarks that need only a driver and Python.

use anyhow::{Result, bail};

use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Workspace, _: &Arguments) -> Result<()> {
    bail!("this task is not written yet")
}
