//! The two halves of the way to a GPU.

use crate::pipelines::{ToLinalg, fuse_and_bufferize};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Target;
use std::fmt;
use std::str::FromStr;

/// Who makes a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    /// NVIDIA, whose dialect is `nvvm`.
    #[default]
    Nvidia,
    /// AMD, whose dialect is `rocdl`.
    Amd,
}

impl Vendor {
    pub(super) const HELP: &str = "The dialect to lower kernels to: nvvm or rocdl";

    fn rules(self) -> Target {
        match self {
            Self::Nvidia => Target::Nvvm,
            Self::Amd => Target::Rocdl,
        }
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.rules().fmt(formatter)
    }
}

impl FromStr for Vendor {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        let found = [Self::Nvidia, Self::Amd].into_iter().find(|own| own.rules().name() == name);
        found.ok_or("expected nvvm or rocdl")
    }
}

/// From a graph, or from linalg, to a `gpu.module` and the host code that launches its kernels.
#[derive(Clone, Default)]
pub struct ToGpu;

impl ToGpu {
    /// The passes that follow [`ToLinalg`].
    pub fn passes_after_linalg(&self) -> String {
        [
            &fuse_and_bufferize(true),
            "ferrolect-elide-copies",
            "ferrolect-generate-gpu",
            "symbol-dce",
            // For what no schedule takes, such as a scan.
            "convert-linalg-to-parallel-loops",
            "scf-forall-to-parallel",
            "fold-memref-alias-ops",
            "lower-affine",
            "ferrolect-outline-gpu-loops",
            "ferrolect-plan-buffers",
        ]
        .join(",")
    }
}

impl Pipeline for ToGpu {
    const NAME: &str = "ferrolect-to-gpu";
    const SUMMARY: &str = "Compile a graph to kernels in the gpu dialect, one for each fused group";

    fn passes(&self) -> Result<String> {
        Ok(format!("{},{}", ToLinalg::NAME, self.passes_after_linalg()))
    }
}

/// From what [`ToGpu`] makes to the `llvm` dialect, with the kernels in a nested module.
#[derive(Clone, Default)]
pub struct GpuToLlvm {
    /// Whose GPU the kernels are for.
    pub vendor: Vendor,
}

impl Pipeline for GpuToLlvm {
    const NAME: &str = "ferrolect-gpu-to-llvm";
    const SUMMARY: &str =
        "Lower gpu kernels to nvvm or rocdl, and their launches to the llvm dialect";

    fn options(&mut self, options: &mut Options) {
        options.field("target", Vendor::HELP, &mut self.vendor);
    }

    fn passes(&self) -> Result<String> {
        let (vendor, to_llvm) = (self.vendor, "convert-to-llvm,reconcile-unrealized-casts");
        Ok([
            "expand-strided-metadata",
            "lower-affine",
            &format!("ferrolect-lower-gpu-kernels{{target={vendor}}}"),
            &format!(
                "builtin.module(lower-intrinsics{{target={vendor}}},convert-scf-to-cf,{to_llvm})"
            ),
            "lower-intrinsics{target=llvm}",
            "convert-scf-to-cf",
            "ferrolect-lower-abi",
            to_llvm,
            "ferrolect-bf16-to-bits",
        ]
        .join(","))
    }
}
