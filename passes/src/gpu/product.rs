//! Sums of products in tiles: matrix products and convolutions, with their epilogues.
//!
//! The loops that only one factor depends on make that factor's side of a matrix, however it is
//! strided, so no patch of an image is ever copied. A block of 16 by 16 threads computes a tile. It
//! moves along the depth in slices: while it multiplies one from shared memory, the next is loaded.
//! The arithmetic is that of the factors' own type.

use super::block::{barrier, shared_buffer};
use super::cursor::{Bounded, Cursor, iterations, known_iterations};
use super::lanes::{Lanes, WIDEST_ACCESS, load_wide, store_wide};
use super::launch::{CORES, Launcher, THREADS_PER_BLOCK};
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::kernel::Id;
use crate::kernel::fold::{Fold, multiply_add};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::divide;
use crate::kernel::split::Split;
use ferrolect_framework::prelude::*;

/// The threads along each side of a tile.
const THREADS: i64 = 16;
/// The terms in a slice.
const SLICE: i64 = 16;
/// With a shorter side or depth, too little is read twice for tiles to pay.
const SHORTEST_SIDE: i64 = 8;
/// What a dynamic extent is taken to be.
const TYPICAL_EXTENT: i64 = 512;

pub struct Product<'a, 'n> {
    nest: &'n Nest<'a>,
    fold: Fold<'a>,
    batches: Vec<usize>,
    /// The factor that gives the rows, and the one that gives the columns, with their loops.
    factors: [(Id, Vec<usize>); 2],
}

/// The rows and the columns that one thread computes.
type Tile = [i64; 2];

impl<'a, 'n> Product<'a, 'n> {
    pub fn recognize(nest: &'n Nest<'a>) -> Option<Self> {
        let (fold, last) = (Fold::only(nest)?, nest.extents.len() - 1);
        let varies = |id, level: usize| nest.loops_of(id) >> level & 1 == 1;
        let [a, b] = fold.factors?;
        let [left, right] = if varies(a, last) { [b, a] } else { [a, b] };
        let loops = |wanted| {
            let has_role = |&level: &usize| [varies(left, level), varies(right, level)] == wanted;
            (0..=last).filter(has_role).collect::<Vec<_>>()
        };
        let [rows, columns, batches] = [[true, false], [false, true], [true, true]].map(loops);
        let is_long = |levels: &Vec<usize>| {
            known_iterations(nest, levels).is_none_or(|own| own >= SHORTEST_SIDE)
        };
        let element = nest.kernel.type_of(left);
        let suits = columns.last() == Some(&last)
            && loops([false, false]).is_empty()
            && [&rows, &columns, &fold.levels].into_iter().all(is_long)
            && matches!(element.bits(), Some(32 | 64))
            && !element.is_index();
        suits.then_some(Self { nest, fold, batches, factors: [(left, rows), (right, columns)] })
    }

