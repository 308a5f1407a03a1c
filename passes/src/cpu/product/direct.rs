//! A product in blocks: a chunk of rows by one panel of columns, a slab of the sum at a time.
//!
//! A slab of the panel stays in the cache while all tiles of the chunk use it. Between slabs the
//! sums wait on the stack, and after the last each tile's epilogue runs on them.

use super::blocks::{Blocks, even_share};
use super::panels::{Packer, pack_weight};
use super::{Columns, Product, Tile, VECTOR_PRODUCTS_PER_GRAIN, extent_of, prefetch, prefetch_row};
use crate::cpu::lanes::Lanes;
use crate::cpu::launch::{Launcher, stack_buffer};
use crate::cpu::stages::mark_independent;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Scope, divide};
use crate::kernel::weights::Weights;
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// A slab of a panel, in vectors.
const SLAB_VECTORS: usize = 4096;
/// The sums of a chunk, in vectors.
const CHUNK_VECTORS: usize = 1024;
/// Rows that are evenly spaced share one address register, and others need one each.
const MAX_SPACED_ROWS: usize = 12;
const MAX_SCATTERED_ROWS: usize = 8;
/// Where each block packs its panel, chunks shrink until there are enough blocks for threads to
/// share, but stay long enough to be worth the packing.
const FEWEST_BLOCKS: i64 = 16;
const FEWEST_PACKED_ROWS: i64 = 48;
/// The last loop of a sum is written out if it is this short.
const UNROLLED_STEPS: i64 = 4;
/// Smaller weights stay in the L2 cache.
const PREFETCHED_ELEMENTS: i64 = 64 << 10;

struct Schedule<'a, 'n> {
    product: &'n Product<'a>,
    nest: &'n Nest<'a>,
    tile: Tile<'a>,
    columns: Columns<'a>,
    rows: Index<'a>,
    blocks: Blocks<'a>,
    slabs: Slabs<'n>,
}

/// How the sum's loops are cut. A slab is one iteration of the `outer` ones, `length` of `level`,
/// and all of the `inner` ones, which have `inner_steps`.
struct Slabs<'n> {
    outer: &'n [usize],
    level: usize,
    length: i64,
    inner: &'n [usize],
    inner_steps: i64,
}

impl<'n> Slabs<'n> {
    fn new<'a>(nest: &Nest<'a>, levels: &'n [usize], max_steps: i64, host: &Builder<'a>) -> Self {
        let (mut cut, mut inner_steps) = (levels.len() - 1, 1);
        while let Some(extent) = nest.extent(levels[cut]).as_static()
            && cut > 0
            && extent <= max_steps / inner_steps
        {
            (cut, inner_steps) = (cut - 1, inner_steps * extent);
        }
        let limit = max_steps / inner_steps;
        let length = even_share(host, nest.extent(levels[cut]), limit).as_static().unwrap_or(limit);
        Self {
            outer: &levels[..cut],
            level: levels[cut],
            length,
            inner: &levels[cut + 1..],
            inner_steps,
        }
    }

    fn steps(&self) -> i64 {
        self.length * self.inner_steps
    }
}

/// One slab of one block.
struct Slab<'a, 's> {
    /// It has entered the batch, and computes nothing that needs the sum.
    scope: Scope<'a, 's>,
    /// The iteration of the outer loops, and the first and the number of those of the cut one.
    outer: Index<'a>,
    start: Index<'a>,
    count: Index<'a>,
}

