//! `cargo xtask`: this repository's development tasks. Each installs what it needs.
//!
//! To add a task, give it a file under `tasks/` and a variant of [`Task`].

mod script;
mod setup;
mod tasks;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::tasks::{
    accuracy, bench, demo, differential, docs, fuzz, gpu_bundle, lit, onnx_models, onnx_tests,
    scale, test, tosa_reference,
};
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
    /// Run ONNX's node tests, and write the table of supported ops
    OnnxTests(onnx_tests::Arguments),
    /// Compare whole networks with ONNX Runtime
    OnnxModels(onnx_models::Arguments),
    /// Compare random graphs with NumPy, in every way that they can run
    Differential(differential::Arguments),
    /// Compare resizes with Arm's TOSA reference model
    TosaReference(tosa_reference::Arguments),
    /// Pack GPU checks and benchmarks that need only a driver and Python
    GpuBundle(gpu_bundle::Arguments),
    /// Fuzz the verifiers, folders, shape arithmetic, lowerings and the ONNX importer
    Fuzz(fuzz::Arguments),
    /// Run 100,000 ops, 2 GB of weights and a thousand compilations
    Scale,
    /// Write the op reference from the `.td` files
    Docs,
    /// Measure each function's largest error, on all inputs or on dense samples
    Accuracy(accuracy::Arguments),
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
        Task::Accuracy(arguments) => accuracy::run(&workspace, &arguments),
        Task::Differential(arguments) => differential::run(&workspace, &arguments),
        Task::Docs => docs::run(&workspace),
        Task::Fuzz(arguments) => fuzz::run(&workspace, &arguments),
        Task::GpuBundle(arguments) => gpu_bundle::run(&workspace, &arguments),
        Task::OnnxTests(arguments) => onnx_tests::run(&workspace, &arguments),
        Task::OnnxModels(arguments) => onnx_models::run(&workspace, &arguments),
        Task::TosaReference(arguments) => tosa_reference::run(&workspace, &arguments),
        Task::Scale => scale::run(&workspace),
        Task::Demo => demo::run(&workspace),
        Task::Test => test::run(&workspace),
        Task::Lit(arguments) => lit::run(&workspace, &arguments),
        Task::Bench(arguments) => bench::run(&workspace, &arguments),
    }
}
