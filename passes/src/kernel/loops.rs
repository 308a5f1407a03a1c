//! The `scf` loops on buffers that can become kernels: scans, scatters and users' own.

use super::scope::divide;
use crate::emit::{Index, IndexOps};
use ferrolect_framework::prelude::*;

/// Whether `op` is a loop that uses memory, and needs nothing that only the host has.
pub fn is_portable_loop(op: Op) -> bool {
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

/// The iterations of an `scf.parallel`.
pub struct Iterations<'a> {
    op: Op<'a>,
    /// How many there are along each of its loops.
    pub extents: Vec<Index<'a>>,
}

impl<'a> Iterations<'a> {
    pub fn of(op: Op<'a>, host: &Builder<'a>) -> Self {
        let rank = op.body().expect("a loop has a body").arguments().len();
        let extent = |axis| {
            let [lower, upper, step] = [0, 1, 2].map(|group| op.operand(group * rank + axis));
            host.divide_up(host.max(host.subtract(upper, lower), 0), step)
        };
        Self { op, extents: (0..rank).map(extent).collect() }
    }

    /// The values of its body's arguments in the iteration number `flat`.
    pub fn arguments(&self, builder: &Builder<'a>, mut flat: Index<'a>) -> Vec<Value<'a>> {
        let rank = self.extents.len();
        let mut arguments = Vec::new();
        for (axis, &extent) in self.extents.iter().enumerate().rev() {
            let [lower, step] = [0, 2].map(|group| self.op.operand(group * rank + axis));
            let index;
            (flat, index) = if axis == 0 { (flat, flat) } else { divide(builder, flat, extent) };
            arguments.push(builder.materialize(builder.add(lower, builder.multiply(index, step))));
        }
        arguments.reverse();
        arguments
    }
}
