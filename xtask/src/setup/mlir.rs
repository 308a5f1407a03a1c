//! Finds or installs MLIR, and tells Cargo where it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::packages;

const DEBIAN_PREFIX: &str = "/usr/lib/llvm-22";
const DEBIAN_PACKAGES: &[&str] = &[
    "clang-22",
    "libclang-22-dev",
    "libmlir-22-dev",
    "libpolly-22-dev",
    "libxml2-dev",
    "libzstd-dev",
    "lld-22",
    "llvm-22-dev",
    "llvm-22-tools",
    "mlir-22-tools",
    "zlib1g-dev",
];
const CONDA_FORGE_PACKAGES: &[&str] =
    &["clang-22", "libclang=22", "libxml2-devel", "llvmdev=22", "mlir=22", "zlib", "zstd"];

/// What a prefix must hold for the build and the tests.
const REQUIRED_FILES: &[&str] = &[
    "bin/mlir-opt",
    "bin/mlir-tblgen",
    "include/mlir-c/IR.h",
    "lib/libMLIR.so",
    "lib/libclang.so",
];

/// The committed setting, for [`DEBIAN_PREFIX`], and the ignored file that overrides it.
const DEFAULT_CONFIG: &str = ".cargo/mlir.toml";
const LOCAL_CONFIG: &str = ".cargo/mlir.local.toml";

/// Returns MLIR's prefix, having made both `shell` and later runs of Cargo build against it.
pub fn ensure(shell: &Shell) -> Result<PathBuf> {
    let prefix = match find(shell) {
        Some(prefix) => prefix,
        None => {
            packages::install(shell, "MLIR 22", DEBIAN_PACKAGES, CONDA_FORGE_PACKAGES)?;
            find(shell).with_context(|| format!("the packages lack one of {REQUIRED_FILES:?}"))?
        }
    };
    eprintln!("Using MLIR 22 in {}.", prefix.display());
    configure(shell, &prefix)?;
    Ok(prefix)
}

fn find(shell: &Shell) -> Option<PathBuf> {
    let on_path = cmd!(shell, "llvm-config --prefix").ignore_stderr().read().ok();
    let candidates = [
        shell.var_os("MLIR_SYS_220_PREFIX").map(PathBuf::from),
        Some(DEBIAN_PREFIX.into()),
        Some(packages::conda_prefix(shell)),
        on_path.map(PathBuf::from),
    ];
    candidates.into_iter().flatten().find(|prefix| is_complete(shell, prefix))
}

fn is_complete(shell: &Shell, prefix: &Path) -> bool {
    let version = cmd!(shell, "{prefix}/bin/llvm-config --version").read();
    version.is_ok_and(|version| version.starts_with("22."))
        && REQUIRED_FILES.iter().all(|file| prefix.join(file).exists())
        // Debian splits LLVM finely, and its packages do not bring the libraries they link to.
        && (prefix != DEBIAN_PREFIX
            || packages::succeeds(cmd!(shell, "dpkg --status {DEBIAN_PACKAGES...}")))
}

fn configure(shell: &Shell, prefix: &Path) -> Result<()> {
    let prefix = prefix.to_str().context("MLIR's path is not UTF-8")?;
    let config = shell.read_file(DEFAULT_CONFIG)?.replace(DEBIAN_PREFIX, prefix);
    // Cargo started this program with the old settings, which would outrank the files' new ones.
    for (name, value) in config.lines().filter_map(|line| line.split_once(" = ")) {
        shell.set_var(name, value.trim_matches('"'));
    }
    if prefix == DEBIAN_PREFIX {
        shell.remove_path(LOCAL_CONFIG)?;
    } else {
        eprintln!("Recording that in {LOCAL_CONFIG}.");
        shell.write_file(LOCAL_CONFIG, config)?;
    }
    Ok(())
}
