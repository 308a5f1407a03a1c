//! The code that cuts a row into blocks for the window schedule.
//!
//! It is generated rather than run here, so static and run-time geometry take the same path. The
//! launcher keeps its tables between calls.

use super::Schedule;
use super::rows::Pieces;
use crate::buffers::{storage_type, to_storage};
use crate::cpu::launch::Launcher;
use crate::cpu::permute::Permute;
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Slt};

/// The most blocks that all rows go through together. Their tables and lines stay in the L1 cache.
pub const TILE_BLOCKS: usize = 128;

pub struct Plan<'a> {
    /// The value in each column of each tabulated node.
    pub tables: Vec<Value<'a>>,
    /// A record for each block, then one that starts at the row's end. A record holds all that its
    /// block needs, aligned, so that a loop over blocks takes just one pointer.
    blocks: Value<'a>,
    /// Where a record's vectors lie, and their types: for each window the lanes that the columns
    /// take, then the tables' parts. Before them are the first column and each window's start.
    fields: Vec<(i64, Type<'a>)>,
    /// How far apart the positions of two blocks are. The first is at 0.
    pub record_bytes: i64,
    /// For each window, the offset at which each column reads.
    offsets: Vec<Value<'a>>,
    /// The number of blocks, that of the regular columns, and the highest offset in each window.
    summary: Value<'a>,
    span: i64,
    leaders: Vec<usize>,
}

/// What a block's record holds.
pub struct Record<'a> {
    /// Where in a row each window starts.
    pub bases: Vec<Index<'a>>,
    /// The lane of each window from which each column takes its element.
    pub lanes: Vec<Value<'a>>,
    /// The block's part of each table.
    pub tables: Vec<Value<'a>>,
}

const WORD_BYTES: i64 = 8;
const BLOCK_COUNT: i64 = 0;
const REGULAR_COLUMNS: i64 = 1;
const HIGHEST_OFFSETS: i64 = 2;
/// A highest offset that no buffer has.
const OUT_OF_REACH: i64 = 1 << 62;

impl<'a> Plan<'a> {
    pub fn new(
        schedule: &Schedule<'a, '_>,
        row_length: Index<'a>,
        pieces: Option<&Pieces<'a>>,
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
        let lane_type = context.integer(schedule.permute.index_bits);
        let elements: Vec<_> =
            schedule.tabulated.iter().map(|&id| storage_type(nest.kernel.type_of(id))).collect();
        let aligned = |bytes: i64, to: usize| (bytes as usize).next_multiple_of(to) as i64;
        let (mut fields, mut record_bytes) = (Vec::new(), WORD_BYTES * (1 + windows));
        for &element in schedule.windows.iter().map(|_| &lane_type).chain(&elements) {
            let vector = element.vector(schedule.lanes());
            let position = aligned(record_bytes, bytes_of(vector));
            fields.push((position, vector));
            record_bytes = position + bytes_of(vector) as i64;
        }
        let record_bytes = aligned(record_bytes, schedule.architecture.vector_bytes());
        let plan = Self {
            tables: elements.into_iter().map(|element| table(element, padded)).collect(),
            blocks: table(context.integer(8), host.multiply(host.add(row_length, 1), record_bytes)),
            fields,
            record_bytes,
            offsets: schedule.windows.iter().map(|_| table(context.index(), padded)).collect(),
            summary: table(context.index(), Index::Static(HIGHEST_OFFSETS + windows)),
            span: schedule.permute.span as i64,
            leaders: schedule.leaders.clone(),
        };
        let written = [&plan.tables[..], &[plan.blocks, plan.summary], &plan.offsets].concat();
        launcher.launch(host, host.min(row_length, 1), Index::Static(1), &written, |builder, _| {
            plan.tabulate(builder, schedule, row_length);
            plan.cut(builder, schedule.permute, row_length);
            if let Some(pieces) = pieces {
                plan.count_regular(builder, pieces, row_length);
            }
        });
        plan
    }

    pub fn windows(&self) -> usize {
        self.offsets.len()
    }

