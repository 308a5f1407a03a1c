//! What is known at one depth of a loop nest. Each scalar is computed in the outermost loop it can be.

use super::nest::Nest;
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of, with_lanes};
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;

/// Computes the reductions whose results are scalars.
pub trait Reducer<'a> {
    fn reduce(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>, id: Id) -> Value<'a>;
}

#[derive(Clone)]
pub struct Scope<'a, 'n> {
    pub nest: &'n Nest<'a>,
    reducer: Option<&'n dyn Reducer<'a>>,
    /// Only earlier nodes are computed. Within a reduction, later ones may need its result.
    horizon: Id,
    /// Nodes that have been computed for a whole row, and the buffers and offsets that hold them.
    kept: Vec<(Id, (Value<'a>, Index<'a>))>,
    /// The loops that have been entered, one bit each.
    pub entered: u64,
    pub values: Vec<Option<Value<'a>>>,
    /// For each access, the part of its offset that those loops and values settle.
    pub offsets: Vec<Index<'a>>,
}

impl<'a, 'n> Scope<'a, 'n> {
    /// The scope outside all loops.
    pub fn root(nest: &'n Nest<'a>, builder: &Builder<'a>) -> Self {
        Self::reducing(nest, None, builder)
    }

    /// [`Self::root`] for computing only the nodes before `horizon`.
    pub fn root_before(nest: &'n Nest<'a>, builder: &Builder<'a>, horizon: Id) -> Self {
        Self::start(nest, None, horizon, builder)
    }

    /// [`Self::root`] for a nest that may have reductions.
    pub fn reducing(
        nest: &'n Nest<'a>,
        reducer: Option<&'n dyn Reducer<'a>>,
        builder: &Builder<'a>,
    ) -> Self {
        Self::start(nest, reducer, nest.is_computed.len(), builder)
    }

    fn start(
        nest: &'n Nest<'a>,
        reducer: Option<&'n dyn Reducer<'a>>,
        horizon: Id,
        builder: &Builder<'a>,
    ) -> Self {
        let mut scope = Self {
            nest,
            reducer,
            horizon: nest.is_computed.len(),
            kept: Vec::new(),
            entered: 0,
            values: vec![None; nest.is_computed.len()],
            offsets: vec![Index::Static(0); nest.accesses.len()],
        };
        // These come first, since the offsets of parts need them.
        for id in scope.ready(0) {
            if let Node::Outer(_) = nest.kernel.nodes[id] {
                scope.compute_scalar(builder, id, Index::Static(0));
            }
        }
        scope.horizon = horizon;
        scope.compute_scalars(builder, Index::Static(0));
        scope
    }

    /// The scope inside loop `level`, at `index`.
    pub fn enter(&self, builder: &Builder<'a>, level: usize, index: Index<'a>) -> Self {
        let mut scope = self.advanced(builder, level, index);
        scope.compute_scalars(builder, index);
        scope
    }

    /// The scope inside the loops `levels`, at their iteration number `flat`.
    pub fn enter_all(&self, builder: &Builder<'a>, levels: &[usize], flat: Index<'a>) -> Self {
        match *levels {
            [] => self.clone(),
            [only] => self.enter(builder, only, flat),
            [ref outer @ .., last] => {
                let (flat, index) = divide(builder, flat, self.nest.extent(last));
                self.enter_all(builder, outer, flat).enter(builder, last, index)
            }
        }
    }

    /// This scope for computing only the nodes before `horizon`.
    pub fn before(&self, horizon: Id) -> Self {
        Self { horizon, ..self.clone() }
    }

    /// Says that `buffer` holds a node for each iteration of the last loop, from `first` on.
    pub fn keep(&mut self, id: Id, buffer: Value<'a>, first: Index<'a>) {
        self.kept.push((id, (buffer, first)));
    }

    /// What [`Self::keep`] was given.
    pub fn kept(&self, id: Id) -> Option<(Value<'a>, Index<'a>)> {
        self.kept.iter().find(|kept| kept.0 == id).map(|kept| kept.1)
    }

    /// Like [`Self::enter`], but nothing is computed yet.
    pub fn advanced(&self, builder: &Builder<'a>, level: usize, index: Index<'a>) -> Self {
        let mut scope = Self { entered: self.entered | 1 << level, ..self.clone() };
        for (offset, access) in scope.offsets.iter_mut().zip(&self.nest.accesses) {
            *offset = builder.add(*offset, builder.multiply(index, access.steps[level].value));
        }
        scope
    }

    /// The nodes that are still to be computed and depend on no other loops than these.
    pub fn ready(&self, loops: u64) -> Vec<Id> {
        let is_ready = |&id: &Id| {
            self.nest.is_computed[id]
                && self.values[id].is_none()
                && self.nest.loops_of(id) & !loops == 0
        };
        (0..self.horizon).filter(is_ready).collect()
    }

