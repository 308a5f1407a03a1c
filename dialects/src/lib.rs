//! The `dims`, `graph` and `image` dialects: their verifiers, folders and shape inference.
//!
//! What an op computes, and what it requires of its shapes, is stated once as scalar expressions.
//! Verifiers and folders evaluate those; conversions emit the same ones as IR.

mod axes;
mod check;
pub mod dims;
mod element;
mod folding;
pub mod graph;
pub mod image;
mod inference;
mod ranges;
mod rule;

pub use axes::{dimension, dimensions, pick, place, with_last};
pub use check::{Check, Checks, evaluate, known_value};
pub use element::Element;
pub use folding::folded;
pub use inference::{InferShape, inferred_type, inferred_types};
pub use rule::{ShapeRule, Shapes};

use ferrolect_framework::Dialect;

/// The three dialects.
pub static DIALECTS: [&Dialect; 3] = [&dims::DIALECT, &graph::DIALECT, &image::DIALECT];

/// Whether `name` is that of one of these dialects.
pub fn is_own_dialect(name: &str) -> bool {
    DIALECTS.iter().any(|dialect| dialect.name == name)
}
