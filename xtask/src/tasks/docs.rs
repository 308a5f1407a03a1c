//! Write the op reference from the `.td` files.

use anyhow::{Result, bail};

use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Workspace, _: &Arguments) -> Result<()> {
    bail!("this task is not written yet")
}
