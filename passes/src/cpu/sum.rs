//! The schedules for kernels that add up their last loop, such as a matrix product.
//!
//! Sums are reordered and contracted into fused multiply-adds, in an order that does not depend on
//! the number of threads.

use super::lanes::Block;
use super::launch::{Launcher, stack_buffer};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::Nest;
use crate::kernel::scope::{Scope, units_of};
use crate::kernel::{Id, Node};
use crate::target::Architecture;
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
/// The registers that a sum along its own loop is spread over, to hide the latency of adding.
const DOT_REGISTERS: usize = 4;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    architecture: Architecture,
    /// What is added up, and its two factors if it is a product.
    term: Id,
    factors: Option<[Id; 2]>,
    /// The loops that are not summed over.
    parallel: usize,
    register_lanes: usize,
}

/// A product whose left factor is the same along a row of the result, and whose right factor is
/// the same down a column.
#[derive(Clone, Copy)]
struct Tiling {
    left: Id,
    right: Id,
    rows: i64,
    lanes: usize,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Self {
        let term = nest.kernel.results[0];
        let factors = match nest.kernel.nodes[term] {
            Node::Apply(op, ref operands) if matches!(op.name(), "arith.mulf" | "arith.muli") => {
                Some([operands[0], operands[1]])
            }
            _ => None,
        };
        let steps = &nest.accesses[nest.first_output].steps;
        let parallel = steps.iter().take_while(|step| step.value != Index::Static(0)).count();
        Self {
            nest,
            architecture,
            term,
            factors,
            parallel,
            register_lanes: architecture.vector_bytes() / nest.widest_bytes(|_| false),
        }
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        match self.tiling() {
            Some(tiling) => self.launch_tiles(tiling, host, launcher),
            None => self.launch_dots(host, launcher),
        }
    }

    /// The extent of the summed loop. One of extent 1 is not in the nest.
    fn depth(&self) -> Index<'a> {
        self.nest.extents.get(self.parallel).copied().unwrap_or(Index::Static(1))
    }

    fn enter_depth<'s>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 's>,
        index: Index<'a>,
    ) -> Scope<'a, 's> {
        if self.parallel < self.nest.extents.len() {
            scope.enter(builder, self.parallel, index)
        } else {
            scope.clone()
        }
    }

    fn element(&self) -> Type<'a> {
        self.nest.kernel.type_of(self.term)
    }

    fn add(&self, builder: &Builder<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        builder.binary(
            if self.element().as_float().is_some() { "arith.addf" } else { "arith.addi" },
            a,
            b,
        )
    }

    fn add_product(
        &self,
        builder: &Builder<'a>,
        sum: Value<'a>,
        [a, b]: [Value<'a>; 2],
    ) -> Value<'a> {
        match self.element().as_float() {
            Some(_) => builder.value("math.fma", &[a, b, sum], sum.ty()),
            None => self.add(builder, sum, builder.binary("arith.muli", a, b)),
        }
    }

    /// Adds a scalar or a vector to the output.
    fn accumulate(&self, builder: &Builder<'a>, offset: Index<'a>, value: Value<'a>) {
        let output = self.nest.accesses[self.nest.first_output].buffer;
        let old = crate::emit::lanes_of(value.ty()).map_or_else(
            || builder.read(output, &[offset]),
            |lanes| builder.load(output, offset, lanes),
        );
        builder.store(self.add(builder, old, value), output, offset);
    }

    fn tiling(&self) -> Option<Tiling> {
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
    fn launch_tiles(&self, tiling: Tiling, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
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

    /// A unit of work is one element of the result, summed in vectors along the summed loop.
    fn launch_dots(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let (nest, depth, length) = (self.nest, self.depth(), DOT_REGISTERS * self.register_lanes);
        let (units, count) = units_of(host, &nest.extents[..self.parallel], Index::Static(1));
        let grain =
            host.divide_up(nest.elements_per_grain(self.register_lanes), host.max(depth, 1));
        let in_vectors = host.multiply(host.divide(depth, length as i64), length as i64);
        let add_term = |builder: &Builder<'a>, scope: &Scope<'a, '_>, sum: Value<'a>| {
            let value = |id| {
                crate::emit::lanes_of(sum.ty())
                    .map_or(scope.value(id), |lanes| builder.splat(scope.value(id), lanes))
            };
            vec![self.factors.map_or_else(
                || self.add(builder, sum, value(self.term)),
                |factors| self.add_product(builder, sum, factors.map(value)),
            )]
        };
        launcher.launch(
            host,
            count,
            grain,
            &[nest.accesses[nest.first_output].buffer],
            |builder, range| {
                Scope::root(nest, builder).walk(builder, 0, &units, range, &|builder, scope, _| {
                    let mut sum = builder.constant(self.element(), 0);
                    if in_vectors != Index::Static(0) {
                        let lanes =
                            Block { level: self.parallel, length, packed: None }.vectors()[0];
                        let bounds = [Index::Static(0), in_vectors, Index::Static(length as i64)];
                        let sums = builder.fold_loop(
                            bounds,
                            &[builder.splat(sum, length)],
                            |builder, start, sum| {
                                add_term(builder, &lanes.enter(builder, scope, start), sum[0])
                            },
                        );
                        let halves = (0..length.ilog2()).rev().map(|level| 1 << level);
                        sum = builder.lane(
                            halves.fold(sums[0], |sums, half| {
                                self.add(
                                    builder,
                                    builder.slice(sums, 0, half),
                                    builder.slice(sums, half, half),
                                )
                            }),
                            0,
                        );
                    }
                    let sum = builder.fold_loop(
                        [in_vectors, depth, Index::Static(1)],
                        &[sum],
                        |builder, index, sum| {
                            add_term(builder, &self.enter_depth(builder, scope, index), sum[0])
                        },
                    );
                    self.accumulate(builder, scope.offsets[nest.first_output], sum[0]);
                });
            },
        );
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
