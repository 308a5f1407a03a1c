//! Installs programs from Debian or from conda-forge.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

/// Debian's package of the library that the `blas` backend calls.
pub const OPENBLAS: &str = "libopenblas0-pthread";

/// Where conda-forge's packages go. It is outside `target/`, so that `cargo clean` keeps them.
pub fn conda_prefix(shell: &Shell) -> PathBuf {
    shell.current_dir().join(".toolchain")
}

/// Installs Debian's packages or, failing that, conda-forge's.
pub fn install(shell: &Shell, what: &str, debian: &[&str], conda_forge: &[&str]) -> Result<()> {
    eprintln!("Installing {what} from Debian's packages.");
    install_from_debian(shell, debian).or_else(|debian_error| {
        eprintln!("That failed: {debian_error}.\nInstalling {what} from conda-forge instead.");
        install_from_conda_forge(shell, conda_forge)
            .with_context(|| format!("cannot install {what} from Debian or from conda-forge"))
    })
}

/// Installs those of Debian's packages that are not there yet.
pub fn install_missing(shell: &Shell, packages: &[&str]) -> Result<()> {
    let is_missing = |package: &&str| !succeeds(cmd!(shell, "dpkg -s {package}"));
    let missing: Vec<_> = packages.iter().copied().filter(is_missing).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Installing {} from Debian's packages.", missing.join(", "));
    install_from_debian(shell, &missing)
}

/// Installs Debian's packages, through `sudo` unless this is root.
pub fn install_from_debian(shell: &Shell, packages: &[&str]) -> Result<()> {
    ensure!(is_on_path("apt-get"), "this system has no apt-get");
    // Both set the variable that follows.
    let launcher = if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" };
    let apt_get = || cmd!(shell, "{launcher} DEBIAN_FRONTEND=noninteractive apt-get -q");
    // One unreachable source fails the update, though the others may have the packages.
    apt_get().arg("update").ignore_status().run()?;
    Ok(apt_get().args(["install", "-y", "--no-install-recommends"]).args(packages).run()?)
}

fn install_from_conda_forge(shell: &Shell, packages: &[&str]) -> Result<()> {
    let conda = ["micromamba", "mamba", "conda"].into_iter().find(|name| is_on_path(name));
    let conda = conda.context("none of micromamba, mamba and conda is on the PATH")?;
    let prefix = conda_prefix(shell);
    let action = if prefix.join("conda-meta").exists() { "install" } else { "create" };
    let command = cmd!(shell, "{conda} {action} -y -p {prefix} --override-channels -c conda-forge");
    Ok(command.args(packages).run()?)
}

/// Whether a program of this name can be run.
pub fn is_on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|directory| directory.join(program).is_file())
}

/// Runs a command silently, only to see whether it works.
pub fn succeeds(command: Cmd<'_>) -> bool {
    command.quiet().ignore_stdout().ignore_stderr().run().is_ok()
}
