//! The code for one row of the window schedule, in one of two forms.
//!
//! *Block by block* does everything for a block at once. It stores a whole vector, and the next
//! block overwrites what lay beyond its end.
//!
//! *In sweeps* takes a tile of blocks through up to three loops: the ops before the permutes, along
//! the input; the blocks, as far as the op that merges the permuted values; and any ops after that,
//! along the output. Each input element is then converted and mixed once, and an epilogue runs on
//! full vectors. It needs long rows, whose windows do not lie far apart.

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
        let last_start = self.last_start(builder, row);
        let block_by_block = |builder: &Builder<'a>| self.block_by_block(builder, row, last_start);
        let Some(sweeps) = self.sweeps else { return block_by_block(builder) };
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
        let conditions =
            fits.chain([builder.test(builder.subtract(self.length, 1), Sle, last_start)]);
        let sweeps = conditions.fold(sweeps, |all, holds| builder.binary("arith.andi", all, holds));
        builder.either(sweeps, |builder| self.in_sweeps(builder, row), block_by_block);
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

    /// The last column at which a block can start. No vector may reach past the end of a buffer, or
    /// into the rows of another thread.
    fn last_start(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) -> Index<'a> {
        let own_room = builder.subtract(
            builder.subtract(self.own_end, self.schedule.lanes as i64),
            row.offsets[row.nest.first_output],
        );
        self.reads().fold(
            builder.min(builder.subtract(self.length, 1), own_room),
            |last_start, (read, role)| match role {
                Role::Window(window) => builder.choose(
                    builder.test(self.highest_bases[window], Sle, self.room(builder, row, read)),
                    last_start,
                    -1,
                ),
                _ => builder.min(last_start, self.room(builder, row, read)),
            },
        )
    }

    fn block_by_block(&self, builder: &Builder<'a>, row: &Scope<'a, '_>, last_start: Index<'a>) {
        let Self { schedule, plan, .. } = *self;
        let stopped = builder.while_loop(
            &[builder.materialize(0); 2],
            |builder, carried| builder.test(carried[1], Sle, last_start),
            |builder, carried| {
                let (block, start) = (Index::Dynamic(carried[0]), Index::Dynamic(carried[1]));
                let windows = (0..schedule.windows.len()).map(|window| {
                    self.vectors(row, plan.base(builder, block, window), schedule.lanes)
                });
                let mut windows: Vec<_> = windows.collect();
                self.permuted(builder, row, start, |id, window| windows[window].get(builder, id))
                    .store_results(builder);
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
        let (lanes, kernel) = (schedule.lanes, &schedule.nest.kernel);
        // The last tile takes the remainder, so it holds less than twice as many blocks.
        let buffer = |id: Id, vectors_per_block: usize| {
            let length = (2 * TILE_BLOCKS * vectors_per_block + 2 * INPUT_VECTORS) * lanes;
            (
                id,
                stack_buffer(
                    self.rewriter,
                    builder.block(),
                    storage_type(kernel.type_of(id)),
                    length,
                ),
            )
        };
        let mut swept: Vec<(Id, Value)> = Vec::new();
        let twin_in = |swept: &[(Id, Value<'a>)], id| {
            swept.iter().find(|other| schedule.are_twins(other.0, id)).map(|twin| twin.1)
        };
        for &(id, _) in &schedule.permuted {
            swept
                .extend(twin_in(&swept, id).is_none().then(|| buffer(id, SWEPT_WINDOWS_PER_BLOCK)));
        }
        let merged: Vec<_> = schedule.merged().into_iter().map(|id| buffer(id, 1)).collect();
        let has_epilogue = merged.iter().any(|(id, _)| !kernel.results.contains(id));

        plan.for_each_tile(builder, |builder, tile| {
            let input_lanes = INPUT_VECTORS * lanes;
            builder.for_loop(
                [Index::Static(0), tile.span, Index::Static(input_lanes as i64)],
                |builder, position| {
                    mark_independent(builder, self.rewriter);
                    self.vectors(row, builder.add(tile.lowest, position), input_lanes)
                        .save(builder, &swept, position);
                },
            );
            let [first, end] = tile.blocks.map(|block| plan.start(builder, block));
            builder.for_loop(
                [tile.blocks[0], tile.blocks[1], Index::Static(plan.block_words())],
                |builder, block| {
                    let start = plan.start(builder, block);
                    let mut vectors = self.permuted(builder, row, start, |id, window| {
                        let position =
                            builder.subtract(plan.base(builder, block, window), tile.lowest);
                        let stored = builder.load(
                            twin_in(&swept, id).expect("each has a twin, if only itself"),
                            position,
                            lanes,
                        );
                        from_storage(builder, stored, kernel.type_of(id))
                    });
                    if has_epilogue {
                        vectors.save(builder, &merged, builder.subtract(start, first))
                    } else {
                        vectors.store_results(builder)
                    }
                },
            );
            if has_epilogue {
                self.epilogue(builder, row, &merged, [first, end]);
            }
        });
    }

    fn epilogue(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        merged: &[(Id, Value<'a>)],
        [first, end]: [Index<'a>; 2],
    ) {
        let lanes = registers_per_block(self.schedule.cost_of(|role| role == Role::Output))
            * self.schedule.lanes;
        let last = builder.subtract(end, lanes as i64);
        builder.for_loop([first, end, Index::Static(lanes as i64)], |builder, start| {
            mark_independent(builder, self.rewriter);
            let mut vectors = self.vectors(row, builder.min(start, last), lanes);
            for &(id, buffer) in merged {
                let stored = builder.load(buffer, builder.subtract(vectors.offset, first), lanes);
                vectors
                    .known
                    .insert(id, from_storage(builder, stored, row.nest.kernel.type_of(id)));
            }
            vectors.store_results(builder);
        });
    }

    fn vectors<'v>(
        &'v self,
        row: &'v Scope<'a, 'v>,
        offset: Index<'a>,
        lanes: usize,
    ) -> Vectors<'a, 'v> {
        Vectors { rows: self, row, offset, lanes, known: FxHashMap::default() }
    }

    /// The block at column `start`, given each permuted node as it lies in its window.
    fn permuted<'v>(
        &'v self,
        builder: &Builder<'a>,
        row: &'v Scope<'a, 'v>,
        start: Index<'a>,
        mut in_window: impl FnMut(Id, usize) -> Value<'a>,
    ) -> Vectors<'a, 'v> {
        let mut vectors = self.vectors(row, start, self.schedule.lanes);
        for &(id, window) in &self.schedule.permuted {
            let (values, lanes) = (
                in_window(id, window),
                builder.load(self.plan.lanes[window], start, vectors.lanes),
            );
            vectors.known.insert(id, self.schedule.architecture.permute(builder, values, lanes));
        }
        vectors
    }
}

/// Nodes as vectors at one offset of a row, in a window or in the output, each computed on demand.
struct Vectors<'a, 'v> {
    rows: &'v Rows<'a, 'v>,
    row: &'v Scope<'a, 'v>,
    offset: Index<'a>,
    lanes: usize,
    known: FxHashMap<Id, Value<'a>>,
}

impl<'a> Vectors<'a, '_> {
    /// A scalar, if the node is the same along the row.
    fn get(&mut self, builder: &Builder<'a>, id: Id) -> Value<'a> {
        let (row, nest) = (self.row, self.row.nest);
        if let Some(value) = row.values[id].or(self.known.get(&id).copied()) {
            return value;
        }
        let table = self
            .rows
            .schedule
            .tabulated
            .iter()
            .position(|&tabulated| tabulated == id)
            .map(|table| self.rows.plan.tables[table]);
        let value = match (table, &nest.kernel.nodes[id]) {
            (Some(table), _) => from_storage(
                builder,
                builder.load(table, self.offset, self.lanes),
                nest.kernel.type_of(id),
            ),
            (None, Node::Read(..)) => {
                let read = nest.access_of(id);
                builder.load(
                    nest.accesses[read].buffer,
                    builder.add(row.offsets[read], self.offset),
                    self.lanes,
                )
            }
            (None, node) => row.compute(
                builder,
                id,
                &node
                    .operands()
                    .iter()
                    .map(|&operand| self.get(builder, operand))
                    .collect::<Vec<_>>(),
            ),
        };
        self.known.insert(id, value);
        value
    }

    /// Stores each of these nodes in its buffer.
    fn save(&mut self, builder: &Builder<'a>, buffers: &[(Id, Value<'a>)], position: Index<'a>) {
        for &(id, buffer) in buffers {
            builder.store(to_storage(builder, self.get(builder, id)), buffer, position);
        }
    }

    fn store_results(&mut self, builder: &Builder<'a>) {
        for output in self.row.nest.outputs() {
            let access = &self.row.nest.accesses[output];
            let value = builder.splat(self.get(builder, access.node), self.lanes);
            builder.store(value, access.buffer, builder.add(self.row.offsets[output], self.offset));
        }
    }
}
