//! Memory on either side of the bus.

use std::ops::Range;

use crate::buffer::Buffer;
use crate::cuda::{self, Queue};
use crate::{Device, Error};

/// Room for one tensor on the host and on the GPU. Each is allocated when it is first asked for.
#[derive(Default)]
pub(super) struct Store {
    host: Buffer,
    device: cuda::Buffer,
}

impl Store {
    /// `queue` is there whenever `device` is a GPU.
    pub(super) fn fit(
        &mut self,
        queue: Option<&Queue>,
        device: Device,
        shape: &[usize],
        element_size: usize,
    ) -> Result<*mut u8, Error> {
        match queue.filter(|_| device == Device::Cuda) {
            Some(queue) => self.device.fit(queue, shape, element_size),
            None => self.host.fit(shape, element_size).map(|()| self.host.bytes_mut().as_mut_ptr()),
        }
    }

    pub(super) fn addresses(&self) -> [Range<usize>; 2] {
        let host = self.host.bytes().as_ptr_range();
        [host.start.addr()..host.end.addr(), self.device.addresses()]
    }
}

/// # Safety
///
/// Unless `bytes` is zero, both places must hold that many. There must be a `queue` exactly if
/// one of them is on a GPU.
pub(super) unsafe fn copy(
    queue: Option<&Queue>,
    to: (Device, *mut u8),
    from: (Device, *const u8),
    bytes: usize,
) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    unsafe {
        match queue {
            Some(queue) => return queue.copy(to, from, bytes),
            None => to.1.copy_from(from.1, bytes),
        }
    }
    Ok(())
}
