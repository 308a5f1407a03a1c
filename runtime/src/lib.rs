//! What compiled Ferrolect code needs in order to run: tensors, threads and a calling convention.
//!
//! A [`Function`] pairs an entry point that follows the [`abi`] with its [`Signature`]. Each thread
//! that calls it keeps a [`Caller`], which holds the results and scratch memory from call to call.
//!
//! This crate is linked into standalone libraries, so it must not depend on MLIR or LLVM.

pub mod abi;
mod buffer;
mod element;
mod error;
mod function;
mod pool;
mod signature;
mod tensor;

pub use element::{Element, ElementType};
pub use error::Error;
pub use function::{Caller, Function};
pub use pool::ThreadPool;
pub use signature::{Extent, Parameter, Signature, TensorType};
pub use tensor::{Tensor, TensorView};
