//! The sums that a product keeps in registers.

use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::fold::multiply_add;
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// Enough independent multiply-adds to fill two pipes with a latency of four.
const IN_FLIGHT: usize = 8;
const MAX_VECTORS: usize = 8;
/// A loop of up to this many steps is written out.
const WRITTEN_OUT_STEPS: i64 = 4;
const SMALL_TILE: usize = 16;
/// A panel's bytes when the number of columns is dynamic, and so may be small.
const DYNAMIC_PANEL_BYTES: usize = 128;

/// Rows by vectors of sums. Each step multiplies a scalar for each row by one row of a panel.
#[derive(Clone, Copy)]
pub struct Tile<'a> {
    pub rows: usize,
    pub vectors: usize,
    pub lanes: usize,
    pub element: Type<'a>,
}

impl<'a> Tile<'a> {
    /// The tile that covers a result of this shape soonest.
    pub fn choose(
        element: Type<'a>,
        [rows, columns]: [Extent; 2],
        max_rows: usize,
        architecture: Architecture,
    ) -> Self {
        let lanes = architecture.vector_bytes() * 8
            / element.bits().unwrap_or(64).max(8).next_power_of_two() as usize;
        let spare = if element.as_float().is_some() { 1 } else { 2 };
        let widest =
            columns.map_or(DYNAMIC_PANEL_BYTES / architecture.vector_bytes(), |_| MAX_VECTORS);
        let tallest = rows.map_or(max_rows, |rows| max_rows.min(rows as usize));
        let cost = |tile: &Self| {
            let covered = |extent: Extent, size: usize| {
                extent.map_or(1.0 / size as f64, |extent| (extent as usize).div_ceil(size) as f64)
            };
            let (products, loads) = (tile.rows * tile.vectors, tile.rows + tile.vectors);
            // Loads are not quite free beside the products, least of all the panel's from L2.
            let step = products.max(loads).max(IN_FLIGHT) as f64
                + 0.1 * loads as f64
                + 0.2 * tile.vectors as f64;
            covered(rows, tile.rows) * covered(columns, tile.width()) * step
        };
        (1..=tallest)
            .flat_map(|rows| {
                (1..=widest).map(move |vectors| Self { rows, vectors, lanes, element })
            })
            .filter(|tile| {
                (tile.rows + 1) * tile.vectors + spare <= architecture.vector_registers()
            })
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
            .expect("one vector fits")
    }

    /// The elements in a row of the tile, or of its panel.
    pub fn width(self) -> usize {
        self.vectors * self.lanes
    }

    pub fn zeros(self, builder: &Builder<'a>) -> Vec<Value<'a>> {
        vec![builder.constant(self.element.vector(self.lanes), 0); self.rows * self.vectors]
    }

    /// The panel's row at `offset`.
    pub fn load(
        self,
        builder: &Builder<'a>,
        panel: Value<'a>,
        offset: Index<'a>,
    ) -> Vec<Value<'a>> {
        let load = |vector| {
            builder.load(panel, builder.add(offset, (vector * self.lanes) as i64), self.lanes)
        };
        (0..self.vectors).map(load).collect()
    }

    /// Adds the products of `left`, which is asked for each row, and a row of the panel.
    pub fn step(
        self,
        builder: &Builder<'a>,
        sums: &[Value<'a>],
        left: impl Fn(usize) -> Value<'a>,
        right: &[Value<'a>],
    ) -> Vec<Value<'a>> {
        let row = |(row, sums): (usize, &[Value<'a>])| {
            let left = builder.splat(left(row), self.lanes);
            let add = |(&sum, &right)| multiply_add(builder, [left, right], sum);
            sums.iter().zip(right).map(add).collect::<Vec<_>>()
        };
        sums.chunks(self.vectors).enumerate().flat_map(row).collect()
    }

    /// Carries `sums` through `count` steps. A small tile takes two in each iteration, since the
    /// loop's own instructions would hold it back. `step` learns whether it is the first of those.
    pub fn for_steps(
        self,
        builder: &Builder<'a>,
        count: Index<'a>,
        sums: &[Value<'a>],
        step: impl Fn(&Builder<'a>, Index<'a>, bool, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let written_out =
            |builder: &Builder<'a>, first: Index<'a>, count: i64, sums: &[Value<'a>]| {
                (0..count).fold(sums.to_vec(), |sums, own| {
                    step(builder, builder.add(first, own), own == 0, &sums)
                })
            };
        let (together, rest) = match count {
            Index::Static(count @ ..=WRITTEN_OUT_STEPS) => {
                return written_out(builder, 0.into(), count, sums);
            }
            Index::Static(count) if sums.len() <= SMALL_TILE => (2, count % 2),
            _ => (1, 0),
        };
        let end = builder.subtract(count, rest);
        let sums =
            builder.fold_loop([0.into(), end, together.into()], sums, |builder, first, sums| {
                written_out(builder, first, together, sums)
            });
        written_out(builder, end, rest, &sums)
    }

    /// The offset of each sum in a buffer whose rows start `stride` apart.
    pub fn offsets(self, builder: &Builder<'a>, first: Index<'a>, stride: usize) -> Vec<Index<'a>> {
        let offset = |sum: usize| sum / self.vectors * stride + sum % self.vectors * self.lanes;
        (0..self.rows * self.vectors).map(|sum| builder.add(first, offset(sum) as i64)).collect()
    }
}
