//! The code that cuts a row into blocks for the [window](super::window) schedule.
//!
//! It is generated rather than run here, so static and run-time geometry take the same path. The
//! launcher keeps its tables between calls.

use super::launch::Launcher;
use super::scope::Scope;
use super::window::Schedule;
use crate::buffers::{storage_type, to_storage};
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Slt;

pub struct Plan<'a> {
    /// The value in each column of each tabulated node.
    pub tables: Vec<Value<'a>>,
    /// For each window, the lane from which each column takes its element.
    pub lanes: Vec<Value<'a>>,
    /// For each block, its first column and then where each window starts. The row's length follows.
    blocks: Value<'a>,
    /// For each window, a bound on where it starts.
    highest_bases: Value<'a>,
}

impl<'a> Plan<'a> {
    pub fn new(
        schedule: &Schedule<'a, '_>,
        row_length: Index<'a>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) -> Self {
        let (context, nest, windows) =
            (host.context(), schedule.nest, schedule.windows.len() as i64);
        let table = |element, length| {
            host.cast_shape(host.allocate(element, &[length]), element.memref(&[None]))
        };
        // The last block loads a whole vector from each table.
        let padded = host.add(row_length, schedule.lanes() as i64);
        let lane_type =
            context.integer(if nest.widest_bytes(|id| !nest.kernel.type_of(id).is_index()) == 1 {
                8
            } else {
                32
            });
        let plan = Self {
            tables: schedule
                .tabulated
                .iter()
                .map(|&id| table(storage_type(nest.kernel.type_of(id)), padded))
                .collect(),
            lanes: schedule.windows.iter().map(|_| table(lane_type, padded)).collect(),
            blocks: table(context.index(), host.multiply(host.add(row_length, 1), windows + 1)),
            highest_bases: table(context.index(), Index::Static(windows)),
        };
        let offsets: Vec<_> =
            schedule.windows.iter().map(|_| table(context.index(), padded)).collect();
        let written =
            [&plan.tables[..], &plan.lanes, &[plan.blocks, plan.highest_bases], &offsets].concat();
        launcher.launch(host, host.min(row_length, 1), Index::Static(1), &written, |builder, _| {
            plan.tabulate(builder, schedule, row_length, &offsets);
            plan.cut(builder, schedule.lanes() as i64, row_length, &offsets);
        });
        plan
    }