    fn element(&self) -> Type<'a> {
        self.nest.kernel.type_of(self.fold.id)
    }

    /// The elements in one instruction's worth of shared memory.
    fn chunk(&self) -> i64 {
        WIDEST_ACCESS * 8 / i64::from(self.element().bits().unwrap_or(64))
    }

    /// The split that makes it fastest, if any does.
    pub fn split(&self) -> Option<Split> {
        let known = |levels| known_iterations(self.nest, levels);
        known(&self.batches).and(known(&self.factors[0].1)).and(known(&self.factors[1].1))?;
        let splits = [2, 3, 4, 6, 8, 12, 16, 24, 32].into_iter().filter_map(|most| {
            let split = Split::new(self.nest, most)?;
            Some((Some(split), split.even_pieces(&self.nest.kernel)?))
        });
        let cycles = |own: &(_, i64)| self.best_tile(own.1).1;
        [(None, 1)].into_iter().chain(splits).min_by(|a, b| cycles(a).total_cmp(&cycles(b)))?.0
    }

    /// The fastest tile and its cycles, with the depth in so many pieces.
    fn best_tile(&self, pieces: i64) -> (Tile, f64) {
        let sides = || (0..=(2 * self.chunk()).ilog2()).map(|power| 1 << power);
        let tiles = sides().flat_map(|rows| sides().map(move |columns| [rows, columns]));
        let timed = tiles.map(|tile| (tile, self.cycles(tile, pieces)));
        timed.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are tiles")
    }

    /// Roughly how long the busiest core takes.
    fn cycles(&self, tile: Tile, pieces: i64) -> f64 {
        const LAUNCH: f64 = 4000.0;
        const CACHE_ELEMENTS_PER_CYCLE: f64 = 300.0;
        const LATENCY: f64 = 40.0;
        let guess = |levels| known_iterations(self.nest, levels).unwrap_or(TYPICAL_EXTENT) as f64;
        let sides = [0, 1].map(|side| guess(&self.factors[side].1));
        let [rows, columns] = tile.map(|own| own as f64);
        let tiles = |side: usize| (sides[side] / (THREADS * tile[side]) as f64).ceil();
        let batches =
            known_iterations(self.nest, &self.batches).unwrap_or(8) as f64 * pieces as f64;
        let blocks_per_core = (batches * tiles(0) * tiles(1) / CORES as f64).ceil();
        // A block's multiply-adds, and its traffic through shared memory, for one term.
        let issue = 2.0 * rows * columns + 3.0 * (rows + columns);
        let per_term = blocks_per_core * issue + LATENCY;
        let partial = LAUNCH + batches * sides[0] * sides[1] / CACHE_ELEMENTS_PER_CYCLE;
        per_term * (guess(&self.fold.levels) / pieces as f64 + 32.0)
            + if pieces > 1 { partial } else { 0.0 }
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let (nest, tile) = (self.nest, self.best_tile(1).0);
        let extents = [0, 1].map(|side| iterations(host, nest, &self.factors[side].1));
        let tiles = [0, 1].map(|side| host.divide_up(extents[side], THREADS * tile[side]));
        let blocks = host.product(&[iterations(host, nest, &self.batches), tiles[0], tiles[1]]);
        let depth = iterations(host, nest, &self.fold.levels);
        launcher.launch_blocks(host, blocks, |builder, block, thread| {
            let (rest, column) = divide(builder, block, tiles[1]);
            let (batch, row) = divide(builder, rest, tiles[0]);
            let batch = Cursor::root(nest, builder).enter_all(builder, &self.batches, batch);
            let places = place_in_tile(builder, thread);
            let sides = [0, 1].map(|side| Side {
                factor: self.factors[side].0,
                levels: &self.factors[side].1,
                extent: extents[side],
                start: builder.multiply([row, column][side], THREADS * tile[side]),
                each: tile[side],
                chunk: tile[side].min(self.chunk()),
                place: places[side],
            });
            let sums = self.multiply(builder, &batch.before(self.fold.id), &sides, (depth, thread));
            self.finish(builder, &batch, &sides, &sums);
        });
    }

    /// The thread's sums: for each of its rows, a vector for each chunk of its columns.
    fn multiply(
        &self,
        builder: &Builder<'a>,
        batch: &Cursor<'a, 'n>,
        sides: &[Side<'a, '_>; 2],
        (depth, thread): (Index<'a>, Index<'a>),
    ) -> Vec<Value<'a>> {
        let stages = [0, 1]
            .map(|side| Stage::new(builder, self, batch, &sides[side], (depth, thread), side == 0));
        let load =
            |builder: &Builder<'a>, first| stages.each_ref().map(|own| own.load(builder, first));
        let store = |builder: &Builder<'a>, loaded: [_; 2], half| {
            stages.iter().zip(loaded).for_each(|(stage, own)| stage.store(builder, own, half));
        };
        let fill = |builder: &Builder<'a>| store(builder, load(builder, 0.into()), 0.into());
        builder.if_at_least(depth, 1, fill, |_| {});
        barrier(builder);

        let [rows, columns] = sides;
        let vector = self.element().vector(columns.chunk as usize);
        let none = self.fold.neutral(builder, builder.constant(vector, 0));
        let start = vec![none; (rows.each * columns.chunks()) as usize];
        let slices = builder.divide_up(depth, SLICE);
        builder.fold_loop([0.into(), slices, 1.into()], &start, |builder, number, sums| {
            let next = builder.add(number, 1);
            let wanted = builder.apply("arith.minui", next, builder.subtract(slices, 1), i64::min);
            let (loaded, mut sums) =
                (load(builder, builder.multiply(wanted, SLICE)), sums.to_vec());
            for term in 0..SLICE {
                let [left, right] =
                    stages.each_ref().map(|own| own.read(builder, builder.mask(number, 1), term));
                let left = left.iter().flat_map(|&own| {
                    (0..rows.chunk).map(move |lane| builder.lane(own, lane as usize))
                });
                for (sums, left) in sums.chunks_mut(right.len()).zip(left) {
                    let left = builder.splat(left, columns.chunk as usize);
                    for (sum, &right) in sums.iter_mut().zip(&right) {
                        *sum = multiply_add(builder, [left, right], *sum);
                    }
                }
            }
            store(builder, loaded, builder.mask(next, 1));
            barrier(builder);
            sums
        })
    }

    /// Computes the epilogue of each of the thread's sums, and stores the results.
    fn finish(
        &self,
        builder: &Builder<'a>,
        batch: &Cursor<'a, 'n>,
        [rows, columns]: &[Side<'a, '_>; 2],
        sums: &[Value<'a>],
    ) {
        let (fold, lanes) =
            (&self.fold, Lanes::along(self.nest, self.nest.extents.len() - 1, columns.chunk));
        for column in (0..columns.each).step_by(lanes.count as usize) {
            let across = columns.bounded(builder, columns.own(builder, column), lanes.count);
            let spread = batch.spread(builder, columns.levels, &lanes, across.index);
            let compute = |row: i64| {
                let down = rows.bounded(builder, rows.own(builder, row), 1);
                let chunk = sums[(row * columns.chunks() + column / columns.chunk) as usize];
                let sum = match ((column % columns.chunk) as usize, lanes.count as usize) {
                    (lane, 1) => builder.lane(chunk, lane),
                    (lane, count) => builder.slice(chunk, lane, count),
                };
                let start = spread.before(fold.id).enter_all(builder, rows.levels, down.index);
                let mut summed = spread.clone();
                summed.scope.values[fold.id] =
                    Some(fold.combine(builder, start.value(builder, fold.first), sum));
                (down, summed.enter_all(builder, rows.levels, down.index))
            };
            let results: Vec<_> = (0..rows.each).map(compute).collect();
            across.when_inside(builder, |builder| {
                for (down, result) in results {
                    down.when_inside(builder, |builder| result.store(builder));
                }
            });
        }
    }
}

