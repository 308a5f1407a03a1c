//! Compare resizes with Arm's TOSA reference model.

use anyhow::{Result, bail};

use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Workspace, _: &Arguments) -> Result<()> {
    bail!("this task is not written yet")
}
