//! The runtime's side of a [`Frame`].
//!
//! Each callback requires a frame that came from [`Workspace::run`], and arguments as the
//! [`abi`] describes them.

mod device;

use std::ffi::c_void;
use std::sync::Arc;

use crate::abi::{self, Frame, Input, Kernel};
use crate::buffer::Buffer;
use crate::interface::array;
use crate::{Error, Function, Signature, ThreadPool, cuda};

/// Provides 64-byte-aligned memory for the result with this index and shape.
type Allocate<'a> = dyn FnMut(usize, &[usize], Option<&cuda::Queue>) -> Result<*mut u8, Error> + 'a;

/// What outlives a call.
pub(crate) struct Workspace {
    scratch: Vec<Buffer>,
    workers: Workers,
}

enum Workers {
    Cpu(Arc<ThreadPool>),
    Cuda(Box<cuda::Program>),
}

impl Workspace {
    pub(crate) fn on_cpu(pool: Arc<ThreadPool>) -> Self {
        Self { scratch: Vec::new(), workers: Workers::Cpu(pool) }
    }

    pub(crate) fn on_cuda(program: cuda::Program) -> Self {
        Self { scratch: Vec::new(), workers: Workers::Cuda(program.into()) }
    }

    pub(crate) fn queue(&self) -> Option<&cuda::Queue> {
        if let Workers::Cuda(program) = &self.workers { Some(&program.queue) } else { None }
    }

    fn program(&mut self) -> Option<&mut cuda::Program> {
        if let Workers::Cuda(program) = &mut self.workers { Some(program) } else { None }
    }

    fn gpu(&mut self) -> &mut cuda::Program {
        self.program().expect("only code for a GPU calls on one")
    }

    /// # Safety
    ///
    /// As for [`cuda::Queue::enter`], if there is a GPU.
    pub(crate) unsafe fn enter(
        &mut self,
        stream: *mut c_void,
    ) -> Result<Option<cuda::Current>, Error> {
        // SAFETY: the caller's promise.
        self.program().map(|program| unsafe { program.queue.enter(stream) }).transpose()
    }

    /// # Safety
    ///
    /// The inputs must match the function's signature. They, and the memory from `allocate`, must
    /// be as the [`abi`] requires on this workspace's device, which must be the function's.
    pub(crate) unsafe fn run(
        &mut self,
        function: &Function,
        inputs: &[Input],
        allocate: &mut Allocate<'_>,
    ) -> Result<(), Error> {
        let frame = Frame {
            inputs: inputs.as_ptr(),
            result,
            scratch: scratch::<false>,
            parallel,
            fail,
            device: device::CALLS,
        };
        let mut call =
            Call { frame, signature: &function.signature, workspace: self, allocate, error: None };
        // SAFETY: the caller's promise; `Function::new` requires the rest.
        if unsafe { (function.entry)((&raw mut call).cast()) } == abi::OK {
            return Ok(());
        }
        let error = call
            .error
            .unwrap_or_else(|| Error::Check("the function failed without a reason".into()));
        // The tables in them may be half written.
        self.scratch.clear();
        self.program().into_iter().for_each(|program| program.scratch.clear());
        Err(error)
    }
}

/// A frame followed by its private state.
#[repr(C)]
struct Call<'a> {
    frame: Frame,
    signature: &'a Signature,
    workspace: &'a mut Workspace,
    allocate: &'a mut Allocate<'a>,
    error: Option<Error>,
}

/// Does `work` for a frame, and keeps its error unless an earlier one is what led to it.
unsafe fn attempt<T>(
    frame: *mut Frame,
    work: impl FnOnce(&mut Call) -> Result<T, Error>,
) -> Option<T> {
    // SAFETY: the frame is the start of a `Call` that only this thread uses.
    let call = unsafe { &mut *frame.cast::<Call>() };
    work(call).map_err(|error| _ = call.error.get_or_insert(error)).ok()
}

fn slot_at<T: Default>(slots: &mut Vec<T>, slot: i64) -> &mut T {
    if slot as usize >= slots.len() {
        slots.resize_with(slot as usize + 1, T::default);
    }
    &mut slots[slot as usize]
}

unsafe extern "C" fn result(frame: *mut Frame, index: i64, shape: *const i64) -> *mut u8 {
    // SAFETY: the shape has the rank that the signature gives.
    let data = unsafe {
        attempt(frame, |call| {
            let rank = call.signature.results[index as usize].tensor_type.extents.len();
            (call.allocate)(index as usize, unsigned(array(shape, rank))?, call.workspace.queue())
        })
    };
    data.unwrap_or_default()
}

unsafe extern "C" fn scratch<const ON_GPU: bool>(
    frame: *mut Frame,
    slot: i64,
    shape: *const i64,
    rank: i64,
    element_bytes: i64,
) -> *mut u8 {
    // SAFETY: the shape has `rank` extents.
    let data = unsafe {
        attempt(frame, |call| {
            let (shape, size) = (unsigned(array(shape, rank as usize))?, element_bytes as usize);
            if ON_GPU {
                let gpu = call.workspace.gpu();
                return slot_at(&mut gpu.scratch, slot).fit(&gpu.queue, shape, size);
            }
            let buffer = slot_at(&mut call.workspace.scratch, slot);
            buffer.fit(shape, size).map(|()| buffer.bytes_mut().as_mut_ptr())
        })
    };
    data.unwrap_or_default()
}

unsafe extern "C" fn parallel(
    frame: *mut Frame,
    kernel: Kernel,
    arguments: *const u8,
    count: i64,
    grain: i64,
) {
    // SAFETY: the frame is the start of a `Call`, and the ABI lets kernels run on any thread.
    unsafe {
        match &(*frame.cast::<Call>()).workspace.workers {
            Workers::Cpu(pool) => pool.run(kernel, arguments, count, grain),
            Workers::Cuda(_) => unreachable!("code for a GPU has no parallel loops on the host"),
        }
    }
}

unsafe extern "C" fn fail(
    frame: *mut Frame,
    message: *const u8,
    length: i64,
    numbers: *const i64,
    count: i64,
) {
    // SAFETY: both arrays have the lengths given.
    unsafe {
        let message = String::from_utf8_lossy(array(message, length as usize));
        attempt::<()>(frame, |_| {
            Err(Error::Check(fill_in(&message, array(numbers, count as usize))))
        });
    }
}

pub(crate) fn unsigned(shape: &[i64]) -> Result<&[usize], Error> {
    if shape.iter().any(|&extent| extent < 0) {
        return Err(Error::NegativeExtent { shape: shape.to_vec() });
    }
    Ok(bytemuck::cast_slice(shape))
}

fn fill_in(template: &str, numbers: &[i64]) -> String {
    let fill_next = |text: String, number: &i64| text.replacen("{}", &number.to_string(), 1);
    numbers.iter().fold(template.to_owned(), fill_next)
}
