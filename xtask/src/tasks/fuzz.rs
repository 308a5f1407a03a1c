//! Long runs of the fuzz targets in tools/ferrolect/tests/fuzz.

use anyhow::Result;
use xshell::cmd;

use super::docs::script;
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
    let models = workspace.target.join("fuzz-models");
    script(workspace, "test/support/node_tests.py")?.arg(&models).run()?;
    let test = cmd!(workspace.shell, "cargo test --release {OVERFLOW_CHECKS...} --test fuzz");
    let test = test
        .args(["--", "--nocapture", "--include-ignored"])
        .args(targets)
        .env("FUZZ_MODELS", models);
    Ok(test.env("FUZZ_SECONDS", seconds.to_string()).env("FUZZ_SEED", seed.to_string()).run()?)
}
