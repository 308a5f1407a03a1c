//! Calls a function on memory that the caller describes, as the C interface does.
//!
//! Compiled code wants its tensors aligned, on its own device, and apart from each other. Any that
//! is not goes through memory of the executor's own, at the cost of a copy.
#![expect(unsafe_code, reason = "reads and writes the caller's memory")]

mod store;

use std::ffi::{CStr, c_void};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use self::store::{Store, copy};
use crate::buffer::{ALIGNMENT, byte_size};
use crate::function::{Workspace, unsigned};
use crate::interface::{Input, Output, array};
use crate::{Device, ElementType, Error, Function, ThreadPool, abi, cuda};

/// The widest load of a GPU kernel, in bytes.
const CUDA_INPUT_ALIGNMENT: usize = 16;

pub(crate) struct Executor {
    function: Function,
    device: Device,
    workspace: Workspace,
    table: Vec<abi::Input>,
    /// The memory that each input of the current call lies in.
    read: Vec<Range<usize>>,
    staged: Vec<Store>,
    results: Vec<Slot>,
}

// SAFETY: the pointers in `table` and `results` are read only during the call that stored them.
unsafe impl Send for Executor {}

/// One result.
struct Slot {
    shape: Vec<usize>,
    /// Where the code wrote it.
    data: *mut u8,
    own: Store,
    /// Takes turns with `own` when a result is the next call's input.
    spare: Store,
}

impl Executor {
    pub(crate) fn on_cpu(function: Function, pool: Arc<ThreadPool>) -> Self {
        Self::new(function, Device::Cpu, Workspace::on_cpu(pool))
    }

    /// # Safety
    ///
    /// `function` must be the host code of the kernels in `ptx`.
    pub(crate) unsafe fn on_cuda(function: Function, ptx: &CStr) -> Result<Self, Error> {
        Ok(Self::new(function, Device::Cuda, Workspace::on_cuda(cuda::Program::load(ptx)?)))
    }

    fn new(function: Function, device: Device, workspace: Workspace) -> Self {
        let signature = function.signature();
        let slot = |result: &crate::Parameter| Slot {
            shape: vec![0; result.tensor_type.extents.len()],
            data: std::ptr::null_mut(),
            own: Store::default(),
            spare: Store::default(),
        };
        Self {
            table: Vec::new(),
            read: Vec::new(),
            staged: signature.inputs.iter().map(|_| Store::default()).collect(),
            results: signature.results.iter().map(slot).collect(),
            function,
            device,
            workspace,
        }
    }

    /// # Safety
    ///
    /// Each pointer must be null, or valid as `ferrolect.h` describes it.
    pub(crate) unsafe fn call(
        &mut self,
        inputs: &[Input],
        outputs: &mut [Output],
        stream: *mut c_void,
    ) -> Result<(), Error> {
        self.function.signature().check_count(inputs.len())?;
        if outputs.len() != self.results.len() {
            let (expected, given) = (self.results.len(), outputs.len());
            return Err(Error::Argument(format!(
                "output_count must be {expected}, but is {given}"
            )));
        }
        // SAFETY: the caller's promise.
        unsafe {
            let _current = self.workspace.enter(stream)?;
            let outcome = self
                .take(inputs)
                .and_then(|()| self.run(outputs))
                .and_then(|()| self.deliver(outputs));
            // Even after a failure, no queued copy may be left that uses the host's memory.
            let mut devices = inputs
                .iter()
                .map(|input| input.device)
                .chain(outputs.iter().map(|output| output.device));
            match self.workspace.queue() {
                Some(queue) if devices.any(|device| device == Device::Cpu as i32) => {
                    outcome.and(queue.synchronize())
                }
                _ => outcome,
            }
        }
    }

    fn admit(&self, code: i32) -> Result<Device, Error> {
        match Device::from_code(code)? {
            Device::Cuda if self.device == Device::Cpu => {
                Err(Error::Argument("a model for the CPU cannot use CUDA memory".into()))
            }
            device => Ok(device),
        }
    }

