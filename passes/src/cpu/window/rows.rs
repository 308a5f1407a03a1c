//! The code for one row of the window schedule, in one of two forms.
//!
//! *Block by block* does everything for a block at once. It stores a whole vector, and the next
//! block overwrites what lay beyond its end.
//!
//! *In sweeps* takes a tile of blocks through three loops: the ops before the permutes, along the
//! input; the permutes; and the ops after them, along the output. Each input element is then
//! converted and mixed once, and only the permutes run on partly filled vectors. It needs long
//! rows, whose windows do not lie far apart.

use super::plan::{Plan, SWEPT_WINDOWS_PER_BLOCK, TILE_BLOCKS};
use super::{Role, Schedule};
use crate::buffers::{from_storage, storage_type, to_storage};
use crate::cpu::launch::stack_buffer;
use crate::cpu::stages::mark_independent;
use crate::cpu::stream::registers_per_block;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::scope::Scope;
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Ne, Sge, Sle};
use rustc_hash::FxHashMap;

/// Shorter rows would spend more on starting three loops than the sweeps save.
const MIN_SWEPT_VECTORS: usize = 10;
/// With less arithmetic than this, the permutes take the time either way.
const MIN_SWEPT_COST: usize = 9;
/// The vectors in one step of the sweep along the input.
const INPUT_VECTORS: usize = 4;

pub struct Rows<'a, 'r> {
    schedule: &'r Schedule<'a, 'r>,
    plan: &'r Plan<'a>,
    rewriter: &'r Rewriter<'a>,
    length: Index<'a>,
    /// The offset in the output at which this thread's rows end.
    own_end: Index<'a>,
    highest_bases: Vec<Index<'a>>,
    /// Whether the plan allows sweeps; `None` if they never pay.
    sweeps: Option<Value<'a>>,
}

impl<'a, 'r> Rows<'a, 'r> {
    pub fn new(
        schedule: &'r Schedule<'a, 'r>,
        plan: &'r Plan<'a>,
        length: Index<'a>,
        end_row: Index<'a>,
        builder: &Builder<'a>,
        rewriter: &'r Rewriter<'a>,
    ) -> Self {
        let shortest = (MIN_SWEPT_VECTORS * schedule.lanes) as i64;
        let work = schedule.cost_of(|role| matches!(role, Role::Window(_) | Role::Output));
        let may_pay =
            work >= MIN_SWEPT_COST && length.as_static().is_none_or(|length| length >= shortest);
        let allowed = || {
            builder.binary(
                "arith.andi",
                builder.test(plan.is_dense(builder), Ne, 0),
                builder.test(length, Sge, shortest),
            )
        };
        let highest_bases =
            (0..schedule.windows.len()).map(|window| plan.highest_base(builder, window)).collect();
        Self {
            schedule,
            plan,
            rewriter,
            length,
            own_end: builder.multiply(end_row, length),
            highest_bases,
            sweeps: may_pay.then(allowed),
        }
    }

    pub fn compute(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) {
        let Some(sweeps) = self.sweeps else { return self.block_by_block(builder, row) };
        // The sweep along the input may read this far, which the very last rows have no room for.
        let highest = self
            .highest_bases
            .iter()
            .fold(Index::Static(0), |highest, &base| builder.max(highest, base));
        let reach = builder.add(highest, (INPUT_VECTORS * self.schedule.lanes) as i64);
        let fits = self
            .reads()
            .filter(|read| read.1 != Role::Output)
            .map(|(read, _)| builder.test(reach, Sle, self.room(builder, row, read)));
        let sweeps = fits.fold(sweeps, |all, fits| builder.binary("arith.andi", all, fits));
        builder.either(
            sweeps,
            |builder| self.in_sweeps(builder, row),
            |builder| self.block_by_block(builder, row),
        );
    }

    /// The reads that change both along a row and from row to row.
    fn reads(&self) -> impl Iterator<Item = (usize, Role)> {
        let nest = self.schedule.nest;
        let roles = (0..nest.first_output)
            .map(|read| (read, self.schedule.roles[nest.accesses[read].node]));
        roles.filter(|(_, role)| matches!(role, Role::Window(_) | Role::Output))
    }

