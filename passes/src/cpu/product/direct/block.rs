//! Computes one block of a product, tile by tile.

use super::slabs::Slab;
use super::{PREFETCHED_ELEMENTS, Schedule};
use crate::cpu::lanes::Lanes;
use crate::cpu::launch::stack_buffer;
use crate::cpu::product::blocks::Blocks;
use crate::cpu::product::panels::Packer;
use crate::cpu::product::{extent_of, prefetch, prefetch_row};
use crate::cpu::stages::mark_independent;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::Access;
use crate::kernel::scope::{Scope, divide};
use ferrolect_framework::prelude::*;

/// A chunk of rows by one panel.
pub(super) struct Block<'a, 's> {
    pub schedule: &'s Schedule<'a, 's>,
    pub rewriter: &'s Rewriter<'a>,
    pub scope: Scope<'a, 's>,
    pub first_column: Index<'a>,
    pub first_tile: Index<'a>,
    /// The tiles to compute, counted from the first.
    pub own_tiles: [Index<'a>; 2],
    /// The weight's panels, and where this one starts.
    pub packed: Option<(Value<'a>, Index<'a>)>,
}

impl<'a, 's> Block<'a, 's> {
    pub fn compute(&self, builder: &Builder<'a>) {
        let Schedule { product, nest, tile, columns, blocks, ref slabs, .. } = *self.schedule;
        let (extent, width) = (nest.extent(slabs.level), tile.width() as i64);
        // An empty sum still has a slab, for its epilogue.
        let pieces = builder.max(builder.divide_up(extent, slabs.length), 1);
        let count = builder.multiply(extent_of(nest, slabs.outer, builder), pieces);
        let (is_whole, tile_elements) = (count == Index::Static(1), tile.rows * tile.width());
        let waiting = tile_elements * if is_whole { 1 } else { blocks.most_tiles as usize };
        let buffer = stack_buffer(self.rewriter, builder.block(), tile.element, waiting);
        builder.repeat(count, |builder, number| {
            let (outer, piece) = divide(builder, number, pieces);
            let start = builder.multiply(piece, slabs.length);
            let steps = match extent.as_static() {
                Some(extent) if extent % slabs.length == 0 => slabs.length.into(),
                _ => builder.min(builder.subtract(extent, start), slabs.length),
            };
            let slab =
                Slab { scope: self.scope.before(product.fold.id), outer, start, count: steps };
            let panel = match self.packed {
                Some((packed, first)) => {
                    let step = builder.add(builder.multiply(outer, extent), start);
                    (packed, builder.add(first, builder.multiply(step, slabs.inner_steps * width)))
                }
                None => (self.pack(builder, &slab), Index::Static(0)),
            };
            builder.for_loop([self.own_tiles[0], self.own_tiles[1], 1.into()], |builder, own| {
                let first = builder.multiply(own, if is_whole { 0 } else { tile_elements as i64 });
                let places = tile.offsets(builder, first, tile.width());
                let if_last = |body: &dyn Fn(&Builder<'a>)| {
                    builder.if_at_least(number, builder.subtract(count, 1), body, |_| {})
                };
                if_last(&|builder| {
                    self.each_row(builder, own, |builder, row, _| {
                        prefetch_row(builder, row, columns, self.first_column)
                    })
                });
                let sums = self.multiply(builder, &slab, own, panel);
                let store =
                    |builder: &Builder<'a>, total: &dyn Fn(Value<'a>, Index<'a>) -> Value<'a>| {
                        sums.iter().zip(&places).for_each(|(&sum, &place)| {
                            builder.store(total(sum, place), buffer, place)
                        });
                    };
                let add = |builder: &Builder<'a>| {
                    store(builder, &|sum, place| {
                        product.fold.combine(builder, builder.load(buffer, place, tile.lanes), sum)
                    });
                };
                builder.if_at_least(number, 1, add, |builder| store(builder, &|sum, _| sum));
                if_last(&|builder| {
                    self.each_row(builder, own, |builder, row, position| {
                        mark_independent(builder, self.rewriter);
                        let offset = builder.add(first, builder.multiply(position, width));
                        product.finish(
                            builder,
                            row,
                            (columns, self.first_column),
                            (buffer, offset),
                        );
                    })
                });
            });
        });
    }

    /// The first row that a tile stores, and the first that it computes. The last tile moves back.
    fn first_rows(&self, builder: &Builder<'a>, own: Index<'a>) -> [Index<'a>; 2] {
        let (rows, height) = (self.schedule.rows, self.schedule.tile.rows as i64);
        let first = builder.multiply(builder.add(self.first_tile, own), height);
        [first, builder.moved_back(first, height, rows)]
    }

