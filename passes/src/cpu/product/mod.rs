//! Sums of products in register tiles: matrix products and convolutions, with their epilogues.
//!
//! The result's last loop gives the columns, which the left factor does not depend on. The loops
//! that the right factor does not depend on give the rows, however the left one is strided. So a
//! convolution is a product whose rows are pixels, and no patch is ever copied.

mod blocks;
mod direct;
mod panels;
mod tile;
mod winograd;

use super::lanes::{Block, Lanes};
use super::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::fold::Fold;
use crate::kernel::nest::Nest;
use crate::kernel::scope::Scope;
use crate::kernel::weights::Weights;
use crate::kernel::{Id, Node};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use std::cmp::Reverse;
use tile::Tile;

/// Multiply-adds of whole registers that take about two microseconds.
const VECTOR_PRODUCTS_PER_GRAIN: i64 = 12_000;

/// The parts that a nest's loops and nodes play in a product.
pub struct Product<'a> {
    fold: Fold<'a>,
    left: Id,
    right: Id,
    /// The access of the right factor or of its only operand, if that is a weight.
    weight: Option<usize>,
    batches: Vec<usize>,
    rows: Vec<usize>,
    column: usize,
}

impl<'a> Product<'a> {
    pub fn recognize(nest: &Nest<'a>) -> Option<Self> {
        let (mut fold, column) = (Fold::only(nest)?, nest.extents.len() - 1);
        let varies = |id, level: usize| nest.loops_of(id) >> level & 1 == 1;
        let [a, b] = fold.factors?;
        let [left, right] = if varies(a, column) { [b, a] } else { [a, b] };
        let (batches, rows): (Vec<_>, Vec<_>) =
            (0..column).partition(|&level| varies(right, level));
        // A narrow weight is packed as it is, and widened on its way into the registers.
        let stored = match &nest.kernel.nodes[right] {
            node @ Node::Apply(_, operands) if operands.len() == 1 && node.cost() <= 1 => {
                operands[0]
            }
            _ => right,
        };
        let weight = nest.read_of(stored).filter(|&access| nest.accesses[access].origin.is_some());
        if let Some(access) = weight.and(nest.read_of(left)) {
            // The weight is packed in any order, so the sum follows the other factor's.
            let steps = &nest.accesses[access].steps;
            let distance = |level: usize| {
                steps[level].symbolic.as_static().map_or(u64::MAX, i64::unsigned_abs)
            };
            fold.levels.sort_by_key(|&level| Reverse(distance(level)));
        }
        let depth = || fold.levels.iter().map(|&level| nest.extent(level).as_static());
        let suits = varies(right, column)
            && !varies(left, column)
            && fold.levels.iter().all(|&level| varies(right, level))
            // Packing as it runs only pays for more than one row.
            && (weight.is_some() || !rows.is_empty())
            && depth().all(|extent| extent != Some(0))
            && depth().filter(Option::is_none).count() <= 1
            && matches!(nest.kernel.type_of(left).bits(), Some(8 | 16 | 32 | 64));
        suits.then_some(Self { fold, left, right, weight, batches, rows, column })
    }

    pub fn launch(
        &self,
        mut nest: Nest<'a>,
        architecture: Architecture,
        weights: &Weights<'a, '_>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        weights.arrange(host, &mut nest, self.column, self.weight);
        let directly =
            |host: &Builder<'a>| direct::launch(self, &nest, architecture, weights, host, launcher);
        match winograd::Schedule::choose(self, &nest, architecture) {
            Some(schedule) => schedule.launch(weights, host, launcher, directly),
            None => directly(host),
        }
    }

    /// Stores the outputs for the columns of a panel from `first` on. `row` has entered all other
    /// parallel loops, and the panel's sums lie in `sums` from `offset` on.
    fn finish(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        (columns, first): (Columns<'a>, Index<'a>),
        (sums, offset): (Value<'a>, Index<'a>),
    ) {
        let nest = row.nest;
        let starts_at_zero = matches!(nest.kernel.nodes[self.fold.first], Node::Constant(own) if own.as_bits() == Some(0));
        columns.for_each(builder, first, &|builder, lanes, start, place| {
            let sum = builder.load(sums, builder.add(offset, place), lanes.count);
            let scope =
                lanes.enter_reduced(builder, row, start, &|scope, _| match starts_at_zero {
                    true => sum,
                    false => self.fold.combine(
                        builder,
                        builder.splat(scope.value(self.fold.first), lanes.count),
                        sum,
                    ),
                });
            lanes.store(builder, &scope);
        });
    }
}

/// Asks for what the epilogue will read and write in a panel of one row, so that it need not wait.
fn prefetch_row<'a>(
    builder: &Builder<'a>,
    row: &Scope<'a, '_>,
    columns: Columns<'a>,
    first: Index<'a>,
) {
    let scope = row.advanced(builder, columns.level, first);
    for access in row.nest.dense_accesses() {
        scope.prefetch(builder, access, 0.into(), columns.width);
    }
}

fn extent_of<'a>(nest: &Nest<'a>, levels: &[usize], builder: &Builder<'a>) -> Index<'a> {
    builder.product(&levels.iter().map(|&level| nest.extent(level)).collect::<Vec<_>>())
}

/// The columns of a product, cut into panels. The last panel moves back to end with them.
#[derive(Clone, Copy)]
struct Columns<'a> {
    level: usize,
    count: Index<'a>,
    /// Those in a panel: a tile's width, or all of them if they are known to be fewer.
    width: usize,
}

impl<'a> Columns<'a> {
    fn new(nest: &Nest<'a>, level: usize, tile: Tile) -> Self {
        let count = nest.extent(level);
        let width =
            count.as_static().map_or(tile.width(), |count| tile.width().min(count as usize));
        Self { level, count, width }
    }

    fn panels(self, builder: &Builder<'a>) -> Index<'a> {
        builder.divide_up(self.count, self.width as i64)
    }

    fn first(self, builder: &Builder<'a>, panel: Index<'a>) -> Index<'a> {
        let last = builder.max(builder.subtract(self.count, self.width as i64), 0);
        builder.min(builder.multiply(panel, self.width as i64), last)
    }

    /// The part of `all`, which has an item for each column, that is in a panel.
    fn slice<T>(self, all: &[T], panel: usize) -> &[T] {
        &all[(panel * self.width).min(all.len() - self.width)..][..self.width]
    }

    /// Covers the panel that starts at `first` with vectors. `body` gets each, the column that its
    /// block starts at, and its place in the panel.
    fn for_each(
        self,
        builder: &Builder<'a>,
        first: Index<'a>,
        body: &dyn Fn(&Builder<'a>, Lanes, Index<'a>, Index<'a>),
    ) {
        let whole = |builder: &Builder<'a>| {
            for lanes in (Block { level: self.level, length: self.width, packed: None }).vectors() {
                body(builder, lanes, first, Index::Static(lanes.first as i64));
            }
        };
        builder.if_at_least(self.count, self.width as i64, whole, |builder| {
            builder.for_loop([0.into(), self.count, 1.into()], |builder, column| {
                body(builder, Lanes::along(self.level, 1), column, column);
            });
        });
    }
}

/// Asks for a part of the weights that come next to be brought into the L2 cache, so that no tile
/// waits for memory.
fn prefetch<'a>(builder: &Builder<'a>, weights: Value<'a>, offset: Index<'a>) {
    builder.prefetch(weights, offset, false, 2);
}
