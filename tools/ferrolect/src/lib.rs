//! Compiles a graph and calls it.
//!
//! ```
//! use ferrolect::{Compiler, Cpu, TensorView, ThreadPool};
//! ferrolect::link_mlir!();
//!
//! let text = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
//!   %y = graph.square %x : (tensor<?xf32>) -> tensor<?xf32>
//!   return %y : tensor<?xf32>
//! }";
//! let compiler = Compiler::new();
//! let function = compiler.parse("square.mlir", text.as_bytes(), None)?.compile(&Cpu::host()?)?;
//!
//! let mut caller = function.caller(ThreadPool::new(ThreadPool::default_threads())?.into());
//! let results = caller.call(&[TensorView::from_slice(&[3], &[1.0f32, 2.0, 3.0])?])?;
//! assert_eq!(results[0].as_slice(), Some(&[1.0f32, 4.0, 9.0][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compile;
mod cpu;
mod error;
mod gpu;
mod library;
mod llvm;
mod model;
mod offload;
mod onnx;
mod profile;
mod signature;
mod split;
mod stages;
mod weights;

pub use compile::{Emit, Target};
pub use cpu::Cpu;
pub use error::Error;
pub use ferrolect_framework::link_mlir;
pub use ferrolect_onnx::supported_ops as supported_onnx_ops;
pub use ferrolect_passes::EXTENSION;
pub use ferrolect_passes::partition;
pub use ferrolect_runtime::{
    Caller, Device, ElementType, Extent, Function, Parameter, Session, Signature, Tensor,
    TensorType, TensorView, ThreadPool,
};
pub use gpu::Gpu;
pub use library::Library;
pub use llvm::release_memory;
pub use model::{Compiler, Model};
pub use offload::OffloadOptions;
pub use profile::{Launch, Peaks, Profile, Profiler};
pub use signature::Input;

#[cfg(test)]
link_mlir!();
