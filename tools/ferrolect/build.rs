//! Lets the tools find MLIR when they run, and builds the runtime that goes into libraries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// With these, the runtime and what it uses of `std` become one small object.
const PROFILE: [&str; 6] = [
    "opt-level=2",
    "lto=true",
    "codegen-units=1",
    "panic='abort'",
    "incremental=false",
    "debug=false",
];

fn main() {
    ferrolect_build::link();
    println!("cargo::rerun-if-changed=../../runtime/src");
    println!("cargo::rerun-if-changed=../../runtime/Cargo.toml");

    let out = PathBuf::from(variable("OUT_DIR"));
    // Above `ferrolect/HASH/out`, so that builds and lints with other hashes share it.
    let folder = out.ancestors().nth(3).unwrap_or(&out).join("library-runtime");
    fs::copy(build_runtime(&folder), out.join("runtime.o")).expect("rustc wrote the object");
}

/// Stable Cargo cannot depend on a crate's object file, so this runs a second Cargo.
fn build_runtime(folder: &Path) -> PathBuf {
    let object = folder.join("runtime.o");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["rustc", "--release", "--lib", "--crate-type=staticlib", "--no-default-features"]);
    cargo.args(["--manifest-path=../../runtime/Cargo.toml", "--target", &variable("TARGET")]);
    cargo.args(PROFILE.map(|setting| format!("--config=profile.release.{setting}")));
    cargo.env("CARGO_TARGET_DIR", folder).env("CARGO_BUILD_BUILD_DIR", folder);
    cargo.arg("--").arg(format!("--emit=obj={}", object.display()));
    // The code that checks a CPU's features must not need them, whatever flags built the tools.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env_remove("RUSTC_WORKSPACE_WRAPPER");
    assert!(cargo.status().is_ok_and(|status| status.success()), "cannot build the runtime");
    object
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("Cargo sets {name}: {error}"))
}
