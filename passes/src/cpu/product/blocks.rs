//! Cuts a product's result into blocks, each a chunk of tiles by one panel, and those into the
//! units of work that threads share.

use super::{Columns, Tile};
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::scope::divide;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Sgt;

#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    tiles: Index<'a>,
    chunks: Index<'a>,
    panels: Index<'a>,
    pub chunk_tiles: Index<'a>,
    /// A bound on `chunk_tiles`.
    pub most_tiles: i64,
    /// The tiles in a unit, and the units in a block.
    pub unit_tiles: Index<'a>,
    block_units: Index<'a>,
    /// How many more rows than columns there are. Consecutive blocks share their part of the larger
    /// factor, so that each thread reads only some of it.
    surplus: Index<'a>,
}

pub struct Block<'a> {
    pub batch: Index<'a>,
    pub panel: Index<'a>,
    pub first_tile: Index<'a>,
    /// The tiles to compute, counted from the first.
    pub own_tiles: [Index<'a>; 2],
}

impl<'a> Blocks<'a> {
    /// Chunks are made to divide `typical` rows evenly. Threads may share a block if `is_shared`.
    pub fn new(
        host: &Builder<'a>,
        [rows, typical]: [Index<'a>; 2],
        (tile, columns): (Tile<'a>, Columns<'a>),
        max_tiles: i64,
        is_shared: bool,
    ) -> Self {
        let [tiles, typical_tiles] =
            [rows, typical].map(|own| host.divide_up(own, tile.rows as i64));
        let chunk_tiles = even_share(host, typical_tiles, max_tiles);
        let [unit_tiles, block_units] =
            if is_shared { [1.into(), chunk_tiles] } else { [chunk_tiles, 1.into()] };
        Self {
            tiles,
            chunks: host.divide_up(tiles, chunk_tiles),
            panels: columns.panels(host),
            chunk_tiles,
            most_tiles: chunk_tiles.as_static().unwrap_or(max_tiles),
            unit_tiles,
            block_units,
            surplus: host.subtract(typical, columns.count),
        }
    }

    /// The units of one batch.
    pub fn units(&self, host: &Builder<'a>) -> Index<'a> {
        host.product(&[self.chunks, self.panels, self.block_units])
    }

    /// Runs `body` for each block that a range of units touches.
    pub fn for_each(
        &self,
        builder: &Builder<'a>,
        range @ [begin, end]: [Index<'a>; 2],
        body: impl FnOnce(&Builder<'a>, Block<'a>),
    ) {
        let Self { chunks, panels, block_units, .. } = *self;
        let all =
            [builder.divide(begin, block_units), builder.divide_up(end, block_units), 1.into()];
        builder.for_loop(all, |builder, block| {
            let pick = |by_rows: Index<'a>, by_columns: Index<'a>| match self.surplus {
                Index::Static(1..) => by_rows,
                Index::Static(_) => by_columns,
                surplus => builder.choose(builder.test(surplus, Sgt, 0), by_rows, by_columns),
            };
            let (batch, rest) = divide(builder, block, builder.multiply(chunks, panels));
            let (outer, inner) = divide(builder, rest, pick(panels, chunks));
            let first_tile = builder.multiply(pick(outer, inner), self.chunk_tiles);
            let own_tiles = range.map(|unit| {
                let unit = builder.subtract(unit, builder.multiply(block, block_units));
                let unit = builder.min(builder.max(unit, 0), block_units);
                builder.min(
                    builder.multiply(unit, self.unit_tiles),
                    builder.subtract(self.tiles, first_tile),
                )
            });
            body(builder, Block { batch, panel: pick(inner, outer), first_tile, own_tiles });
        });
    }
}

/// The size of the fewest parts of `total` that are about equal and at most `limit`. It is at least 1.
pub fn even_share<'a>(builder: &Builder<'a>, total: Index<'a>, limit: i64) -> Index<'a> {
    let total = builder.max(total, 1);
    builder.divide_up(total, builder.divide_up(total, limit))
}