/// A thread's row and column among those of its block. A warp is 4 rows of 8, so that it reads
/// few different chunks of either factor.
fn place_in_tile<'a>(builder: &Builder<'a>, thread: Index<'a>) -> [Index<'a>; 2] {
    let (rest, column) = divide(builder, thread, 8.into());
    let (half, row) = divide(builder, rest, THREADS.into());
    [row, builder.add(builder.multiply(half, 8), column)]
}

/// The rows or the columns of a block's tile. A thread has its share of them in chunks, between
/// which lie those of all other threads.
struct Side<'a, 'p> {
    factor: Id,
    levels: &'p [usize],
    /// The product's extent, and where the tile starts in it.
    extent: Index<'a>,
    start: Index<'a>,
    each: i64,
    chunk: i64,
    place: Index<'a>,
}

impl<'a> Side<'a, '_> {
    fn length(&self) -> i64 {
        THREADS * self.each
    }

    fn chunks(&self) -> i64 {
        self.each / self.chunk
    }

    /// Where in the tile the thread's element `number` lies.
    fn own(&self, builder: &Builder<'a>, number: i64) -> Index<'a> {
        let offset = number / self.chunk * self.chunk * THREADS + number % self.chunk;
        builder.add(builder.multiply(self.place, self.chunk), offset)
    }

    /// Where in the product `count` elements of the tile lie.
    fn bounded(&self, builder: &Builder<'a>, within: Index<'a>, count: i64) -> Bounded<'a> {
        Bounded::new(
            builder,
            (builder.add(self.start, within), count),
            (self.extent, self.length()),
        )
    }
}

/// A factor's way through shared memory, which holds two slices of it, each a line for every term.
struct Stage<'a, 'n, 'p> {
    side: &'p Side<'a, 'p>,
    terms: &'p [usize],
    depth: Index<'a>,
    buffer: Value<'a>,
    /// What stands for the terms past the end.
    padding: f64,
    /// They follow the factor's memory: along the depth, or else along the side.
    lanes: Lanes<'a>,
    lies_along_depth: bool,
    /// For each of the thread's loads: its term, its place in the tile, and a cursor at that place.
    loads: Vec<(Index<'a>, Index<'a>, Cursor<'a, 'n>)>,
}

