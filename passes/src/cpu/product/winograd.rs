//! 3×3 convolutions with fewer multiplications, by Winograd's method.
//!
//! The result is cut into square patches. For a band of them at a time, one kernel transforms the
//! inputs. A second takes a matrix product at each point of the transform, turns those back into
//! pixels, and runs the epilogue.

use super::direct::even_share;
use super::transforms::{TAPS, Transform};
use super::{
    Columns, Product, Tile, VECTOR_PRODUCTS_PER_GRAIN, extent_of, locate_block, prefetch,
    prefetch_row,
};
use crate::cpu::launch::{Launcher, stack_buffer};
use crate::cpu::weights::Weights;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::Node;
use crate::kernel::nest::{Nest, flatten};
use crate::kernel::scope::{Scope, divide};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// With fewer channels or filters, the transforms cost more than they save.
const MIN_CHANNELS: i64 = 16;
/// With fewer patches, the kernel would wait for its weights, which the transform makes larger.
const MIN_PATCHES: i64 = 32;
/// The transformed inputs of a band, in elements.
const BAND_ELEMENTS: usize = 1 << 19;
/// The products of a chunk of patches at all points, in vectors. They lie on the stack.
const CHUNK_VECTORS: usize = 4608;
const MAX_TILE_ROWS: usize = 12;
/// Keeps the rows of a tile out of each other's cache sets.
const PADDING: i64 = 16;

pub struct Schedule<'a, 'n> {
    product: &'n Product<'a>,
    nest: &'n Nest<'a>,
    transform: Transform,
    input: usize,
    weight: usize,
    channels: i64,
    /// The loops over images, and then those down and across one.
    images: &'n [usize],
    axes: [Axis; 2],
    tile: Tile<'a>,
    columns: Columns<'a>,
}

#[derive(Clone, Copy)]
struct Axis {
    level: usize,
    extent: i64,
    /// In the input.
    stride: i64,
}

