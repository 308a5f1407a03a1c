//! `ferrolect-check-limits`: refuses a small program that would grow beyond all measure.

use crate::emit::functions;
use ferrolect_framework::prelude::*;
use ferrolect_framework::{MAX_NESTING, MAX_RANK};
use rustc_hash::FxHashMap;

/// The ops that inlining may add to one function.
const MAX_INLINED_OPS: usize = 1_000_000;
/// A tensor is at most as large as an address space, so that arithmetic on its size has headroom.
const MAX_ELEMENT_BITS: u32 = 48;

/// Checks what the reader cannot: calls before they are inlined, and shapes once they are inferred.
#[derive(Clone, Default)]
pub struct CheckLimits;

impl Pass for CheckLimits {
    const NAME: &str = "ferrolect-check-limits";
    const SUMMARY: &str =
        "Refuse calls that inline to too much, and tensors of too high a rank or size";

    fn run<'a>(&self, module: Op<'a>, _: &Rewriter<'a>) -> Result {
        let all = functions(module);
        let functions =
            all.iter().filter_map(|&function| Some((function.symbol_name()?, function)));
        let mut calls = Calls { functions: functions.collect(), measured: FxHashMap::default() };
        all.into_iter().try_for_each(|function| calls.measure(function, 0).map(drop))
    }
}

/// A function with all of its calls inlined.
#[derive(Clone, Copy, Default)]
struct Inlined {
    ops: usize,
    depth: usize,
}

struct Calls<'a> {
    functions: FxHashMap<&'a str, Op<'a>>,
    measured: FxHashMap<Op<'a>, Inlined>,
}

impl<'a> Calls<'a> {
    /// `level` calls have led to `function`.
    fn measure(&mut self, function: Op<'a>, level: usize) -> Result<Inlined> {
        if let Some(&known) = self.measured.get(&function) {
            return Ok(known);
        }
        // A recursive call is not inlined, and so adds nothing.
        self.measured.insert(function, Inlined::default());
        let (ops, mut added) = (function.descendants(), Inlined::default());
        for &op in &ops {
            check_tensors(op)?;
            let Some(callee) = self.callee(op) else { continue };
            let too_deep = || op.error(format_args!("nests calls more than {MAX_NESTING} deep"));
            if level == MAX_NESTING {
                return Err(too_deep());
            }
            let callee = self.measure(callee, level + 1)?;
            added =
                Inlined { ops: added.ops + callee.ops, depth: added.depth.max(callee.depth + 1) };
            if added.depth > MAX_NESTING {
                return Err(too_deep());
            } else if added.ops > MAX_INLINED_OPS {
                return Err(op.error(format_args!("inlines more than {MAX_INLINED_OPS} ops")));
            }
        }
        let whole = Inlined { ops: ops.len() + added.ops, ..added };
        self.measured.insert(function, whole);
        Ok(whole)
    }

    fn callee(&self, op: Op<'a>) -> Option<Op<'a>> {
        let call = Some(op).filter(|op| op.name() == "func.call")?;
        self.functions.get(call.attribute("callee")?.as_symbol()?).copied()
    }
}

fn check_tensors(op: Op) -> Result {
    let values = op.operands().into_iter().chain(op.results());
    for (r#type, shape) in values.filter_map(|value| Some((value.ty(), value.ty().shape()?))) {
        let rank = shape.len();
        if rank > MAX_RANK {
            return Err(
                op.error(format_args!("gives a rank of {rank}, which is more than {MAX_RANK}"))
            );
        }
        let extents = shape.into_iter().flatten().map(|extent| extent.max(1));
        if extents.fold(1, i64::saturating_mul) > 1 << MAX_ELEMENT_BITS {
            return Err(op.error(format_args!(
                "needs {type}, and no memory holds more than 2^{MAX_ELEMENT_BITS} elements"
            )));
        }
    }
    Ok(())
}
