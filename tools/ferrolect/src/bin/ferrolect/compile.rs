//! `ferrolect compile`.

use crate::inputs::Shapes;
use crate::options::ModelOptions;
use crate::progress;
use crate::timing::Timing;
use anyhow::{Result, ensure};
use ferrolect::{Compiler, Emit};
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
    /// Where to write it; - for standard output. A library gets its header beside it
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    shapes: Shapes,
    /// Compile for another machine, such as aarch64-linux-gnu
    #[arg(long)]
    triple: Option<String>,
}

pub fn compile(arguments: &Arguments) -> Result<()> {
    let (path, is_library) = (&arguments.output, arguments.emit == Emit::So);
    let header = path.with_extension("h");
    ensure!(
        !is_library || path.as_os_str() != "-" && header != *path,
        "--emit so writes a library and its header; name the first, as in -o model.so"
    );
    ensure!(
        !ferrolect_runtime::is_library(&arguments.model.model),
        "'{}' is compiled already",
        arguments.model.model.display()
    );
    let (target, compiler) =
        (arguments.model.target(arguments.triple.as_deref())?, Compiler::new());
    let timing = Timing::start(arguments.model.timing);
    let mut model = compiler.open(&arguments.model.model, arguments.model.function.as_deref())?;
    timing.follow(&mut model);
    arguments.shapes.pin(&mut model)?;
    progress::show(&mut model);
    model.offload_with(&arguments.model.offload)?;
    let mut outputs = Outputs::default();
    if is_library {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let library = model.link(stem.trim_prefix("lib"), &target)?;
        outputs.stage_bytes(path, &library.code)?;
        outputs.stage_bytes(&header, library.header.as_bytes())?;
    } else if path.as_os_str() == "-" {
        io::stdout().write_all(&model.emit(arguments.emit, target)?)?;
    } else {
        outputs.stage_bytes(path, &model.emit(arguments.emit, target)?)?;
    }
    timing.report()?;
    Ok(outputs.commit()?)
}
