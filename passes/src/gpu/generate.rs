//! `ferrolect-generate-gpu`: turns each fused generic into a kernel.

use super::elementwise::Schedule;
use super::launch::Launcher;
use crate::emit::{Emit, functions, is_public};
use crate::extents::Extents;
use crate::kernel::Generic;
use crate::kernel::nest::Nest;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// Ends the inlining of a recursive function, whose last call is refused later.
const MAX_CALL_DEPTH: usize = 4;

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
        for _ in 0..MAX_CALL_DEPTH {
            if !inline_calls_on_buffers(module, public_ops(), rewriter) {
                break;
            }
        }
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
            if kernel.iterations(kernel.all_loops()) != Some(0.0) {
                let nest = Nest::new(kernel, &generic.outputs, &extents, &host);
                Schedule::choose(&nest, &host).launch(&host, &launcher);
            }
            rewriter.erase(generic.op);
        }
        rewriter.erase_dead_ops(module);
        Ok(())
    }
}

/// A function on the host could not reach the buffers that it is passed. False if there is none.
fn inline_calls_on_buffers<'a>(
    module: Op<'a>,
    ops: impl Iterator<Item = Op<'a>>,
    rewriter: &Rewriter<'a>,
) -> bool {
    let can_inline =
        |function: &Op| !is_public(*function) && function.region(0).blocks().len() == 1;
    let callees = functions(module).into_iter().filter(can_inline);
    let bodies: FxHashMap<_, _> =
        callees.filter_map(|callee| callee.symbol_name().zip(callee.body())).collect();
    let mut found = false;
    for call in ops.filter(|op| op.name() == "func.call") {
        let body =
            call.attribute("callee").and_then(Attr::as_symbol).and_then(|name| bodies.get(name));
        if let Some(&body) = body.filter(|_| call.operands().iter().any(|own| own.ty().is_memref()))
        {
            rewriter.replace(call, &rewriter.before(call).inline(body, &call.operands()));
            found = true;
        }
    }
    found
}
