//! One way to call a model, wherever it runs and wherever its code came from.
#![expect(unsafe_code, reason = "passes tensors as raw pointers")]

use std::ffi::CStr;
use std::num::NonZeroUsize;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use crate::executor::Executor;
use crate::interface::{Input, Output, array};
use crate::library::Library;
use crate::{Device, Error, Function, Signature, TensorView, ThreadPool};

/// Calls a model on the host's tensors, keeping its results and scratch memory between calls.
pub struct Session {
    signature: Signature,
    device: Device,
    engine: Engine,
    inputs: Vec<Input>,
    outputs: Vec<Output>,
}

// SAFETY: `inputs` is read only during the call that filled it, and `outputs` points into `engine`.
unsafe impl Send for Session {}

enum Engine {
    Own(Box<Executor>),
    Library(Library),
}

impl Session {
    /// A session of a function that runs on `pool`.
    pub fn on_cpu(function: Function, pool: Arc<ThreadPool>) -> Self {
        Self::new(
            function.signature().clone(),
            Device::Cpu,
            Engine::Own(Executor::on_cpu(function, pool).into()),
        )
    }

    /// A session on the GPU of the thread's current CUDA context, or else on the first.
    ///
    /// # Safety
    ///
    /// `function` must be the host code that was compiled together with `ptx`.
    pub unsafe fn on_cuda(function: Function, ptx: &CStr) -> Result<Self, Error> {
        let signature = function.signature().clone();
        // SAFETY: the caller's promise.
        let executor = unsafe { Executor::on_cuda(function, ptx)? };
        Ok(Self::new(signature, Device::Cuda, Engine::Own(executor.into())))
    }

    /// A session of a library from `ferrolect compile --emit so`, by default on every core.
    ///
    /// The file is code, and is trusted like a program that is run.
    pub fn load(path: &Path, threads: Option<NonZeroUsize>) -> Result<Self, Error> {
        let (library, signature, device) = Library::open(path, threads)?;
        Ok(Self::new(signature, device, Engine::Library(library)))
    }

    fn new(signature: Signature, device: Device, engine: Engine) -> Self {
        Self { signature, device, engine, inputs: Vec::new(), outputs: Vec::new() }
    }

    /// What the model takes and returns.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Where it runs.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Checks `inputs` against the signature, runs the model and returns its results.
    pub fn call(
        &mut self,
        inputs: &[TensorView<'_>],
    ) -> Result<impl Iterator<Item = TensorView<'_>> + use<'_>, Error> {
        self.inputs.clear();
        self.inputs.extend(inputs.iter().copied().map(Input::from));
        self.outputs.resize(self.signature.results.len(), Output::owned(Device::Cpu));
        // SAFETY: the inputs outlive the call, and the engine provides the outputs.
        unsafe { self.engine.call(&self.inputs, &mut self.outputs)? };
        Ok(self.outputs.iter().zip(&self.signature.results).map(|(output, result)| {
            let r#type = &result.tensor_type;
            // SAFETY: the engine keeps both until its next call, which the borrow of `self` delays.
            let (shape, bytes) = unsafe {
                (array(output.shape.cast(), r#type.extents.len()), array(output.data, output.size))
            };
            TensorView::new(r#type.element_type, shape, bytes)
                .expect("a result has its type's size")
        }))
    }

    /// # Safety
    ///
    /// As for `call` in `ferrolect.h`.
    pub(crate) unsafe fn call_raw(
        &mut self,
        inputs: &[Input],
        outputs: &mut [Output],
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.engine.call(inputs, outputs) }
    }
}

impl Engine {
    unsafe fn call(&mut self, inputs: &[Input], outputs: &mut [Output]) -> Result<(), Error> {
        // SAFETY: as for `Session::call_raw`. Null is the default stream.
        unsafe {
            match self {
                Self::Own(executor) => executor.call(inputs, outputs, ptr::null_mut()),
                Self::Library(library) => library.call(inputs, outputs),
            }
        }
    }
}
