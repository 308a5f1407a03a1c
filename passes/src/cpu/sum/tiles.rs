//! Matrix products in register tiles, over a panel of the right factor that is packed on the stack.

use super::Schedule;
use crate::cpu::lanes::Block;
use crate::cpu::launch::{Launcher, stack_buffer};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::Id;
use crate::kernel::scope::{Scope, units_of};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Slt};

/// The rows of a register tile.
const TILE_ROWS: i64 = 6;
/// The rows that reuse one packed panel. Their share of the left operand stays in the L2 cache.
const CHUNK_ROWS: i64 = 32 * TILE_ROWS;
/// A packed panel, in vectors. It stays in the L1 cache.
const PANEL_VECTORS: usize = 512;
/// With fewer columns than this, a tile would be mostly idle lanes.
const MIN_COLUMNS: i64 = 3;

/// A product whose left factor is the same along a row of the result, and whose right factor is
/// the same down a column.
#[derive(Clone, Copy)]
pub struct Tiling {
    left: Id,
    right: Id,
    rows: i64,
    lanes: usize,
}

impl<'a> Schedule<'a, '_> {
    pub(super) fn tiling(&self) -> Option<Tiling> {
        let (nest, [a, b]) = (self.nest, self.factors?);
        let column = self.parallel.checked_sub(1)?;
        let varies = |id, level: usize| nest.loops_of(id) >> level & 1 == 1;
        let [left, right] = if varies(a, column) { [b, a] } else { [a, b] };
        let is_wide = nest.extents[column].as_static().is_none_or(|columns| columns >= MIN_COLUMNS);
        let row = column.checked_sub(1).filter(|&row| !varies(right, row));
        let rows = row.map_or(1, |row| {
            nest.extents[row].as_static().map_or(TILE_ROWS, |rows| rows.min(TILE_ROWS))
        });
        // Three quarters of the registers hold sums.
        let widest = self.architecture.vector_registers() * 3 / 4 / rows as usize;
        let needed = nest.extents[column]
            .as_static()
            .map_or(usize::MAX, |columns| (columns as usize).next_power_of_two());
        let lanes = ((1 << widest.min(8).ilog2()) * self.register_lanes).min(needed);
        (is_wide && !varies(left, column)).then_some(Tiling { left, right, rows, lanes })
    }

    /// A unit of work is a chunk of rows by one panel of columns.
    pub(super) fn launch_tiles(
        &self,
        tiling: Tiling,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let (nest, lanes) = (self.nest, tiling.lanes as i64);
        let outer = self.parallel - if tiling.rows > 1 { 2 } else { 1 };
        let (rows, columns) = (
            if tiling.rows > 1 { nest.extents[outer] } else { Index::Static(1) },
            nest.extents[self.parallel - 1],
        );
        let panels = host.divide_up(columns, lanes);
        let (units, count) = units_of(
            host,
            &nest.extents[..outer],
            host.multiply(host.divide_up(rows, CHUNK_ROWS), panels),
        );
        let unit_work =
            host.multiply(host.multiply(host.min(rows, CHUNK_ROWS), lanes), self.depth());
        let grain = host.divide_up(self.products_per_grain(), host.max(unit_work, 1));
        launcher.launch(
            host,
            count,
            grain,
            &[nest.accesses[nest.first_output].buffer],
            |builder, range| {
                Scope::root(nest, builder).walk(
                    builder,
                    0,
                    &units,
                    range,
                    &|builder, scope, [begin, end]| {
                        builder.for_loop([begin, end, Index::Static(1)], |builder, unit| {
                            let chunk = builder.divide(unit, panels);
                            let (row, column) = (
                                builder.multiply(chunk, CHUNK_ROWS),
                                builder.multiply(
                                    builder.subtract(unit, builder.multiply(chunk, panels)),
                                    lanes,
                                ),
                            );
                            let part = Part {
                                schedule: self,
                                tiling,
                                rewriter: launcher.rewriter,
                                rows: [row, builder.min(builder.add(row, CHUNK_ROWS), rows)],
                                column,
                                columns: builder.min(builder.subtract(columns, column), lanes),
                            };
                            part.compute(builder, scope);
                        });
                    },
                );
            },
        );
    }

    fn products_per_grain(&self) -> i64 {
        const VECTOR_PRODUCTS_PER_GRAIN: usize = 8000;
        (VECTOR_PRODUCTS_PER_GRAIN * self.register_lanes) as i64
    }
}

