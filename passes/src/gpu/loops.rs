//! `ferrolect-outline-gpu-loops`: moves the loops that remain to the GPU, correctly if slowly.

use super::launch::Launcher;
use crate::buffers::{from_storage, storage_type, to_storage};
use crate::emit::{Emit, Index, IndexOps, functions, is_public};
use crate::kernel::loops::{Iterations, is_portable_loop};
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;

/// Gives each iteration of an outermost `scf.parallel` a thread, and any other loop one thread.
///
/// A loop that allocates, checks or calls stays on the host, which reaches its buffers by copies.
#[derive(Clone, Default)]
pub struct OutlineLoops;

impl Pass for OutlineLoops {
    const NAME: &str = "ferrolect-outline-gpu-loops";
    const SUMMARY: &str = "Outline scf loops on memrefs as gpu kernels";
    const DIALECTS: &[&str] = &["arith", "gpu", "memref", "scf"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let launcher = Launcher::new(module, rewriter);
        let public = functions(module).into_iter().filter(|&function| is_public(function));
        let mut pending: Vec<_> = public.flat_map(children).rev().collect();
        while let Some(op) = pending.pop() {
            if op.name() == "memref.alloca" {
                // A kernel cannot reach the host's stack.
                let alloc =
                    rewriter.before(op).op("memref.alloc").operand_groups(&[&op.operands(), &[]]);
                rewriter.replace(op, &[alloc.value(op.result(0).ty())]);
            } else if !is_portable_loop(op) {
                pending.extend(children(op).into_iter().rev());
            } else if op.name() == "scf.parallel" && op.result_count() == 0 {
                in_parallel(op, rewriter, &launcher);
            } else if op.descendants().iter().any(|inner| inner.name() == "scf.parallel") {
                pending.extend(children(op).into_iter().rev());
            } else {
                in_sequence(op, rewriter, &launcher);
            }
        }
        Ok(())
    }
}

fn children(op: Op<'_>) -> Vec<Op<'_>> {
    op.regions().into_iter().flat_map(Region::blocks).flat_map(Block::ops).collect()
}

fn in_parallel<'a>(op: Op<'a>, rewriter: &Rewriter<'a>, launcher: &Launcher<'a, '_>) {
    let (host, body) = (rewriter.before(op), op.body().expect("a loop has a body"));
    let iterations = Iterations::of(op, &host);
    launcher.launch(&host, host.product(&iterations.extents), None, |builder, thread| {
        builder.inline(body, &iterations.arguments(builder, thread));
    });
    rewriter.erase(op);
}

/// The loop's results come back through memory.
fn in_sequence<'a>(op: Op<'a>, rewriter: &Rewriter<'a>, launcher: &Launcher<'a, '_>) {
    let host = rewriter.before(op);
    let boxes: Vec<_> = op
        .results()
        .into_iter()
        .map(|result| (host.allocate(storage_type(result.ty()), &[]), result.ty()))
        .collect();
    launcher.launch(&host, Index::Static(1), None, |builder, _| {
        for (result, (boxed, _)) in
            builder.copy(op, &mut Mapping::default()).results().into_iter().zip(&boxes)
        {
            builder.write(to_storage(builder, result), *boxed, &[]);
        }
    });
    let results: Vec<_> = boxes
        .into_iter()
        .map(|(boxed, r#type)| from_storage(&host, host.read(boxed, &[]), r#type))
        .collect();
    rewriter.replace(op, &results);
}
