//! Transforms that stay within `dims`, `graph` and `image`.

mod decompose;
mod infer_shapes;
mod validate_image;

pub use decompose::Decompose;
pub use infer_shapes::{InferShapes, pin_argument};
pub use validate_image::{Level, ValidateImage};
