//! A model's kernels, and the memory that they keep on the GPU.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, c_void};
use std::ptr;

use cudarc::driver::sys;

use super::{Buffer, Queue, check};
use crate::{Device, Error};

pub(crate) struct Program {
    pub queue: Queue,
    pub scratch: Vec<Buffer>,
    module: sys::CUmodule,
    /// By the address of the name.
    kernels: HashMap<usize, sys::CUfunction>,
    /// By the address of the host's copy.
    constants: HashMap<usize, Buffer>,
    /// Kept so that a launch does not allocate.
    arguments: Vec<*mut c_void>,
}

// SAFETY: the handles belong to the context, and `arguments` is read only during a launch.
unsafe impl Send for Program {}

impl Program {
    /// Has the driver compile `ptx` for the GPU.
    pub(crate) fn load(ptx: &CStr) -> Result<Self, Error> {
        let (queue, mut module) = (Queue::new()?, ptr::null_mut());
        let _current = queue.context.enter()?;
        // SAFETY: the driver reads a C string, and writes one value.
        let outcome = unsafe { sys::cuModuleLoadData(&mut module, ptx.as_ptr().cast()) };
        if outcome.result().is_err() {
            let text = ptx.to_string_lossy();
            let target = text.lines().find_map(|line| line.strip_prefix(".target ")).unwrap_or("?");
            let own = super::compute_capability()?;
            check(outcome, &format!("load kernels for {target} on this sm_{own} GPU"))?;
        }
        Ok(Self {
            queue,
            scratch: Vec::new(),
            module,
            kernels: HashMap::new(),
            constants: HashMap::new(),
            arguments: Vec::new(),
        })
    }

    /// The GPU's copy of `data`, which must never change or move.
    pub(crate) fn constant(&mut self, data: &[u8]) -> Result<*mut u8, Error> {
        let buffer = match self.constants.entry(data.as_ptr().addr()) {
            Entry::Occupied(known) if known.get().addresses().len() >= data.len() => {
                known.into_mut()
            }
            place => {
                let mut buffer = Buffer::default();
                let copy = buffer.fit(&self.queue, &[data.len()], 1)?;
                // SAFETY: both hold that many bytes, and outlast the copy.
                unsafe {
                    self.queue.copy(
                        (Device::Cuda, copy),
                        (Device::Cpu, data.as_ptr()),
                        data.len(),
                    )?
                };
                place.insert_entry(buffer).into_mut()
            }
        };
        Ok(ptr::without_provenance_mut(buffer.addresses().start))
    }

    /// Queues a kernel.
    ///
    /// # Safety
    ///
    /// `name` must never move, and the kernel must be safe to run on these arguments and this grid.
    pub(crate) unsafe fn launch(
        &mut self,
        name: &CStr,
        words: &[u64],
        blocks: i64,
        threads: u32,
    ) -> Result<(), Error> {
        let blocks = i32::try_from(blocks)
            .map_err(|_| Error::Device(format!("a grid of {blocks} blocks is too large")))?;
        let kernel = match self.kernels.entry(name.as_ptr().addr()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let mut kernel = ptr::null_mut();
                let name = name.as_ptr();
                // SAFETY: the module is loaded, and the driver writes one value.
                let outcome = unsafe { sys::cuModuleGetFunction(&mut kernel, self.module, name) };
                check(outcome, "find a kernel")?;
                *place.insert(kernel)
            }
        };
        self.arguments.clear();
        self.arguments.extend(words.iter().map(|word| ptr::from_ref(word).cast_mut().cast()));
        let (stream, arguments) = (self.queue.stream, self.arguments.as_mut_ptr());
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        let outcome = unsafe {
            sys::cuLaunchKernel(
                kernel,
                blocks as u32,
                1,
                1,
                threads,
                1,
                1,
                0,
                stream,
                arguments,
                ptr::null_mut(),
            )
        };
        check(outcome, "launch a kernel")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and none of its kernels is still queued.
        self.queue.context.clean_up(|| unsafe { sys::cuModuleUnload(self.module) });
    }
}
