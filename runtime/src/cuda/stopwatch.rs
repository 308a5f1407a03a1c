//! Times a call's kernels and its copies apart, on the GPU's own clock.

use std::ptr;
use std::time::Duration;

use cudarc::driver::sys;

use super::{Buffer, Queue, check};
use crate::interface::{Input, Output};
use crate::{Device, Error, Session, TensorView, buffer};

/// Where the time of one call went.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// From the first launch to the end of the last kernel.
    pub kernels: Duration,
    /// Copying the inputs to the GPU and the results back.
    pub copies: Duration,
}

/// Calls a CUDA [`Session`] on device memory, making the copies itself.
pub struct Stopwatch {
    queue: Queue,
    /// Before the uploads, the kernels and the downloads, and after them.
    events: Vec<sys::CUevent>,
    inputs: Vec<Buffer>,
    results: Vec<buffer::Buffer>,
}

impl Stopwatch {
    /// One for the GPU that a session opened on this thread uses.
    pub fn new() -> Result<Self, Error> {
        let mut own = Self {
            queue: Queue::new()?,
            events: Vec::new(),
            inputs: Vec::new(),
            results: Vec::new(),
        };
        let _current = own.queue.context.enter()?;
        for _ in 0..4 {
            let mut event = ptr::null_mut();
            // SAFETY: the driver writes one value.
            check(unsafe { sys::cuEventCreate(&mut event, 0) }, "create an event")?;
            own.events.push(event);
        }
        Ok(own)
    }

    /// Makes one call.
    pub fn time(
        &mut self,
        session: &mut Session,
        inputs: &[TensorView<'_>],
    ) -> Result<Timing, Error> {
        let _current = self.queue.context.enter()?;
        let mut outputs = vec![Output::owned(Device::Cuda); session.signature().results.len()];
        self.inputs.resize_with(inputs.len(), Buffer::default);
        self.results.resize_with(outputs.len(), buffer::Buffer::default);

        self.mark(0)?;
        let mut resident = Vec::new();
        for (&input, buffer) in inputs.iter().zip(&mut self.inputs) {
            let bytes = input.bytes();
            let data = buffer.fit(&self.queue, &[bytes.len()], 1)?;
            // SAFETY: both hold that many bytes, and a tensor's memory is pageable.
            unsafe {
                self.queue.copy((Device::Cuda, data), (Device::Cpu, bytes.as_ptr()), bytes.len())?
            };
            resident.push(Input { data, device: Device::Cuda as i32, ..input.into() });
        }
        self.mark(1)?;
        // SAFETY: the inputs are copies of valid tensors, and the session provides the outputs.
        unsafe { session.call_raw(&resident, &mut outputs)? };
        self.mark(2)?;
        for (output, buffer) in outputs.iter().zip(&mut self.results) {
            buffer.fit(&[output.size], 1)?;
            let copy = (Device::Cpu, buffer.bytes_mut().as_mut_ptr());
            // SAFETY: both hold that many bytes, and a copy to pageable memory is synchronous.
            unsafe { self.queue.copy(copy, (Device::Cuda, output.data), output.size)? };
        }
        self.mark(3)?;
        self.queue.synchronize()?;
        Ok(Timing { kernels: self.after(1)?, copies: self.after(0)? + self.after(2)? })
    }

    fn mark(&self, event: usize) -> Result<(), Error> {
        // SAFETY: the event and the stream are valid.
        check(
            unsafe { sys::cuEventRecord(self.events[event], self.queue.stream) },
            "record an event",
        )
    }

    /// The time from one event to the next.
    fn after(&self, event: usize) -> Result<Duration, Error> {
        let mut milliseconds = 0.0;
        // SAFETY: the events are valid, and the driver writes one value.
        let outcome = unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, self.events[event], self.events[event + 1])
        };
        check(outcome, "read the clock")?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        for &event in &self.events {
            // SAFETY: the event is ours.
            self.queue.context.clean_up(|| unsafe { sys::cuEventDestroy_v2(event) });
        }
    }
}
