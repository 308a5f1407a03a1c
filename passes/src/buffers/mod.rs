//! From tensors to memrefs, and from memrefs to a few reused slots of memory.

mod boundaries;
mod bufferize;
pub mod constant_buffer;
mod elide;
mod joins;
mod kernels;
mod part;
mod slices;
mod slots;
mod storage;

pub use bufferize::Bufferize;
pub use elide::ElideCopies;
pub use kernels::referenced_symbols;
pub use part::Part;
pub use slices::slices_to_generics;
pub use slots::PlanBuffers;
pub use storage::{from_storage, storage_type, to_storage};

/// On a `memref.get_global`: nothing writes it.
pub const CONSTANT: &str = "ferrolect.constant";
/// On a `memref.alloc`: it is the function's result with this number, which the caller provides.
pub const RESULT: &str = "ferrolect.result";
/// On a `memref.alloc`: it lives in the scratch slot with this number.
pub const SLOT: &str = "ferrolect.slot";
/// On a `memref.alloc`: it starts as zeros, and keeps its contents from one call to the next.
pub const PERSISTENT: &str = "ferrolect.persistent";
