//! Takes a model through the pipelines and LLVM.

use crate::llvm::{self, Code, Unit};
use crate::split::split;
use crate::{Cpu, Error, Gpu, Model, signature, weights};
use ferrolect_framework::prelude::{Attr, Block, Op, Pipeline, Rewriter};
use ferrolect_passes::gpu::{GpuToLlvm, ToGpu, Vendor, device_module};
use ferrolect_passes::{DeferredWeights, ToLinalg, ToLlvm};
use ferrolect_runtime::{Function, Session, Signature};

/// With fewer bytes of weights, memory is not worth the milliseconds that giving it back takes.
const LARGE_WEIGHTS: usize = 4 << 20;

/// What to compile for.
#[derive(Clone, Debug)]
pub struct Target {
    /// Runs everything, or else the part that launches the GPU's kernels.
    pub cpu: Cpu,
    /// Runs the kernels.
    pub gpu: Option<Gpu>,
}

impl From<&Cpu> for Target {
    fn from(cpu: &Cpu) -> Self {
        Self { cpu: cpu.clone(), gpu: None }
    }
}

/// A stage of compilation that can be written out. For a GPU, those after `llvm` hold its kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    /// MLIR in upstream dialects only: linalg on tensors.
    Linalg,
    /// MLIR with kernels in the gpu dialect.
    Gpu,
    /// MLIR in the llvm dialect, and nvvm or rocdl.
    Llvm,
    /// Optimized LLVM IR.
    LlvmIr,
    /// Assembly.
    Asm,
    /// NVIDIA's PTX.
    Ptx,
    /// An object file.
    Obj,
    /// A shared library that needs neither MLIR nor LLVM.
    So,
}