    /// The last offset in this row at which a whole vector can be read.
    fn room(&self, builder: &Builder<'a>, row: &Scope<'a, '_>, read: usize) -> Index<'a> {
        builder.subtract(
            builder.subtract(self.schedule.nest.accesses[read].size, self.schedule.lanes as i64),
            row.offsets[read],
        )
    }

    fn block_by_block(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) {
        let Self { schedule, plan, .. } = *self;
        // No vector may reach past the end of a buffer, or into the rows of another thread.
        let own_room = builder.subtract(
            builder.subtract(self.own_end, schedule.lanes as i64),
            row.offsets[schedule.nest.first_output],
        );
        let last_start = self.reads().fold(
            builder.min(builder.subtract(self.length, 1), own_room),
            |last_start, (read, role)| match role {
                Role::Window(window) => builder.choose(
                    builder.test(self.highest_bases[window], Sle, self.room(builder, row, read)),
                    last_start,
                    -1,
                ),
                _ => builder.min(last_start, self.room(builder, row, read)),
            },
        );
        let stopped = builder.while_loop(
            &[builder.materialize(0); 2],
            |builder, carried| builder.test(carried[1], Sle, last_start),
            |builder, carried| {
                let (block, start) = (Index::Dynamic(carried[0]), Index::Dynamic(carried[1]));
                let bases: Vec<_> = (0..schedule.windows.len())
                    .map(|window| plan.base(builder, block, window))
                    .collect();
                let mut known = FxHashMap::default();
                let permuted = schedule.permuted.iter().map(|&(id, window)| {
                    let values =
                        self.in_window(builder, row, id, bases[window], schedule.lanes, &mut known);
                    self.permute(builder, values, window, start)
                });
                self.finish(builder, row, start, schedule.lanes, &permuted.collect::<Vec<_>>());
                let next = builder.add(block, plan.block_words());
                vec![builder.materialize(next), builder.materialize(plan.start(builder, next))]
            },
        );
        builder.for_loop([stopped[1].into(), self.length, Index::Static(1)], |builder, column| {
            schedule.enter_column(builder, row, column).store_scalars(builder)
        });
    }

    fn in_sweeps(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) {
        let Self { schedule, plan, .. } = *self;
        let (lanes, permuted) = (schedule.lanes, &schedule.permuted);
        let buffer = |id: Id, vectors: usize| {
            stack_buffer(
                self.rewriter,
                builder.block(),
                storage_type(schedule.nest.kernel.type_of(id)),
                vectors * lanes,
            )
        };
        // The last tile takes the remainder, so it holds less than twice as many blocks.
        let mut swept: Vec<(Id, Value)> = Vec::new();
        let sources = permuted.iter().map(|&(id, _)| {
            let twin =
                swept.iter().find(|other| schedule.are_twins(other.0, id)).map(|twin| twin.1);
            twin.unwrap_or_else(|| {
                swept.push((
                    id,
                    buffer(id, 2 * TILE_BLOCKS * SWEPT_WINDOWS_PER_BLOCK + 2 * INPUT_VECTORS),
                ));
                swept[swept.len() - 1].1
            })
        });
        let sources: Vec<_> = sources.collect();
        let ordered: Vec<_> =
            permuted.iter().map(|&(id, _)| buffer(id, 2 * TILE_BLOCKS + 1)).collect();
        let independent = |builder: &Builder<'a>| mark_independent(builder, self.rewriter);

        plan.for_each_tile(builder, |builder, tile| {
            let input_lanes = INPUT_VECTORS * lanes;
            builder.for_loop(
                [Index::Static(0), tile.span, Index::Static(input_lanes as i64)],
                |builder, position| {
                    independent(builder);
                    let (offset, mut known) =
                        (builder.add(tile.lowest, position), FxHashMap::default());
                    for &(id, buffer) in &swept {
                        builder.store(
                            to_storage(
                                builder,
                                self.in_window(builder, row, id, offset, input_lanes, &mut known),
                            ),
                            buffer,
                            position,
                        );
                    }
                },
            );
            let [first, end] = tile.blocks.map(|block| plan.start(builder, block));
            builder.for_loop(
                [tile.blocks[0], tile.blocks[1], Index::Static(plan.block_words())],
                |builder, block| {
                    let start = plan.start(builder, block);
                    for ((&(_, window), &source), &ordered) in
                        permuted.iter().zip(&sources).zip(&ordered)
                    {
                        let values = builder.load(
                            source,
                            builder.subtract(plan.base(builder, block, window), tile.lowest),
                            lanes,
                        );
                        builder.store(
                            self.permute(builder, values, window, start),
                            ordered,
                            builder.subtract(start, first),
                        );
                    }
                },
            );
            let output_lanes =
                registers_per_block(schedule.cost_of(|role| role == Role::Output)) * lanes;
            let last = builder.subtract(end, output_lanes as i64);
            builder.for_loop([first, end, Index::Static(output_lanes as i64)], |builder, start| {
                independent(builder);
                let start = builder.min(start, last);
                let values = permuted.iter().zip(&ordered).map(|(&(id, _), &ordered)| {
                    from_storage(
                        builder,
                        builder.load(ordered, builder.subtract(start, first), output_lanes),
                        schedule.nest.kernel.type_of(id),
                    )
                });
                self.finish(builder, row, start, output_lanes, &values.collect::<Vec<_>>());
            });
        });
    }

    /// A [`Role::Window`] node on the elements from `offset` in this row.
    fn in_window(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        id: Id,
        offset: Index<'a>,
        lanes: usize,
        known: &mut FxHashMap<Id, Value<'a>>,
    ) -> Value<'a> {
        if let Some(value) = row.values[id].or(known.get(&id).copied()) {
            return value;
        }
        let value = match &row.nest.kernel.nodes[id] {
            Node::Read(..) => load(builder, row, id, offset, lanes),
            node => row.compute(
                builder,
                id,
                &node
                    .operands()
                    .iter()
                    .map(|&operand| self.in_window(builder, row, operand, offset, lanes, known))
                    .collect::<Vec<_>>(),
            ),
        };
        known.insert(id, value);
        value
    }