/// Launches a product. Calls with too few rows for its tile take them one by one.
pub fn launch<'a>(
    product: &Product<'a>,
    nest: &Nest<'a>,
    architecture: Architecture,
    weights: &Weights<'a, '_>,
    host: &Builder<'a>,
    launcher: &Launcher<'a, '_>,
) {
    let rows = extent_of(nest, &product.rows, host);
    let is_spaced = |&level: &usize| {
        let in_sum = |read: &&Access| nest.loops_of(read.node) >> nest.extents.len() != 0;
        let mut reads = nest.accesses[..nest.first_output].iter().filter(in_sum);
        reads.all(|read| read.steps[level].value.as_static().is_some())
    };
    let is_spaced = product.rows.len() <= 1 && product.rows.iter().all(is_spaced);
    let shape = [rows.as_static(), nest.extent(product.column).as_static()];
    let max_rows = if is_spaced { MAX_SPACED_ROWS } else { MAX_SCATTERED_ROWS };
    let tile = Tile::choose(nest.kernel.type_of(product.left), shape, max_rows, architecture);
    let with = |tile| {
        move |host: &Builder<'a>| {
            Schedule::new(product, nest, tile, rows, launcher.is_inline(), host)
                .launch(weights, host, launcher)
        }
    };
    host.if_at_least(rows, tile.rows as i64, with(tile), with(Tile { rows: 1, ..tile }));
}

impl<'a, 'n> Schedule<'a, 'n> {
    /// There must be at least as many rows as the tile has. One thread does it all if `is_alone`.
    fn new(
        product: &'n Product<'a>,
        nest: &'n Nest<'a>,
        tile: Tile<'a>,
        rows: Index<'a>,
        is_alone: bool,
        host: &Builder<'a>,
    ) -> Self {
        let columns = Columns::new(nest, product.column, tile);
        let mut max_tiles = (CHUNK_VECTORS / (tile.rows * tile.vectors)) as i64;
        let tiles = host.divide_up(rows, tile.rows as i64);
        let all =
            host.product(&[extent_of(nest, &product.batches, host), columns.panels(host), tiles]);
        if let Some(all) = all.as_static().filter(|_| product.weight.is_none() && !is_alone) {
            max_tiles =
                max_tiles.min((all / FEWEST_BLOCKS).max(FEWEST_PACKED_ROWS / tile.rows as i64));
        }
        // Threads may share a block, unless each would have to pack its panel.
        let blocks =
            Blocks::new(host, [rows; 2], (tile, columns), max_tiles, product.weight.is_some());
        let slabs =
            Slabs::new(nest, &product.fold.levels, (SLAB_VECTORS / tile.vectors) as i64, host);
        Self { product, nest, tile, columns, rows, blocks, slabs }
    }

    /// The left factor's access and the elements of it in a tile, if it is large and one tile's rows
    /// are one run. The core does not see that it reads such short rows in order.
    fn streamed_left(&self) -> Option<(usize, i64)> {
        let Self { product, nest, tile, .. } = *self;
        let (&[row], &[level]) = (&product.rows[..], &product.fold.levels[..]) else { return None };
        let position = nest.read_of(product.left)?;
        let (access, depth) = (&nest.accesses[position], self.slabs.steps());
        let is_one_run = [row, level].map(|own| access.steps[own].symbolic.as_static())
            == [Some(depth), Some(1)];
        let is_large = access.size.as_static().is_none_or(|size| size >= 4 * PREFETCHED_ELEMENTS);
        (is_one_run && is_large && tile.rows > 1).then_some((position, depth * tile.rows as i64))
    }

    fn launch(&self, weights: &Weights<'a, '_>, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let Self { product, nest, tile, columns, rows, blocks, .. } = *self;
        let packed = product.weight.map(|access| {
            pack_weight(product, &nest.accesses[access], (tile, columns), weights, host)
        });
        let [batches, depth] =
            [&product.batches, &product.fold.levels].map(|levels| extent_of(nest, levels, host));
        let (count, panels) = (host.multiply(batches, blocks.units(host)), columns.panels(host));
        let per_step = Index::Static((tile.rows * tile.vectors) as i64);
        let unit_work = host.product(&[blocks.unit_tiles, per_step, depth]);
        let grain = host.divide_up(VECTOR_PRODUCTS_PER_GRAIN, host.max(unit_work, 1));
        let work = host.product(&[batches, rows, columns.count, depth]);
        launcher.launch_product(host, work, count, grain, &nest.written(), |builder, range| {
            let root = Scope::root(nest, builder);
            blocks.for_each(builder, range, |builder, block| {
                let panel = builder.add(builder.multiply(block.batch, panels), block.panel);
                let start = builder.product(&[panel, depth, (tile.width() as i64).into()]);
                let block = Block {
                    schedule: self,
                    rewriter: launcher.rewriter,
                    scope: root.enter_all(builder, &product.batches, block.batch),
                    first_column: columns.first(builder, block.panel),
                    first_tile: block.first_tile,
                    own_tiles: block.own_tiles,
                    packed: packed.map(|packed| (packed, start)),
                };
                block.compute(builder);
            });
        });
    }
}

