//! `graph.constant`, and what the folders of other ops need to read and make constants.

use super::ConstantOp;
use crate::evaluate;
use crate::folding::Known;
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program, ScalarType};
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

/// Whether a tensor is static and never worth a kernel.
pub fn is_small(r#type: Type) -> bool {
    bytes(r#type).is_some_and(|size| size <= SMALL_BYTES)
}

/// Whether all of `op`'s extents and shapes are known, so that the verifier has done its checks.
pub(crate) fn is_static<'a>(op: Op<'a>, constants: Known<'a>) -> bool {
    op.operands().into_iter().chain(op.results()).all(|value| match value.ty().is_tensor() {
        true => value.ty().static_shape().is_some(),
        false => constants.get(value).is_some_and(|told| value.constant() == Some(told)),
    })
}

/// The shape and values of the first operand of `op`, if that is constant and like its result small.
pub(crate) fn small_input<'a>(op: Op<'a>, constants: Known<'a>) -> Option<(Vec<i64>, Vec<u64>)> {
    let (input, r#type) = (constants.get(op.operand(0))?.as_elements()?, op.operand(0).ty());
    let shape =
        r#type.static_shape().filter(|_| is_small(r#type) && is_small(op.result(0).ty()))?;
    Some((shape, values(input)))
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

/// The number of elements in `shape`, which is empty or fits in memory.
pub fn count(shape: &[i64]) -> usize {
    shape.iter().fold(1, |count, &extent| count.wrapping_mul(extent as usize))
}

/// The index along `axis` of each element of `shape`, in row-major order.
pub fn iota(shape: &[i64], axis: usize) -> Vec<u64> {
    let run = count(&shape[axis + 1..]) as u64;
    (0..count(shape) as u64).map(|offset| offset / run % shape[axis] as u64).collect()
}

/// Every value of `constant`, in row-major order.
pub fn values(constant: Elements) -> Vec<u64> {
    broadcast_values(constant, &constant.ty().static_shape().expect("constants have static shapes"))
}

/// The values of `constant`, broadcast to `shape`, in row-major order.
pub fn broadcast_values(constant: Elements, shape: &[i64]) -> Vec<u64> {
    let mut values = constant.stored();
    let count = count(shape);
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

/// `function` of each of `values`, which are of type `scalar`.
pub fn map(
    values: &[u64],
    scalar: ScalarType,
    function: impl for<'p> FnOnce(Expr<'p>) -> Expr<'p>,
) -> Vec<u64> {
    evaluate(function(Program::new().argument(0, scalar)), &[values])
}

/// A folder's answer for a tensor of these values, or of this one value.
pub fn folded<'a>(r#type: Type<'a>, values: &[u64]) -> Folded<'a> {
    Attr::from(Elements::new(r#type, values)).into()
}

/// Row-major `values` of this `shape`, with their dimensions reordered.
pub fn permuted(values: &[u64], shape: &[i64], permutation: &[usize]) -> Vec<u64> {
    if values.is_empty() {
        return Vec::new();
    }
    let offsets = permutation.iter().fold(vec![0], |outer: Vec<i64>, &axis| {
        let stride: i64 = shape[axis + 1..].iter().product();
        let row = |start: i64| (0..shape[axis]).map(move |index| start + index * stride);
        outer.into_iter().flat_map(row).collect()
    });
    offsets.into_iter().map(|offset| values[offset as usize]).collect()
}
