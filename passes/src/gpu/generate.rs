//! `ferrolect-generate-gpu`: turns each fused generic into a kernel.

use super::elementwise::Schedule;
use super::launch::Launcher;
use crate::emit::{Emit, functions, is_public};
use crate::extents::Extents;
use crate::kernel::Generic;
use crate::kernel::nest::Nest;
use ferrolect_framework::prelude::*;

/// Replaces the parallel generics of public functions with launches of kernels.
#[derive(Clone, Default)]
pub struct GenerateGpu;

impl Pass for GenerateGpu {
    const NAME: &str = "ferrolect-generate-gpu";
    const SUMMARY: &str =
        "Outline parallel linalg.generic ops on memrefs as gpu kernels with wide loads and stores";
    const DIALECTS: &[&str] = &["arith", "func", "gpu", "linalg", "memref", "scf", "vector"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let public_ops = || {
            functions(module)
                .into_iter()
                .filter(|&function| is_public(function))
                .flat_map(Op::descendants)
        };
        for copy in public_ops().filter(|op| op.name() == "memref.copy") {
            let Some(rank) = copy.operand(0).ty().rank() else { continue };
            let source = (copy.operand(0), (0..rank).map(Some).collect());
            rewriter
                .before(copy)
                .generic(&[source], &[copy.operand(1)], |_, elements| elements.to_vec());
            rewriter.erase(copy);
        }

        let extents = Extents::new(rewriter);
        extents.resolve_all(module);
        let launcher = Launcher::new(module, rewriter);
        for generic in public_ops().filter_map(Generic::of) {
            let (kernel, host) = (generic.kernel(&extents), rewriter.before(generic.op));
            if !Nest::suits(&kernel, &generic.outputs) {
                continue;
            }
            if kernel.iterations() != Some(0.0) {
                let nest = Nest::new(kernel, &generic.outputs, &extents, &host);
                Schedule::choose(&nest, &host).launch(&host, &launcher);
            }
            rewriter.erase(generic.op);
        }
        rewriter.erase_dead_ops(module);
        Ok(())
    }
}
