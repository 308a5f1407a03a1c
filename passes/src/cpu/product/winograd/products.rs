//! The kernel that multiplies at each point, turns the products back into pixels, and runs the
//! epilogue.

use super::grid::Grid;
use super::{Band, PADDING, Schedule};
use crate::cpu::launch::{Launcher, stack_buffer};
use crate::cpu::product::blocks::Blocks;
use crate::cpu::product::{VECTOR_PRODUCTS_PER_GRAIN, prefetch, prefetch_row};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;

/// The products of a chunk of patches at all points, in vectors. They lie on the stack.
const CHUNK_VECTORS: usize = 4608;

impl<'a> Schedule<'a, '_> {
    pub(super) fn launch_products(
        &self,
        band: Band<'a>,
        filters: Value<'a>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let Self { nest, tile, columns, channels, .. } = *self;
        let (height, width, points) = (tile.rows as i64, tile.width() as i64, self.points());
        let per_tile = points as usize * tile.rows * tile.vectors;
        let max_tiles = (CHUNK_VECTORS / per_tile).max(1) as i64;
        let blocks =
            Blocks::new(host, [band.count, band.capacity], (tile, columns), max_tiles, true);
        let grain = host.divide_up(VECTOR_PRODUCTS_PER_GRAIN, per_tile as i64 * channels);
        let patches = band.count.as_static().map_or(band.capacity, Index::Static);
        let work = host.product(&[patches, columns.count, (points * channels).into()]);
        launcher.launch_product(
            host,
            work,
            blocks.units(host),
            grain,
            &nest.written(),
            |builder, range| {
                let (root, patch_stride) = (Scope::root(nest, builder), points * width + PADDING);
                let length = (blocks.most_tiles * height * patch_stride) as usize;
                let products =
                    stack_buffer(launcher.rewriter, builder.block(), tile.element, length);
                blocks.for_each(builder, range, |builder, block| {
                    let [begin, end] = block.own_tiles;
                    builder.repeat(points.into(), |builder, point| {
                        let slab = builder.add(builder.multiply(block.panel, points), point);
                        builder.for_loop([begin, end, 1.into()], |builder, own| {
                            let patch = builder.multiply(
                                builder.add(block.first_tile, own),
                                height * self.patch_stride(),
                            );
                            let first = builder.add(patch, builder.multiply(point, channels));
                            let share = (own, builder.divide_up(width, blocks.chunk_tiles));
                            let sums = self.multiply(
                                builder,
                                (band.inputs, first),
                                (filters, slab),
                                share,
                            );
                            let first = builder.add(
                                builder.multiply(own, height * patch_stride),
                                builder.multiply(point, width),
                            );
                            let places = tile.offsets(builder, first, patch_stride as usize);
                            for (sum, place) in sums.into_iter().zip(places) {
                                builder.store(sum, products, place);
                            }
                        });
                    });
                    let first_patch = builder.multiply(block.first_tile, height);
                    let [begin, end] = block.own_tiles.map(|own| builder.multiply(own, height));
                    let end = builder.min(end, builder.subtract(band.count, first_patch));
                    builder.for_loop([begin, end, 1.into()], |builder, own| {
                        let grid = Grid {
                            buffer: products,
                            first: builder.multiply(own, patch_stride),
                            strides: [self.transform.points() as i64 * width, width]
                                .map(Index::Static),
                        };
                        let patch = builder.add(band.first, builder.add(first_patch, own));
                        let column = columns.first(builder, block.panel);
                        self.finish(builder, &root, patch, column, grid, launcher.rewriter);
                    });
                });
            },
        );
    }

    /// One tile's sums at one point. The tile also asks for its share of the next point's filters,
    /// `pace` elements at each step.
    fn multiply(
        &self,
        builder: &Builder<'a>,
        (inputs, first): (Value<'a>, Index<'a>),
        (filters, slab): (Value<'a>, Index<'a>),
        (share, pace): (Index<'a>, Index<'a>),
    ) -> Vec<Value<'a>> {
        let Self { tile, channels, .. } = *self;
        let width = tile.width() as i64;
        let slab = builder.multiply(slab, channels * width);
        let ahead = builder.add(
            builder.add(slab, channels * width),
            builder.product(&[share, channels.into(), pace]),
        );
        tile.for_steps(
            builder,
            channels.into(),
            &tile.zeros(builder),
            |builder, channel, leads, sums| {
                if leads {
                    prefetch(builder, filters, builder.add(ahead, builder.multiply(channel, pace)));
                }
                let first = builder.add(first, channel);
                let left = |row: usize| {
                    builder.read(inputs, &[builder.add(first, row as i64 * self.patch_stride())])
                };
                let right = tile.load(
                    builder,
                    filters,
                    builder.add(slab, builder.multiply(channel, width)),
                );
                tile.step(builder, sums, left, &right)
            },
        )
    }

    /// Turns a patch's products into pixels, and runs the epilogue on those.
    fn finish(
        &self,
        builder: &Builder<'a>,
        root: &Scope<'a, '_>,
        patch: Index<'a>,
        column: Index<'a>,
        products: Grid<'a>,
        rewriter: &Rewriter<'a>,
    ) {
        let Self { transform, tile, .. } = *self;
        self.each_pixel(builder, root, patch, &|builder, scope, _| {
            prefetch_row(builder, scope, self.columns, column)
        });
        let (side, size, width) =
            (transform.points() as i64, transform.outputs() as i64, tile.width() as i64);
        let buffer =
            stack_buffer(rewriter, builder.block(), tile.element, (side * size * width) as usize);
        let pixels =
            Grid { buffer, first: 0.into(), strides: [size * width, width].map(Index::Static) };
        builder.for_loop([0, width, tile.lanes as i64].map(Index::Static), |builder, lane| {
            let [products, pixels] = [products, pixels]
                .map(|grid| Grid { first: builder.add(grid.first, lane), ..grid });
            let apply =
                |builder: &Builder<'a>, values: &[Value<'a>]| transform.output(builder, values);
            products.map_rows(builder, pixels, [side, side, tile.lanes as i64], apply);
            pixels.transposed().map_rows(
                builder,
                pixels.transposed(),
                [size, side, tile.lanes as i64],
                apply,
            );
        });
        self.each_pixel(builder, root, patch, &|builder, scope, [y, x]| {
            self.product.finish(
                builder,
                scope,
                (self.columns, column),
                (buffer, pixels.place(builder, y, x)),
            );
        });
    }

    /// Loops over the pixels that a patch stores. `body` also gets each one's place in the patch.
    fn each_pixel<'s>(
        &self,
        builder: &Builder<'a>,
        root: &Scope<'a, 's>,
        patch: Index<'a>,
        body: &dyn Fn(&Builder<'a>, &Scope<'a, 's>, [Index<'a>; 2]),
    ) {
        let (image, corner) = self.locate(builder, root, patch);
        let bounds = corner.map(|[stored, computed]| {
            let skipped =
                if stored == computed { 0.into() } else { builder.subtract(stored, computed) };
            [skipped, (self.transform.outputs() as i64).into(), 1.into()]
        });
        let enter = |builder: &Builder<'a>, scope: &Scope<'a, 's>, axis: usize, own| {
            scope.enter(builder, self.axes[axis].level, builder.add(corner[axis][1], own))
        };
        builder.for_loop(bounds[0], |builder, y| {
            let row = enter(builder, &image, 0, y);
            builder.for_loop(bounds[1], |builder, x| {
                body(builder, &enter(builder, &row, 1, x), [y, x])
            });
        });
    }
}
