//! The `dims`, `graph` and `image` dialects: their verifiers, folders and shape inference.
//!
//! What an op computes, and what it requires of its shapes, is stated once as scalar expressions.
//! Verifiers and folders evaluate those; conversions emit the same ones as IR.

mod check;
pub mod dims;
mod element;
pub mod graph;
pub mod image;
mod inference;

pub use check::{Check, Checks, evaluate, known_value};
pub use element::Element;
pub use inference::{InferShape, inferred_type};

use ferrolect_framework::Dialect;

/// The three dialects.
pub static DIALECTS: [&Dialect; 3] = [&dims::DIALECT, &graph::DIALECT, &image::DIALECT];

/// Whether `name` is that of one of these dialects.
pub fn is_own_dialect(name: &str) -> bool {
    DIALECTS.iter().any(|dialect| dialect.name == name)
}
