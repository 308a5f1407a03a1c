//! The contract between compiled code and the runtime.
//!
//! Compiled code exports one [`Entry`] and imports nothing: memory, threads and error reporting
//! all arrive as callbacks in the [`Frame`]. Only the thread that was given the frame may use it,
//! and only until the entry returns. A pointer to zero values may be null.

use std::ffi::c_char;

/// A compiled function. Returns [`OK`] or [`FAILED`].
pub type Entry = unsafe extern "C" fn(frame: *mut Frame) -> i32;

/// Every result was requested through [`Frame::result`] and written.
pub const OK: i32 = 0;

/// The call stopped early, after [`Frame::fail`] or an allocation that returned null.
pub const FAILED: i32 = 1;

/// Computes the units `begin..end` of a parallel loop.
///
/// It may run on any thread, so it must not use the frame, and it must fence its own
/// non-temporal stores before it returns.
pub type Kernel = unsafe extern "C" fn(arguments: *const u8, begin: i64, end: i64);

/// Requests a slot of memory for a tensor.
pub type Scratch = unsafe extern "C" fn(
    frame: *mut Frame,
    slot: i64,
    shape: *const i64,
    rank: i64,
    element_bytes: i64,
) -> *mut u8;

/// Copies between the GPU and the host, after the queued work. Returns [`OK`] or [`FAILED`].
pub type Transfer =
    unsafe extern "C" fn(frame: *mut Frame, device: *mut u8, host: *mut u8, bytes: i64) -> i32;

/// One input, already checked against the signature.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The elements: dense, row-major, aligned only to the element size, and never null.
    pub data: *const u8,
    /// One extent per dimension.
    pub shape: *const i64,
}

/// The state of one call. Private fields follow these, so a frame must not be copied.
#[repr(C)]
pub struct Frame {
    /// One entry per input of the signature.
    pub inputs: *const Input,

    /// Returns 64-byte-aligned memory for the result `index`, whose rank and element type come
    /// from the signature. Call it once per result. Null means that the call must fail.
    pub result: unsafe extern "C" fn(frame: *mut Frame, index: i64, shape: *const i64) -> *mut u8,

    /// Returns 64-byte-aligned memory, which is valid until the same `slot` is requested again.
    /// Slots are numbered from 0. Null means that the call must fail.
    ///
    /// Code may keep tables in a slot from call to call. The memory is zero when the slot is first
    /// requested, when it grows beyond every earlier request, and after a call that failed.
    /// Otherwise it holds what the code last wrote to it.
    pub scratch: Scratch,

    /// Calls `kernel` on disjoint, non-empty ranges that cover `0..count`, and returns when all
    /// are done. `grain` is the number of units that take about two microseconds.
    pub parallel: unsafe extern "C" fn(
        frame: *mut Frame,
        kernel: Kernel,
        arguments: *const u8,
        count: i64,
        grain: i64,
    ),

    /// Records why the call is about to fail. `message` is `length` bytes of UTF-8, in which each
    /// `{}` stands for the next of the `count` numbers.
    pub fail: unsafe extern "C" fn(
        frame: *mut Frame,
        message: *const u8,
        length: i64,
        numbers: *const i64,
        count: i64,
    ),

    /// Only for code that was compiled for a GPU.
    pub device: DeviceCalls,
}

/// How the host's part of a GPU program reaches the GPU.
///
/// Its inputs and results lie there too, and its inputs are aligned to 16 bytes. Null or
/// [`FAILED`] means that the call must fail.
#[repr(C)]
pub struct DeviceCalls {
    /// Like [`Frame::scratch`], with slots of its own.
    pub scratch: Scratch,
    /// Returns the GPU's copy of a constant, which is made on the first request.
    pub constant: unsafe extern "C" fn(frame: *mut Frame, data: *const u8, bytes: i64) -> *mut u8,
    /// Queues the kernel `name` on a one-dimensional grid. Each argument starts a word of its own.
    pub launch: unsafe extern "C" fn(
        frame: *mut Frame,
        name: *const c_char,
        arguments: *const u64,
        count: i64,
        blocks: i64,
        threads: i64,
    ) -> i32,
    /// Writes the GPU's memory.
    pub upload: Transfer,
    /// Reads the GPU's memory, and waits for it.
    pub download: Transfer,
}

// Shapes are passed to compiled code in place, with `usize` read as `i64`.
const _: () = assert!(size_of::<usize>() == size_of::<i64>(), "only 64-bit targets are supported");
