//! A product in blocks: a chunk of rows by one panel of columns, a slab of the sum at a time.
//!
//! A slab of the panel stays in the cache while all tiles of the chunk use it. Between slabs the
//! sums wait on the stack, and after the last each tile's epilogue runs on them.

mod block;
mod slabs;

use super::blocks::Blocks;
use super::panels::pack_weight;
use super::{Columns, Product, Tile, VECTOR_PRODUCTS_PER_GRAIN, extent_of};
use crate::cpu::launch::Launcher;
use crate::emit::{Index, IndexOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::Scope;
use crate::kernel::weights::Weights;
use crate::target::Architecture;
use block::Block;
use ferrolect_framework::prelude::*;
use slabs::Slabs;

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