    pub fn start(&self, builder: &Builder<'a>, block: Index<'a>) -> Index<'a> {
        builder.lane(self.load(builder, block, builder.context().index().vector(1)), 0).into()
    }

    pub fn record(&self, builder: &Builder<'a>, block: Index<'a>) -> Record<'a> {
        let base = |&leader: &usize| {
            self.start(builder, builder.add(block, WORD_BYTES * (leader as i64 + 1)))
        };
        let field = |&(position, r#type): &(i64, Type<'a>)| {
            self.load(builder, builder.add(block, position), r#type)
        };
        let (lanes, tables) = self.fields.split_at(self.windows());
        Record {
            bases: self.leaders.iter().map(base).collect(),
            lanes: lanes.iter().map(field).collect(),
            tables: tables.iter().map(field).collect(),
        }
    }

    /// Whether the windows that were taken for neighbours are, so that the blocks hold.
    pub fn is_sound(&self, builder: &Builder<'a>) -> Value<'a> {
        builder.test(self.highest_offset(builder, 0), Slt, OUT_OF_REACH)
    }

    /// The position after the last block.
    pub fn end(&self, builder: &Builder<'a>) -> Index<'a> {
        builder
            .multiply(builder.read(self.summary, &[Index::Static(BLOCK_COUNT)]), self.record_bytes)
    }

    fn load(&self, builder: &Builder<'a>, position: Index<'a>, vector: Type<'a>) -> Value<'a> {
        let (bytes, element) =
            (builder.load(self.blocks, position, bytes_of(vector)), vector.element());
        if element.is_index() {
            builder
                .resize_integer(builder.reinterpret(bytes, builder.context().integer(64)), element)
        } else {
            builder.reinterpret(bytes, element)
        }
    }

    /// Stores a vector or a scalar in a record.
    fn store(&self, builder: &Builder<'a>, value: Value<'a>, position: Index<'a>) {
        let (context, is_index) = (builder.context(), value.ty().element().is_index());
        let sized =
            if is_index { builder.resize_integer(value, context.integer(64)) } else { value };
        builder.store(
            builder.reinterpret(builder.splat(sized, 1), context.integer(8)),
            self.blocks,
            position,
        );
    }

    pub fn offset(&self, builder: &Builder<'a>, column: Index<'a>, window: usize) -> Index<'a> {
        builder.read(self.offsets[window], &[column]).into()
    }

    pub fn highest_offset(&self, builder: &Builder<'a>, window: usize) -> Index<'a> {
        builder
            .read(self.summary, &[Index::Static(HIGHEST_OFFSETS + self.leaders[window] as i64)])
            .into()
    }

    /// How many elements of a row the blocks read. A window starts early rather than reach past the
    /// last one that a column needs, so that only a row shorter than a window is read beyond that.
    pub fn reach(&self, builder: &Builder<'a>, window: usize) -> Index<'a> {
        builder.max(builder.add(self.highest_offset(builder, window), 1), self.span)
    }

    /// How many columns at the start of a row are [`Pieces::is_regular`].
    pub fn regular_columns(&self, builder: &Builder<'a>) -> Index<'a> {
        builder.read(self.summary, &[Index::Static(REGULAR_COLUMNS)]).into()
    }

    /// `body` gets the positions of each tile's first block and of the one after its last.
    pub fn for_each_tile(
        &self,
        builder: &Builder<'a>,
        body: impl FnOnce(&Builder<'a>, [Index<'a>; 2]),
    ) {
        let blocks = builder.read(self.summary, &[Index::Static(BLOCK_COUNT)]);
        let tiles = builder.divide_up(blocks, TILE_BLOCKS as i64);
        builder.for_loop([Index::Static(0), tiles, Index::Static(1)], |builder, tile| {
            let position = |tile| {
                builder.multiply(
                    builder.divide(builder.multiply(tile, blocks), tiles),
                    self.record_bytes,
                )
            };
            body(builder, [tile, builder.add(tile, 1)].map(position));
        });
    }

    fn count_regular(&self, builder: &Builder<'a>, pieces: &Pieces<'a>, row_length: Index<'a>) {
        let all = [Index::Static(0), row_length, Index::Static(1)];
        let count =
            builder.fold_loop(all, &[builder.materialize(row_length)], |builder, column, count| {
                let is_regular = pieces.is_regular(builder, self, column);
                vec![builder.materialize(builder.choose(
                    is_regular,
                    count[0],
                    builder.min(count[0], column),
                ))]
            });
        builder.write(count[0], self.summary, &[Index::Static(REGULAR_COLUMNS)]);
    }

    /// Fills the tables, and `offsets` with where each column reads through each window.
    fn tabulate(&self, builder: &Builder<'a>, schedule: &Schedule<'a, '_>, row_length: Index<'a>) {
        let mut root = Scope::root(schedule.nest, builder);
        // Each row adds the part that depends on no loop.
        schedule.windows.iter().for_each(|&access| root.offsets[access] = Index::Static(0));
        let (lanes, zero) = (schedule.lanes() as i64, builder.materialize(0));
        let all_columns = [Index::Static(0), builder.add(row_length, lanes), Index::Static(1)];
        let highest = builder.fold_loop(
            all_columns,
            &vec![zero; self.windows()],
            |builder, column, highest| {
                // The padding repeats the last column, so idle lanes compute on ordinary values.
                let own = builder.min(column, builder.subtract(row_length, 1));
                let scope = schedule.enter_column(builder, &root, own);
                for (&id, &table) in schedule.tabulated.iter().zip(&self.tables) {
                    builder.write(to_storage(builder, scope.value(id)), table, &[column]);
                }
                let mut highest = highest.to_vec();
                for (window, &access) in schedule.windows.iter().enumerate() {
                    let (offset, leader) = (scope.offsets[access], self.leaders[window]);
                    builder.write(builder.materialize(offset), self.offsets[window], &[column]);
                    highest[leader] = builder.materialize(builder.max(highest[leader], offset));
                }
                highest
            },
        );
        for (window, highest) in (0..).zip(highest) {
            builder.write(highest, self.summary, &[Index::Static(HIGHEST_OFFSETS + window)]);
        }
    }

    fn cut(&self, builder: &Builder<'a>, permute: Permute, row_length: Index<'a>) {
        let zero = builder.materialize(0);
        let ended = builder.while_loop(
            &[zero, zero],
            |builder, carried| builder.test(carried[1], Slt, row_length),
            |builder, carried| {
                let (block, start) = (Index::Dynamic(carried[0]), Index::Dynamic(carried[1]));
                let limit = builder.min(builder.add(start, permute.lanes as i64), row_length);
                let (end, lowest) = self.grow_block(builder, start, limit);
                self.write_record(builder, permute, block, start, &lowest);
                // Windows that were taken for neighbours are not, so no row may go by blocks.
                builder.when(builder.test(end, Eq, start), |builder| {
                    for window in 0..self.windows() as i64 {
                        let place = [Index::Static(HIGHEST_OFFSETS + window)];
                        builder.write(builder.materialize(OUT_OF_REACH), self.summary, &place);
                    }
                });
                let end = builder.max(end, builder.add(start, 1));
                vec![
                    builder.materialize(builder.add(block, self.record_bytes)),
                    builder.materialize(end),
                ]
            },
        );
        self.store(builder, ended[1], ended[0].into());
        let count = builder.materialize(builder.divide(ended[0], self.record_bytes));
        builder.write(count, self.summary, &[Index::Static(BLOCK_COUNT)]);
    }

    /// Writes a block's record, given each leading window's lowest offset.
    fn write_record(
        &self,
        builder: &Builder<'a>,
        permute: Permute,
        block: Index<'a>,
        start: Index<'a>,
        lowest: &[Value<'a>],
    ) {
        self.store(builder, builder.materialize(start), block);
        let indices = (0..self.windows()).map(|window| {
            let latest = builder.subtract(self.reach(builder, window), self.span);
            let base = builder.materialize(builder.min(lowest[self.leaders[window]], latest));
            self.store(builder, base, builder.add(block, WORD_BYTES * (window as i64 + 1)));
            let offsets = builder.load(self.offsets[window], start, permute.lanes);
            let base = builder.splat(base, permute.lanes);
            permute.encode(builder, builder.binary("arith.subi", offsets, base))
        });
        let parts = self.tables.iter().map(|&table| builder.load(table, start, permute.lanes));
        for (vector, field) in indices.chain(parts).zip(&self.fields) {
            self.store(builder, vector, builder.add(block, field.0));
        }
    }

    /// Takes columns from `start` on while their offsets fit the windows. Returns the column after
    /// the last, and each leading window's lowest offset.
    fn grow_block(
        &self,
        builder: &Builder<'a>,
        start: Index<'a>,
        limit: Index<'a>,
    ) -> (Index<'a>, Vec<Value<'a>>) {
        // The carried values are the next column, then each window's lowest and highest offset.
        let with_next = |builder: &Builder<'a>, carried: &[Value<'a>]| {
            let mut next: Vec<_> = carried.iter().map(|&value| Index::Dynamic(value)).collect();
            for (window, leader) in self.leaders.iter().enumerate() {
                let (offset, at) = (self.offset(builder, next[0], window), 1 + 2 * leader);
                next[at] = builder.min(next[at], offset);
                next[at + 1] = builder.max(next[at + 1], offset);
            }
            next[0] = builder.add(next[0], 1);
            next.into_iter().map(|index| builder.materialize(index)).collect::<Vec<_>>()
        };
        let first = (0..self.windows()).flat_map(|window| [self.offset(builder, start, window); 2]);
        let first = [start].into_iter().chain(first).map(|index| builder.materialize(index));
        let continues = |builder: &Builder<'a>, carried: &[Value<'a>]| {
            let fits = |bounds: &[Value<'a>]| {
                builder.test(builder.subtract(bounds[1], bounds[0]), Slt, self.span)
            };
            let is_left = builder.test(carried[0], Slt, limit);
            let bounds = with_next(builder, carried);
            let fit = bounds[1..].chunks(2).map(fits);
            fit.fold(is_left, |all, fits| builder.binary("arith.andi", all, fits))
        };
        let grown = builder.while_loop(&first.collect::<Vec<_>>(), continues, with_next);
        (grown[0].into(), grown[1..].iter().step_by(2).copied().collect())
    }
}

fn bytes_of(vector: Type) -> usize {
    lanes_of(vector).unwrap_or(1) * vector.element().bits().unwrap_or(64) as usize / 8
}
