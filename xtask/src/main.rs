//! `cargo xtask`: this repository's development tasks. Each installs what it needs.
//!
//! To add a task, give it a file under `tasks/` and a variant of [`Task`].

mod setup;
mod tasks;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::tasks::{bench, demo, lit, test};
use crate::workspace::Workspace;

/// Ferrolect's development tasks. Each finds MLIR 22, or installs it, first.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Only find or install MLIR, so that `cargo build --release` works
    Setup,
    /// Compile a graph, run it on a photograph and write the picture
    Demo,
    /// Run every check and test, as CI does
    Test,
    /// Build, and run only the lit tests
    Lit(lit::Arguments),
    /// Time Ferrolect beside other compilers and runtimes
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    if let Err(error) = run(Task::parse()) {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(task: Task) -> Result<()> {
    let workspace = Workspace::prepare()?;
    match task {
        Task::Setup => Ok(()),
        Task::Demo => demo::run(&workspace),
        Task::Test => test::run(&workspace),
        Task::Lit(arguments) => lit::run(&workspace, &arguments),
        Task::Bench(arguments) => bench::run(&workspace, &arguments),
    }
}
