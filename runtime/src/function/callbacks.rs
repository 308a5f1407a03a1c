//! The runtime's side of a [`Frame`].
//!
//! Each callback requires a frame that came from [`Call::frame`], and arguments as the
//! [`abi`](crate::abi) describes them.

use std::sync::Arc;
use std::{ptr, slice};

use crate::abi::{Frame, Input, Kernel};
use crate::buffer::Buffer;
use crate::{Error, Signature, Tensor, ThreadPool};

/// What outlives a call.
pub(super) struct Workspace {
    pool: Arc<ThreadPool>,
    results: Vec<Tensor>,
    scratch: Vec<Buffer>,
}

impl Workspace {
    pub(super) fn new(signature: &Signature, pool: Arc<ThreadPool>) -> Self {
        let types = signature.results.iter().map(|result| result.tensor_type.element_type);
        Self { pool, results: types.map(Tensor::empty).collect(), scratch: Vec::new() }
    }

    pub(super) fn results(&self) -> &[Tensor] {
        &self.results
    }
}

/// A frame followed by its private state.
#[repr(C)]
pub(super) struct Call<'a> {
    frame: Frame,
    signature: &'a Signature,
    workspace: &'a mut Workspace,
    error: Option<Error>,
}

impl<'a> Call<'a> {
    pub(super) fn new(
        inputs: &'a [Input],
        signature: &'a Signature,
        workspace: &'a mut Workspace,
    ) -> Self {
        let frame = Frame { inputs: inputs.as_ptr(), result, scratch, parallel, fail };
        Self { frame, signature, workspace, error: None }
    }

    pub(super) fn frame(&mut self) -> *mut Frame {
        ptr::from_mut(self).cast()
    }

    /// Ends a failed call, which may have left the tables in its scratch slots half written.
    pub(super) fn into_error(self) -> Error {
        self.workspace.scratch.clear();
        self.error.unwrap_or_else(|| Error::Check("the function failed without a reason".into()))
    }

    fn result(&mut self, index: usize, shape: &[i64]) -> Result<*mut u8, Error> {
        let tensor = &mut self.workspace.results[index];
        tensor.reuse(unsigned(shape)?)?;
        Ok(tensor.bytes_mut().as_mut_ptr())
    }

    fn scratch(&mut self, slot: usize, shape: &[i64], size: usize) -> Result<*mut u8, Error> {
        let slots = &mut self.workspace.scratch;
        if slot >= slots.len() {
            slots.resize_with(slot + 1, Buffer::default);
        }
        slots[slot].fit(unsigned(shape)?, size)?;
        Ok(slots[slot].bytes_mut().as_mut_ptr())
    }

    /// Keeps the first error, since any later one follows from it.
    fn record(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    fn null_on_error(&mut self, allocation: Result<*mut u8, Error>) -> *mut u8 {
        allocation.map_err(|error| self.record(error)).unwrap_or(ptr::null_mut())
    }
}

unsafe extern "C" fn result(frame: *mut Frame, index: i64, shape: *const i64) -> *mut u8 {
    // SAFETY: the frame is the start of a `Call` that only this thread uses.
    let call = unsafe { &mut *frame.cast::<Call>() };
    let rank = call.signature.results[index as usize].tensor_type.extents.len();
    // SAFETY: the shape has the rank that the signature gives.
    let allocation = call.result(index as usize, unsafe { array(shape, rank) });
    call.null_on_error(allocation)
}

unsafe extern "C" fn scratch(
    frame: *mut Frame,
    slot: i64,
    shape: *const i64,
    rank: i64,
    element_bytes: i64,
) -> *mut u8 {
    // SAFETY: the frame is the start of a `Call` that only this thread uses, and the shape has
    // `rank` extents.
    let (call, shape) = unsafe { (&mut *frame.cast::<Call>(), array(shape, rank as usize)) };
    let allocation = call.scratch(slot as usize, shape, element_bytes as usize);
    call.null_on_error(allocation)
}

unsafe extern "C" fn parallel(
    frame: *mut Frame,
    kernel: Kernel,
    arguments: *const u8,
    count: i64,
    grain: i64,
) {
    // SAFETY: the frame is the start of a `Call`, and the ABI lets kernels run on any thread.
    unsafe { (*frame.cast::<Call>()).workspace.pool.run(kernel, arguments, count, grain) }
}

unsafe extern "C" fn fail(
    frame: *mut Frame,
    message: *const u8,
    length: i64,
    numbers: *const i64,
    count: i64,
) {
    // SAFETY: the frame is the start of a `Call` that only this thread uses, and both arrays have
    // the lengths given.
    let (call, message, numbers) = unsafe {
        (
            &mut *frame.cast::<Call>(),
            array(message, length as usize),
            array(numbers, count as usize),
        )
    };
    call.record(Error::Check(fill_in(&String::from_utf8_lossy(message), numbers)));
}

/// # Safety
///
/// Unless `length` is zero, `data` must point to that many values, which live for `'a`.
unsafe fn array<'a, T>(data: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(data, length) } }
}

fn unsigned(shape: &[i64]) -> Result<&[usize], Error> {
    if shape.iter().any(|&extent| extent < 0) {
        return Err(Error::NegativeExtent { shape: shape.to_vec() });
    }
    Ok(bytemuck::cast_slice(shape))
}

fn fill_in(template: &str, numbers: &[i64]) -> String {
    let fill_next = |text: String, number: &i64| text.replacen("{}", &number.to_string(), 1);
    numbers.iter().fold(template.to_owned(), fill_next)
}
