//! Which tensors a generic reads, and how its loops move through them.

use super::{long_axes, shape};
use crate::kernel::{Generic, members};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// A generic on tensors, with one result, whose loops can be put in any order.
pub fn movable(op: Op<'_>) -> Option<Generic<'_>> {
    Generic::reducing(op)
        .filter(|generic| op.result_count() == 1 && op.is_effect_free() && !generic.holds_loops())
}

/// A read that meets another element for each element of the result.
pub struct Cover<'a> {
    pub tensor: Value<'a>,
    /// The tensor's dimension for each of the result's, unless that has extent 1.
    pub axes: Vec<Option<usize>>,
}

impl Cover<'_> {
    /// Whether the tensor is as large as the result, for all that their types say.
    pub fn is_elementwise(&self, result: Value) -> bool {
        let (own, other) = (shape(self.tensor), shape(result));
        long_axes(self.tensor).len() == long_axes(result).len()
            && self.axes.iter().zip(other).all(|(axis, it)| axis.is_none_or(|axis| own[axis] == it))
    }
}

pub struct Reads<'a> {
    pub covers: Vec<Cover<'a>>,
    /// The other tensors, such as those that it broadcasts.
    pub others: Vec<Value<'a>>,
    /// Whether a reduction runs over several tensors, as in a matmul or a convolution. The order of
    /// its loops decides its speed, and that of its operands hardly does. That leaves out a
    /// depthwise convolution, in which each element has a window of its own.
    pub is_product: bool,
}

impl<'a> Reads<'a> {
    pub fn of(generic: &Generic<'a>) -> Self {
        let (rank, long) = (shape(generic.outputs[0]).len(), long_axes(generic.outputs[0]));
        let (mut covers, mut others, mut factors) = (Vec::new(), Vec::new(), 0);
        let mut has_own_windows = false;
        for (tensor, indices) in accesses(generic) {
            let loops: Vec<_> = indices.into_iter().map(members).collect();
            factors += usize::from(loops.iter().flatten().any(|&axis| axis >= rank));
            let mut axes = vec![None; rank];
            let is_one_to_one = loops.iter().enumerate().all(|(dimension, loops)| {
                let mut parallel = loops.iter().filter(|axis| long.contains(axis));
                parallel.next().is_none_or(|&axis| axes[axis].replace(dimension).is_none())
                    && parallel.next().is_none()
            });
            if is_one_to_one && long.iter().all(|&axis| axes[axis].is_some()) {
                let slides =
                    |own: &Vec<usize>| own.first() < Some(&rank) && own.last() >= Some(&rank);
                has_own_windows |= loops.iter().any(slides);
                covers.push(Cover { tensor, axes });
            } else {
                others.push(tensor);
            }
        }
        Self { covers, others, is_product: factors > 1 && !has_own_windows }
    }
}

/// Each tensor that is read, with the loops on which each of its indices depends, one bit each.
fn accesses<'a>(generic: &Generic<'a>) -> Vec<(Value<'a>, Vec<u64>)> {
    let body = generic.op.body().expect("a generic has a body");
    let (mut loops, mut accesses) = (FxHashMap::<Value, u64>::default(), Vec::new());
    for ((input, axes), argument) in generic.inputs.iter().zip(body.arguments()) {
        let indices: Vec<_> = axes.iter().map(|axis| axis.map_or(0, |axis| 1 << axis)).collect();
        loops.insert(argument, indices.iter().fold(0, |all, own| all | own));
        accesses
            .extend((argument.is_used() && input.ty().is_tensor()).then_some((*input, indices)));
    }
    for op in body.ops().into_iter().filter(|op| op.result_count() > 0) {
        let of = |value: Value| loops.get(&value).copied().unwrap_or(0);
        let operands: Vec<_> = op.operands().into_iter().map(of).collect();
        if op.name() == "tensor.extract" {
            accesses.push((op.operand(0), operands[1..].to_vec()));
        }
        let own = loop_of(op).map_or(0, |axis| 1 << axis);
        loops.insert(op.result(0), operands.into_iter().fold(own, |all, own| all | own));
    }
    accesses
}

/// The loop of a `linalg.index`.
pub fn loop_of(op: Op) -> Option<usize> {
    let dimension = || op.attribute("dim")?.as_integer()?.try_into().ok();
    (op.name() == "linalg.index").then(dimension).flatten()
}
