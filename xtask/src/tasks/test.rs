//! Every check and test, the quickest first.

use anyhow::Result;
use xshell::cmd;

use super::{fuzz, lit};
use crate::setup::packages;
use crate::setup::python::Venv;
use crate::workspace::Workspace;

/// To run AArch64 code, to check the bridge's memory, and for the `blas` backend.
const SYSTEM_PACKAGES: [&str; 5] =
    ["qemu-user", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "valgrind", packages::OPENBLAS];

pub fn run(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let venv = Venv::for_tests(workspace)?;
    if let Err(error) = packages::install_missing(shell, &SYSTEM_PACKAGES) {
        eprintln!(
            "That failed: {error}. The tests that need them will be reported as unsupported."
        );
    }

    let bin = &venv.bin;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "{bin}/ruff check").run()?;
    cmd!(shell, "{bin}/ruff format --check").run()?;
    cmd!(shell, "{bin}/mypy").run()?;

    // With one profile and one set of targets, these share their dependencies' builds.
    cmd!(shell, "cargo clippy --workspace --release --all-targets -- -D warnings").run()?;
    cmd!(shell, "cargo build --workspace --release --all-targets").run()?;
    cmd!(shell, "cargo test --workspace --release").run()?;
    fuzz::sample_models(workspace)?;
    lit::invoke(workspace, &venv, &lit::ALL.map(Into::into))
}
