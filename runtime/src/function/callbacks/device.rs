//! The runtime's side of [`DeviceCalls`].

use std::ffi::{CStr, c_char};

use super::{attempt, scratch};
use crate::abi::{self, DeviceCalls, Frame};
use crate::cuda::Program;
use crate::interface::array;
use crate::{Device, Error};

pub(super) const CALLS: DeviceCalls =
    DeviceCalls { scratch: scratch::<true>, constant, launch, upload, download };

/// Does `work` on the frame's GPU, and records its error.
unsafe fn on_gpu<T>(
    frame: *mut Frame,
    work: impl FnOnce(&mut Program) -> Result<T, Error>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe { attempt(frame, |call| work(call.workspace.gpu())) }
}

fn status(outcome: Option<()>) -> i32 {
    outcome.map_or(abi::FAILED, |()| abi::OK)
}

unsafe extern "C" fn constant(frame: *mut Frame, data: *const u8, bytes: i64) -> *mut u8 {
    // SAFETY: the constant has that many bytes.
    unsafe { on_gpu(frame, |gpu| gpu.constant(array(data, bytes as usize))) }.unwrap_or_default()
}

unsafe extern "C" fn launch(
    frame: *mut Frame,
    name: *const c_char,
    arguments: *const u64,
    count: i64,
    blocks: i64,
    threads: i64,
) -> i32 {
    // SAFETY: the compiler made the kernel and this launch for each other.
    status(unsafe {
        on_gpu(frame, |gpu| {
            gpu.launch(
                CStr::from_ptr(name),
                array(arguments, count as usize),
                blocks,
                threads as u32,
            )
        })
    })
}

unsafe extern "C" fn upload(frame: *mut Frame, device: *mut u8, host: *mut u8, bytes: i64) -> i32 {
    // SAFETY: both hold that many bytes, and the host's are pageable.
    status(unsafe {
        on_gpu(frame, |gpu| {
            gpu.queue.copy((Device::Cuda, device), (Device::Cpu, host), bytes as usize)
        })
    })
}

unsafe extern "C" fn download(
    frame: *mut Frame,
    device: *mut u8,
    host: *mut u8,
    bytes: i64,
) -> i32 {
    // SAFETY: both hold that many bytes, and the copy is awaited.
    status(unsafe {
        on_gpu(frame, |gpu| {
            gpu.queue.copy((Device::Cpu, host), (Device::Cuda, device), bytes as usize)?;
            gpu.queue.synchronize()
        })
    })
}
