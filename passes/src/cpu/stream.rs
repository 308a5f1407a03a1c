//! The schedule for kernels that run straight along their innermost loop.
//!
//! There is no tail loop and no mask: the last block of a row is moved back to end with the row,
//! and computes a few elements again. Only a dynamic row shorter than a block takes another path.

use super::lanes::Lanes;
use super::launch::Launcher;
use super::nest::Nest;
use super::scope::{Scope, units_of};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Sge};

/// About how many elements of a row make one unit of work.
const TILE_ELEMENTS: usize = 1024;
/// The most registers in a block that holds whole short rows.
const MAX_PACKED_REGISTERS: usize = 7;
const CACHE_LINE: i64 = 64;
/// Outputs of this size bypass the cache: they would not stay in it, and would evict the inputs.
const STREAMING_BYTES: i64 = 8 << 20;
/// Rows this long hide the cost of the partial cache lines at their ends.
const STREAMING_ROW_BYTES: i64 = 2048;
const PREFETCH_BYTES: i64 = 2048;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    architecture: Architecture,
    lanes: Lanes,
    register_lanes: usize,
}

/// How a kernel writes around the cache.
#[derive(Clone, Copy)]
struct Streaming<'a> {
    /// The output's address in bytes.
    address: Index<'a>,
    /// 0 where this call streams, else 1, which makes every address look unaligned.
    veto: Index<'a>,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Self {
        let last = nest.extents.len() - 1;
        let register_lanes = architecture.vector_bytes()
            / nest.widest_bytes(|id| {
                nest.loops_of(id) >> last.saturating_sub(1) != 0
                    && !nest.kernel.type_of(id).is_index()
            });
        let registers = match nest.kernel.cost() {
            ..=80 => 4,
            ..=200 => 2,
            _ => 1,
        };
        let extent = |level: usize| nest.extents[level].as_static().map(|extent| extent as usize);
        let packed = extent(last)
            .filter(|&inner| {
                last > 0 && inner < 2 * register_lanes && nest.indirect_loops() >> (last - 1) == 0
            })
            .and_then(|inner| {
                let rows = (1..=register_lanes)
                    .find(|rows| (rows * inner).is_multiple_of(register_lanes))?;
                let needed = rows * inner / register_lanes;
                let length = (rows * (registers / needed).max(1))
                    .min(extent(last - 1).unwrap_or(usize::MAX));
                (needed <= MAX_PACKED_REGISTERS).then_some(Lanes {
                    level: last - 1,
                    length,
                    packed: Some(inner),
                })
            });
        let length = match extent(last) {
            Some(extent) if extent <= registers * register_lanes => extent,
            // The widest block whose overlap with the one before wastes little.
            Some(extent) => {
                let work =
                    |length: &usize| extent.div_ceil(*length) * (length + register_lanes / 4);
                (registers.div_ceil(2)..=registers)
                    .rev()
                    .map(|count| count * register_lanes)
                    .min_by_key(work)
                    .unwrap_or(register_lanes)
            }
            None if last == 0 => registers * register_lanes,
            None => registers.min(2) * register_lanes,
        };
        Self {
            nest,
            architecture,
            lanes: packed.unwrap_or(Lanes { level: last, length, packed: None }),
            register_lanes,
        }
    }

    /// The iterations of the innermost loop in one block.
    pub fn block_length(&self) -> usize {
        self.lanes.length
    }

    /// `rows_are_long` promises that a dynamic row holds at least one block.
    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>, rows_are_long: bool) {
        let Self { nest, lanes, .. } = *self;
        let (extent, block) = (nest.extents[lanes.level], lanes.length as i64);
        let tile = block * TILE_ELEMENTS.div_ceil(lanes.count()) as i64;
        // The last tile of a row takes the remainder, so that no tile is shorter than a block.
        let tiles = host.max(host.divide(extent, tile), host.min(extent, 1));
        let (units, count) = units_of(host, &nest.extents[..lanes.level], tiles);
        let unit_elements = host
            .multiply(host.divide(extent, host.max(tiles, 1)), lanes.packed.unwrap_or(1) as i64);
        let grain = host
            .divide_up(nest.elements_per_grain(self.register_lanes), host.max(unit_elements, 1));
        let streaming_veto = self.streaming_veto(host);
        let outputs: Vec<_> = nest.outputs().map(|output| nest.accesses[output].buffer).collect();
        launcher.launch(host, count, grain, &outputs, |builder, range| {
            let streaming = streaming_veto.map(|veto| {
                let address = builder.value(
                    "memref.extract_aligned_pointer_as_index",
                    &[outputs[0]],
                    builder.context().index(),
                );
                Streaming { address: address.into(), veto }
            });
            Scope::root(nest, builder).walk(
                builder,
                0,
                &units,
                range,
                &|builder, scope, [begin, end]| {
                    let last_tile = || {
                        builder.choose(
                            builder.test(end, Eq, tiles),
                            extent,
                            builder.multiply(end, tile),
                        )
                    };
                    let row = if tiles == Index::Static(1) {
                        [Index::Static(0), extent]
                    } else {
                        [builder.multiply(begin, tile), last_tile()]
                    };
                    if extent.as_static().is_some() || rows_are_long {
                        return self.blocks(builder, scope, row, streaming);
                    }
                    builder.either(
                        builder.test(extent, Sge, block),
                        |builder| self.blocks(builder, scope, row, streaming),
                        |builder| self.short_row(builder, scope, row),
                    );
                },
            );
            if streaming.is_some() {
                let sequentially_consistent = builder.context().integer(64).integer_attr(7);
                builder.op("llvm.fence").attribute("ordering", sequentially_consistent).build();
            }
        });
    }

    fn element_bytes(&self, access: usize) -> i64 {
        self.nest.accesses[access]
            .buffer
            .ty()
            .element()
            .bits()
            .map_or(8, |bits| i64::from(bits) / 8)
    }

    /// The alignment that a streaming store of one block needs.
    fn streaming_alignment(&self) -> i64 {
        let block_bytes = self.lanes.count() as i64 * self.element_bytes(self.nest.first_output);
        (1 << block_bytes.trailing_zeros()).min(self.architecture.vector_bytes() as i64)
    }

    /// `None` if the kernel never streams; else see [`Streaming::veto`].
    fn streaming_veto(&self, host: &Builder<'a>) -> Option<Index<'a>> {
        let nest = self.nest;
        if nest.outputs().len() > 1
            || !self.architecture.has_streaming_stores()
            || self.streaming_alignment() < 32
        {
            return None;
        }
        let bytes =
            |extents| host.multiply(host.product(extents), self.element_bytes(nest.first_output));
        let (total, row) = (bytes(&nest.extents), bytes(&nest.extents[self.lanes.level..]));
        let is_below = |value, limit: i64| host.min(host.max(host.subtract(limit, value), 0), 1);
        let is_ragged =
            host.min(is_below(row, STREAMING_ROW_BYTES), host.mask(row, CACHE_LINE - 1));
        Some(host.max(is_below(total, STREAMING_BYTES), is_ragged))
            .filter(|&veto| veto != Index::Static(1))
    }

    fn blocks(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        [begin, end]: [Index<'a>; 2],
        streaming: Option<Streaming<'a>>,
    ) {
        let Self { nest, lanes, .. } = *self;
        let (scope, block, output) =
            (lanes.hoist(builder, scope), lanes.length as i64, nest.first_output);
        let byte_address = |builder: &Builder<'a>, streaming: Streaming<'a>, offset| {
            builder.add(streaming.address, builder.multiply(offset, self.element_bytes(output)))
        };
        // Blocks are laid from the cache line before the row's start, so all but the ends are aligned.
        let is_short = nest.extents[lanes.level]
            .as_static()
            .is_some_and(|extent| extent * self.element_bytes(output) < STREAMING_ROW_BYTES);
        let lead = streaming.filter(|_| lanes.packed.is_none() && !is_short).map_or(
            Index::Static(0),
            |streaming| {
                let misalignment = builder.mask(
                    byte_address(builder, streaming, builder.add(scope.offsets[output], begin)),
                    self.streaming_alignment() - 1,
                );
                builder.multiply(
                    builder.divide(misalignment, self.element_bytes(output)),
                    builder.subtract(1, streaming.veto),
                )
            },
        );
        let divides = lead == Index::Static(0)
            && nest.extents[lanes.level].as_static().is_some_and(|extent| extent % block == 0);
        let last = builder.subtract(end, block);
        builder.for_loop(
            [builder.subtract(begin, lead), end, Index::Static(block)],
            |builder, start| {
                let start =
                    if lead == Index::Static(0) { start } else { builder.max(start, begin) };
                let scope = lanes.enter(
                    builder,
                    &scope,
                    if divides { start } else { builder.min(start, last) },
                );
                for position in nest.outputs() {
                    let (access, offset) = (&nest.accesses[position], scope.offsets[position]);
                    let value = builder.splat(scope.value(access.node), lanes.count());
                    let Some(streaming) = streaming else {
                        builder.store(value, access.buffer, offset);
                        continue;
                    };
                    let misalignment = builder.add(
                        builder.mask(
                            byte_address(builder, streaming, offset),
                            self.streaming_alignment() - 1,
                        ),
                        streaming.veto,
                    );
                    let around_cache = |builder: &Builder<'a>| {
                        self.prefetch(builder, &scope);
                        store_around_cache(
                            builder,
                            value,
                            access.buffer,
                            offset,
                            self.streaming_alignment(),
                        );
                    };
                    builder.either(builder.test(misalignment, Eq, 0), around_cache, |builder| {
                        builder.store(value, access.buffer, offset)
                    });
                }
            },
        );
    }

    /// Asks for the inputs that are laid out like the output, some way ahead.
    fn prefetch(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>) {
        let (context, nest) = (builder.context(), self.nest);
        let is_streamed = |&position: &usize| {
            nest.accesses[position].steps == nest.accesses[nest.first_output].steps
        };
        for position in (0..nest.first_output).filter(is_streamed) {
            let bytes = self.element_bytes(position);
            for ahead in (0..self.lanes.count() as i64 * bytes).step_by(CACHE_LINE as usize) {
                let offset = builder.materialize(
                    builder.add(scope.offsets[position], (PREFETCH_BYTES + ahead) / bytes),
                );
                (builder.op("memref.prefetch").operands([nest.accesses[position].buffer, offset]))
                    .attribute("isWrite", context.bool_attr(false))
                    .attribute("localityHint", context.integer(32).integer_attr(3))
                    .attribute("isDataCache", context.bool_attr(true))
                    .build();
            }
        }
    }

    fn short_row(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        [begin, end]: [Index<'a>; 2],
    ) {
        let level = self.lanes.level;
        builder.for_loop([begin, end, Index::Static(1)], |builder, index| {
            let scope = scope.enter(builder, level, index);
            match self.lanes.packed {
                None => scope.store_scalars(builder),
                Some(inner) => builder
                    .for_loop([0, inner as i64, 1].map(Index::Static), |builder, index| {
                        scope.enter(builder, level + 1, index).store_scalars(builder)
                    }),
            }
        });
    }
}

fn store_around_cache<'a>(
    builder: &Builder<'a>,
    value: Value<'a>,
    buffer: Value<'a>,
    offset: Index<'a>,
    alignment: i64,
) {
    let context = builder.context();
    // One store per register: LLVM drops the hint from the pieces of a vector of odd length.
    let lanes = (alignment * 8 / i64::from(value.ty().element().bits().unwrap_or(64))) as usize;
    for start in (0..crate::emit::lanes_of(value.ty()).unwrap_or(0)).step_by(lanes) {
        (builder.op("vector.store").operands([
            builder.slice(value, start, lanes),
            buffer,
            builder.materialize(builder.add(offset, start as i64)),
        ]))
        .attribute("nontemporal", context.bool_attr(true))
        .attribute("alignment", context.integer(64).integer_attr(alignment))
        .build();
    }
}
