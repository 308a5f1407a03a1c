//! The code that cuts a row into blocks for the window schedule.
//!
//! It is generated rather than run here, so static and run-time geometry take the same path. The
//! launcher keeps its tables between calls.

use super::Schedule;
use crate::buffers::{storage_type, to_storage};
use crate::cpu::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Sle, Slt};

/// The blocks that are swept together. Their buffers stay in the L1 cache.
pub const TILE_BLOCKS: usize = 64;
/// A tile is dense if its windows span at most this many vectors for each of its blocks.
pub const SWEPT_WINDOWS_PER_BLOCK: usize = 3;

pub struct Plan<'a> {
    /// The value in each column of each tabulated node.
    pub tables: Vec<Value<'a>>,
    /// For each window, the lane from which each column takes its element.
    pub lanes: Vec<Value<'a>>,
    /// For each block, its first column and then where each window starts. The row's length follows.
    blocks: Value<'a>,
    /// For each tile, the offset of its lowest window, and how far its windows reach from there.
    tiles: Value<'a>,
    /// The number of blocks, whether all tiles are dense, and a bound on where each window starts.
    summary: Value<'a>,
}

const BLOCK_COUNT: i64 = 0;
const IS_DENSE: i64 = 1;
const HIGHEST_BASES: i64 = 2;

/// A run of blocks.
pub struct Tile<'a> {
    /// The positions of its first block and of the one after its last.
    pub blocks: [Index<'a>; 2],
    pub lowest: Index<'a>,
    pub span: Index<'a>,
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
            tiles: table(
                context.index(),
                host.add(host.divide(row_length, TILE_BLOCKS as i64 / 2), 2),
            ),
            summary: table(context.index(), Index::Static(HIGHEST_BASES + windows)),
        };
        let offsets: Vec<_> =
            schedule.windows.iter().map(|_| table(context.index(), padded)).collect();
        let written =
            [&plan.tables[..], &plan.lanes, &[plan.blocks, plan.tiles, plan.summary], &offsets]
                .concat();
        launcher.launch(host, host.min(row_length, 1), Index::Static(1), &written, |builder, _| {
            plan.tabulate(builder, schedule, row_length, &offsets);
            plan.cut(builder, schedule.lanes() as i64, row_length, &offsets);
            plan.measure_tiles(builder, schedule.lanes() as i64);
        });
        plan
    }

    /// How far apart the positions of two blocks are. The first is at 0.
    pub fn block_words(&self) -> i64 {
        self.lanes.len() as i64 + 1
    }

    pub fn start(&self, builder: &Builder<'a>, block: Index<'a>) -> Index<'a> {
        builder.read(self.blocks, &[block]).into()
    }

    pub fn base(&self, builder: &Builder<'a>, block: Index<'a>, window: usize) -> Index<'a> {
        self.start(builder, builder.add(block, window as i64 + 1))
    }

    pub fn highest_base(&self, builder: &Builder<'a>, window: usize) -> Index<'a> {
        builder.read(self.summary, &[Index::Static(HIGHEST_BASES + window as i64)]).into()
    }

    /// 1 if no tile's windows lie far apart, else 0.
    pub fn is_dense(&self, builder: &Builder<'a>) -> Index<'a> {
        builder.read(self.summary, &[Index::Static(IS_DENSE)]).into()
    }

    pub fn for_each_tile(&self, builder: &Builder<'a>, body: impl FnOnce(&Builder<'a>, Tile<'a>)) {
        self.over_tiles(builder, |builder, entry, blocks| {
            let [lowest, span] =
                [0, 1].map(|field| builder.read(self.tiles, &[builder.add(entry, field)]).into());
            body(builder, Tile { blocks, lowest, span });
        });
    }

    /// `body` gets each tile's position in `tiles`, and its blocks. The last takes the remainder.
    fn over_tiles(
        &self,
        builder: &Builder<'a>,
        body: impl FnOnce(&Builder<'a>, Index<'a>, [Index<'a>; 2]),
    ) {
        let blocks = builder.read(self.summary, &[Index::Static(BLOCK_COUNT)]);
        let tiles = builder.max(builder.divide(blocks, TILE_BLOCKS as i64), 1);
        builder.for_loop([Index::Static(0), tiles, Index::Static(1)], |builder, tile| {
            let first = builder.multiply(tile, TILE_BLOCKS as i64);
            let end = builder.choose(
                builder.test(builder.add(tile, 1), Eq, tiles),
                blocks,
                builder.add(first, TILE_BLOCKS as i64),
            );
            body(
                builder,
                builder.multiply(tile, 2),
                [first, end].map(|block| builder.multiply(block, self.block_words())),
            );
        });
    }

    fn measure_tiles(&self, builder: &Builder<'a>, lanes: i64) {
        builder.write(builder.materialize(1), self.summary, &[Index::Static(IS_DENSE)]);
        self.over_tiles(builder, |builder, entry, [first, end]| {
            let initial = [i64::MAX, 0].map(|bound| builder.materialize(bound));
            let bounds = builder.fold_loop(
                [first, end, Index::Static(self.block_words())],
                &initial,
                |builder, block, bounds| {
                    let bases =
                        (0..self.lanes.len()).map(|window| self.base(builder, block, window));
                    let (lowest, highest) = bases.fold(
                        (bounds[0].into(), bounds[1].into()),
                        |(lowest, highest), base| {
                            (builder.min(lowest, base), builder.max(highest, base))
                        },
                    );
                    vec![builder.materialize(lowest), builder.materialize(highest)]
                },
            );
            let span = builder.add(builder.subtract(bounds[1], bounds[0]), lanes);
            builder.write(bounds[0], self.tiles, &[entry]);
            builder.write(builder.materialize(span), self.tiles, &[builder.add(entry, 1)]);
            let limit = builder.multiply(
                builder.divide(builder.subtract(end, first), self.block_words()),
                SWEPT_WINDOWS_PER_BLOCK as i64 * lanes,
            );
            let is_dense =
                builder.choose(builder.test(span, Sle, limit), self.is_dense(builder), 0);
            builder.write(builder.materialize(is_dense), self.summary, &[Index::Static(IS_DENSE)]);
        });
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
                self.summary,
                &[Index::Static(HIGHEST_BASES + window)],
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
                vec![
                    builder.materialize(builder.add(block, self.block_words())),
                    builder.materialize(end),
                ]
            },
        );
        builder.write(ended[1], self.blocks, &[ended[0].into()]);
        builder.write(
            builder.materialize(builder.divide(ended[0], self.block_words())),
            self.summary,
            &[Index::Static(BLOCK_COUNT)],
        );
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
