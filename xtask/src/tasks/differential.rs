//! The long run of the differential tests; see docs/differential-testing.md.

use std::ffi::OsString;
use std::thread;

use anyhow::Result;

use crate::script::script;
use crate::setup::packages;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// `--count N`, `--first SEED`, `--ways FORM:MACHINE…`, `--themes NAME…` and `--jobs N`
    #[arg(allow_hyphen_values = true)]
    options: Vec<OsString>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    if let Err(error) = packages::install_missing(&workspace.shell, &[packages::OPENBLAS]) {
        eprintln!("That failed: {error}. The partitioned ways need a libopenblas.so.0.");
    }
    workspace.build()?;
    let jobs = format!("--jobs={}", thread::available_parallelism()?);
    Ok(script(workspace, "test/ops/random_graphs.py")?.arg(jobs).args(&arguments.options).run()?)
}
