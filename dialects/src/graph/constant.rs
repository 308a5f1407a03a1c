//! `graph.constant`, and what the folders of other ops need to read and make constants.

use super::ConstantOp;
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use std::collections::HashSet;

/// A folded result of up to this size is never worth a kernel.
const SMALL_BYTES: i64 = 16 << 10;

impl<'a> Fold<'a> for ConstantOp<'a> {
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        Some(self.value().into())
    }
}

fn bytes(r#type: Type) -> Option<i64> {
    r#type.element_count()?.checked_mul(r#type.element().bits()?.div_ceil(8).into())
}

/// Whether `op`'s result is small, or no larger than the constants that folding it would free.
pub fn is_worth_folding(op: Op, constants: &[Elements]) -> bool {
    let dies = |operand: Value| operand.all_uses(|place| place.user == op);
    let freed: HashSet<_> = op
        .operands()
        .into_iter()
        .zip(constants)
        .filter(|&(operand, constant)| constant.splat().is_none() && dies(operand))
        .map(|(operand, _)| operand)
        .collect();
    let freed = freed.into_iter().filter_map(|operand| bytes(operand.ty())).sum();
    bytes(op.result(0).ty()).is_some_and(|size| size <= SMALL_BYTES.max(freed))
}

/// The values of `constant`, broadcast to `shape`, in row-major order.
pub fn broadcast_values(constant: Elements, shape: &[i64]) -> Vec<u64> {
    let mut values = constant.stored();
    let count = shape.iter().product::<i64>() as usize;
    if values.len() == 1 || count == 0 {
        return values.into_iter().cycle().take(count).collect();
    }
    let own = constant.ty().static_shape().expect("constants have static shapes");
    let mut run = 1;
    for (&extent, own) in shape.iter().rev().zip(own.into_iter().rev().chain(std::iter::repeat(1)))
    {
        if own != extent {
            values = values.chunks(run).flat_map(|chunk| chunk.repeat(extent as usize)).collect();
        }
        run *= extent as usize;
    }
    values
}

/// A folder's answer for a tensor of these values, or of this one value.
pub fn folded<'a>(r#type: Type<'a>, values: &[u64]) -> Folded<'a> {
    Attr::from(Elements::new(r#type, values)).into()
}
