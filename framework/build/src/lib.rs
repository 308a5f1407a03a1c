//! Turns ODS (`.td`) files into MLIR dialects whose logic is Rust. Call it from `build.rs`:
//!
//! ```no_run
//! ferrolect_build::dialects(["src/Toy.td"]);
//! ```
//!
//! `mlir-tblgen` writes the op classes, parser and printer. This crate adds C++ forwarders for the
//! hooks that the `.td` declares, compiles both, and writes the typed Rust views that
//! `ferrolect_framework::include_dialect!` brings in. Everything generated stays in `OUT_DIR`.

mod cpp;
mod headers;
mod limits;
mod model;
mod ods;
mod rust;
mod source;
mod toolchain;

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{env, process, thread};
use toolchain::Toolchain;

/// Generates and compiles one dialect per `.td` file, and links the crate against MLIR.
///
/// A file may include others beside it. On an error, prints it and fails the build script.
pub fn dialects<P: AsRef<Path>>(files: impl IntoIterator<Item = P>) {
    or_exit(|| {
        let toolchain = Toolchain::find()?;
        let sources = files
            .into_iter()
            .map(|file| generate(&toolchain, file.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        compile(&toolchain, &sources)
    });
}

/// Lets the crate's binaries, tests and shared libraries find MLIR's libraries when they run.
///
/// A crate that calls [`dialects`] does not need this too.
pub fn link() {
    or_exit(|| Toolchain::find().map(|toolchain| toolchain.link()));
}

/// Compiles the framework's own bridge.
#[doc(hidden)]
pub fn bridge(sources: &[&str]) {
    or_exit(|| {
        for source in sources {
            println!("cargo::rerun-if-changed={source}");
        }
        compile(&Toolchain::find()?, &sources.iter().map(PathBuf::from).collect::<Vec<_>>())
    });
}

fn or_exit(work: impl FnOnce() -> Result<()>) {
    if let Err(error) = work() {
        eprintln!("{error:#}");
        process::exit(1);
    }
}

/// Writes a dialect's C++ and Rust, and returns the C++ file to compile.
fn generate(toolchain: &Toolchain, file: &Path) -> Result<PathBuf> {
    let file = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    // mlir-tblgen reads the file first, because its errors show the file, line and source.
    let included = toolchain.included_files(&file)?;
    let is_users = |path: &&PathBuf| toolchain.include_name(path).is_none();
    let users: Vec<_> = included.iter().filter(is_users).cloned().collect();
    for path in users.iter().chain([&file]) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let dialect = ods::read(&file, &users, &toolchain.include_directories(&file))?;
    let name = &dialect.name;
    for (suffix, flags) in cpp::tblgen_outputs(name) {
        toolchain.write(&format!("{name}{suffix}"), &toolchain.tblgen(&file, &flags)?)?;
    }
    let headers = headers::needed(toolchain, &dialect, &included)?;
    toolchain.write(&format!("{name}.h"), &cpp::header(&dialect, &headers))?;
    toolchain.write(&format!("{name}.rs"), &rust::module(&dialect)?)?;
    toolchain.write(&format!("{name}.cpp"), &cpp::source(&dialect))
}

fn compile(toolchain: &Toolchain, sources: &[PathBuf]) -> Result<()> {
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
    let objects = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs)
            .map(|job| {
                let share = sources.iter().skip(job).step_by(jobs);
                scope.spawn(|| share.map(|source| toolchain.compile(source)).collect::<Vec<_>>())
            })
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("compiling does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    let library = env::var("CARGO_PKG_NAME")?.replace('-', "_") + "_mlir";
    cc::Build::new().cpp(true).objects(objects).try_compile(&library)?;
    toolchain.link();
    Ok(())
}
