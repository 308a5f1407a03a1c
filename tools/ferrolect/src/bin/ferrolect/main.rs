//! Compiles, runs and times tensor programs.

mod bench;
mod compile;
mod import;
mod inputs;
mod options;
mod prepare;
mod profile;
mod progress;
mod run;
mod summary;
mod timing;

use clap::{Parser, Subcommand};
use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;

ferrolect::link_mlir!();

/// MLIR and LLVM recurse on the depth of their input. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// A tensor compiler on MLIR.
#[derive(Parser)]
#[command(name = "ferrolect", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a model and run it once
    Run(run::Arguments),
    /// Compile a model and time whole calls of it
    Bench(bench::Arguments),
    /// Compile a model to a file
    Compile(compile::Arguments),
    /// Write an ONNX model as MLIR
    Import(import::Arguments),
}

fn main() -> ExitCode {
    ferrolect_framework::explain_signals();
    let command = Cli::parse().command;
    let work = move || match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Bench(arguments) => bench::bench(arguments),
        Command::Compile(arguments) => compile::compile(&arguments),
        Command::Import(arguments) => import::import(&arguments),
    };
    let outcome =
        thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(|worker| worker.join());
    let error = match outcome {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => error,
        Ok(Err(_)) => anyhow::anyhow!("this is a bug in Ferrolect"),
        Err(error) => error.into(),
    };
    // Diagnostics say "error:" themselves, after their place.
    let prefix = if matches!(error.downcast_ref(), Some(ferrolect::Error::Diagnostics(_))) {
        ""
    } else {
        "error: "
    };
    _ = writeln!(io::stderr(), "{prefix}{}", printable(&format!("{error:#}")));
    ExitCode::FAILURE
}

/// Names come from the model, and must not act on the terminal.
fn printable(text: &str) -> String {
    let is_harmless = |letter: char| !letter.is_control() || matches!(letter, '\n' | '\t');
    let shown =
        |own: char| if is_harmless(own) { own.into() } else { own.escape_debug().to_string() };
    text.chars().map(shown).collect()
}
