//! What can go wrong in making a tensor or in a call.

use crate::{ElementType, TensorType};

/// Why a tensor could not be made, or a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Error {
    #[error("the shape {shape:?} has a negative extent")]
    NegativeExtent { shape: Vec<i64> },

    #[error("the size of a tensor of shape {shape:?} overflows 64 bits")]
    SizeOverflow { shape: Vec<usize> },

    #[error("not enough memory for a tensor of shape {shape:?}, which needs {bytes} bytes")]
    OutOfMemory { shape: Vec<usize>, bytes: usize },

    #[error("{tensor_type} takes {expected} bytes, but {given} were given")]
    DataLength { tensor_type: TensorType, expected: usize, given: usize },

    #[error("{element_type} data must be aligned to {} bytes", element_type.size())]
    Misaligned { element_type: ElementType },

    #[error("the function takes {expected} input{}, but got {given}", plural(*expected))]
    InputCount { expected: usize, given: usize },

    #[error("{} must be {expected}, but is {given}{}", label(*index, name), advice(expected, given))]
    InputType { index: usize, name: Option<String>, expected: TensorType, given: TensorType },

    /// A check in the compiled code failed.
    #[error("{0}")]
    Check(String),
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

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
