//! Every check and test, the quickest first.

use anyhow::Result;
use xshell::cmd;

use super::lit;
use crate::setup::packages;
use crate::setup::python::Venv;
use crate::workspace::Workspace;

pub fn run(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let venv = Venv::for_tests(workspace)?;
    if !packages::is_on_path("qemu-aarch64") {
        eprintln!("Installing qemu-user, to run AArch64 code, from Debian's packages.");
        if let Err(error) = packages::install_from_debian(shell, &["qemu-user"]) {
            eprintln!("That failed: {error}. Continuing without it.");
        }
    }

    let bin = &venv.bin;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "{bin}/ruff check").run()?;
    cmd!(shell, "{bin}/ruff format --check").run()?;
    cmd!(shell, "{bin}/mypy").run()?;

    // With one profile and one set of targets, these share their dependencies' builds.
    cmd!(shell, "cargo clippy --release --all-targets -- -D warnings").run()?;
    cmd!(shell, "cargo build --release --all-targets").run()?;
    cmd!(shell, "cargo test --release").run()?;
    lit::invoke(workspace, &venv, &["test".into()])
}
