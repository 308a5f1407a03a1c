//! `ferrolect import`.

use crate::inputs::Shapes;
use crate::progress;
use anyhow::Result;
use ferrolect::Compiler;
use ferrolect_files::Outputs;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// An ONNX model
    #[arg(required_unless_present = "list_ops")]
    model: Option<PathBuf>,
    /// Where to write the MLIR text; - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    shapes: Shapes,
    /// Only list the supported ops, each with its restriction, if it has one, after a tab
    #[arg(long, exclusive = true)]
    list_ops: bool,
}

pub fn import(arguments: &Arguments) -> Result<()> {
    let text = match &arguments.model {
        Some(path) => {
            let compiler = Compiler::new();
            let mut model = compiler.open(path, None)?;
            arguments.shapes.pin(&mut model)?;
            progress::show(&mut model);
            model.into_text()?
        }
        None => list_ops(),
    };
    if arguments.output.as_os_str() == "-" {
        return Ok(io::stdout().write_all(text.as_bytes())?);
    }
    let mut outputs = Outputs::default();
    outputs.stage_bytes(&arguments.output, text.as_bytes())?;
    Ok(outputs.commit()?)
}

fn list_ops() -> String {
    let line = |[domain, name, restriction]: [&str; 3]| {
        format!("{domain}.{name}\t{restriction}").trim_matches(['.', '\t']).to_owned() + "\n"
    };
    let mut lines: Vec<_> = ferrolect::supported_onnx_ops().map(line).collect();
    lines.sort();
    lines.concat()
}
