//! The C interface of compiled libraries, as `include/ferrolect.h` declares and documents it.
//!
//! Libraries outlive releases, so nothing here may change. A new version appends to [`Model`].
#![expect(unsafe_code, reason = "reads what C callers pass")]
#![expect(missing_docs, reason = "the header documents each item")]

mod exports;

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use crate::{ElementType, Error, Extent, Signature, TensorType, TensorView};

/// The text of `ferrolect.h`.
pub const HEADER: &str = include_str!("../include/ferrolect.h");
pub const VERSION: u32 = 1;
pub const DYNAMIC: i64 = -1;

#[derive(Clone, Copy)]
enum Status {
    Ok = 0,
    InvalidArgument = 1,
    CheckFailed = 2,
    OutOfMemory = 3,
    OutputTooSmall = 4,
    UnsupportedCpu = 5,
    DeviceError = 6,
    SystemError = 7,
}

/// Where code runs, or memory lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Cpu = 0,
    Cuda = 1,
}

#[repr(C)]
pub(crate) struct Parameter {
    name: *const c_char,
    element_type: i32,
    rank: usize,
    shape: *const i64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub data: *const u8,
    pub element_type: i32,
    pub rank: usize,
    pub shape: *const i64,
    pub device: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub buffer: *mut u8,
    pub capacity: usize,
    pub device: i32,
    pub data: *mut u8,
    pub size: usize,
    pub shape: *const i64,
}

#[repr(C)]
pub(crate) struct Model {
    version: u32,
    pub device: i32,
    input_count: usize,
    inputs: *const Parameter,
    output_count: usize,
    outputs: *const Parameter,
    pub open: unsafe extern "C" fn(*const Model, usize, *mut *mut c_void) -> i32,
    pub call: unsafe extern "C" fn(
        *mut c_void,
        *const Input,
        usize,
        *mut Output,
        usize,
        *mut c_void,
    ) -> i32,
    pub close: unsafe extern "C" fn(*mut c_void),
    pub error: unsafe extern "C" fn() -> *const c_char,
}

impl Device {
    pub(crate) fn from_code(code: i32) -> Result<Self, Error> {
        let found = [Self::Cpu, Self::Cuda].into_iter().find(|&device| device as i32 == code);
        found.ok_or_else(|| Error::Argument(format!("{code} is not a ferrolect_device")))
    }
}

impl ElementType {
    pub(crate) fn from_code(code: i32) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|&element_type| element_type as i32 == code);
        found.ok_or_else(|| Error::Argument(format!("{code} is not a ferrolect_type")))
    }
}

impl From<&Error> for Status {
    fn from(error: &Error) -> Self {
        use Error::*;
        match error {
            Argument(_)
            | DataLength { .. }
            | Misaligned { .. }
            | InputCount { .. }
            | InputType { .. } => Self::InvalidArgument,
            Check(_) | NegativeExtent { .. } => Self::CheckFailed,
            OutOfMemory { .. } | SizeOverflow { .. } => Self::OutOfMemory,
            OutputTooSmall { .. } => Self::OutputTooSmall,
            UnsupportedCpu { .. } => Self::UnsupportedCpu,
            Device(_) => Self::DeviceError,
            Library(_) | Threads(_) => Self::SystemError,
        }
    }
}

impl From<TensorView<'_>> for Input {
    fn from(tensor: TensorView<'_>) -> Self {
        Self {
            data: tensor.bytes().as_ptr(),
            element_type: tensor.element_type() as i32,
            rank: tensor.shape().len(),
            shape: tensor.shape().as_ptr().cast(),
            device: Device::Cpu as i32,
        }
    }
}

impl Output {
    /// Asks for memory that the session owns.
    pub fn owned(device: Device) -> Self {
        let null = ptr::null_mut();
        Self {
            buffer: null,
            capacity: 0,
            device: device as i32,
            data: null,
            size: 0,
            shape: ptr::null(),
        }
    }
}

impl Model {
    /// # Safety
    ///
    /// The model must be as the header describes it.
    pub unsafe fn signature(&self) -> Result<Signature, Error> {
        let read = |parameters, count| {
            // SAFETY: the caller's promise covers the arrays and names that the model points to.
            unsafe {
                array::<Parameter>(parameters, count)
                    .iter()
                    .map(|own| own.read())
                    .collect::<Result<_, _>>()
            }
        };
        Ok(Signature {
            inputs: read(self.inputs, self.input_count)?,
            results: read(self.outputs, self.output_count)?,
        })
    }
}

impl Parameter {
    unsafe fn read(&self) -> Result<crate::Parameter, Error> {
        // SAFETY: as for `Model::signature`.
        let (name, shape) = unsafe { (text(self.name), array(self.shape, self.rank)) };
        let extent = |&extent: &i64| extent.try_into().map_or(Extent::Dynamic, Extent::Static);
        Ok(crate::Parameter {
            name: name.map(|name| name.to_string_lossy().into_owned()),
            tensor_type: TensorType {
                element_type: ElementType::from_code(self.element_type)?,
                extents: shape.iter().map(extent).collect(),
            },
        })
    }
}

/// # Safety
///
/// Unless `length` is zero, `data` must point to that many values, which live for `'a`.
pub(crate) unsafe fn array<'a, T>(data: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(data, length) } }
}

/// # Safety
///
/// `data` must be null, or a C string that lives for `'a`.
pub(crate) unsafe fn text<'a>(data: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!data.is_null()).then(|| unsafe { CStr::from_ptr(data) })
}