/// One unit of a tiled product.
struct Part<'a, 's> {
    schedule: &'s Schedule<'a, 's>,
    tiling: Tiling,
    rewriter: &'s Rewriter<'a>,
    rows: [Index<'a>; 2],
    column: Index<'a>,
    /// Fewer than the tile's lanes in the last panel.
    columns: Index<'a>,
}

impl<'a> Part<'a, '_> {
    fn compute(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>) {
        let Self { schedule, tiling, .. } = *self;
        let slab = (PANEL_VECTORS * schedule.register_lanes
            / tiling.lanes.max(schedule.register_lanes)) as i64;
        let panel = stack_buffer(
            self.rewriter,
            builder.block(),
            schedule.element(),
            slab as usize * tiling.lanes,
        );
        builder.for_loop(
            [Index::Static(0), schedule.depth(), Index::Static(slab)],
            |builder, first| {
                let steps = [
                    Index::Static(0),
                    builder.min(builder.subtract(schedule.depth(), first), slab),
                    Index::Static(1),
                ];
                builder.for_loop(steps, |builder, step| {
                    self.pack(
                        builder,
                        &schedule.enter_depth(builder, scope, builder.add(first, step)),
                        panel,
                        builder.multiply(step, tiling.lanes as i64),
                    );
                });
                builder.for_loop(
                    [self.rows[0], self.rows[1], Index::Static(tiling.rows)],
                    |builder, row| self.tile(builder, scope, row, panel, first, steps),
                );
            },
        );
    }

    fn is_full(&self, builder: &Builder<'a>) -> Value<'a> {
        builder.test(self.columns, Eq, self.tiling.lanes as i64)
    }

    /// Computes one step of the right factor into the panel, whatever its layout.
    fn pack(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        panel: Value<'a>,
        offset: Index<'a>,
    ) {
        let (level, Tiling { right, lanes, .. }) = (self.schedule.parallel - 1, self.tiling);
        let whole = |builder: &Builder<'a>| {
            let scope = Block { level, length: lanes, packed: None }.vectors()[0].enter(
                builder,
                scope,
                self.column,
            );
            builder.store(builder.splat(scope.value(right), lanes), panel, offset);
        };
        builder.either(self.is_full(builder), whole, |builder| {
            builder.store(
                builder.constant(self.schedule.element().vector(lanes), 0),
                panel,
                offset,
            );
            builder.for_loop(
                [Index::Static(0), self.columns, Index::Static(1)],
                |builder, lane| {
                    builder.store(
                        scope.enter(builder, level, builder.add(self.column, lane)).value(right),
                        panel,
                        builder.add(offset, lane),
                    );
                },
            );
        });
    }

    fn tile(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        first_row: Index<'a>,
        panel: Value<'a>,
        first_step: Index<'a>,
        steps: [Index<'a>; 3],
    ) {
        let (schedule, Tiling { left, rows, lanes, .. }) = (self.schedule, self.tiling);
        // Rows past the end repeat the last one, and are not stored.
        let enter_row = |row| {
            scope.enter(
                builder,
                schedule.parallel - 2,
                builder.min(builder.add(first_row, row), builder.subtract(self.rows[1], 1)),
            )
        };
        let scopes: Vec<_> =
            if rows > 1 { (0..rows).map(enter_row).collect() } else { vec![scope.clone()] };
        let zeros = vec![builder.constant(schedule.element().vector(lanes), 0); scopes.len()];
        let sums = builder.fold_loop(steps, &zeros, |builder, step, sums| {
            let (right, index) = (
                builder.load(panel, builder.multiply(step, lanes as i64), lanes),
                builder.add(first_step, step),
            );
            let left = |scope| {
                builder.splat(schedule.enter_depth(builder, scope, index).value(left), lanes)
            };
            scopes
                .iter()
                .zip(sums)
                .map(|(scope, &sum)| schedule.add_product(builder, sum, [left(scope), right]))
                .collect()
        });
        let spilled = stack_buffer(self.rewriter, builder.block(), schedule.element(), lanes);
        for ((row, scope), sum) in (0..).zip(&scopes).zip(sums) {
            builder.when(builder.test(builder.add(first_row, row), Slt, self.rows[1]), |builder| {
                let offset = builder.add(scope.offsets[schedule.nest.first_output], self.column);
                builder.either(
                    self.is_full(builder),
                    |builder| schedule.accumulate(builder, offset, sum),
                    |builder| {
                        builder.store(sum, spilled, Index::Static(0));
                        builder.for_loop(
                            [Index::Static(0), self.columns, Index::Static(1)],
                            |builder, lane| {
                                schedule.accumulate(
                                    builder,
                                    builder.add(offset, lane),
                                    builder.read(spilled, &[lane]),
                                )
                            },
                        );
                    },
                );
            });
        }
    }
}
