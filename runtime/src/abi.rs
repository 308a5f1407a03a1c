//! The contract between compiled code and the runtime.
//!
//! Compiled code exports one [`Entry`] and imports nothing: memory, threads and error reporting
//! all arrive as callbacks in the [`Frame`]. Only the thread that was given the frame may use it,
//! and only until the entry returns. A pointer to zero values may be null.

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
    pub scratch: unsafe extern "C" fn(
        frame: *mut Frame,
        slot: i64,
        shape: *const i64,
        rank: i64,
        element_bytes: i64,
    ) -> *mut u8,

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
}

// Shapes are passed to compiled code in place, with `usize` read as `i64`.
const _: () = assert!(size_of::<usize>() == size_of::<i64>(), "only 64-bit targets are supported");
