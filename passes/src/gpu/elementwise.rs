//! The schedule in which threads work alone: each computes a few consecutive elements of the output,
//! and all the terms of their reductions.
//!
//! Neighbouring threads take neighbouring elements, 16 bytes at a time, so a warp's accesses
//! coalesce. What is left over goes to further threads, one element each. So does everything when
//! the dynamic extents of a call turn out not to suit wide loads.

use super::cursor::{Bounded, Cursor, iterations, known_iterations};
use super::lanes::{Lanes, most_lanes};
use super::launch::{BUSY_THREADS, Launcher};
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::divide;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Ult;

/// Beyond this cost a kernel waits for arithmetic, not memory, and more elements only lengthen it.
const CHEAP: usize = 48;
const LANES_WHEN_COSTLY: i64 = 4;
/// The fewest elements in a row of a stack, and in one of a transposition.
const SHORTEST_ROW: i64 = 128;
const SHORTEST_TURNED_ROW: i64 = 16;
/// What one thread of a cheap kernel takes of a stack.
const STACKED_ELEMENTS: i64 = 16;
const MAX_STACKED_ROWS: i64 = 8;
/// The threads side by side in a patch of a transposition.
const PATCH_WIDTH: i64 = 16;
/// The most terms of a reduction that is repeated for each row of a stack.
const MAX_STACKED_TERMS: i64 = 9;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    lanes: Lanes<'a>,
    stack: Option<Stack>,
}

/// A thread takes its columns in several rows, and so reads only once what does not depend on the
/// row, such as a resize's tables.
#[derive(Clone, Copy)]
struct Stack {
    level: usize,
    rows: i64,
    /// Whether some read lies along the stack. A warp then covers a patch rather than a line.
    is_turned: bool,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, host: &Builder<'a>) -> Self {
        let (levels, is_cheap) = (levels(0..nest.extents.len()), nest.kernel.cost() <= CHEAP);
        let follows_tables = nest.indirect_loops() != 0;
        let mut count = most_lanes(nest, u64::MAX >> (64 - levels.len()));
        if !is_cheap || follows_tables {
            count = count.min(LANES_WHEN_COSTLY);
        }
        // Lanes divide only by constants, so at most the outermost of their loops is dynamic.
        let holds_whole_threads = |&level: &usize| {
            known_iterations(nest, &levels[level..]).is_none_or(|own| own % count == 0)
        };
        let mut level = (0..levels.len()).rfind(holds_whole_threads).unwrap_or(0);

