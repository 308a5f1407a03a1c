//! `ferrolect-bf16-to-bits`: moves bf16 values around as `i16`.
//!
//! After `lower-intrinsics` nothing computes on bf16. But LLVM widens a `bfloat` that it merely
//! selects, inserts or stores as a constant, and narrows it again by calling a library.

use ferrolect_framework::ir::{Elements, FloatKind};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// Retypes the ops of the `llvm` dialect that only move bits. Other ops get bitcasts.
#[derive(Clone, Default)]
pub struct Bf16ToBits;

impl Pass for Bf16ToBits {
    const NAME: &str = "ferrolect-bf16-to-bits";
    const SUMMARY: &str = "Load, store, select and shuffle bf16 values as i16, in the llvm dialect";
    const DIALECTS: &[&str] = &["llvm"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let ops = module.descendants();
        let mut old_types = FxHashMap::default();
        for value in ops.iter().flat_map(|&op| moved_values(op)) {
            if let Some(bits) = as_bits(value.ty()) {
                old_types.insert(value, value.ty());
                rewriter.set_type(value, bits);
                if let Some(constant) = value.defined_by("llvm.mlir.constant") {
                    retype_constant(constant, rewriter)?;
                }
            }
        }
        if old_types.is_empty() {
            return Ok(());
        }
        for op in ops {
            let wanted = |operand: Value<'a>| {
                if only_moves(op) {
                    as_bits(operand.ty())
                } else {
                    old_types.get(&operand).copied()
                }
            };
            let cast = |operand| {
                wanted(operand).map_or(operand, |r#type| {
                    rewriter.before(op).value("llvm.bitcast", &[operand], r#type)
                })
            };
            rewriter.set_operands(op, &op.operands().into_iter().map(cast).collect::<Vec<_>>());
        }
        Ok(())
    }
}

fn as_bits(r#type: Type<'_>) -> Option<Type<'_>> {
    let is_bf16 = r#type.element().as_float() == Some(FloatKind::Bf16);
    is_bf16.then(|| r#type.with_element(r#type.context().integer(16)))
}

/// The results of an op that only moves bits, or the arguments of the blocks that branches reach.
fn moved_values(op: Op<'_>) -> Vec<Value<'_>> {
    if op.name() == "llvm.func" {
        return op.region(0).blocks().into_iter().skip(1).flat_map(Block::arguments).collect();
    }
    if only_moves(op) { op.results() } else { Vec::new() }
}

fn only_moves(op: Op) -> bool {
    op.name().strip_prefix("llvm.").is_some_and(|name| {
        name.starts_with("intr.masked.")
            || matches!(name, "mlir.constant" | "mlir.poison" | "mlir.undef" | "mlir.zero")
            || matches!(name, "load" | "store" | "bitcast" | "select" | "freeze")
            || matches!(name, "insertelement" | "extractelement" | "shufflevector")
            || matches!(name, "br" | "cond_br" | "switch")
    })
}

fn retype_constant<'a>(constant: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    let (r#type, old) = (constant.result(0).ty(), constant.attribute("value"));
    let new = old.and_then(|old| match old.as_bits() {
        Some(bits) => Some(r#type.attr_from_bits(bits)),
        None => Some(Elements::new(r#type, &old.as_elements()?.stored()).into()),
    });
    let new = new.ok_or_else(|| constant.error("must be a number or written as dense<…>"))?;
    rewriter.set_attribute(constant, "value", new);
    Ok(())
}
