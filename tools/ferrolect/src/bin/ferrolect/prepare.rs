//! What `run` and `bench` share: reading the inputs, and compiling the model for them.

use crate::inputs;
use anyhow::{Context, Result};
use clap::Args;
use ferrolect::{Caller, Compiler, Cpu, Signature, Tensor, TensorView, ThreadPool};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// An unranked input is taken to be NHWC when an image is read for it.
const IMAGE_RANK: usize = 4;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Target {
    Cpu,
}

/// Options of every command.
#[derive(Args)]
pub struct ModelOptions {
    /// MLIR text or bytecode
    pub model: PathBuf,
    /// The function to compile [default: main, or the only public function]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// The kind of device to compile for
    #[arg(long, default_value = "cpu")]
    pub target: Target,
    /// The CPU to compile for, by LLVM's name [default: the host]
    #[arg(long, value_name = "NAME")]
    pub cpu: Option<String>,
    /// Hand what these backends can compute to them
    #[arg(long, value_name = "BACKEND,...", value_delimiter = ',')]
    pub offload: Vec<String>,
}

#[derive(Args)]
pub struct CallOptions {
    #[command(flatten)]
    model: ModelOptions,
    /// An input, by position or by name: a .npy file, or a PNG or JPEG where the tensor is an image
    #[arg(short, long = "input", value_name = "[NAME=]FILE")]
    inputs: Vec<OsString>,
    /// The number of threads [default: the cores that the process may use]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Keep dynamic dimensions dynamic, instead of compiling for the shapes of the inputs
    #[arg(long)]
    no_specialize: bool,
}

pub struct Prepared {
    pub caller: Caller,
    pub signature: Signature,
    pub inputs: Vec<Tensor>,
    /// From the model's file to a callable, less the time spent reading inputs.
    pub compile_time: Duration,
}

impl CallOptions {
    pub fn prepare(&self) -> Result<Prepared> {
        let start = Instant::now();
        let (cpu, compiler) = (Cpu::named(None, self.model.cpu.as_deref())?, Compiler::new());
        let mut model = compiler.open(&self.model.model, self.model.function.as_deref())?;

        let (reading, declared) = (Instant::now(), model.inputs().to_vec());
        let mut tensors = Vec::new();
        for (index, path) in inputs::assign(&declared, &self.inputs)?.into_iter().enumerate() {
            let expected = declared[index].with_rank(IMAGE_RANK).tensor_type;
            let path = path.with_context(|| {
                format!(
                    "{} ({expected}) is missing; give it with -i",
                    inputs::describe(&declared, index)
                )
            })?;
            tensors.push((Path::new(path), ferrolect_files::read(Path::new(path), &expected)?));
        }
        let reading = reading.elapsed();

        for (index, (path, tensor)) in tensors.iter().enumerate() {
            let (given, loose) = (
                tensor.view().tensor_type(),
                declared[index].with_rank(tensor.shape().len()).tensor_type,
            );
            let stays_loose = self.no_specialize
                && loose.element_type == given.element_type
                && loose.admits_shape(tensor.shape());
            model
                .pin(index, if stays_loose { &loose } else { &given })
                .with_context(|| format!("cannot use '{}'", path.display()))?;
        }
        model.offload(&self.model.offload)?;
        let function = model.compile(&cpu)?;
        let compile_time = start.elapsed() - reading;

        let pool = ThreadPool::new(self.threads.unwrap_or_else(ThreadPool::default_threads))
            .context("cannot start the threads")?;
        let inputs = tensors.into_iter().map(|(_, tensor)| tensor).collect();
        Ok(Prepared {
            caller: function.caller(pool.into()),
            signature: function.signature().clone(),
            inputs,
            compile_time,
        })
    }
}

pub fn views(tensors: &[Tensor]) -> Vec<TensorView<'_>> {
    tensors.iter().map(Tensor::view).collect()
}
