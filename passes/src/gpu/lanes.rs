//! The consecutive elements that one thread takes, and which accesses move them in one instruction.

use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::nest::{Access, Nest, Step};
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Eq;
use std::ops::Range;

/// The most that one instruction moves. Every buffer is aligned to it.
pub const WIDEST_ACCESS: i64 = 16;
/// How deep an offset is searched for its factors.
const MAX_OFFSET_DEPTH: usize = 8;

#[derive(Clone)]
pub struct Lanes<'a> {
    /// The merged loops that they lie along. Only the outermost may be dynamic.
    pub levels: Range<usize>,
    pub count: i64,
    /// Whether the lanes of each access lie side by side, from an aligned address.
    pub is_wide: Vec<bool>,
    /// What a call's extents must satisfy for that to hold.
    conditions: Vec<Condition<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Condition<'a> {
    Equal(Index<'a>, i64),
    MultipleOfLanes(Index<'a>),
}

impl<'a> Lanes<'a> {
    /// At most `most` along one loop, such that they suit every call.
    pub fn along(nest: &Nest<'a>, level: usize, most: i64) -> Self {
        let count =
            nest.extent(level).as_static().map_or(1, |own| 1 << (own | most).trailing_zeros());
        let mut lanes = Self::unexamined(level..level + 1, count);
        let is_wide = |access| lanes.needs(nest, access).is_some_and(|own| own.is_empty());
        lanes.is_wide = nest.accesses.iter().map(is_wide).collect();
        lanes
    }

    /// Lanes that may only be used where [`Self::suit`] holds. `row` is their loops' iterations.
    pub fn hopeful(nest: &Nest<'a>, levels: Range<usize>, count: i64, row: Index<'a>) -> Self {
        let mut lanes = Self::unexamined(levels, count);
        if count > 1 && lanes.levels.start > 0 && row.as_static().is_none() {
            lanes.conditions.push(Condition::MultipleOfLanes(row));
        }
        for access in &nest.accesses {
            let needed = lanes.needs(nest, access);
            lanes.is_wide.push(needed.is_some());
            for condition in needed.into_iter().flatten() {
                if !lanes.conditions.contains(&condition) {
                    lanes.conditions.push(condition);
                }
            }
        }
        lanes
    }

    fn unexamined(levels: Range<usize>, count: i64) -> Self {
        Self { levels, count, is_wide: Vec::new(), conditions: Vec::new() }
    }

    /// Whether a call's extents are as hoped, unless they always are.
    pub fn suit(&self, host: &Builder<'a>) -> Option<Value<'a>> {
        let holds = |condition: &Condition<'a>| match *condition {
            Condition::Equal(own, other) => host.test(own, Eq, other),
            Condition::MultipleOfLanes(value) => host.test(host.mask(value, self.count - 1), Eq, 0),
        };
        self.conditions.iter().map(holds).reduce(|all, own| host.binary("arith.andi", all, own))
    }

    /// Their loops, one bit each.
    pub fn loops(&self) -> u64 {
        self.levels.clone().map(|level| 1 << level).sum()
    }

    /// Whether a node has a value for each lane.
    pub fn vary(&self, nest: &Nest, id: Id) -> bool {
        nest.loops_of(id) & self.loops() != 0
    }

    /// `None` if an access cannot be one instruction, whatever the extents are.
    fn needs(&self, nest: &Nest<'a>, access: &Access<'a>) -> Option<Vec<Condition<'a>>> {
        if self.count == 1 || access.indirect.iter().any(|term| self.vary(nest, term.0)) {
            return None;
        }
        let (mut conditions, mut dense) = (Vec::new(), 1i64);
        for level in self.levels.clone().rev() {
            let step = &access.steps[level];
            if step.symbolic.constant != dense {
                return None;
            }
            if step.symbolic.as_static().is_none() {
                conditions.push(Condition::Equal(step.value, dense));
            }
            dense = dense.wrapping_mul(nest.extent(level).as_static().unwrap_or(1));
        }
        let others = (0..access.steps.len())
            .filter(|level| !self.levels.contains(level) && nest.extent(*level) != Index::Static(1))
            .map(|level| (0, &access.steps[level]));
        let computed = access.indirect.iter().map(|(id, step)| (zeros_of(nest, *id), step));
        let may_misalign = |(zeros, step): &(u32, &Step)| {
            zeros + step.symbolic.constant.trailing_zeros() < self.count.ilog2()
        };
        for (_, step) in others.chain(computed).filter(may_misalign) {
            conditions.push(Condition::MultipleOfLanes(step.value.as_value()?.into()));
        }
        Some(conditions)
    }
}

/// How many low bits of an index are known to be 0.
fn zeros_of(nest: &Nest, id: Id) -> u32 {
    fn of_value(value: Value, depth: usize) -> u32 {
        let operands = |op: Op| [0, 1].map(|side| of_value(op.operand(side), depth - 1));
        match (Index::from(value), value.definer().filter(|_| depth > 0)) {
            (Index::Static(known), _) => known.trailing_zeros(),
            (_, Some(op)) if op.name() == "arith.addi" => {
                operands(op).into_iter().min().unwrap_or(0)
            }
            (_, Some(op)) if op.name() == "arith.muli" => operands(op).into_iter().sum(),
            _ => 0,
        }
    }
    match nest.kernel.nodes[id] {
        Node::Constant(value) => value.as_integer().map_or(0, i64::trailing_zeros),
        Node::Outer(value) => of_value(value, MAX_OFFSET_DEPTH),
        _ => 0,
    }
}

/// The lanes that fill one instruction in the widest of the accesses that follow all of `loops`.
pub fn most_lanes(nest: &Nest, loops: u64) -> i64 {
    let is_streamed = |access: &&Access| {
        let moves = |level: usize| access.steps[level].symbolic.constant != 0;
        crate::kernel::members(loops).into_iter().all(moves)
    };
    let widest = nest.accesses.iter().filter(is_streamed).map(Access::element_bytes).max();
    (WIDEST_ACCESS / widest.unwrap_or(4) as i64).max(1)
}

/// Loads consecutive elements from an aligned place.
pub fn load_wide<'a>(
    builder: &Builder<'a>,
    buffer: Value<'a>,
    offset: Index<'a>,
    count: i64,
) -> Value<'a> {
    let r#type = buffer.ty().element().vector(count as usize);
    let load = builder.op("vector.load").operands([buffer, builder.materialize(offset)]);
    load.attribute("alignment", alignment(r#type)).value(r#type)
}

/// Stores a vector at an aligned place.
pub fn store_wide<'a>(
    builder: &Builder<'a>,
    vector: Value<'a>,
    buffer: Value<'a>,
    offset: Index<'a>,
) {
    let store = builder.op("vector.store").operands([vector, buffer, builder.materialize(offset)]);
    store.attribute("alignment", alignment(vector.ty())).build();
}

fn alignment(vector: Type<'_>) -> Attr<'_> {
    let bytes = vector.element().bits().map_or(8, |bits| i64::from(bits) / 8);
    let all = vector.element_count().unwrap_or(1) * bytes;
    vector.context().integer(64).integer_attr(all.min(WIDEST_ACCESS))
}
