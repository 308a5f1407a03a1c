//! One LLVM module, from MLIR's `llvm` dialect to an object file.

use super::{c_string, check, initialize, initialize_gpus, take_message};
use crate::Error;
use ferrolect_framework::ir::Op;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use llvm_sys::target::{LLVMDisposeTargetData, LLVMSetModuleDataLayout};
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use std::ffi::CStr;
use std::{ptr, slice};

/// The kernels are vector code with their invariants hoisted already, so only tidying is left.
const PIPELINE: &CStr = c"function(lower-expect,simplifycfg,early-cse,\
    instcombine<no-verify-fixpoint>,loop(loop-rotate),simplifycfg)";

/// A GPU's lanes are scalars. Ranges from the bounds checks let most divisions take 32 bits.
const GPU_PIPELINE: &CStr =
    c"function(lower-expect,simplifycfg,instsimplify,sroa,scalarizer,early-cse,\
    instcombine<no-verify-fixpoint>,correlated-propagation,infer-address-spaces,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg)";

/// What LLVM generates code for.
#[derive(Clone, Debug)]
pub struct Machine {
    pub triple: String,
    pub name: String,
    /// LLVM's feature string; empty for all that the named processor has.
    pub features: String,
}

pub struct Unit {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    machine: LLVMTargetMachineRef,
    pipeline: &'static CStr,
}

// SAFETY: a unit has LLVM's context and machine to itself, and neither is tied to a thread.
unsafe impl Send for Unit {}

impl Unit {
    /// The host's code. `None` as for [`Self::translate`].
    pub fn for_host(module: Op, cpu: &Machine) -> Result<Option<Self>, Error> {
        Self::translate(module, cpu, PIPELINE)
    }

    /// A module of kernels. `None` as for [`Self::translate`].
    pub fn for_gpu(module: Op, gpu: &Machine) -> Result<Option<Self>, Error> {
        initialize_gpus();
        Self::translate(module, gpu, GPU_PIPELINE)
    }

    /// `None` if MLIR refuses the module, with a diagnostic.
    fn translate(
        operation: Op,
        processor: &Machine,
        pipeline: &'static CStr,
    ) -> Result<Option<Self>, Error> {
        initialize();
        let triple = c_string(&processor.triple);
        // SAFETY: every pointer is live or checked for null, and `unit` frees what it holds.
        unsafe {
            let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(Error::Target(take_message(message)));
            }
            let machine = LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                c_string(&processor.name).as_ptr(),
                c_string(&processor.features).as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            );
            let mut unit =
                Self { context: LLVMContextCreate(), module: ptr::null_mut(), machine, pipeline };
            mlir_sys::mlirRegisterAllLLVMTranslations(operation.context().to_raw());
            unit.module =
                mlir_sys::mlirTranslateModuleToLLVMIR(operation.to_raw(), unit.context.cast())
                    .cast();
            if unit.module.is_null() {
                return Ok(None);
            }
            LLVMSetTarget(unit.module, triple.as_ptr());
            let layout = LLVMCreateTargetDataLayout(machine);
            LLVMSetModuleDataLayout(unit.module, layout);
            LLVMDisposeTargetData(layout);
            Ok(Some(unit))
        }
    }

    fn optimize(&self) -> Result<(), Error> {
        // SAFETY: the machine and module are live.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let outcome = LLVMRunPasses(self.module, self.pipeline.as_ptr(), self.machine, options);
            LLVMDisposePassBuilderOptions(options);
            check(outcome, "optimize")
        }
    }

    pub fn text(self) -> Result<Vec<u8>, Error> {
        self.optimize()?;
        // SAFETY: the module is live, and the text is ours to free.
        Ok(unsafe { take_message(LLVMPrintModuleToString(self.module)) }.into_bytes())
    }

    pub fn assembly(self) -> Result<Vec<u8>, Error> {
        self.generate(LLVMCodeGenFileType::LLVMAssemblyFile)
    }

    pub fn object(self) -> Result<Vec<u8>, Error> {
        self.generate(LLVMCodeGenFileType::LLVMObjectFile)
    }

    fn generate(self, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Error> {
        self.optimize()?;
        // SAFETY: the machine and module are live; the buffer is copied before it is freed.
        unsafe {
            let (mut message, mut buffer) = (ptr::null_mut(), ptr::null_mut());
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.machine,
                self.module,
                kind,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(Error::Target(take_message(message)));
            }
            let bytes =
                slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))
                    .to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            Ok(bytes)
        }
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: both are ours. A context frees the modules that it still has.
        unsafe {
            LLVMContextDispose(self.context);
            LLVMDisposeTargetMachine(self.machine);
        }
    }
}