/// Patches that are transformed together.
#[derive(Clone, Copy)]
struct Band<'a> {
    /// For each patch and point, all channels.
    inputs: Value<'a>,
    first: Index<'a>,
    count: Index<'a>,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(
        product: &'n Product<'a>,
        nest: &'n Nest<'a>,
        architecture: Architecture,
    ) -> Option<Self> {
        let (images, &levels) = product.rows.split_last_chunk::<2>()?;
        let input = matches!(nest.kernel.nodes[product.left], Node::Read(..))
            .then(|| nest.access_of(product.left))?;
        let measure = |level: usize| {
            let stride = nest.accesses[input].steps[level].symbolic.as_static()?;
            Some(Axis { level, extent: nest.extent(level).as_static()?, stride })
        };
        let axes @ [down, across] = [measure(levels[0])?, measure(levels[1])?];
        let window = product
            .fold
            .levels
            .iter()
            .map(|&level| measure(level).map(|own| (own.extent, own.stride)));
        let channels = match window.collect::<Option<Vec<_>>>()?[..] {
            [(3, row), (run, 1)] if row == down.stride && run == 3 * across.stride => across.stride,
            [(3, row), (3, pixel), (channels, 1)]
                if [row, pixel] == [down.stride, across.stride] =>
            {
                channels
            }
            _ => return None,
        };
        let (element, filters) =
            (nest.kernel.type_of(product.left), nest.extent(product.column).as_static()?);
        let suits = product.batches.is_empty()
            && element.as_float().is_some()
            && element.bits() == Some(32)
            && channels.min(filters) >= MIN_CHANNELS
            && nest.accesses[input].indirect.iter().all(|term| nest.loops_of(term.0) == 0);
        let weight = product.weight.filter(|_| suits)?;
        // A dynamic batch counts as one image.
        let known: i64 =
            images.iter().filter_map(|&level| nest.extent(level).as_static()).product();
        let patches = |transform: Transform| {
            known * axes.map(|axis| axis.patches(transform)).iter().product::<i64>()
        };
        let transform = [Transform::F4, Transform::F2].into_iter().find(|&transform| {
            patches(transform) >= MIN_PATCHES
                && down.extent.min(across.extent) >= transform.outputs() as i64
        })?;
        let tile = Tile::choose(
            element,
            [Some(patches(transform)), Some(filters)],
            MAX_TILE_ROWS,
            architecture,
        );
        let columns = Columns::new(nest, product.column, tile);
        Some(Self {
            product,
            nest,
            transform,
            input,
            weight,
            channels,
            images,
            axes,
            tile,
            columns,
        })
    }

    fn points(&self) -> i64 {
        self.transform.points().pow(2) as i64
    }

    /// From one patch to the next in a band.
    fn patch_stride(&self) -> i64 {
        self.points() * self.channels + PADDING
    }

    pub fn launch(
        &self,
        weights: &Weights<'a, '_>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let Self { nest, tile, .. } = *self;
        let (filters, height) = (self.transform_filters(weights, host), tile.rows as i64);
        let per_image = self.axes.map(|axis| axis.patches(self.transform)).iter().product::<i64>();
        let patches = host.multiply(extent_of(nest, self.images, host), per_image);
        let tiles = host.divide_up(patches, height);
        // Every band reads all weights, so it is long enough to be worth that.
        let band_patches = (BAND_ELEMENTS as i64 / self.patch_stride()).max(2 * MIN_PATCHES);
        let band_tiles = even_share(tiles, band_patches / height);
        let per_tile = self.points() as usize * tile.rows * tile.vectors;
        let chunk_tiles = even_share(band_tiles.into(), (CHUNK_VECTORS / per_tile).max(1) as i64);
        let size = Index::Static(band_tiles * height * self.patch_stride());
        let inputs = flatten(host.allocate(tile.element, &[1.into(), size]), size, host);
        host.repeat(host.divide_up(tiles, band_tiles), |host, band| {
            let first = host.multiply(band, band_tiles * height);
            let band = Band {
                inputs,
                first,
                count: host.min(host.subtract(patches, first), band_tiles * height),
            };
            self.launch_inputs(band, host, launcher);
            self.launch_products(band, filters, [band_tiles, chunk_tiles], host, launcher);
        });
    }

    /// For each panel, point and channel, a tile's width of filters.
    fn transform_filters(&self, weights: &Weights<'a, '_>, host: &Builder<'a>) -> Value<'a> {
        let (access, columns) = (&self.nest.accesses[self.weight], self.columns);
        let origin = access.origin.as_ref().expect("it is a weight");
        let [taps, all] =
            [&self.product.fold.levels[..], &[columns.level]].map(|levels| origin.offsets(levels));
        let panels: Vec<_> = (0..all.len().div_ceil(columns.width))
            .map(|panel| columns.slice(&all, panel))
            .collect();
        let (factors, channels, width) =
            (self.transform.filter(), self.channels as usize, self.tile.width());
        let shape = [panels.len(), self.points() as usize * channels * width];
        let recipe = ("winograd", vec![factors.len(), columns.level, width]);
        weights.derive(host, access, recipe, shape, |source, panel, target| {
            let (source, target) = (source.as_chunks::<4>().0, target.as_chunks_mut::<4>().0);
            let dot = |a: &[f64; TAPS], b: [f64; TAPS]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
            for channel in 0..channels {
                for (lane, filter) in panels[panel].iter().enumerate() {
                    let tap = |y: usize, x: usize| {
                        let position =
                            origin.first + filter + taps[(y * TAPS + x) * channels + channel];
                        f64::from(f32::from_le_bytes(source[position as usize]))
                    };
                    let columns = [0, 1, 2].map(|x| [0, 1, 2].map(|y| tap(y, x)));
                    for (y, down) in factors.iter().enumerate() {
                        let row = columns.map(|column| dot(down, column));
                        for (x, across) in factors.iter().enumerate() {
                            let step = (y * factors.len() + x) * channels + channel;
                            target[step * width + lane] = (dot(across, row) as f32).to_le_bytes();
                        }
                    }
                }
            }
        })
    }

    /// The scope of a patch's image, and along each axis the first pixel that the patch stores and
    /// the first that it computes. The last patch of a row or column moves back to end with it.
    fn locate<'s>(
        &self,
        builder: &Builder<'a>,
        root: &Scope<'a, 's>,
        patch: Index<'a>,
    ) -> (Scope<'a, 's>, [[Index<'a>; 2]; 2]) {
        let size = self.transform.outputs() as i64;
        let (rest, x) = divide(builder, patch, self.axes[1].patches(self.transform).into());
        let (image, y) = divide(builder, rest, self.axes[0].patches(self.transform).into());
        let corner = [(y, self.axes[0]), (x, self.axes[1])].map(|(patch, axis)| {
            let first = builder.multiply(patch, size);
            [
                first,
                if axis.extent % size == 0 {
                    first
                } else {
                    builder.min(first, axis.extent - size)
                },
            ]
        });
        (root.enter_all(builder, self.images, image), corner)
    }

    /// A unit of work is a patch. Those that fill up the last tile repeat the band's last.
    fn launch_inputs(&self, band: Band<'a>, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        const VECTORS_PER_GRAIN: i64 = 2000;
        let Self { nest, transform, channels, tile, axes: [down, across], .. } = *self;
        let (source, side) = (nest.accesses[self.input].buffer, transform.points() as i64);
        let lanes = tile.lanes as i64;
        let count = host.multiply(host.divide_up(band.count, tile.rows as i64), tile.rows as i64);
        let grain = host.divide_up(VECTORS_PER_GRAIN * lanes, self.points() * channels);
        launcher.launch(host, count, grain, &[band.inputs], |builder, [begin, end]| {
            let root = Scope::root(nest, builder);
            let half = stack_buffer(
                launcher.rewriter,
                builder.block(),
                tile.element,
                (self.points() * lanes) as usize,
            );
            builder.for_loop([begin, end, 1.into()], |builder, patch| {
                let own =
                    builder.add(band.first, builder.min(patch, builder.subtract(band.count, 1)));
                let (scope, [[_, y], [_, x]]) = self.locate(builder, &root, own);
                let pixel = builder
                    .add(builder.multiply(y, down.stride), builder.multiply(x, across.stride));
                let corner = builder.add(scope.offsets[self.input], pixel);
                builder.for_loop([0, channels, lanes].map(Index::Static), |builder, channel| {
                    let channel = if channels % lanes == 0 {
                        channel
                    } else {
                        builder.min(channel, channels - lanes)
                    };
                    let target = builder.add(builder.multiply(patch, self.patch_stride()), channel);
                    let half =
                        Grid { buffer: half, first: 0.into(), strides: [side * lanes, lanes] };
                    let pixels = Grid {
                        buffer: source,
                        first: builder.add(corner, channel),
                        strides: [down.stride, across.stride],
                    };
                    let points = Grid {
                        buffer: band.inputs,
                        first: target,
                        strides: [side * channels, channels],
                    };
                    let apply = |builder: &Builder<'a>, values: &[Value<'a>]| {
                        transform.input(builder, values)
                    };
                    // The other thread read the next patch's place last, so a store would wait.
                    let next = builder.multiply(builder.add(patch, 1), self.patch_stride());
                    let share = builder.add(next, builder.multiply(channel, self.points()));
                    builder.repeat(side.into(), |builder, row| {
                        let first = builder.add(share, builder.multiply(row, side * lanes));
                        for column in 0..side {
                            builder.prefetch(
                                band.inputs,
                                builder.add(first, column * lanes),
                                true,
                                3,
                            );
                        }
                    });
                    pixels.map_rows(builder, half, [side, side, lanes], apply);
                    half.transposed().map_rows(
                        builder,
                        points.transposed(),
                        [side, side, lanes],
                        apply,
                    );
                });
            });
        });
    }

    /// A unit of work is a tile of patches by one panel.
    fn launch_products(
        &self,
        band: Band<'a>,
        filters: Value<'a>,
        [band_tiles, chunk_tiles]: [i64; 2],
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let Self { nest, tile, columns, channels, .. } = *self;
        let (height, width, points) = (tile.rows as i64, tile.width() as i64, self.points());
        let (tiles, panels) = (host.divide_up(band.count, height), columns.panels(host));
        let chunks = host.divide_up(tiles, chunk_tiles);
        let grain = host
            .divide_up(VECTOR_PRODUCTS_PER_GRAIN, points * channels * height * tile.vectors as i64);
        let work = host.product(&[
            band.count.as_static().unwrap_or(band_tiles * height).into(),
            columns.count,
            (points * channels).into(),
        ]);
        // Threads then split the larger factor, and each reads only its part.
        let by_rows = i64::from(Some(band_tiles * height) > columns.count.as_static());
        let count = host.product(&[chunks, panels, chunk_tiles.into()]);
        launcher.launch_product(
            host,
            work,
            count,
            grain,
            &nest.written(),
            |builder, [begin, end]| {
                let (root, patch_stride) = (Scope::root(nest, builder), points * width + PADDING);
                let products = stack_buffer(
                    launcher.rewriter,
                    builder.block(),
                    tile.element,
                    (chunk_tiles * height * patch_stride) as usize,
                );
                let blocks = [
                    builder.divide(begin, chunk_tiles),
                    builder.divide_up(end, chunk_tiles),
                    1.into(),
                ];
                builder.for_loop(blocks, |builder, block| {
                    let [chunk, panel] =
                        locate_block(builder, block, [chunks, panels], by_rows.into());
                    let first_tile = builder.multiply(chunk, chunk_tiles);
                    let own_tiles = [begin, end].map(|unit| {
                        let own = builder
                            .max(builder.subtract(unit, builder.multiply(block, chunk_tiles)), 0);
                        builder
                            .min(builder.min(own, chunk_tiles), builder.subtract(tiles, first_tile))
                    });
                    let pace = (width + chunk_tiles - 1) / chunk_tiles;
                    builder.repeat(points.into(), |builder, point| {
                        let slab = builder.multiply(
                            builder.add(builder.multiply(panel, points), point),
                            channels * width,
                        );
                        builder.for_loop([own_tiles[0], own_tiles[1], 1.into()], |builder, own| {
                            let patch = builder.multiply(
                                builder.add(first_tile, own),
                                height * self.patch_stride(),
                            );
                            let first = builder.add(patch, builder.multiply(point, channels));
                            let ahead = builder.add(
                                builder.add(slab, channels * width),
                                builder.multiply(own, channels * pace),
                            );
                            let sums = builder.fold_loop(
                                [0, channels, 1].map(Index::Static),
                                &tile.zeros(builder),
                                |builder, channel, sums| {
                                    prefetch(
                                        builder,
                                        filters,
                                        builder.add(ahead, builder.multiply(channel, pace)),
                                    );
                                    let left = |row: usize| {
                                        builder.read(
                                            band.inputs,
                                            &[builder.add(
                                                builder.add(first, channel),
                                                row as i64 * self.patch_stride(),
                                            )],
                                        )
                                    };
                                    tile.step(
                                        builder,
                                        sums,
                                        left,
                                        (
                                            filters,
                                            builder.add(slab, builder.multiply(channel, width)),
                                        ),
                                    )
                                },
                            );
                            let first = builder.add(
                                builder.multiply(own, height * patch_stride),
                                builder.multiply(point, width),
                            );
                            for (sum, place) in sums.into_iter().zip(tile.offsets(
                                builder,
                                first,
                                patch_stride as usize,
                            )) {
                                builder.store(sum, products, place);
                            }
                        });
                    });
                    let first_patch = builder.multiply(first_tile, height);
                    let [start, end] = own_tiles.map(|own| builder.multiply(own, height));
                    let end = builder.min(end, builder.subtract(band.count, first_patch));
                    builder.for_loop([start, end, 1.into()], |builder, own| {
                        let patch = builder.add(band.first, builder.add(first_patch, own));
                        let side = self.transform.points() as i64;
                        let grid = Grid {
                            buffer: products,
                            first: builder.multiply(own, patch_stride),
                            strides: [side * width, width],
                        };
                        self.finish(
                            builder,
                            &root,
                            patch,
                            columns.first(builder, panel),
                            grid,
                            launcher.rewriter,
                        );
                    });
                });
            },
        );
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
        let pixels = Grid { buffer, first: 0.into(), strides: [size * width, width] };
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

impl Axis {
    fn patches(self, transform: Transform) -> i64 {
        (self.extent as usize).div_ceil(transform.outputs()) as i64
    }
}

/// Vectors in rows and columns.
#[derive(Clone, Copy)]
struct Grid<'a> {
    buffer: Value<'a>,
    first: Index<'a>,
    strides: [i64; 2],
}

impl<'a> Grid<'a> {
    fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    fn place(self, builder: &Builder<'a>, row: Index<'a>, column: Index<'a>) -> Index<'a> {
        let start = builder.add(self.first, builder.multiply(row, self.strides[0]));
        builder.add(start, builder.multiply(column, self.strides[1]))
    }

    /// Stores in each row of `target` what `map` makes of that row of this grid.
    fn map_rows(
        self,
        builder: &Builder<'a>,
        target: Self,
        [rows, columns, lanes]: [i64; 3],
        map: impl Fn(&Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) {
        builder.repeat(rows.into(), |builder, row| {
            let load = |column: i64| {
                builder.load(self.buffer, self.place(builder, row, column.into()), lanes as usize)
            };
            for (column, value) in
                (0..).zip(map(builder, &(0..columns).map(load).collect::<Vec<_>>()))
            {
                builder.store(
                    value,
                    target.buffer,
                    target.place(builder, row, Index::Static(column)),
                );
            }
        });
    }
}
