//! The named pipelines.

use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// Leaves out the pattern that takes a loop's tensors to keep their first shape in every iteration.
/// It goes by its C++ name, which Clang and GCC spell differently.
const CANONICALIZE: &str = "canonicalize{disable-patterns={\
    '(anonymous namespace)::ForOpTensorCastFolder','{anonymous}::ForOpTensorCastFolder'}}";

/// From linalg on tensors to fused generics on buffers, for every target.
pub fn fuse_and_bufferize(fuses_reductions: bool) -> String {
    format!(
        "convert-elementwise-to-linalg,linalg-generalize-named-ops,ferrolect-check-bounds,ferrolect-propagate-layouts,\
        ferrolect-fuse{{reductions={fuses_reductions}}},ferrolect-bufferize"
    )
}

/// Simplifies a graph and legalizes it. Only upstream dialects remain, so any pipeline can go on.
#[derive(Clone, Default)]
pub struct ToLinalg;

impl Pipeline for ToLinalg {
    const NAME: &str = "ferrolect-to-linalg";
    const SUMMARY: &str =
        "Simplify dims, graph and image ops and convert them to linalg on tensors";

    fn passes(&self) -> Result<String> {
        // Folding can reveal shapes, and shapes allow more folding.
        Ok([
            "ferrolect-check-limits",
            "inline{default-pipeline=}",
            "symbol-dce",
            "graph-flatten-tuples",
            // Before `canonicalize`, since upstream's folds of TOSA ops do not all keep values.
            "convert-from-tosa",
            CANONICALIZE,
            "graph-infer-shapes",
            "graph-decompose",
            "ferrolect-check-limits",
            CANONICALIZE,
            "cse",
            "convert-dims-to-tensor",
            "convert-image-to-linalg",
            "convert-graph-to-linalg",
        ]
        .join(","))
    }
}

/// All the way from a graph, or from linalg, to the `llvm` dialect for a CPU.
#[derive(Clone, Default)]
pub struct ToLlvm {
    /// Whose vector instructions to use.
    pub architecture: Architecture,
}

impl ToLlvm {
    /// The passes that follow [`ToLinalg`].
    ///
    /// None of them is `canonicalize`, which would drop a rounding between fused conversions.
    pub fn passes_after_linalg(&self) -> String {
        let architecture = self.architecture;
        [
            &fuse_and_bufferize(true),
            "ferrolect-elide-copies",
            &format!("ferrolect-generate-cpu{{arch={architecture}}}"),
            "ferrolect-instrument",
            "ferrolect-plan-buffers",
            // For what no schedule takes, such as another front end's maximum over a loop.
            "convert-linalg-to-loops",
            "expand-strided-metadata",
            "lower-affine",
            &format!("lower-intrinsics{{target={architecture}}}"),
            &format!("ferrolect-stage-loops{{arch={architecture}}}"),
            "convert-scf-to-cf",
            "ferrolect-lower-abi",
            "convert-to-llvm",
            "reconcile-unrealized-casts",
            "ferrolect-bf16-to-bits",
        ]
        .join(",")
    }
}

impl Pipeline for ToLlvm {
    const NAME: &str = "ferrolect-to-llvm";
    const SUMMARY: &str = "Compile a graph to threaded vector kernels in the llvm dialect";

    fn options(&mut self, options: &mut Options) {
        options.field("arch", Architecture::HELP, &mut self.architecture);
    }

    fn passes(&self) -> Result<String> {
        Ok(format!("{},{}", ToLinalg::NAME, self.passes_after_linalg()))
    }
}
