//! The schedule for kernels with a read that lies along another loop than their outputs do.
//!
//! Squares of such a read are transposed in registers, a tile of them at a time, and wait on the
//! stack. So both sides move whole runs of cache lines, and nothing is gathered.

use super::lanes::{Lanes, MAX_SPREAD};
use super::launch::{Launcher, stack_buffer};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Scope, divide};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// The rows of the largest square all fit in registers. Below the least, gathering is as quick.
const MAX_SIDE: i64 = 16;
const MIN_SIDE: i64 = 4;
/// The elements along each side of a tile, which stays in the L1 cache.
const TILE_SIDE: i64 = 64;
/// The most reads that have a tile.
const MAX_READS: usize = 3;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    /// The loop along which the reads lie, and the last one.
    levels: [usize; 2],
    reads: Vec<usize>,
    side: i64,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Option<Self> {
        let last = nest.extents.len() - 1;
        let lies_along = |read: &Access| {
            let level = (0..last).rfind(|&own| read.steps[own].symbolic.as_static() == Some(1))?;
            let step = &read.steps[last].symbolic;
            let is_near = step.is_constant_or_zero() && step.constant.abs() <= MAX_SPREAD;
            let loops = 1 << level | 1 << last;
            let is_linear = read.indirect.iter().all(|term| nest.loops_of(term.0) & loops == 0);
            (is_linear && !is_near).then_some(level)
        };
        let along: Vec<_> = nest.accesses[..nest.first_output].iter().map(lies_along).collect();
        let levels = [along.iter().flatten().copied().next()?, last];
        let reads = (0..along.len()).filter(|&read| along[read] == Some(levels[0]));
        let lanes = (architecture.vector_bytes() / nest.widest_data_bytes()) as i64;
        let known = levels.iter().filter_map(|&level| nest.extents[level].as_static());
        let side = 1 << known.fold(lanes.min(MAX_SIDE), i64::min).max(1).ilog2();
        // The stream schedule interleaves a few planes in whole vectors.
        let has_few_planes = levels[0] + 1 == last
            && nest.extents[last].as_static().is_some_and(|planes| planes < 2 * MIN_SIDE)
            && nest.is_dense_from(levels[0]);
        let suits = !has_few_planes
            && side >= MIN_SIDE
            && nest.is_dense_from(last)
            && nest.kernel.reductions().next().is_none();
        suits.then(|| Self { nest, levels, reads: reads.take(MAX_READS).collect(), side })
    }

    /// Calls whose extents turn out too short for a square take the other way.
    pub fn launch(
        &self,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
        otherwise: impl FnOnce(&Builder<'a>),
    ) {
        let [rows, columns] = self.levels.map(|level| self.nest.extents[level]);
        let squares = |host: &Builder<'a>| self.launch_tiles(host, launcher);
        host.if_at_least(host.min(rows, columns), self.side, squares, otherwise);
    }

    fn launch_tiles(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let nest = self.nest;
        let others: Vec<_> = (0..self.levels[1]).filter(|&own| own != self.levels[0]).collect();
        let extents = self.levels.map(|level| nest.extents[level]);
        let tiles = extents.map(|extent| host.divide_up(extent, TILE_SIDE));
        let outer = others.iter().map(|&level| nest.extents[level]);
        let count = host.product(&outer.chain(tiles).collect::<Vec<_>>());
        let elements = host.product(&extents.map(|extent| host.min(extent, TILE_SIDE)));
        let grain = host.divide_up(nest.elements_per_grain(self.side as usize) / 2 + 1, elements);
        launcher.launch(host, count, grain, &nest.written(), |builder, [begin, end]| {
            let buffer = |&read: &usize| {
                let element = nest.accesses[read].buffer.ty().element();
                stack_buffer(launcher.rewriter, builder.block(), element, TILE_SIDE.pow(2) as usize)
            };
            let buffers: Vec<_> = self.reads.iter().map(buffer).collect();
            let root = Scope::root(nest, builder);
            builder.for_loop([begin, end, 1.into()], |builder, unit| {
                let (rest, across) = divide(builder, unit, tiles[1]);
                let (outer, down) = divide(builder, rest, tiles[0]);
                let corner = [down, across].map(|tile| builder.multiply(tile, TILE_SIDE));
                let scope = root.enter_all(builder, &others, outer);
                for (&read, &buffer) in self.reads.iter().zip(&buffers) {
                    self.transpose(builder, &scope, corner, read, buffer);
                }
                self.compute(builder, &scope, corner, &buffers);
            });
        });
    }

    /// Runs `body` for each square along one side of a tile, with its place in the tile and its first
    /// index. The last square of a loop moves back to end with it.
    fn for_squares(
        &self,
        builder: &Builder<'a>,
        (corner, side): ([Index<'a>; 2], usize),
        body: impl FnOnce(&Builder<'a>, Index<'a>, Index<'a>),
    ) {
        let (first, extent) = (corner[side], self.nest.extents[self.levels[side]]);
        let length = builder.min(builder.subtract(extent, first), TILE_SIDE);
        builder.for_loop([0.into(), length, self.side.into()], |builder, place| {
            let last = builder.subtract(extent, self.side);
            body(builder, place, builder.min(builder.add(first, place), last));
        });
    }

    fn transpose(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        corner: [Index<'a>; 2],
        read: usize,
        buffer: Value<'a>,
    ) {
        let access = &self.nest.accesses[read];
        let stride = access.steps[self.levels[1]].value;
        self.for_squares(builder, (corner, 1), |builder, across, column| {
            let start = builder.add(scope.offsets[read], builder.multiply(column, stride));
            self.for_squares(builder, (corner, 0), |builder, down, row| {
                let first = builder.add(start, row);
                let load = |lane| {
                    let offset = builder.add(first, builder.multiply(stride, lane));
                    builder.load(access.buffer, offset, self.side as usize)
                };
                let place = builder.add(builder.multiply(down, TILE_SIDE), across);
                let rows = builder.transpose((0..self.side).map(load).collect());
                for (row, vector) in (0..).zip(rows) {
                    builder.store(vector, buffer, builder.add(place, row * TILE_SIDE));
                }
            });
        });
    }

    fn compute(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        corner: [Index<'a>; 2],
        buffers: &[Value<'a>],
    ) {
        let (nest, lanes) = (self.nest, Lanes::along(self.levels[1], self.side as usize));
        self.for_squares(builder, (corner, 0), |builder, down, first| {
            builder.for_loop([0, self.side, 1].map(Index::Static), |builder, row| {
                let mut scope = scope.enter(builder, self.levels[0], builder.add(first, row));
                let start = builder.multiply(builder.add(down, row), TILE_SIDE);
                self.for_squares(builder, (corner, 1), |builder, across, column| {
                    for (&read, &buffer) in self.reads.iter().zip(buffers) {
                        let vector = builder.load(buffer, builder.add(start, across), lanes.count);
                        scope.values[nest.accesses[read].node] = Some(vector);
                    }
                    lanes.store(builder, &lanes.enter(builder, &scope, column));
                });
            });
        });
    }
}
