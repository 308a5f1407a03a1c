//! From linalg to kernels in the `gpu` dialect, and from those to NVVM or ROCDL.
//!
//! The `gpu` level is the same for every vendor, and treats memory as shared: the host's code may
//! load from any buffer. `ferrolect-lower-abi` later makes such loads into copies.

mod block;
mod cursor;
mod elementwise;
mod generate;
mod group;
mod lanes;
mod launch;
mod loops;
mod lower;
mod pipelines;
mod product;

pub(crate) use lower::LAUNCH;
pub use lower::device_module;
pub use pipelines::{GpuToLlvm, ToGpu, Vendor};

use ferrolect_framework::pass::{register, register_pipeline};

pub(crate) fn register_passes() {
    register(generate::GenerateGpu);
    register(loops::OutlineLoops);
    register(lower::LowerKernels::default());
    register_pipeline(ToGpu);
    register_pipeline(GpuToLlvm::default());
}
