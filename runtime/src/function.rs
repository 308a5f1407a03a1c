//! Compiled functions, and the state that calling them takes.
#![expect(unsafe_code, reason = "calls compiled code")]

mod callbacks;

use std::any::Any;
use std::sync::Arc;

pub(crate) use self::callbacks::{Workspace, unsigned};
use crate::abi::{Entry, Input};
use crate::{Error, Signature, Tensor, TensorView, ThreadPool};

/// A compiled function. Clones share the code, and any number of threads may call it at once.
#[derive(Clone)]
pub struct Function {
    entry: Entry,
    signature: Arc<Signature>,
    _code: Arc<dyn Any + Send + Sync>,
}

impl Function {
    /// Wraps an entry point. `code` is dropped with the last clone or [`Caller`] of the function.
    ///
    /// # Safety
    ///
    /// While `code` lives, `entry` must follow the [`abi`](crate::abi) for all inputs that match
    /// `signature`, and be safe to call from several threads at once.
    pub unsafe fn new(entry: Entry, signature: Signature, code: impl Any + Send + Sync) -> Self {
        Self { entry, signature: Arc::new(signature), _code: Arc::new(code) }
    }

    /// What the function takes and returns.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Prepares to call the function, with its parallel loops running on `pool`.
    pub fn caller(&self, pool: Arc<ThreadPool>) -> Caller {
        Caller {
            function: self.clone(),
            inputs: InputTable(Vec::with_capacity(self.signature.inputs.len())),
            workspace: Workspace::on_cpu(pool),
            results: self
                .signature
                .results
                .iter()
                .map(|result| Tensor::empty(result.tensor_type.element_type))
                .collect(),
        }
    }
}

/// Calls a [`Function`], keeping its results and scratch memory from one call to the next.
///
/// A call allocates only when it needs more memory than every call before it.
pub struct Caller {
    function: Function,
    inputs: InputTable,
    workspace: Workspace,
    results: Vec<Tensor>,
}

struct InputTable(Vec<Input>);

// SAFETY: the pointers are read only during the call that stored them.
unsafe impl Send for InputTable {}

impl Caller {
    /// Checks `inputs` against the signature, runs the function and returns its results.
    pub fn call(&mut self, inputs: &[TensorView<'_>]) -> Result<&[Tensor], Error> {
        self.function.signature.check_inputs(inputs)?;
        let table = &mut self.inputs.0;
        table.clear();
        table.extend(inputs.iter().map(|input| Input {
            data: input.bytes().as_ptr(),
            shape: input.shape().as_ptr().cast(),
        }));

        let mut allocate = |index: usize, shape: &[usize], _: Option<&_>| {
            let result = &mut self.results[index];
            result.reuse(shape).map(|()| result.bytes_mut().as_mut_ptr())
        };
        // SAFETY: the inputs match the signature, and tensors have their own aligned memory.
        unsafe { self.workspace.run(&self.function, table, &mut allocate)? };
        Ok(&self.results)
    }
}
