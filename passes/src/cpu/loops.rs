//! Spreads the iterations of an `scf.parallel` over threads, as scalar code.

use super::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps};
use crate::extents::Extents;
use crate::kernel::loops::{Iterations, is_portable_loop};
use crate::kernel::nest::flatten;
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;

/// Scalar ops that take about two microseconds.
const OPS_PER_GRAIN: i64 = 8000;
/// What a loop of unknown length counts as.
const TYPICAL_STEPS: i64 = 64;
/// Iterations that take the steps of their inner loop together, since each step waits for the last.
const INTERLEAVED: i64 = 8;

/// Whether `op` is a parallel loop that no other holds, and that needs no stack of its own.
pub fn suits(op: Op) -> bool {
    let mut outer = std::iter::successors(op.parent(), |op| op.parent());
    op.name() == "scf.parallel"
        && op.result_count() == 0
        && outer.all(|outer| outer.name() != "scf.parallel")
        && is_portable_loop(op)
        && op.descendants().iter().all(|inner| inner.name() != "memref.alloca")
}

pub fn replace<'a>(op: Op<'a>, extents: &Extents<'a, '_>, launcher: &Launcher<'a, '_>) {
    let (host, ops) = (launcher.rewriter.before(op), op.descendants());
    let (iterations, inner) = (Iterations::of(op, &host), only_loop(op));
    let has_loops = ops.iter().any(|own| matches!(own.name(), "scf.for" | "scf.while"));
    let steps = match inner {
        Some(inner) => host.max(host.subtract(inner.operand(1), inner.operand(0)), 1),
        None => Index::Static(if has_loops { TYPICAL_STEPS } else { 1 }),
    };
    let grain = host
        .divide_up(OPS_PER_GRAIN, host.multiply(host.min(steps, OPS_PER_GRAIN), ops.len() as i64));
    // A kernel takes its buffers flat.
    let mut seen = FxHashSet::default();
    let is_outside =
        |value: &Value| value.block().and_then(Block::parent).is_none_or(|own| !op.contains(own));
    let buffers: Vec<_> = (ops.iter().flat_map(|own| own.operands()))
        .filter(|&value| value.ty().is_memref() && is_outside(&value) && seen.insert(value))
        .map(|buffer| {
            let shape = extents.of(buffer);
            (buffer, flatten(buffer, host.product(&shape), &host), shape)
        })
        .collect();
    let flat: Vec<_> = buffers.iter().map(|buffer| buffer.1).collect();
    let count = host.product(&iterations.extents);
    launcher.launch(&host, count, host.max(grain, INTERLEAVED), &flat, |builder, [begin, end]| {
        let view = |(buffer, flat, shape): &(Value<'a>, _, Vec<_>)| {
            let (view, r#type) = (builder.reshape_buffer(*flat, shape), buffer.ty());
            (
                *buffer,
                if view.ty() == r#type {
                    view
                } else {
                    builder.value("memref.cast", &[view], r#type)
                },
            )
        };
        let views: Mapping = buffers.iter().map(view).collect();
        let run = |builder: &Builder<'a>, flat: Index<'a>, step: Option<Index<'a>>| {
            let body = op.body().expect("a loop has a body");
            let mut mapping = views.clone();
            mapping.extend(body.arguments().into_iter().zip(iterations.arguments(builder, flat)));
            copy_steps(builder, body, inner, &mut mapping);
            if let Some((body, step)) = inner.and_then(Op::body).zip(step) {
                mapping.insert(body.argument(0), builder.materialize(step));
                copy_steps(builder, body, None, &mut mapping);
            }
        };
        let Some(inner) = inner else {
            return builder
                .for_loop([begin, end, 1.into()], |builder, flat| run(builder, flat, None));
        };
        builder.for_loop([begin, end, INTERLEAVED.into()], |builder, first| {
            let own = [first, builder.min(builder.add(first, INTERLEAVED), end), 1.into()];
            builder.for_loop(
                [0, 1, 2].map(|bound| inner.operand(bound).into()),
                |builder, step| {
                    builder.for_loop(own, |builder, flat| run(builder, flat, Some(step)));
                },
            );
        });
    });
    launcher.rewriter.erase(op);
}

fn copy_steps<'a>(
    builder: &Builder<'a>,
    block: Block<'a>,
    skipped: Option<Op<'a>>,
    mapping: &mut Mapping<'a>,
) {
    for op in
        block.ops().into_iter().filter(|&op| ![skipped, block.terminator()].contains(&Some(op)))
    {
        builder.copy(op, mapping);
    }
}

/// The `scf.for` that does all of a parallel loop's work, if its bounds are the same every time.
fn only_loop(op: Op<'_>) -> Option<Op<'_>> {
    let body = op.body()?;
    let inner = body
        .terminator()?
        .previous()
        .filter(|own| own.name() == "scf.for" && own.result_count() == 0)?;
    let is_fixed = |bound: Value| {
        bound.ty().is_index() && (bound.block() != Some(body) || bound.constant().is_some())
    };
    let mut earlier = body.ops().into_iter().take_while(|&own| own != inner);
    (inner.operands().into_iter().all(is_fixed) && earlier.all(Op::is_effect_free)).then_some(inner)
}
