//! The schedule of a fused group: each thread computes a few consecutive elements of the output.
//!
//! Neighbouring threads take neighbouring elements, 16 bytes at a time, so a warp's accesses
//! coalesce. What is left over goes to further threads, one element each. So does everything when
//! the dynamic extents of a call turn out not to suit wide loads.

use super::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::{Access, Nest, Step};
use crate::kernel::scope::{Scope, divide};
use crate::kernel::{Id, Node};
use ferrolect_framework::ir::OpBuilder;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Ult};

/// The most that one instruction moves. Every buffer is aligned to it.
const WIDEST_ACCESS: i64 = 16;
/// Beyond this cost a kernel waits for arithmetic, not memory, and more lanes only lengthen it.
const CHEAP: usize = 48;
const LANES_WHEN_COSTLY: i64 = 4;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    lanes: i64,
    /// A thread's lanes agree on the loops outside this one.
    level: usize,
    /// The elements in the loops from `level` on.
    row: Index<'a>,
    /// Whether the lanes of each access lie side by side, from an aligned address.
    is_wide: Vec<bool>,
    /// What a call's extents must satisfy for all of that to hold.
    conditions: Vec<Condition<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Condition<'a> {
    Equal(Index<'a>, Index<'a>),
    MultipleOfLanes(Index<'a>),
}

