//! The schedule for kernels that run straight along their innermost loop.
//!
//! There is no tail loop and no mask: the last block of a row is moved back to end with the row,
//! and computes a few elements again. Only a dynamic row shorter than a block takes another path.

use super::lanes::Block;
use super::launch::Launcher;
use super::patterns::Patterns;
use super::reduce::Along;
use super::stages::mark_independent;
use super::traffic::Traffic;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::Nest;
use crate::kernel::scope::{Scope, units_of};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Sge, Ult};

/// About how many elements of a row make one unit of work.
const TILE_ELEMENTS: usize = 1024;
/// The most instructions in a body that is unrolled rather than staged.
const SHORT_BODY: usize = 16;
/// The most registers in a block that holds whole short rows.
const MAX_PACKED_REGISTERS: usize = 7;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    architecture: Architecture,
    block: Block,
    register_lanes: usize,
    /// If the last two loops run as one.
    patterns: Option<Patterns<'a, 'n>>,
}

/// Long bodies are staged later, which overlaps their iterations better than unrolling can.
/// AVX-512 has the registers for both.
pub fn registers_per_block(cost: usize, architecture: Architecture) -> usize {
    if cost <= SHORT_BODY || architecture == Architecture::Avx512 { 4 } else { 2 }
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Self {
        let last = nest.extents.len() - 1;
        let is_vector = |id| {
            nest.loops_of(id) >> last.saturating_sub(1) != 0 && !nest.kernel.type_of(id).is_index()
        };
        let register_lanes = architecture.vector_bytes() / nest.widest_bytes(is_vector);
        let registers = registers_per_block(nest.kernel.cost(), architecture);
        let extent = |level: usize| nest.extents[level].as_static().map(|extent| extent as usize);
        let is_packable = |&inner: &usize| {
            last > 0
                && inner < 2 * register_lanes
                && nest.indirect_loops() >> (last - 1) == 0
                && nest.row_level().is_none()
                && nest.is_dense_from(last - 1)
        };
        let packed = extent(last).filter(is_packable).and_then(|inner| {
            let rows =
                (1..=register_lanes).find(|rows| (rows * inner).is_multiple_of(register_lanes))?;
            let needed = rows * inner / register_lanes;
            let length =
                (rows * (registers / needed).max(1)).min(extent(last - 1).unwrap_or(usize::MAX));
            (needed <= MAX_PACKED_REGISTERS).then_some(Block {
                level: last - 1,
                length,
                packed: Some(inner),
            })
        });
        let (wide, narrow) = (registers * register_lanes, 2 * register_lanes);
        let length = match extent(last) {
            Some(extent) if extent <= wide => extent,
            // The wide block, unless the overlap at the end of a row wastes more than it gains.
            Some(extent)
                if 15 * extent.next_multiple_of(wide) > 16 * extent.next_multiple_of(narrow) =>
            {
                narrow
            }
            None if last > 0 => narrow,
            _ => wide,
        };
        Self {
            nest,
            architecture,
            block: packed.unwrap_or(Block { level: last, length, packed: None }),
            register_lanes,
            patterns: None,
        }
    }

    /// A stream that runs across the ends of rows, with a flag for the calls that suit it.
    pub fn across_rows(&self, host: &Builder<'a>) -> Option<(Self, Index<'a>)> {
        let length =
            registers_per_block(self.nest.kernel.cost(), self.architecture) * self.register_lanes;
        let patterns = Patterns::find(self.nest, length, self.register_lanes, host)
            .filter(|_| self.block.packed.is_none())?;
        let (block, suits) = (Block { length, ..self.block }, patterns.suit);
        Some((Self { block, patterns: Some(patterns), ..*self }, suits))
    }

    /// The first of the loops that blocks run along.
    fn first_level(&self) -> usize {
        self.patterns.as_ref().map_or(self.block.level, |patterns| patterns.level)
    }

    /// The iterations that blocks cover.
    fn extent(&self, builder: &Builder<'a>) -> Index<'a> {
        builder.product(&self.nest.extents[self.first_level()..=self.block.level])
    }

    /// The iterations of the innermost loop in one block.
    pub fn block_length(&self) -> usize {
        self.block.length
    }

    /// What computes the reductions of its rows.
    pub fn along(&self) -> Along {
        Along { register_lanes: self.register_lanes, architecture: self.architecture }
    }

    pub fn register_lanes(&self) -> usize {
        self.register_lanes
    }

    pub fn traffic<'t>(
        &self,
        host: &Builder<'a>,
        launcher: &Launcher<'a, 't>,
        rows_are_pixels: bool,
    ) -> Traffic<'a, 't>
    where
        'n: 't,
    {
        Traffic::choose(
            self.nest,
            self.block,
            host.product(&self.nest.extents[self.first_level()..]),
            rows_are_pixels,
            self.architecture,
            host,
            launcher.rewriter,
        )
    }

    /// `rows_are_pixels` promises many rows, each of at least one block.
    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>, rows_are_pixels: bool) {
        let (nest, traffic) = (self.nest, self.traffic(host, launcher, rows_are_pixels));
        let launch = |host: &Builder<'a>, traffic| {
            self.launch_with(host, launcher, rows_are_pixels, &traffic)
        };
        // A short body would spend much of its time on asking whether the tensors are large.
        match traffic.undecided().filter(|_| nest.kernel.cost() <= SHORT_BODY) {
            Some(veto) => host.either(
                host.test(veto, Eq, 0),
                |host| launch(host, traffic.decided(true)),
                |host| launch(host, traffic.decided(false)),
            ),
            None => launch(host, traffic),
        }
    }

    fn launch_with(
        &self,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
        rows_are_pixels: bool,
        traffic: &Traffic<'a, '_>,
    ) {
        let Self { nest, block, .. } = *self;
        let (extent, length) = (self.extent(host), block.length as i64);
        let terms = nest.terms_per_element();
        let tile =
            length * TILE_ELEMENTS.div_ceil(block.elements().saturating_mul(terms as usize)) as i64;
        // The last tile of a row takes the remainder, so that no tile is shorter than a block.
        let tiles = if rows_are_pixels {
            Index::Static(1)
        } else {
            host.max(host.divide(extent, tile), host.min(extent, 1))
        };
        let (units, count) = units_of(host, &nest.extents[..self.first_level()], tiles);
        let unit_elements = host
            .multiply(host.divide(extent, host.max(tiles, 1)), block.packed.unwrap_or(1) as i64);
        // A thread takes whole rows if they are reduced.
        let together = match nest.row_level() {
            Some(level) => level.checked_sub(1).map_or(host.max(count, 1), |outer| units[outer]),
            None => Index::Static(1),
        };
        let work = host.product(&[unit_elements, together, terms.into()]);
        let grain = host.divide_up(nest.elements_per_grain(self.register_lanes), host.max(work, 1));
        let along = self.along();
        let count = host.divide(count, host.max(together, 1));
        launcher.launch(host, count, grain, &nest.written(), |builder, range| {
            Scope::reducing(nest, Some(&along), builder).walk(
                builder,
                0,
                &units,
                range.map(|bound| builder.multiply(bound, together)),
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
                    let blocks =
                        |builder: &Builder<'a>| self.blocks(builder, scope, row, traffic, launcher);
                    if extent.as_static().is_some() || rows_are_pixels || self.patterns.is_some() {
                        return blocks(builder);
                    }
                    builder.either(builder.test(extent, Sge, length), blocks, |builder| {
                        self.short_row(builder, scope, row)
                    });
                },
            );
            traffic.finish(builder);
        });
    }

    /// Computes a part of a row, which is at least a block long.
    pub fn blocks<'s>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 's>,
        [begin, end]: [Index<'a>; 2],
        traffic: &Traffic<'a, '_>,
        launcher: &Launcher<'a, '_>,
    ) {
        let Self { nest, block, .. } = *self;
        let length = block.length as i64;
        let vectors: Vec<_> =
            block.vectors().into_iter().map(|lanes| (lanes, lanes.hoist(builder, scope))).collect();
        let patterns = (self.patterns.as_ref())
            .map(|patterns| (patterns, patterns.lay_out(builder, scope, launcher.rewriter)));
        let lead = traffic.lead(builder, builder.add(scope.offsets[nest.first_output], begin));
        let divides = lead == Index::Static(0)
            && self.extent(builder).as_static().is_some_and(|extent| extent % length == 0);
        let last = builder.subtract(end, length);
        let inner_starts =
            traffic.if_realigned(builder, || builder.subtract(last, builder.subtract(begin, 1)));
        builder.for_loop(
            [builder.subtract(begin, lead), end, Index::Static(length)],
            |builder, laid| {
                mark_independent(builder, launcher.rewriter);
                let moved = |builder: &Builder<'a>| {
                    let start =
                        if lead == Index::Static(0) { laid } else { builder.max(laid, begin) };
                    if divides { start } else { builder.min(start, last) }
                };
                let start = moved(builder);
                let prepared = |hoisted: &Scope<'a, 's>| match &patterns {
                    Some((patterns, buffers)) => patterns.read(builder, hoisted, buffers, start),
                    None => hoisted.clone(),
                };
                let scopes: Vec<_> = vectors
                    .iter()
                    .map(|(lanes, hoisted)| {
                        (lanes, lanes.enter(builder, &prepared(hoisted), start))
                    })
                    .collect();
                let unmoved = scope.advanced(builder, block.level, laid);
                traffic.prefetch(builder, &unmoved);
                let own = |builder: &Builder<'a>| {
                    let bounds =
                        [builder.max(laid, begin), builder.min(builder.add(laid, length), end)];
                    bounds.map(|bound| {
                        builder.multiply(
                            builder.subtract(bound, moved(builder)),
                            block.packed.unwrap_or(1) as i64,
                        )
                    })
                };
                for output in nest.outputs() {
                    let value = |scope: &Scope<'a, '_>| scope.value(nest.accesses[output].node);
                    let values: Vec<_> = (scopes.iter())
                        .map(|(lanes, scope)| {
                            (lanes.first, builder.splat(value(scope), lanes.count))
                        })
                        .collect();
                    let store = |builder: &Builder<'a>| {
                        traffic.store(
                            builder,
                            output,
                            scope.advanced(builder, block.level, moved(builder)).offsets[output],
                            &values,
                            own,
                        )
                    };
                    match inner_starts {
                        // One test, which spares all but a row's ends the arithmetic of moving.
                        Some(count) => builder.either(
                            builder.test(builder.subtract(laid, begin), Ult, count),
                            |builder| {
                                traffic.store_lines(builder, unmoved.offsets[output], &values)
                            },
                            store,
                        ),
                        None => store(builder),
                    }
                }
            },
        );
    }

    fn short_row(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        [begin, end]: [Index<'a>; 2],
    ) {
        let level = self.block.level;
        builder.for_loop([begin, end, Index::Static(1)], |builder, index| {
            let scope = scope.enter(builder, level, index);
            let Some(inner) = self.block.packed else { return scope.store_scalars(builder) };
            builder.for_loop([0, inner as i64, 1].map(Index::Static), |builder, index| {
                scope.enter(builder, level + 1, index).store_scalars(builder)
            });
        });
    }
}
