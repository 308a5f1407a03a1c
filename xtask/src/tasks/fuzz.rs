//! Long runs of the fuzz targets in tools/ferrolect/tests/fuzz.

use anyhow::Result;
use xshell::cmd;

use crate::script::script;
use crate::workspace::Workspace;

/// An extent that wraps around would otherwise pass for a valid one.
const OVERFLOW_CHECKS: [&str; 3] = [
    "--config=profile.release.package.ferrolect-dialects.overflow-checks=true",
    "--config=profile.release.package.ferrolect-onnx.overflow-checks=true",
    "--config=profile.release.package.ferrolect-passes.overflow-checks=true",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The targets to run [default: all]
    #[arg(value_parser = ["graphs", "calls", "models"])]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 1800)]
    seconds: u64,
    /// Another seed gives other cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(workspace: &Workspace, Arguments { targets, seconds, seed }: &Arguments) -> Result<()> {
    write_seeds(workspace)?;
    let test = cmd!(workspace.shell, "cargo test --release {OVERFLOW_CHECKS...} --test fuzz");
    let test = test.args(["--", "--nocapture", "--include-ignored"]).args(targets);
    Ok(test.env("FUZZ_SECONDS", seconds.to_string()).env("FUZZ_SEED", seed.to_string()).run()?)
}

/// The fixed sample of the target that `cargo test` leaves out, for want of its seeds.
pub fn sample_models(workspace: &Workspace) -> Result<()> {
    write_seeds(workspace)?;
    Ok(cmd!(workspace.shell, "cargo test --workspace --release --test fuzz -- --ignored").run()?)
}

fn write_seeds(workspace: &Workspace) -> Result<()> {
    let folder = workspace.target.join("tmp/fuzz-models");
    workspace.shell.remove_path(&folder)?;
    Ok(script(workspace, "test/support/node_tests.py")?.arg(folder).run()?)
}