    fn pack(&self, builder: &Builder<'a>, slab: &Slab<'a, 's>) -> Value<'a> {
        let Schedule { product, nest, tile, columns, ref slabs, .. } = *self.schedule;
        let panel = stack_buffer(
            self.rewriter,
            builder.block(),
            tile.element,
            slabs.steps() as usize * tile.width(),
        );
        let packer = Packer { product, tile, columns, first: self.first_column, panel };
        let by_rows = |builder: &Builder<'a>| {
            slabs.run(
                builder,
                tile,
                slab,
                std::slice::from_ref(&slab.scope),
                &[],
                &|builder, scopes, step, _, _| {
                    packer.pack_row(
                        builder,
                        &scopes[0],
                        builder.multiply(step, tile.width() as i64),
                    );
                    Vec::new()
                },
            );
        };
        match packer.transposed_access(nest) {
            Some(access) => {
                let slack = [(slab.count, tile.lanes), (columns.count, tile.width())]
                    .map(|(extent, needed)| builder.subtract(extent, needed as i64));
                let by_squares = |builder: &Builder<'a>| {
                    packer.pack_squares(builder, &slab.scope, access, [slab.start, slab.count])
                };
                builder.if_at_least(builder.min(slack[0], slack[1]), 0, by_squares, by_rows);
            }
            None => by_rows(builder),
        }
        panel
    }

    /// One tile's sums over one slab.
    fn multiply(
        &self,
        builder: &Builder<'a>,
        slab: &Slab<'a, 's>,
        own: Index<'a>,
        (panel, first): (Value<'a>, Index<'a>),
    ) -> Vec<Value<'a>> {
        let Schedule { product, nest, tile, blocks: Blocks { chunk_tiles, .. }, ref slabs, .. } =
            *self.schedule;
        let ([_, first_row], width) = (self.first_rows(builder, own), tile.width() as i64);
        let enter_row =
            |row: i64| slab.scope.enter_all(builder, &product.rows, builder.add(first_row, row));
        let scopes: Vec<_> = (0..tile.rows as i64).map(enter_row).collect();
        // Each tile of the chunk asks for its share of the next slab.
        let is_large = product.weight.is_some_and(|access| {
            nest.accesses[access].size.as_static() >= Some(PREFETCHED_ELEMENTS)
        });
        let line = tile.lanes as i64;
        let pace = builder.min(builder.divide_up(width, chunk_tiles), line);
        let prefetches = is_large
            && tile.rows > 1
            && chunk_tiles.as_static().is_none_or(|tiles| tiles * line >= width);
        let next = builder.add(first, builder.multiply(slab.count, slabs.inner_steps * width));
        let ahead = builder.add(next, builder.product(&[own, slabs.steps().into(), pace]));
        let computed = self.compute_left(builder, slab, first_row);
        let next_rows = self.schedule.streamed_left().map(|(access, tile_size)| {
            (nest.accesses[access].buffer, builder.add(scopes[0].offsets[access], tile_size))
        });
        slabs.run(
            builder,
            tile,
            slab,
            &scopes,
            &tile.zeros(builder),
            &|builder, scopes, step, leads, sums| {
                if prefetches && leads {
                    prefetch(builder, panel, builder.add(ahead, builder.multiply(step, pace)));
                }
                if let Some((buffer, next_tile)) = next_rows.filter(|_| leads) {
                    prefetch(
                        builder,
                        buffer,
                        builder.add(next_tile, builder.multiply(step, tile.rows as i64)),
                    );
                }
                let mut right =
                    tile.load(builder, panel, builder.add(first, builder.multiply(step, width)));
                if product.weight.is_some() && nest.read_of(product.right).is_none() {
                    right = right
                        .into_iter()
                        .map(|own| slab.scope.compute(builder, product.right, &[own]))
                        .collect();
                }
                let left = |row: usize| match computed {
                    Some(buffer) => {
                        builder.read(buffer, &[builder.add(step, row as i64 * slabs.length)])
                    }
                    None => scopes[row].value(product.left),
                };
                tile.step(builder, sums, left, &right)
            },
        )
    }

    /// A tile's left factors for a slab, row by row, if they take work that vectors can do.
    fn compute_left(
        &self,
        builder: &Builder<'a>,
        slab: &Slab<'a, 's>,
        first_row: Index<'a>,
    ) -> Option<Value<'a>> {
        let Schedule { product, nest, tile, ref slabs, .. } = *self.schedule;
        let (&[level], lanes) = (&product.fold.levels[..], tile.lanes as i64) else { return None };
        let depth = nest.extent(level).as_static()?;
        let is_along = |read: &Access| {
            nest.loops_of(read.node) >> product.column & 1 == 1
                || matches!(read.steps[level].symbolic.as_static(), Some(0 | 1))
        };
        let suits = nest.read_of(product.left).is_none()
            && (depth - 1) % slabs.length + 1 >= lanes
            && nest.indirect_loops() >> level == 0
            && nest.accesses[..nest.first_output].iter().all(is_along);
        suits.then(|| {
            let buffer = stack_buffer(
                self.rewriter,
                builder.block(),
                tile.element,
                tile.rows * slabs.length as usize,
            );
            builder.repeat((tile.rows as i64).into(), |builder, row| {
                let scope =
                    slab.scope.enter_all(builder, &product.rows, builder.add(first_row, row));
                builder.for_loop([0.into(), slab.count, lanes.into()], |builder, step| {
                    let step = builder.moved_back(step, lanes, slab.count);
                    let scope = Lanes::along(level, tile.lanes).enter(
                        builder,
                        &scope,
                        builder.add(slab.start, step),
                    );
                    let place = builder.add(builder.multiply(row, slabs.length), step);
                    builder.store(
                        builder.splat(scope.value(product.left), tile.lanes),
                        buffer,
                        place,
                    );
                });
            });
            buffer
        })
    }

    /// Loops over the rows that a tile stores. `body` also gets each one's position in the tile.
    fn each_row(
        &self,
        builder: &Builder<'a>,
        own: Index<'a>,
        body: impl FnOnce(&Builder<'a>, &Scope<'a, 's>, Index<'a>),
    ) {
        let Schedule { product, tile, rows, .. } = *self.schedule;
        let [stored, computed] = self.first_rows(builder, own);
        let end = builder.min(builder.add(stored, tile.rows as i64), rows);
        builder.for_loop([stored, end, 1.into()], |builder, row| {
            body(
                builder,
                &self.scope.enter_all(builder, &product.rows, row),
                builder.subtract(row, computed),
            );
        });
    }
}
