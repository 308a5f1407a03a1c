//! NVIDIA's driver, loaded when it is first needed.
#![expect(unsafe_code, reason = "calls the CUDA driver")]

mod memory;
mod program;
mod stopwatch;

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, LazyLock};

use cudarc::driver::sys::{self, CUresult};

pub(crate) use self::memory::Buffer;
pub(crate) use self::program::Program;
pub use self::stopwatch::{Stopwatch, Timing};
use crate::{Device, Error};

static DRIVER: LazyLock<Result<(), Error>> = LazyLock::new(|| {
    // SAFETY: loading the driver has no preconditions, and nothing calls it unless it is there.
    match unsafe { sys::is_culib_present().then(|| sys::cuInit(0)) } {
        None => Err(Error::Device(
            "no GPU can be used: NVIDIA's driver (libcuda.so.1) is not installed".into(),
        )),
        Some(CUresult::CUDA_ERROR_NO_DEVICE) => {
            Err(Error::Device("no GPU can be used: NVIDIA's driver finds none".into()))
        }
        Some(outcome) => check(outcome, "start"),
    }
});

fn check(outcome: CUresult, doing: &str) -> Result<(), Error> {
    outcome.result().map_err(|error| {
        let [name, meaning] = [error.error_name(), error.error_string()]
            .map(|text| text.unwrap_or(c"unknown").to_string_lossy());
        Error::Device(format!("the CUDA driver failed to {doing}: {meaning} ({name})"))
    })
}

/// The device of the thread's current context, or else the first.
fn chosen_device() -> Result<sys::CUdevice, Error> {
    DRIVER.clone()?;
    let mut device = 0;
    // SAFETY: the driver is loaded, and writes one value.
    unsafe {
        if sys::cuCtxGetDevice(&mut device) != CUresult::CUDA_SUCCESS {
            check(sys::cuDeviceGet(&mut device, 0), "find a GPU")?;
        }
    }
    Ok(device)
}

/// The compute capability of the GPU that a session opened on this thread would use: 90 for 9.0.
pub fn compute_capability() -> Result<u32, Error> {
    use sys::CUdevice_attribute::*;
    let device = chosen_device()?;
    let query = |attribute| {
        let mut value = 0;
        // SAFETY: the driver is loaded, and writes one value.
        let outcome = unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device) };
        check(outcome, "describe the GPU").map(|()| value as u32)
    };
    Ok(10 * query(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + query(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?)
}

/// A device's primary context, which the CUDA runtime and so other libraries use too.
struct Context {
    device: sys::CUdevice,
    raw: sys::CUcontext,
}

// SAFETY: any thread may make a context current, and the driver locks it.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// While it lives, a context is current on this thread.
pub(crate) struct Current(());

impl Context {
    fn enter(&self) -> Result<Current, Error> {
        // SAFETY: the context is retained.
        check(unsafe { sys::cuCtxPushCurrent_v2(self.raw) }, "use the GPU").map(|()| Current(()))
    }

    /// Calls `release` once all queued work is done. Errors have nobody left to go to.
    fn clean_up(&self, release: impl FnOnce() -> CUresult) {
        if let Ok(current) = self.enter() {
            _ = current.synchronize();
            release();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: everything that was made in the context held on to it, and is gone.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Current {
    fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: a context is current.
        check(unsafe { sys::cuCtxSynchronize() }, "finish the queued work")
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: `Context::enter` pushed one.
        unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
    }
}

/// A context, and the stream that work goes to. Use it only between [`Self::enter`] and the drop.
pub(crate) struct Queue {
    context: Arc<Context>,
    stream: sys::CUstream,
}

// SAFETY: a stream belongs to its context, not to a thread.
unsafe impl Send for Queue {}

impl Queue {
    fn new() -> Result<Self, Error> {
        let (device, mut raw) = (chosen_device()?, ptr::null_mut());
        // SAFETY: the driver is loaded, and writes one value.
        check(unsafe { sys::cuDevicePrimaryCtxRetain(&mut raw, device) }, "open the GPU")?;
        Ok(Self { context: Arc::new(Context { device, raw }), stream: ptr::null_mut() })
    }

    /// Makes the context current, and sends work to `stream` from now on.
    ///
    /// # Safety
    ///
    /// `stream` must be null, or a stream of this context for as long as the result lives.
    pub(crate) unsafe fn enter(&mut self, stream: *mut c_void) -> Result<Current, Error> {
        let current = self.context.enter()?;
        if self.stream != stream.cast() {
            // The old stream may still be using our memory, and its owner may have destroyed it.
            current.synchronize()?;
            self.stream = stream.cast();
        }
        Ok(current)
    }

    pub(crate) fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: the stream is valid.
        check(unsafe { sys::cuStreamSynchronize(self.stream) }, "run the kernels")
    }

    /// Queues a copy.
    ///
    /// # Safety
    ///
    /// Both places must hold `bytes` on their device until the copy is done, and not both be the
    /// host's. Pageable host memory is read before this returns.
    pub(crate) unsafe fn copy(
        &self,
        to: (Device, *mut u8),
        from: (Device, *const u8),
        bytes: usize,
    ) -> Result<(), Error> {
        let (target, source) = (to.1 as sys::CUdeviceptr, from.1 as sys::CUdeviceptr);
        // SAFETY: the caller's promise.
        let outcome = unsafe {
            match (to.0, from.0) {
                _ if bytes == 0 => CUresult::CUDA_SUCCESS,
                (Device::Cpu, _) => {
                    sys::cuMemcpyDtoHAsync_v2(to.1.cast(), source, bytes, self.stream)
                }
                (_, Device::Cpu) => {
                    sys::cuMemcpyHtoDAsync_v2(target, from.1.cast(), bytes, self.stream)
                }
                _ => sys::cuMemcpyDtoDAsync_v2(target, source, bytes, self.stream),
            }
        };
        check(outcome, "copy a tensor")
    }
}