fn element_bytes(access: &Access) -> i64 {
    access.buffer.ty().element().bits().map_or(8, |bits| i64::from(bits) / 8)
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, host: &Builder<'a>) -> Self {
        let all_loops = u64::MAX >> (64 - nest.extents.len());
        let is_streamed = |&(position, access): &(usize, &Access)| {
            position >= nest.first_output
                || nest.loops_of(access.node) == all_loops && access.indirect.is_empty()
        };
        let widest = nest
            .accesses
            .iter()
            .enumerate()
            .filter(is_streamed)
            .map(|(_, access)| element_bytes(access))
            .max();
        let most = if nest.kernel.cost() <= CHEAP { WIDEST_ACCESS } else { LANES_WHEN_COSTLY };
        let lanes = (WIDEST_ACCESS / widest.unwrap_or(1)).clamp(1, most);

        // Lanes divide only by constants, so at most the outermost of their loops is dynamic.
        let holds_whole_threads = |&level: &usize| {
            let times =
                |product, extent: &Index| Some(product * (extent.as_static()? % lanes) % lanes);
            nest.extents[level..].iter().try_fold(1, times).is_none_or(|rest| rest == 0)
        };
        let level = (0..nest.extents.len()).rfind(holds_whole_threads).unwrap_or(0);
        let row = host.product(&nest.extents[level..]);

        let mut schedule =
            Self { nest, lanes, level, row, is_wide: Vec::new(), conditions: Vec::new() };
        if level > 0 && row.as_static().is_none() {
            schedule.conditions.push(Condition::MultipleOfLanes(row));
        }
        for access in &nest.accesses[..nest.first_output] {
            let needed = schedule.conditions_for_wide(access);
            schedule.is_wide.push(needed.is_some());
            for condition in needed.into_iter().flatten() {
                if !schedule.conditions.contains(&condition) {
                    schedule.conditions.push(condition);
                }
            }
        }
        schedule
    }

    fn varies(&self, id: Id) -> bool {
        self.nest.loops_of(id) >> self.level != 0
    }

    /// `None` if a read cannot be one load, whatever the extents are.
    fn conditions_for_wide(&self, read: &Access<'a>) -> Option<Vec<Condition<'a>>> {
        if !self.varies(read.node) || read.indirect.iter().any(|term| self.varies(term.0)) {
            return None;
        }
        let (outer, inner) = read.steps.split_at(self.level);
        let mut conditions = Vec::new();
        for (own, output) in
            inner.iter().zip(&self.nest.accesses[self.nest.first_output].steps[self.level..])
        {
            if own.symbolic.constant != output.symbolic.constant {
                return None;
            }
            conditions.extend((own != output).then_some(Condition::Equal(own.value, output.value)));
        }
        let may_misalign = |step: &&Step| step.symbolic.constant % self.lanes != 0;
        for step in
            outer.iter().chain(read.indirect.iter().map(|term| &term.1)).filter(may_misalign)
        {
            conditions.push(Condition::MultipleOfLanes(step.value.as_value()?.into()));
        }
        Some(conditions)
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let nest = self.nest;
        let total = host.product(&nest.extents);
        let wide =
            self.conditions.iter().fold(host.divide(total, self.lanes), |wide, &condition| {
                let holds = match condition {
                    Condition::Equal(own, other) => host.test(own, Eq, other),
                    Condition::MultipleOfLanes(value) => {
                        host.test(host.mask(value, self.lanes - 1), Eq, 0)
                    }
                };
                host.choose(holds, wide, 0)
            });
        let saved = host.multiply(wide, self.lanes - 1);
        let threads = host.subtract(total, saved);
        let outputs: Vec<_> = nest.outputs().map(|output| nest.accesses[output].buffer).collect();
        launcher.launch(host, threads, Some(&outputs), |builder, thread| {
            let root = Scope::root(nest, builder);
            let several = |builder: &Builder<'a>| {
                self.several(builder, &root, builder.multiply(thread, self.lanes))
            };
            let one = |builder: &Builder<'a>| {
                enter(builder, &root, builder.add(thread, saved), nest.extents.len())
                    .store_scalars(builder)
            };
            match wide {
                Index::Static(0) => one(builder),
                _ if wide == threads => several(builder),
                _ => builder.either(builder.test(thread, Ult, wide), several, one),
            }
        });
    }

    /// Computes and stores the elements from `first` on.
    fn several(&self, builder: &Builder<'a>, root: &Scope<'a, 'n>, first: Index<'a>) {
        let (nest, lanes) = (self.nest, self.lanes as usize);
        let (mut scope, start) = match self.level {
            0 => (root.clone(), first),
            level => {
                let (row, start) = divide(builder, first, self.row);
                (enter(builder, root, row, level), start)
            }
        };
        // For each lane, its index in each loop from `level` on.
        let indices: Vec<_> = (0..self.lanes)
            .map(|lane| coordinates(builder, builder.add(start, lane), &nest.extents[self.level..]))
            .collect();
        for id in scope.ready(u64::MAX) {
            scope.values[id] = Some(match &nest.kernel.nodes[id] {
                Node::Loop(_) => {
                    let inner = nest.loops_of(id).trailing_zeros() as usize - self.level;
                    builder.join_lanes(
                        &indices
                            .iter()
                            .map(|lane| builder.materialize(lane[inner]))
                            .collect::<Vec<_>>(),
                    )
                }
                Node::Read(..) if self.is_wide[nest.access_of(id)] => {
                    let (access, offset) =
                        (&nest.accesses[nest.access_of(id)], scope.offsets[nest.access_of(id)]);
                    let operands = [access.buffer, builder.materialize(builder.add(offset, start))];
                    self.wide(builder, "vector.load", &operands, access)
                        .value(nest.kernel.type_of(id).vector(lanes))
                }
                Node::Read(..) => self.gather(builder, &scope, nest.access_of(id), &indices),
                node => {
                    let operands: Vec<_> =
                        node.operands().iter().map(|&operand| scope.value(operand)).collect();
                    scope.compute(builder, id, &operands)
                }
            });
        }
        for access in &nest.accesses[nest.outputs()] {
            let operands = [
                builder.splat(scope.value(access.node), lanes),
                access.buffer,
                builder.materialize(first),
            ];
            self.wide(builder, "vector.store", &operands, access).build();
        }
    }

    fn wide(
        &self,
        builder: &Builder<'a>,
        name: &'static str,
        operands: &[Value<'a>],
        access: &Access,
    ) -> OpBuilder<'a, 'static> {
        let alignment = (self.lanes * element_bytes(access)).min(WIDEST_ACCESS);
        builder
            .op(name)
            .operands(operands.iter().copied())
            .attribute("alignment", builder.context().integer(64).integer_attr(alignment))
    }

    /// One load for each lane.
    fn gather(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        position: usize,
        indices: &[Vec<Index<'a>>],
    ) -> Value<'a> {
        let access = &self.nest.accesses[position];
        let read = |(lane, indices): (usize, &Vec<Index<'a>>)| {
            let computed = access.indirect.iter().filter(|term| self.varies(term.0));
            let computed = computed
                .map(|(id, step)| (Index::Dynamic(builder.lane(scope.value(*id), lane)), step));
            let terms = indices.iter().copied().zip(&access.steps[self.level..]).chain(computed);
            let offset = terms.fold(scope.offsets[position], |offset, (index, step)| {
                builder.add(offset, builder.multiply(index, step.value))
            });
            builder.read(access.buffer, &[offset])
        };
        builder.join_lanes(&indices.iter().enumerate().map(read).collect::<Vec<_>>())
    }
}

/// The scope inside the outermost `depth` loops, at their iteration number `flat`.
fn enter<'a, 'n>(
    builder: &Builder<'a>,
    root: &Scope<'a, 'n>,
    flat: Index<'a>,
    depth: usize,
) -> Scope<'a, 'n> {
    let indices = coordinates(builder, flat, &root.nest.extents[..depth]).into_iter().enumerate();
    indices.fold(root.clone(), |scope, (level, index)| scope.enter(builder, level, index))
}

/// The index in each loop at iteration number `flat`.
pub fn coordinates<'a>(
    builder: &Builder<'a>,
    mut flat: Index<'a>,
    extents: &[Index<'a>],
) -> Vec<Index<'a>> {
    let mut indices = vec![flat; extents.len()];
    for level in (1..extents.len()).rev() {
        (flat, indices[level]) = divide(builder, flat, extents[level]);
        indices[0] = flat;
    }
    indices
}
