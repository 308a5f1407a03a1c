//! What compiled Ferrolect code needs in order to run: tensors, threads and a calling convention.
//!
//! A [`Function`] pairs an entry point that follows the [`abi`] with its [`Signature`]. Each thread
//! that calls it keeps a [`Caller`], which holds the results and scratch memory from call to call.
//! A [`Session`] does the same for code on a GPU or in a compiled library too.
//!
//! This crate is linked into standalone libraries, so it must not depend on MLIR or LLVM.

pub mod abi;
mod buffer;
pub mod cuda;
mod element;
mod error;
mod executor;
pub mod features;
mod function;
pub mod interface;
mod library;
mod pool;
mod session;
mod signature;
mod tensor;

pub use element::{Element, ElementType};
pub use error::Error;
pub use function::{Caller, Function};
pub use interface::Device;
pub use library::is_library;
pub use pool::ThreadPool;
pub use session::Session;
pub use signature::{Extent, Parameter, Signature, TensorType};
pub use tensor::{Tensor, TensorView};
