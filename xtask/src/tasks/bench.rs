//! Installs the peers, and runs the benchmarks in `bench/`.

use std::ffi::OsString;

use anyhow::Result;
use xshell::cmd;

use crate::setup::python::Venv;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// `--suite NAME…`, `--cases REGEX`, `--peers NAME…`, `--threads N…`, `--publish` and more;
    /// see docs/benchmarks.md
    #[arg(allow_hyphen_values = true)]
    options: Vec<OsString>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<()> {
    let venv = Venv::with_peers(workspace)?;
    let (bin, ferrolect, output) = (&venv.bin, workspace.build()?, workspace.target.join("bench"));
    let bench =
        cmd!(workspace.shell, "{bin}/python -m bench --ferrolect {ferrolect} --output {output}");
    Ok(bench.args(&arguments.options).run()?)
}
