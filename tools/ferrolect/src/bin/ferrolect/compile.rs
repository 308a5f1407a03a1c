//! `ferrolect compile`.

use crate::inputs;
use crate::prepare::ModelOptions;
use anyhow::{Context, Result};
use ferrolect::{Compiler, Cpu, Emit, Extent, TensorType};
use ferrolect_files::Outputs;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelOptions,
    /// What to write
    #[arg(long)]
    emit: Emit,
    /// Where to write it; - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Pin an input's dimensions, by position or by name, as in 1x3x224x224; ? keeps one dynamic
    #[arg(long = "shape", value_name = "[NAME=]SHAPE")]
    shapes: Vec<String>,
    /// Compile for another machine, such as aarch64-linux-gnu
    #[arg(long)]
    triple: Option<String>,
}

pub fn compile(arguments: &Arguments) -> Result<()> {
    let (cpu, compiler) =
        (Cpu::named(arguments.triple.as_deref(), arguments.model.cpu.as_deref())?, Compiler::new());
    let mut model = compiler.open(&arguments.model.model, arguments.model.function.as_deref())?;
    for (index, shape) in inputs::assign(model.inputs(), &arguments.shapes)?.into_iter().enumerate()
    {
        if let Some(shape) = shape {
            let extents = parse_shape(&shape.to_string_lossy())?;
            model.pin(
                index,
                &TensorType { element_type: model.inputs()[index].element_type, extents },
            )?;
        }
    }
    model.offload(&arguments.model.offload)?;
    let contents = model.emit(arguments.emit, &cpu)?;
    if arguments.output.as_os_str() == "-" {
        return Ok(io::stdout().write_all(&contents)?);
    }
    let mut outputs = Outputs::default();
    outputs.stage_bytes(&arguments.output, &contents)?;
    Ok(outputs.commit()?)
}

fn parse_shape(text: &str) -> Result<Vec<Extent>> {
    let extent = |part: &str| {
        if part == "?" { Ok(Extent::Dynamic) } else { part.parse().map(Extent::Static) }
    };
    text.split_terminator('x')
        .map(extent)
        .collect::<Result<_, _>>()
        .with_context(|| format!("'{text}' is not a shape like 1x3x224x224"))
}