    pub fn value(&self, id: Id) -> Value<'a> {
        self.values[id].expect("operands are computed before their users")
    }

    /// Computes what has become ready on entering a loop at `index`.
    pub fn compute_scalars(&mut self, builder: &Builder<'a>, index: Index<'a>) {
        for id in self.ready(self.entered) {
            self.compute_scalar(builder, id, index);
        }
    }

    /// Computes a node that has become ready on entering a loop at `index`.
    pub fn compute_scalar(&mut self, builder: &Builder<'a>, id: Id, index: Index<'a>) {
        let value = match self.nest.kernel.nodes[id] {
            Node::Loop(_) => builder.materialize(index),
            Node::Read(..) => {
                let access = self.nest.access_of(id);
                builder.read(self.nest.accesses[access].buffer, &[self.offsets[access]])
            }
            Node::Reduce(..) => self
                .reducer
                .expect("a schedule that reduces has a reducer")
                .reduce(builder, self, id),
            _ => self.compute(builder, id, &self.operands(id)),
        };
        self.set(builder, id, value);
    }

    /// Gives a node its scalar value.
    pub fn set(&mut self, builder: &Builder<'a>, id: Id, value: Value<'a>) {
        self.values[id] = Some(value);
        for (offset, access) in self.offsets.iter_mut().zip(&self.nest.accesses) {
            for (_, step) in access.indirect.iter().filter(|term| term.0 == id) {
                *offset = builder.add(*offset, builder.multiply(value, step.value));
            }
        }
    }

    pub fn operands(&self, id: Id) -> Vec<Value<'a>> {
        self.nest.kernel.nodes[id].operands().iter().map(|&operand| self.value(operand)).collect()
    }

    /// A node other than a loop index, a read or a reduction. It is a vector if any operand is.
    pub fn compute(&self, builder: &Builder<'a>, id: Id, operands: &[Value<'a>]) -> Value<'a> {
        let lanes = operands.iter().find_map(|operand| lanes_of(operand.ty()));
        let widen = |value| lanes.map_or(value, |lanes| builder.splat(value, lanes));
        let r#type = with_lanes(self.nest.kernel.type_of(id), lanes);
        match self.nest.kernel.nodes[id] {
            Node::Constant(value) => {
                builder.op("arith.constant").attribute("value", value).value(r#type)
            }
            Node::Outer(value) => value,
            Node::Stretch(_, extent) => builder.binary(
                "arith.minui",
                operands[0],
                widen(builder.materialize(builder.subtract(extent, 1))),
            ),
            Node::Apply(op, _) => builder
                .copy_with(op, &operands.iter().copied().map(widen).collect::<Vec<_>>(), &[r#type])
                .result(0),
            Node::Loop(_) | Node::Read(..) | Node::Reduce(..) => {
                unreachable!("schedules handle these")
            }
        }
    }

    /// Asks for `count` elements of an access, which start `ahead` of its offset.
    pub fn prefetch(&self, builder: &Builder<'a>, position: usize, ahead: Index<'a>, count: usize) {
        const CACHE_LINE: usize = 64;
        let (access, is_output) =
            (&self.nest.accesses[position], position >= self.nest.first_output);
        let first = builder.add(self.offsets[position], ahead);
        for element in (0..count as i64).step_by(CACHE_LINE / access.element_bytes()) {
            builder.prefetch(access.buffer, builder.add(first, element), is_output, 3);
        }
    }

    /// Stores the results of a scope that has entered every loop.
    pub fn store_scalars(&self, builder: &Builder<'a>) {
        for output in self.nest.outputs() {
            let access = &self.nest.accesses[output];
            builder.store(self.value(access.node), access.buffer, self.offsets[output]);
        }
    }

    /// Runs `body` for the part of loops `level..` that lies in `range`, a range of work units.
    ///
    /// `units[i]` is the number of units in one iteration of loop `i`, for each loop to enter.
    /// `body` gets the range of units that is left within the innermost iteration.
    pub fn walk(
        &self,
        builder: &Builder<'a>,
        level: usize,
        units: &[Index<'a>],
        [begin, end]: [Index<'a>; 2],
        body: &dyn Fn(&Builder<'a>, &Self, [Index<'a>; 2]),
    ) {
        let Some(&size) = units.get(level) else { return body(builder, self, [begin, end]) };
        builder.for_loop(
            [builder.divide(begin, size), builder.divide_up(end, size), Index::Static(1)],
            |builder, index| {
                let range = if size == Index::Static(1) {
                    [Index::Static(0), size]
                } else {
                    let start = builder.multiply(index, size);
                    [
                        builder.max(builder.subtract(begin, start), 0),
                        builder.min(builder.subtract(end, start), size),
                    ]
                };
                self.enter(builder, level, index).walk(builder, level + 1, units, range, body);
            },
        );
    }
}

/// The quotient and the remainder.
pub fn divide<'a>(
    builder: &Builder<'a>,
    dividend: Index<'a>,
    divisor: Index<'a>,
) -> (Index<'a>, Index<'a>) {
    let remainder = match divisor {
        Index::Static(1) => Index::Static(0),
        _ => builder.apply("arith.remui", dividend, divisor, |a, b| a.checked_rem(b).unwrap_or(0)),
    };
    (builder.divide(dividend, divisor), remainder)
}

/// For [`Scope::walk`]: the units in one iteration of each of `loops`, and the units in all.
pub fn units_of<'a>(
    builder: &Builder<'a>,
    loops: &[Index<'a>],
    innermost: Index<'a>,
) -> (Vec<Index<'a>>, Index<'a>) {
    let mut total = innermost;
    let mut units: Vec<_> = loops
        .iter()
        .rev()
        .map(|&extent| {
            let inner = total;
            total = builder.multiply(total, extent);
            inner
        })
        .collect();
    units.reverse();
    (units, total)
}