    fn permute(
        &self,
        builder: &Builder<'a>,
        values: Value<'a>,
        window: usize,
        start: Index<'a>,
    ) -> Value<'a> {
        self.schedule.architecture.permute(
            builder,
            values,
            builder.load(self.plan.lanes[window], start, self.schedule.lanes),
        )
    }

    /// Computes the [`Role::Output`] nodes from column `start` on, and stores the results.
    fn finish(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        start: Index<'a>,
        lanes: usize,
        permuted: &[Value<'a>],
    ) {
        let (schedule, nest, mut scope) = (self.schedule, row.nest, row.clone());
        for (&(id, _), &value) in schedule.permuted.iter().zip(permuted) {
            scope.values[id] = Some(value);
        }
        for (&id, &table) in schedule.tabulated.iter().zip(&self.plan.tables) {
            scope.values[id] = Some(from_storage(
                builder,
                builder.load(table, start, lanes),
                nest.kernel.type_of(id),
            ));
        }
        for (id, node) in nest
            .kernel
            .nodes
            .iter()
            .enumerate()
            .filter(|&(id, _)| schedule.roles[id] == Role::Output)
        {
            scope.values[id] = Some(match node {
                Node::Read(..) => load(builder, row, id, start, lanes),
                _ => scope.compute(
                    builder,
                    id,
                    &node
                        .operands()
                        .iter()
                        .map(|&operand| scope.value(operand))
                        .collect::<Vec<_>>(),
                ),
            });
        }
        for output in nest.outputs() {
            let access = &nest.accesses[output];
            builder.store(
                builder.splat(scope.value(access.node), lanes),
                access.buffer,
                builder.add(row.offsets[output], start),
            );
        }
    }
}

fn load<'a>(
    builder: &Builder<'a>,
    row: &Scope<'a, '_>,
    id: Id,
    offset: Index<'a>,
    lanes: usize,
) -> Value<'a> {
    let read = row.nest.access_of(id);
    builder.load(row.nest.accesses[read].buffer, builder.add(row.offsets[read], offset), lanes)
}
