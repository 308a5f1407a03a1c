//! `ferrolect-outline-gpu-loops`: moves the loops that remain to the GPU, correctly if slowly.

use super::cursor::coordinates;
use super::launch::Launcher;
use crate::buffers::{from_storage, storage_type, to_storage};
use crate::emit::{Emit, Index, IndexOps, functions, is_public};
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

/// Whether `op` is a loop that uses memory, and needs nothing that only the host has.
fn is_portable_loop(op: Op) -> bool {
    if !matches!(op.name(), "scf.parallel" | "scf.for" | "scf.while") {
        return false;
    }
    let is_number = |r#type: Type| r#type.bits().is_some_and(|bits| bits <= 64);
    let can_pass = |value: &Value| {
        let r#type = value.ty();
        value.block().and_then(Block::parent).is_some_and(|owner| op.contains(owner))
            || is_number(r#type)
            || r#type.shape().is_some_and(|shape| r#type == r#type.element().memref(&shape))
    };
    let is_portable = |inner: &Op| match inner.name() {
        "memref.alloca" => inner.operand_count() == 0,
        "memref.load" | "memref.store" => true,
        "memref.get_global" => false,
        _ => {
            inner.dialect() == "scf"
                || matches!(inner.dialect(), "arith" | "math" | "memref") && inner.is_effect_free()
        }
    };
    let ops = op.descendants();
    ops.iter().any(|inner| matches!(inner.name(), "memref.load" | "memref.store"))
        && op.results().iter().all(|result| is_number(result.ty()))
        && ops.iter().all(|inner| is_portable(inner) && inner.operands().iter().all(can_pass))
}

fn in_parallel<'a>(op: Op<'a>, rewriter: &Rewriter<'a>, launcher: &Launcher<'a, '_>) {
    let (host, body) = (rewriter.before(op), op.body().expect("a loop has a body"));
    let rank = body.arguments().len();
    let [lower, upper, step] =
        [0, 1, 2].map(|group| move |axis: usize| Index::from(op.operand(group * rank + axis)));
    let extent =
        |axis| host.divide_up(host.max(host.subtract(upper(axis), lower(axis)), 0), step(axis));
    let extents: Vec<_> = (0..rank).map(extent).collect();
    launcher.launch(&host, host.product(&extents), None, |builder, thread| {
        let induction = |(axis, index)| {
            builder.materialize(builder.add(lower(axis), builder.multiply(index, step(axis))))
        };
        let indices: Vec<_> =
            coordinates(builder, thread, &extents).into_iter().enumerate().map(induction).collect();
        builder.inline(body, &indices);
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
