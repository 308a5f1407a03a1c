//! Memory on the GPU.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUresult};

use super::{Context, Queue, check};
use crate::Error;
use crate::buffer::{ALIGNMENT, byte_size};

/// Device memory that only grows, like the host's [`Buffer`](crate::buffer::Buffer).
#[derive(Default)]
pub(crate) struct Buffer(Option<Allocation>);

struct Allocation {
    context: Arc<Context>,
    address: sys::CUdeviceptr,
    capacity: usize,
}

impl Buffer {
    /// Room for a tensor of `shape`: the same memory if it suffices, and otherwise zeros.
    pub(crate) fn fit(
        &mut self,
        queue: &Queue,
        shape: &[usize],
        element_size: usize,
    ) -> Result<*mut u8, Error> {
        let bytes = byte_size(shape, element_size)?;
        if bytes > self.addresses().len() {
            self.0 = None;
            let mut address = 0;
            // SAFETY: the driver writes one value.
            match unsafe { sys::cuMemAlloc_v2(&mut address, bytes) } {
                CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                    return Err(Error::OutOfMemory { shape: shape.to_vec(), bytes });
                }
                outcome => check(outcome, "allocate memory")?,
            }
            self.0 =
                Some(Allocation { context: Arc::clone(&queue.context), address, capacity: bytes });
            // SAFETY: the memory is ours, and is freed only once the stream is idle.
            let outcome = unsafe { sys::cuMemsetD8Async(address, 0, bytes, queue.stream) };
            check(outcome, "clear memory")?;
        }
        Ok(ptr::without_provenance_mut(self.addresses().start))
    }

    /// All of its capacity. It never starts at null.
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.0.as_ref().map_or(ALIGNMENT..ALIGNMENT, |own| {
            own.address as usize..own.address as usize + own.capacity
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and no queued work is left to use it.
        self.context.clean_up(|| unsafe { sys::cuMemFree_v2(self.address) });
    }
}
