//! What can go wrong in making a tensor or in a call.

use std::fmt;

use crate::{ElementType, TensorType};

/// Why a tensor could not be made, or a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Error {
    NegativeExtent {
        shape: Vec<i64>,
    },
    SizeOverflow {
        shape: Vec<usize>,
    },
    OutOfMemory {
        shape: Vec<usize>,
        bytes: usize,
    },
    DataLength {
        tensor_type: TensorType,
        expected: usize,
        given: usize,
    },
    Misaligned {
        element_type: ElementType,
    },
    InputCount {
        expected: usize,
        given: usize,
    },
    InputType {
        index: usize,
        name: Option<String>,
        expected: TensorType,
        given: TensorType,
    },
    OutputTooSmall {
        index: usize,
        bytes: usize,
        capacity: usize,
    },
    UnsupportedCpu {
        missing: Vec<String>,
    },
    /// The C interface was misused.
    Argument(String),
    /// A check in the compiled code failed.
    Check(String),
    /// There is no GPU, or its driver failed.
    Device(String),
    /// A compiled library could not be loaded, or reported this.
    Library(String),
    Threads(String),
}

// Not derived: a procedural macro would be most of the build of the libraries' runtime.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NegativeExtent { shape } => {
                write!(f, "the shape {shape:?} has a negative extent")
            }
            Self::SizeOverflow { shape } => {
                write!(f, "the size of a tensor of shape {shape:?} overflows 64 bits")
            }
            Self::OutOfMemory { shape, bytes } => write!(
                f,
                "not enough memory for a tensor of shape {shape:?}, which needs {bytes} bytes"
            ),
            Self::DataLength { tensor_type, expected, given } => {
                write!(f, "{tensor_type} takes {expected} bytes, but {given} were given")
            }
            Self::Misaligned { element_type } => {
                write!(f, "{element_type} data must be aligned to {} bytes", element_type.size())
            }
            Self::InputCount { expected, given } => {
                let plural = if *expected == 1 { "" } else { "s" };
                write!(f, "the function takes {expected} input{plural}, but got {given}")
            }
            Self::InputType { index, name, expected, given } => {
                let (label, advice) = (label(*index, name), advice(expected, given));
                write!(f, "{label} must be {expected}, but is {given}{advice}")
            }
            Self::OutputTooSmall { index, bytes, capacity } => {
                write!(f, "output #{index} needs {bytes} bytes, but its buffer has {capacity}")
            }
            Self::UnsupportedCpu { missing } => write!(
                f,
                "this CPU lacks {}; compile the library with an older --cpu",
                missing.join(", ")
            ),
            Self::Threads(cause) => write!(f, "cannot start the threads: {cause}"),
            Self::Argument(message)
            | Self::Check(message)
            | Self::Device(message)
            | Self::Library(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

fn label(index: usize, name: &Option<String>) -> String {
    match name {
        Some(name) => format!("input '{name}'"),
        None => format!("input #{index}"),
    }
}

fn advice(expected: &TensorType, given: &TensorType) -> String {
    if expected.element_type == given.element_type {
        return String::new();
    }
    format!("; in NumPy, convert it with `array.astype({})`", expected.element_type.numpy_dtype())
}
