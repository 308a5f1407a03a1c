//! `ferrolect run`.

use crate::inputs::count;
use crate::prepare::{CallOptions, views};
use crate::printable;
use crate::summary::summarize;
use anyhow::{Result, ensure};
use ferrolect_files::Outputs;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    call: CallOptions,
    /// Where to write a result, once for each: .npy, .png or .jpg [default: print a summary]
    #[arg(short, long = "output", value_name = "FILE")]
    outputs: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut prepared = arguments.call.prepare()?;
    let (parameters, paths) = (prepared.session.signature().results.clone(), &arguments.outputs);
    ensure!(
        paths.is_empty() || paths.len() == parameters.len(),
        "the model has {}, but -o is given {}",
        count(parameters.len(), "result"),
        count(paths.len(), "time")
    );
    let results = prepared.session.call(&views(&prepared.inputs))?;
    if paths.is_empty() {
        for (index, (result, parameter)) in results.zip(parameters).enumerate() {
            let name = printable(&parameter.name.unwrap_or_else(|| format!("result {index}")));
            writeln!(io::stdout(), "{name}: {} = {}", result.tensor_type(), summarize(result))?;
        }
        return Ok(());
    }
    let mut outputs = Outputs::default();
    for (path, result) in paths.iter().zip(results) {
        outputs.stage_tensor(path, result)?;
    }
    Ok(outputs.commit()?)
}