/// A chunk of rows by one panel.
struct Block<'a, 's> {
    schedule: &'s Schedule<'a, 's>,
    rewriter: &'s Rewriter<'a>,
    scope: Scope<'a, 's>,
    first_column: Index<'a>,
    first_tile: Index<'a>,
    /// The tiles to compute, counted from the first.
    own_tiles: [Index<'a>; 2],
    /// The weight's panels, and where this one starts.
    packed: Option<(Value<'a>, Index<'a>)>,
}

impl<'a, 's> Block<'a, 's> {
    fn compute(&self, builder: &Builder<'a>) {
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

    /// Runs the slab's loops, with `scopes` entered into each. `body` gets the number of the step.
    fn steps(
        &self,
        builder: &Builder<'a>,
        slab: &Slab<'a, 's>,
        scopes: &[Scope<'a, 's>],
        carried: &[Value<'a>],
        body: &Step<'a, 's, '_>,
    ) -> Vec<Value<'a>> {
        let slabs = &self.schedule.slabs;
        let scopes: Vec<_> =
            scopes.iter().map(|scope| scope.enter_all(builder, slabs.outer, slab.outer)).collect();
        let inner = slabs
            .inner
            .iter()
            .map(|&level| (level, Index::Static(0), self.schedule.nest.extent(level)));
        let loops: Vec<_> =
            [(slabs.level, slab.start, slab.count)].into_iter().chain(inner).collect();
        run_steps(builder, &loops, &scopes, Index::Static(0), carried, body)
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
            self.steps(
                builder,
                slab,
                std::slice::from_ref(&slab.scope),
                &[],
                &|builder, scopes, step, _| {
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
        self.steps(builder, slab, &scopes, &tile.zeros(builder), &|builder, scopes, step, sums| {
            if prefetches {
                prefetch(builder, panel, builder.add(ahead, builder.multiply(step, pace)));
            }
            if let Some((buffer, next_tile)) = next_rows {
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
        })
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

type Step<'a, 's, 'f> =
    dyn Fn(&Builder<'a>, &[Scope<'a, 's>], Index<'a>, &[Value<'a>]) -> Vec<Value<'a>> + 'f;

/// Each of `loops` is a level, its first iteration and their number.
fn run_steps<'a, 's>(
    builder: &Builder<'a>,
    loops: &[(usize, Index<'a>, Index<'a>)],
    scopes: &[Scope<'a, 's>],
    step: Index<'a>,
    carried: &[Value<'a>],
    body: &Step<'a, 's, '_>,
) -> Vec<Value<'a>> {
    let Some((&(level, start, count), inner)) = loops.split_first() else {
        return body(builder, scopes, step, carried);
    };
    let iteration = |builder: &Builder<'a>, index: Index<'a>, carried: &[Value<'a>]| {
        let (step, index) =
            (builder.add(builder.multiply(step, count), index), builder.add(start, index));
        let scopes: Vec<_> =
            scopes.iter().map(|scope| scope.enter(builder, level, index)).collect();
        run_steps(builder, inner, &scopes, step, carried, body)
    };
    match count {
        Index::Static(count @ ..=UNROLLED_STEPS) if inner.is_empty() => {
            (0..count).fold(carried.to_vec(), |all, index| iteration(builder, index.into(), &all))
        }
        _ => builder.fold_loop([0.into(), count, 1.into()], carried, iteration),
    }
}