    /// Checks the inputs, and fills the table with places that the code can read.
    unsafe fn take(&mut self, inputs: &[Input]) -> Result<(), Error> {
        self.table.clear();
        self.read.clear();
        for (index, input) in inputs.iter().enumerate() {
            let refuse = |problem: &dyn std::fmt::Display| {
                Error::Argument(format!("input #{index}: {problem}"))
            };
            if input.shape.is_null() && input.rank > 0 {
                return Err(refuse(&"its shape is NULL"));
            }
            // SAFETY: the shape has `rank` extents.
            let shape = unsigned(unsafe { array(input.shape, input.rank) })
                .map_err(|error| refuse(&error))?;
            let element_type =
                ElementType::from_code(input.element_type).map_err(|error| refuse(&error))?;
            self.function.signature().check_input(index, element_type, shape)?;
            let (device, bytes) =
                (self.admit(input.device)?, byte_size(shape, element_type.size())?);
            if input.data.is_null() && bytes > 0 {
                return Err(refuse(&"its data is NULL"));
            }

            let alignment =
                if self.device == Device::Cpu { element_type.size() } else { CUDA_INPUT_ALIGNMENT };
            let mut data = input.data;
            if device != self.device || data.is_null() || data.addr() & (alignment - 1) != 0 {
                let queue = self.workspace.queue();
                let staged =
                    self.staged[index].fit(queue, self.device, shape, element_type.size())?;
                // SAFETY: both hold the tensor.
                unsafe { copy(queue, (self.device, staged), (device, data), bytes)? };
                data = staged;
            }
            self.read.push(input.data.addr()..input.data.addr().saturating_add(bytes));
            self.table.push(abi::Input { data, shape: input.shape });
        }
        Ok(())
    }

    unsafe fn run(&mut self, outputs: &[Output]) -> Result<(), Error> {
        outputs.iter().try_for_each(|output| self.admit(output.device).map(drop))?;
        let is_read = |span: Range<usize>| {
            self.read.iter().any(|read| read.start < span.end && span.start < read.end)
        };
        let mut allocate = |index: usize, shape: &[usize], queue: Option<&cuda::Queue>| {
            let (slot, output) = (&mut self.results[index], &outputs[index]);
            let element_size =
                self.function.signature().results[index].tensor_type.element_type.size();
            let (start, bytes) = (output.buffer.addr(), byte_size(shape, element_size)?);
            slot.shape.copy_from_slice(shape);
            if slot.own.addresses().into_iter().any(is_read) {
                mem::swap(&mut slot.own, &mut slot.spare);
            }
            let is_direct = start != 0
                && start.is_multiple_of(ALIGNMENT)
                && output.device == self.device as i32
                && bytes <= output.capacity
                && !is_read(start..start.saturating_add(bytes));
            slot.data = if is_direct {
                output.buffer
            } else {
                slot.own.fit(queue, self.device, shape, element_size)?
            };
            Ok(slot.data)
        };
        // SAFETY: `take` checked the inputs, and each result gets aligned memory that is not read.
        unsafe { self.workspace.run(&self.function, &self.table, &mut allocate) }
    }

    /// Describes the results, and copies those that are not yet where they were asked for.
    unsafe fn deliver(&mut self, outputs: &mut [Output]) -> Result<(), Error> {
        let types = &self.function.signature().results;
        for ((output, slot), result) in outputs.iter_mut().zip(&self.results).zip(types) {
            output.size = byte_size(&slot.shape, result.tensor_type.element_type.size())?;
            output.shape = slot.shape.as_ptr().cast();
        }
        if let Some(index) = outputs
            .iter()
            .position(|output| !output.buffer.is_null() && output.size > output.capacity)
        {
            let Output { size: bytes, capacity, .. } = outputs[index];
            return Err(Error::OutputTooSmall { index, bytes, capacity });
        }
        let queue = self.workspace.queue();
        for (output, slot) in outputs.iter_mut().zip(&mut self.results) {
            let device = Device::from_code(output.device)?;
            output.data = match output.buffer.is_null() {
                false => output.buffer,
                true if device == self.device => slot.data,
                true => slot.own.fit(queue, device, &[output.size], 1)?,
            };
            if (device, output.data) != (self.device, slot.data) {
                // SAFETY: both hold the result.
                unsafe {
                    copy(queue, (device, output.data), (self.device, slot.data), output.size)?
                };
            }
        }
        Ok(())
    }
}
