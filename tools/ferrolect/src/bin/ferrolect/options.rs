//! The options of every command.

use anyhow::{Result, bail, ensure};
use ferrolect::{Cpu, Device, Gpu, OffloadOptions, Target};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Cpu,
    Cuda,
    Rocm,
}

#[derive(clap::Args)]
pub struct ModelOptions {
    /// MLIR text, bytecode or ONNX; for run and bench, also a compiled library
    pub model: PathBuf,
    /// The function to compile [default: main, or the only public function]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// The kind of device to compile for [default: cpu]
    #[arg(long)]
    target: Option<Kind>,
    /// The CPU to compile for, by LLVM's name [default: the host]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// The GPU to compile for [default: sm_90 or gfx942; to run, what suits the GPU]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,
    /// Print how long each stage of compilation took, to standard error
    #[arg(long)]
    pub timing: bool,
    #[command(flatten)]
    pub offload: OffloadOptions,
}

impl ModelOptions {
    pub fn target(&self, triple: Option<&str>) -> Result<Target> {
        let (cpu, gpu) = (self.cpu.as_deref(), self.gpu.as_deref());
        let gpu = match self.target.unwrap_or(Kind::Cpu) {
            Kind::Cpu if gpu.is_some() => bail!("--gpu needs --target cuda or --target rocm"),
            Kind::Cpu => None,
            Kind::Cuda => Some(Gpu::cuda(gpu)?),
            Kind::Rocm => Some(Gpu::rocm(gpu)?),
        };
        // The host only computes shapes for a GPU, which is no reason to tie the code to this CPU.
        let is_baseline = gpu.is_some() && triple.is_none() && cpu.is_none();
        Ok(Target {
            cpu: if is_baseline { Cpu::baseline() } else { Cpu::named(triple, cpu) }?,
            gpu,
        })
    }

    pub fn target_to_run(&self) -> Result<Target> {
        let mut target = self.target(None)?;
        if self.target == Some(Kind::Cuda) && self.gpu.is_none() {
            target.gpu = Some(Gpu::installed()?);
        }
        Ok(target)
    }

    /// Refuses the options that only a compilation could follow.
    pub fn check_suit_library(&self, device: Device) -> Result<()> {
        let own = if device == Device::Cpu { Kind::Cpu } else { Kind::Cuda };
        let given = [
            ("--function", self.function.is_some()),
            ("--target", self.target.is_some_and(|asked| asked != own)),
            ("--cpu", self.cpu.is_some()),
            ("--gpu", self.gpu.is_some()),
            ("--timing", self.timing),
            ("--offload", !self.offload.backends.is_empty()),
        ];
        for (option, is_given) in given {
            ensure!(
                !is_given,
                "{option} cannot change '{}', which is compiled already",
                self.model.display()
            );
        }
        Ok(())
    }
}
