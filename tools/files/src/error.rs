//! Why a file could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use ferrolect_runtime::{ElementType, TensorType};

/// A failure to read or write a file. The message names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} '{}': {cause}", path.display())]
pub struct Error {
    action: &'static str,
    path: PathBuf,
    cause: Box<Cause>,
}

impl Error {
    pub(crate) fn reading(path: &Path, cause: Cause) -> Self {
        Self { action: "read", path: path.to_owned(), cause: Box::new(cause) }
    }

    pub(crate) fn writing(path: &Path, cause: impl Into<Cause>) -> Self {
        Self { action: "write", path: path.to_owned(), cause: Box::new(cause.into()) }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Image(#[from] image::ImageError),
    #[error(transparent)]
    Tensor(#[from] ferrolect_runtime::Error),

    #[error("the file is empty")]
    Empty,
    #[error("the file is truncated")]
    Truncated,
    #[error("it is not a .npy, PNG or JPEG file")]
    UnknownFormat,

    #[error("its .npy header is malformed: {0}")]
    MalformedHeader(io::Error),
    #[error("it is not a plain array of numbers")]
    NotPlain,
    #[error("its dtype {0} is not a boolean, an integer or a float of at most 64 bits")]
    Dtype(String),
    #[error("it is truncated: {present} bytes of data are too few for {tensor_type}")]
    MissingData { tensor_type: TensorType, present: usize },

    #[error("{0} is not an image, which is HW, HWC, 1HWC, CHW or 1CHW with 1 to 4 channels")]
    NotAnImage(TensorType),
    #[error("pixels must be ui8, ui16 or floats, not {0}")]
    PixelType(ElementType),
    #[error("JPEG has no alpha channel; use PNG")]
    AlphaInJpeg,
}