        let stack = stacked_loop(nest)
            .filter(|&(own, is_turned)| own < level || is_turned || follows_tables);
        if stack.is_some_and(|(own, _)| own >= level) {
            (count, level) = (1, levels.len() - 1);
        }
        let elements = STACKED_ELEMENTS / if is_cheap { 1 } else { 2 };
        let stack = stack.map(|(level, is_turned)| Stack {
            level,
            rows: (elements / count).clamp(1, MAX_STACKED_ROWS),
            is_turned,
        });
        let row = iterations(host, nest, &levels[level..]);
        Self { nest, lanes: Lanes::hopeful(nest, level..levels.len(), count, row), stack }
    }

    /// How many threads it has, if that is known now.
    pub fn threads(&self) -> Option<i64> {
        Some(known_iterations(self.nest, &levels(0..self.nest.extents.len()))? / self.lanes.count)
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let (nest, all) = (self.nest, levels(0..self.nest.extents.len()));
        let total = host.product(&nest.extents);
        let (mut wide, mut covered) = match self.stack {
            Some(stack) => (host.product(&self.grid(host, stack)), total),
            None => {
                let wide = host.divide(total, self.lanes.count);
                (wide, host.multiply(wide, self.lanes.count))
            }
        };
        if let Some(suit) = self.lanes.suit(host) {
            [wide, covered] = [wide, covered].map(|own| host.choose(suit, own, 0));
        }
        let rest = if covered == total { Index::Static(0) } else { host.subtract(total, covered) };
        launcher.launch(host, host.add(wide, rest), Some(&nest.written()), |builder, thread| {
            let root = Cursor::root(nest, builder);
            let several = |builder: &Builder<'a>| match self.stack {
                Some(stack) => self.stacked(builder, &root, stack, thread),
                None => {
                    let first = builder.multiply(thread, self.lanes.count);
                    root.spread(builder, &all, &self.lanes, first).store(builder)
                }
            };
            let one = |builder: &Builder<'a>| {
                let element = builder.add(builder.subtract(thread, wide), covered);
                root.enter_all(builder, &all, element).store(builder)
            };
            match (wide, rest) {
                (Index::Static(0), _) => one(builder),
                (_, Index::Static(0)) => several(builder),
                _ => builder.either(builder.test(thread, Ult, wide), several, one),
            }
        });
    }

    /// The threads' loops: those outside the stack, patches along a row, stacks, and within a patch.
    fn grid(&self, builder: &Builder<'a>, stack: Stack) -> [Index<'a>; 4] {
        let (outer, inner) = self.nest.extents.split_at(stack.level);
        let row = builder.divide(builder.product(&inner[1..]), self.lanes.count);
        let [patches, patch] = match stack.is_turned {
            true => [builder.divide_up(row, PATCH_WIDTH), PATCH_WIDTH.into()],
            false => [1.into(), row],
        };
        [builder.product(outer), patches, builder.divide_up(inner[0], stack.rows), patch]
    }

    fn stacked(
        &self,
        builder: &Builder<'a>,
        root: &Cursor<'a, 'n>,
        stack: Stack,
        thread: Index<'a>,
    ) {
        let (nest, count, grid) = (self.nest, self.lanes.count, self.grid(builder, stack));
        let (rest, within) = divide(builder, thread, grid[3]);
        let (rest, number) = divide(builder, rest, grid[2]);
        let (outer, patch) = divide(builder, rest, grid[1]);
        let inner = levels(stack.level + 1..nest.extents.len());
        let index = builder.multiply(builder.add(builder.multiply(patch, grid[3]), within), count);
        let column = match grid[3].as_static().filter(|_| stack.is_turned) {
            Some(span) => Bounded::new(
                builder,
                (index, count),
                (iterations(builder, nest, &inner), span * count),
            ),
            None => Bounded { index, is_inside: None },
        };
        column.when_inside(builder, |builder| {
            let columns = root.enter_all(builder, &levels(0..stack.level), outer);
            let columns = columns.spread(builder, &inner, &self.lanes, index).loading();
            let first = builder.multiply(number, stack.rows);
            let row = |offset: i64| {
                let all = (nest.extents[stack.level], stack.rows);
                let row = Bounded::new(builder, (builder.add(first, offset), 1), all);
                columns.enter(builder, stack.level, row.index)
            };
            let rows: Vec<_> = (0..stack.rows).map(row).collect();
            rows.into_iter().for_each(|row| row.settled(builder).store(builder));
        });
    }
}

pub fn levels(range: std::ops::Range<usize>) -> Vec<usize> {
    range.collect()
}

/// The loop along which a thread should take several rows, and whether a read lies along it.
fn stacked_loop(nest: &Nest) -> Option<(usize, bool)> {
    let (all, reads) = (levels(0..nest.extents.len()), &nest.accesses[..nest.first_output]);
    let is_long =
        |from: usize, least| known_iterations(nest, &all[from..]).is_none_or(|own| own >= least);
    if nest.terms_per_element() > MAX_STACKED_TERMS || nest.row_level().is_some() {
        return None;
    }
    let (last, has_rows) =
        (all.len() - 1, |level: usize| nest.extents[level].as_static().is_none_or(|own| own >= 8));
    let lies_along = |level: usize| {
        let is_turned = |read: &Access| {
            read.steps[level].symbolic.as_static() == Some(1)
                && read.steps[last].symbolic.constant != 0
        };
        has_rows(level) && is_long(level + 1, SHORTEST_TURNED_ROW) && reads.iter().any(is_turned)
    };
    if let Some(level) = (0..last).rfind(|&level| lies_along(level)) {
        return Some((level, true));
    }
    let level = (0..last).rfind(|&level| is_long(level + 1, SHORTEST_ROW))?;
    let is_shared = |read: &Access| {
        let loops = nest.loops_of(read.node) >> level;
        loops != 0 && loops & 1 == 0
    };
    let is_worthy = has_rows(level) && is_long(0, 8 * BUSY_THREADS) && reads.iter().any(is_shared);
    is_worthy.then_some((level, false))
}
