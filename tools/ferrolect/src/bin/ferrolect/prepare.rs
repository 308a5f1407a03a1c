//! What `run` and `bench` share: reading the inputs, and compiling or loading the model.

use crate::inputs;
use crate::options::ModelOptions;
use crate::progress;
use crate::timing::Timing;
use anyhow::{Context, Result, ensure};
use clap::Args;
use ferrolect::{Compiler, Input, Profiler, Session, Tensor, TensorView, ThreadPool};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

/// An unranked input is taken to be NHWC when an image is read for it.
const IMAGE_RANK: usize = 4;

#[derive(Args)]
pub struct CallOptions {
    #[command(flatten)]
    model: ModelOptions,
    /// An input, by position or by name: a .npy file, or a PNG or JPEG where the tensor is an image
    #[arg(short, long = "input", value_name = "[NAME=]FILE")]
    inputs: Vec<OsString>,
    /// The number of threads [default: the cores that the process may use]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Keep dynamic dimensions dynamic, instead of compiling for the shapes of the inputs
    #[arg(long)]
    no_specialize: bool,
    /// Whether the code is to time its own kernels.
    #[arg(skip)]
    pub profile: bool,
}

pub struct Prepared {
    pub session: Session,
    pub inputs: Vec<Tensor>,
    /// From the model's file to a callable, less the time spent reading inputs.
    pub compile_time: Duration,
    pub profiler: Option<Profiler>,
}

impl CallOptions {
    pub fn prepare(&self) -> Result<Prepared> {
        let is_library = ferrolect_runtime::is_library(&self.model.model);
        let prepared = if is_library { self.load() } else { self.compile() };
        ferrolect::release_memory();
        prepared
    }

    fn read(&self, declared: &[Input]) -> Result<Vec<(&Path, Tensor)>> {
        let read = |(index, path): (usize, Option<_>)| {
            let expected = declared[index].with_rank(IMAGE_RANK).tensor_type;
            let path = path.map(Path::new).with_context(|| {
                format!(
                    "{} ({expected}) is missing; give it with -i",
                    inputs::describe(declared, index)
                )
            })?;
            Ok((path, ferrolect_files::read(path, &expected)?))
        };
        inputs::assign(declared, &self.inputs)?.into_iter().enumerate().map(read).collect()
    }

    fn load(&self) -> Result<Prepared> {
        ensure!(!self.profile, "--profile needs the model that the library was compiled from");
        let start = Instant::now();
        let session = Session::load(&self.model.model, self.threads)?;
        let compile_time = start.elapsed();
        self.model.check_suit_library(session.device())?;
        let declared: Vec<_> =
            session.signature().inputs.iter().cloned().map(Input::from).collect();
        let inputs = self.read(&declared)?.into_iter().map(|(_, tensor)| tensor).collect();
        Ok(Prepared { session, inputs, compile_time, profiler: None })
    }

    fn compile(&self) -> Result<Prepared> {
        let start = Instant::now();
        let (target, compiler) = (self.model.target_to_run()?, Compiler::new());
        ensure!(!self.profile || target.gpu.is_none(), "--profile is for the CPU only");
        let (timing, mut profiler) = (Timing::start(self.model.timing), None);
        let mut model = compiler.open(&self.model.model, self.model.function.as_deref())?;
        timing.follow(&mut model);

        let (reading, declared) = (Instant::now(), model.inputs().to_vec());
        let tensors = self.read(&declared)?;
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
            model.offer_values(index, tensor.view())?;
        }
        progress::show(&mut model);
        model.offload_with(&self.model.offload)?;
        let session = match &target.gpu {
            Some(gpu) => model.compile_for_gpu(&target.cpu, gpu)?,
            None => {
                let function = if self.profile {
                    profiler.insert(model.compile_profiled(&target.cpu)?).function().clone()
                } else {
                    model.compile(&target.cpu)?
                };
                let pool =
                    ThreadPool::new(self.threads.unwrap_or_else(ThreadPool::default_threads));
                Session::on_cpu(function, pool.context("cannot start the threads")?.into())
            }
        };
        let inputs = tensors.into_iter().map(|(_, tensor)| tensor).collect();
        let compile_time = start.elapsed() - reading;
        timing.report()?;
        Ok(Prepared { session, inputs, compile_time, profiler })
    }
}

pub fn views(tensors: &[Tensor]) -> Vec<TensorView<'_>> {
    tensors.iter().map(Tensor::view).collect()
}
