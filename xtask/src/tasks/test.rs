//! Every check and test, the quickest first.

use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Cmd, cmd};

use super::{fuzz, lit};
use crate::setup::packages;
use crate::setup::python::Venv;
use crate::workspace::Workspace;

/// To run AArch64 code, to check the bridge's memory, and for the `blas` backend.
const SYSTEM_PACKAGES: [&str; 5] =
    ["qemu-user", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "valgrind", packages::OPENBLAS];

pub fn run(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    cmd!(shell, "cargo fmt --all --check").run()?;

    // Installing mostly waits for the network, so clippy runs meanwhile. With one profile, it and
    // the build share their build scripts.
    let clippy = cmd!(shell, "cargo clippy --workspace --release --all-targets -- -D warnings");
    let venv = beside(clippy, || install_and_check_python(workspace))?;

    cmd!(shell, "cargo build --workspace --release --all-targets").run()?;
    beside(cmd!(shell, "cargo test --workspace --release"), || {
        fuzz::sample_models(workspace)?;
        lit::invoke(workspace, &venv, &lit::ALL.map(Into::into))
    })
}

/// Runs `command` while this process does `work`. Both end before either failure is reported.
fn beside<T>(command: Cmd<'_>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let text = command.to_string();
    eprintln!("$ {text}");
    let mut child = Command::from(command).spawn()?;
    let outcome = work();
    ensure!(child.wait()?.success(), "`{text}` failed");
    outcome
}

fn install_and_check_python(workspace: &Workspace) -> Result<Venv<'_>> {
    let (shell, venv) = (&workspace.shell, Venv::for_tests(workspace)?);
    if let Err(error) = packages::install_missing(shell, &SYSTEM_PACKAGES) {
        eprintln!(
            "That failed: {error}. The tests that need them will be reported as unsupported."
        );
    }
    let bin = &venv.bin;
    cmd!(shell, "{bin}/ruff check").run()?;
    cmd!(shell, "{bin}/ruff format --check").run()?;
    cmd!(shell, "{bin}/mypy").run()?;
    Ok(venv)
}
