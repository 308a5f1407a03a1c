//! Ferrolect's passes: from `dims`, `graph` and `image`, through linalg, to vector code.
//!
//! [`EXTENSION`] registers all of them along with the dialects. To change what one does, register
//! it again with other contents: [`ConvertGraph`] takes legalizations, and [`LowerIntrinsics`] rules.

mod abi;
mod bf16;
mod bounds;
mod buffers;
mod checks;
mod cpu;
pub mod emit;
mod extents;
mod fingerprint;
mod fuse;
pub mod gpu;
mod graph;
pub mod instrument;
mod intrinsics;
mod kernel;
mod layout;
mod limits;
pub mod partition;
mod pipelines;
mod target;
mod to_linalg;
pub mod tosa;

pub use graph::{Decompose, InferShapes, Level, ValidateImage, pin_argument};
pub use intrinsics::LowerIntrinsics;
pub use kernel::DeferredWeights;
pub use pipelines::{ToLinalg, ToLlvm};
pub use target::Architecture;
pub use to_linalg::{ConvertGraph, Legalization, Legalizer, UNSIGNED};

use ferrolect_framework::Extension;
use ferrolect_framework::pass::{register, register_pipeline};

/// Ferrolect's dialects, passes and pipelines.
pub static EXTENSION: Extension =
    Extension::new("Ferrolect", &ferrolect_dialects::DIALECTS, || {
        register(limits::CheckLimits);
        register(InferShapes);
        register(Decompose::default());
        register(ValidateImage::default());
        register(to_linalg::ConvertDims);
        register(to_linalg::ConvertImage);
        register(ConvertGraph::default());
        register(bounds::CheckBounds);
        register(layout::PropagateLayouts);
        register(fuse::Fuse::default());
        register(buffers::Bufferize);
        register(buffers::ElideCopies);
        register(cpu::GenerateCpu::default());
        register(instrument::Instrument);
        register(buffers::PlanBuffers);
        register(LowerIntrinsics::default());
        register(cpu::StageLoops::default());
        register(abi::LowerAbi);
        register(bf16::Bf16ToBits);
        gpu::register_passes();
        partition::register_passes();
        tosa::register_passes();
        register_pipeline(ToLinalg);
        register_pipeline(ToLlvm::default());
    });