impl Model<'_> {
    /// Compiles the function into this process.
    pub fn compile(mut self, cpu: &Cpu) -> Result<Function, Error> {
        cpu.check_runs_here()?;
        self.import()?;
        if weights::total_bytes(Op::from(&self.module)) >= LARGE_WEIGHTS {
            self.deferred = Some(DeferredWeights::default());
            llvm::release_memory();
        }
        let signature = self.lower(&cpu.into())?;
        self.load(cpu, signature)
    }

    pub(crate) fn load(mut self, cpu: &Cpu, signature: Signature) -> Result<Function, Error> {
        let deferred = self.deferred.take();
        if deferred.is_some() {
            llvm::release_memory();
        }
        let code = self.code_to_load(cpu)?;
        self.begin("link");
        let libraries = std::mem::take(&mut self.libraries);
        // The compiler's memory is free again before weights are packed or copied.
        drop(self);
        if deferred.is_some() {
            llvm::release_memory();
        }
        llvm::load(code, deferred.unwrap_or_default(), &libraries, signature)
    }

    /// Compiles the function, and loads it on this machine's NVIDIA GPU.
    pub fn compile_for_gpu(mut self, cpu: &Cpu, gpu: &Gpu) -> Result<Session, Error> {
        cpu.check_runs_here()?;
        gpu.check_can_run()?;
        let signature = self.lower(&Target { cpu: cpu.clone(), gpu: Some(gpu.clone()) })?;
        let ptx = self.device_code(gpu)?.assembly()?;
        llvm::load_for_cuda(self.code_to_load(cpu)?, &ptx, signature)
    }

    /// Compiles the function as far as `stage`, and returns the contents of that stage's file.
    pub fn emit(mut self, stage: Emit, target: impl Into<Target>) -> Result<Vec<u8>, Error> {
        let mut target = target.into();
        if stage == Emit::Ptx && target.gpu.is_none() {
            target.gpu = Some(Gpu::cuda(None)?);
        }
        let refuse = |reason: &str| Err(Error::Request(reason.into()));
        match (stage, target.gpu.as_ref().map(|gpu| gpu.vendor)) {
            (Emit::So, _) => return Ok(self.link("ferrolect", &target)?.code),
            (Emit::Ptx, Some(Vendor::Amd)) => return refuse("PTX is NVIDIA's; for AMD, emit asm"),
            (Emit::Obj, Some(Vendor::Nvidia)) => {
                return refuse("NVIDIA's driver makes the machine code; emit ptx or so");
            }
            (Emit::Linalg, _) => self.run(ToLinalg::NAME)?,
            (Emit::Gpu, _) => self.run(ToGpu::NAME)?,
            _ => _ = self.lower(&target)?,
        }
        let mut unit = || match &target.gpu {
            Some(gpu) => self.device_code(gpu),
            None => self.host_unit(&target.cpu),
        };
        match stage {
            Emit::LlvmIr => unit()?.text(),
            Emit::Asm | Emit::Ptx => unit()?.assembly(),
            Emit::Obj => unit()?.object(),
            _ => Ok(Op::from(&self.module).to_string().into_bytes()),
        }
    }

    /// Lowers to the `llvm` dialect.
    pub(crate) fn lower(&mut self, target: &Target) -> Result<Signature, Error> {
        if let (Some(_), [library, ..]) = (&target.gpu, &self.libraries[..]) {
            return Err(Error::Request(format!(
                "cannot offload to '{}' from a GPU: it works on the host's memory",
                library.display()
            )));
        }
        self.run(ToLinalg::NAME)?;
        let signature = signature::ranked(self.entry()).map_err(|error| self.explain(error))?;
        self.run(&match &target.gpu {
            None => ToLlvm { architecture: target.cpu.architecture }.passes_after_linalg(),
            Some(gpu) => format!(
                "{},{}{{target={}}}",
                ToGpu.passes_after_linalg(),
                GpuToLlvm::NAME,
                gpu.vendor
            ),
        })?;
        Ok(signature)
    }

    /// The host's code with its constants, as one module.
    fn host_unit(&mut self, cpu: &Cpu) -> Result<Unit, Error> {
        self.begin("generate machine code");
        let prepared = Rewriter::edit(&mut self.module, |module, rewriter| {
            rename_entry(module, &self.function, rewriter);
            weights::flatten(module, rewriter)
        });
        prepared.map_err(|error| self.explain(error))?;
        self.translated(Unit::for_host(Op::from(&self.module), &cpu.machine)?)
    }

    /// The host's code in pieces, for a linker.
    pub(crate) fn host_code(&mut self, cpu: &Cpu) -> Result<Code, Error> {
        self.begin("generate machine code");
        let (mut weights, mut objects) = (Vec::new(), Ok(None));
        let prepared = Rewriter::edit(&mut self.module, |module, rewriter| {
            rename_entry(module, &self.function, rewriter);
            weights = weights::take(module, rewriter)?;
            objects =
                llvm::objects(&[vec![module], split(module, rewriter)].concat(), &cpu.machine);
            Ok(())
        });
        prepared.map_err(|error| self.explain(error))?;
        Ok(Code { objects: self.translated(objects?)?, weights })
    }

    /// Refuses the first call in `module` of a function that has no body, unless it `is_linked`.
    fn check_calls(&self, module: Op, is_linked: impl Fn(&str) -> bool) -> Result<(), Error> {
        let declarations =
            symbols(module).filter(|op| op.name() == "llvm.func" && op.body().is_none());
        let Some(name) = declarations.filter_map(Op::symbol_name).find(|name| !is_linked(name))
        else {
            return Ok(());
        };
        let is_call = |op: &Op| op.attribute("callee").and_then(Attr::as_symbol) == Some(name);
        let place = module.descendants().into_iter().find(is_call).unwrap_or(module).location();
        Err(self.explain(place.error(format_args!("@{name} is called, but nothing defines it"))))
    }

    fn code_to_load(&mut self, cpu: &Cpu) -> Result<Code, Error> {
        let is_linked = |name: &str| !self.libraries.is_empty() || llvm::is_in_process(name);
        self.check_calls(Op::from(&self.module), is_linked)?;
        self.host_code(cpu)
    }

    pub(crate) fn device_code(&self, gpu: &Gpu) -> Result<Unit, Error> {
        let kernels = device_module(Op::from(&self.module)).expect("the GPU pipeline has run");
        self.check_calls(kernels, |_| false)?;
        self.begin("generate the GPU's code");
        self.translated(Unit::for_gpu(kernels, &gpu.machine)?)
    }

    fn translated<T>(&self, outcome: Option<T>) -> Result<T, Error> {
        outcome.ok_or_else(|| self.explain(ferrolect_framework::Error::Reported))
    }
}

/// Done before LLVM can take the function for an intrinsic or for one of the C library.
fn rename_entry<'a>(module: Op<'a>, function: &str, rewriter: &Rewriter<'a>) {
    let name = module.context().string_attr(&llvm::ENTRY.to_string_lossy());
    for entry in symbols(module).filter(|op| op.symbol_name() == Some(function)) {
        rewriter.set_attribute(entry, "sym_name", name);
    }
}

fn symbols(module: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    module.body().into_iter().flat_map(Block::ops)
}