impl<'a, 'n, 'p> Stage<'a, 'n, 'p> {
    fn new(
        builder: &Builder<'a>,
        product: &'p Product<'a, 'n>,
        batch: &Cursor<'a, 'n>,
        side: &'p Side<'a, 'p>,
        (depth, thread): (Index<'a>, Index<'a>),
        is_left: bool,
    ) -> Self {
        let (nest, terms) = (product.nest, &product.fold.levels[..]);
        let [along, across] = [terms, side.levels].map(|levels| levels[levels.len() - 1]);
        let lies_along_depth = nest.accesses[..nest.first_output].iter().any(|read: &Access| {
            read.steps[along].symbolic.as_static() == Some(1)
                && read.steps[across].symbolic.constant != 0
        });
        let (level, line) = if lies_along_depth { (along, SLICE) } else { (across, side.length()) };
        let each = SLICE * side.length() / THREADS_PER_BLOCK;
        let lanes = Lanes::along(nest, level, product.chunk().min(each));
        let (outer, inner) = divide(builder, builder.multiply(thread, lanes.count), line.into());
        let load = |number: i64| {
            let outer = builder.add(outer, number * THREADS_PER_BLOCK * lanes.count / line);
            if lies_along_depth {
                let place = side.bounded(builder, outer, 1).index;
                return (inner, outer, batch.enter_all(builder, side.levels, place));
            }
            let place = side.bounded(builder, inner, lanes.count).index;
            (outer, inner, batch.spread(builder, side.levels, &lanes, place))
        };
        let loads = (0..each / lanes.count).map(load).collect();
        let buffer = shared_buffer(builder, product.element(), 2 * SLICE * Self::pitch(side));
        // Their product is -0, which changes no sum.
        let padding = if is_left { -0.0 } else { 0.0 };
        Self { side, terms, depth, buffer, padding, lanes, lies_along_depth, loads }
    }

    /// A line is a chunk longer than the tile, which spreads a column over the memory's banks.
    fn pitch(side: &Side) -> i64 {
        side.length() + 4
    }

    fn offset(
        &self,
        builder: &Builder<'a>,
        half: Index<'a>,
        term: Index<'a>,
        place: Index<'a>,
    ) -> Index<'a> {
        let pitch = Self::pitch(self.side);
        let within = builder.add(builder.multiply(term, pitch), place);
        builder.add(builder.multiply(half, SLICE * pitch), within)
    }

    /// The thread's part of the slice whose first term is `first`.
    fn load(&self, builder: &Builder<'a>, first: Index<'a>) -> Vec<(Bounded<'a>, Value<'a>)> {
        let count = if self.lies_along_depth { self.lanes.count } else { 1 };
        let load = |(term, _, cursor): &(Index<'a>, _, Cursor<'a, 'n>)| {
            let term =
                Bounded::new(builder, (builder.add(first, *term), count), (self.depth, SLICE));
            let cursor = match self.lies_along_depth {
                true => cursor.spread(builder, self.terms, &self.lanes, term.index),
                false => cursor.enter_all(builder, self.terms, term.index),
            };
            (term, cursor.value(builder, self.side.factor))
        };
        self.loads.iter().map(load).collect()
    }

    fn store(&self, builder: &Builder<'a>, loaded: Vec<(Bounded<'a>, Value<'a>)>, half: Index<'a>) {
        for ((bounded, value), &(term, place, _)) in loaded.into_iter().zip(&self.loads) {
            let padding = match value.ty().element().as_float() {
                Some(_) => builder.number(value.ty(), self.padding),
                None => builder.constant(value.ty(), 0),
            };
            let (value, offset) =
                (bounded.select(builder, value, padding), self.offset(builder, half, term, place));
            match lanes_of(value.ty()) {
                None => builder.store(value, self.buffer, offset),
                Some(count) if self.lies_along_depth => (0..count).for_each(|lane| {
                    let offset = builder.add(offset, lane as i64 * Self::pitch(self.side));
                    builder.store(builder.lane(value, lane), self.buffer, offset);
                }),
                Some(_) => store_wide(builder, value, self.buffer, offset),
            }
        }
    }

    /// The thread's chunks of one term.
    fn read(&self, builder: &Builder<'a>, half: Index<'a>, term: i64) -> Vec<Value<'a>> {
        let (side, first) =
            (self.side, self.offset(builder, half, 0.into(), self.side.own(builder, 0)));
        let read = |chunk: i64| {
            let offset =
                builder.add(first, term * Self::pitch(side) + chunk * side.chunk * THREADS);
            load_wide(builder, self.buffer, offset, side.chunk)
        };
        (0..side.chunks()).map(read).collect()
    }
}
