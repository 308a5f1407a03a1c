//! Why a model could not be compiled.

use std::path::PathBuf;

/// A failure to read or compile a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be read.
    #[error("cannot read '{}': {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// MLIR's diagnostics, each with its place and source line.
    #[error("{0}")]
    Diagnostics(String),
    /// The model has no such function, or the request does not fit it.
    #[error("{0}")]
    Request(String),
    /// The processor is unknown or unsupported, or LLVM or the linker refused the code.
    #[error("{0}")]
    Target(String),
    /// A shape does not fit an input, or the GPU cannot be used.
    #[error(transparent)]
    Runtime(#[from] ferrolect_runtime::Error),
}
