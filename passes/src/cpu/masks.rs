//! Loads and stores of the first lanes of a vector.

use crate::emit::{Emit, Index, IndexOps, VectorOps};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Slt;

/// A mask of the first `count` of `lanes` lanes.
pub fn first<'a>(builder: &Builder<'a>, count: Index<'a>, lanes: usize) -> Value<'a> {
    let count = in_lanes(builder, builder.min(count, lanes as i64), lanes);
    builder.compare(Slt, lane_numbers(builder, lanes), count)
}

/// The other lanes are 0.
pub fn load<'a>(
    builder: &Builder<'a>,
    buffer: Value<'a>,
    offset: Index<'a>,
    mask: Value<'a>,
) -> Value<'a> {
    let r#type = mask.ty().with_element(buffer.ty().element());
    let operands = [buffer, builder.materialize(offset), mask, builder.constant(r#type, 0)];
    builder.value("vector.maskedload", &operands, r#type)
}

pub fn store<'a>(
    builder: &Builder<'a>,
    value: Value<'a>,
    buffer: Value<'a>,
    offset: Index<'a>,
    mask: Value<'a>,
) {
    let operands = [buffer, builder.materialize(offset), mask, value];
    builder.op("vector.maskedstore").operands(operands).build();
}

pub fn lane_numbers<'a>(builder: &Builder<'a>, lanes: usize) -> Value<'a> {
    builder.integers(builder.context().integer(32), &Vec::from_iter(0..lanes as i64))
}

/// The low 32 bits of `index` in every lane.
pub fn in_lanes<'a>(builder: &Builder<'a>, index: Index<'a>, lanes: usize) -> Value<'a> {
    let word = builder.context().integer(32);
    builder.splat(builder.resize_integer(builder.materialize(index), word), lanes)
}