    /// The position in the list of blocks after `block`. The first is at 0.
    pub fn next(&self, builder: &Builder<'a>, block: Index<'a>) -> Index<'a> {
        builder.add(block, self.lanes.len() as i64 + 1)
    }

    pub fn start(&self, builder: &Builder<'a>, block: Index<'a>) -> Index<'a> {
        builder.read(self.blocks, &[block]).into()
    }

    pub fn base(&self, builder: &Builder<'a>, block: Index<'a>, window: usize) -> Index<'a> {
        self.start(builder, builder.add(block, window as i64 + 1))
    }

    pub fn highest_base(&self, builder: &Builder<'a>, window: usize) -> Index<'a> {
        builder.read(self.highest_bases, &[Index::Static(window as i64)]).into()
    }

    /// Fills the tables, and `offsets` with where each column reads through each window.
    fn tabulate(
        &self,
        builder: &Builder<'a>,
        schedule: &Schedule<'a, '_>,
        row_length: Index<'a>,
        offsets: &[Value<'a>],
    ) {
        let mut root = Scope::root(schedule.nest, builder);
        // Each row adds the part that depends on no loop.
        root.offsets
            .iter_mut()
            .enumerate()
            .filter(|(access, _)| schedule.windows.contains(access))
            .for_each(|(_, offset)| *offset = Index::Static(0));
        let (lanes, zero) = (schedule.lanes() as i64, builder.materialize(0));
        let all_columns = [Index::Static(0), builder.add(row_length, lanes), Index::Static(1)];
        let highest = builder.fold_loop(
            all_columns,
            &vec![zero; offsets.len()],
            |builder, column, highest| {
                // The padding repeats the last column, so idle lanes compute on ordinary values.
                let scope = schedule.enter_column(
                    builder,
                    &root,
                    builder.min(column, builder.subtract(row_length, 1)),
                );
                for (&id, &table) in schedule.tabulated.iter().zip(&self.tables) {
                    builder.write(to_storage(builder, scope.value(id)), table, &[column]);
                }
                let windows = schedule.windows.iter().zip(offsets).zip(&self.lanes).zip(highest);
                let highest = windows.map(|(((&access, &offsets), &lanes), &highest)| {
                    builder.write(builder.materialize(scope.offsets[access]), offsets, &[column]);
                    builder.write(builder.constant(lanes.ty().element(), 0), lanes, &[column]);
                    builder.materialize(builder.max(highest, scope.offsets[access]))
                });
                highest.collect()
            },
        );
        for (window, highest) in (0..).zip(highest) {
            // A window starts early rather than reach past the last element that the row reads.
            builder.write(
                builder.materialize(builder.max(builder.subtract(highest, lanes - 1), 0)),
                self.highest_bases,
                &[Index::Static(window)],
            );
        }
    }

    fn cut(&self, builder: &Builder<'a>, lanes: i64, row_length: Index<'a>, offsets: &[Value<'a>]) {
        let zero = builder.materialize(0);
        let ended = builder.while_loop(
            &[zero, zero],
            |builder, carried| builder.test(carried[1], Slt, row_length),
            |builder, carried| {
                let (block, start) = (Index::Dynamic(carried[0]), Index::Dynamic(carried[1]));
                let (end, lowest) = grow_block(
                    builder,
                    lanes,
                    start,
                    builder.min(builder.add(start, lanes), row_length),
                    offsets,
                );
                builder.write(carried[1], self.blocks, &[block]);
                for (window, lowest) in lowest.into_iter().enumerate() {
                    let base = builder.min(lowest, self.highest_base(builder, window));
                    builder.write(
                        builder.materialize(base),
                        self.blocks,
                        &[builder.add(block, window as i64 + 1)],
                    );
                    builder.for_loop([start, end, Index::Static(1)], |builder, column| {
                        let lane = builder.materialize(
                            builder.subtract(builder.read(offsets[window], &[column]), base),
                        );
                        builder.write(
                            builder.resize_integer(lane, self.lanes[window].ty().element()),
                            self.lanes[window],
                            &[column],
                        );
                    });
                }
                vec![builder.materialize(self.next(builder, block)), builder.materialize(end)]
            },
        );
        builder.write(ended[1], self.blocks, &[ended[0].into()]);
    }
}

/// Takes columns from `start` on while each window's offsets span at most `lanes`. Returns the
/// column after the last, and each window's lowest offset.
fn grow_block<'a>(
    builder: &Builder<'a>,
    lanes: i64,
    start: Index<'a>,
    limit: Index<'a>,
    offsets: &[Value<'a>],
) -> (Index<'a>, Vec<Value<'a>>) {
    // The carried values are the next column, then each window's lowest and highest offset.
    let with_next = |builder: &Builder<'a>, carried: &[Value<'a>]| -> Vec<Value<'a>> {
        let bounds = offsets.iter().zip(carried[1..].chunks(2)).flat_map(|(&offsets, bounds)| {
            let offset = builder.read(offsets, &[carried[0].into()]);
            [builder.min(bounds[0], offset), builder.max(bounds[1], offset)]
        });
        [builder.add(carried[0], 1)]
            .into_iter()
            .chain(bounds)
            .map(|index| builder.materialize(index))
            .collect()
    };
    let first = offsets.iter().flat_map(|&offsets| [builder.read(offsets, &[start]); 2]);
    let grown = builder.while_loop(
        &[builder.materialize(start)].into_iter().chain(first).collect::<Vec<_>>(),
        |builder, carried| {
            let fits = |bounds: &[Value<'a>]| {
                builder.test(builder.subtract(bounds[1], bounds[0]), Slt, lanes)
            };
            with_next(builder, carried)[1..]
                .chunks(2)
                .map(fits)
                .fold(builder.test(carried[0], Slt, limit), |all, fits| {
                    builder.binary("arith.andi", all, fits)
                })
        },
        with_next,
    );
    (grown[0].into(), grown[1..].iter().step_by(2).copied().collect())
}
