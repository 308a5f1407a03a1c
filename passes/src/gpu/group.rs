//! The schedule in which a group of threads shares each reduction: a part of a warp, up to a block.
//!
//! The group reads neighbouring terms at once, and each thread combines those that it read. They
//! then swap their results in a fixed order. A row that fits the group's registers, as in most
//! softmaxes and norms, is read only once.

use super::block::{WARP, gather_from_warps, swap};
use super::cursor::{Alone, Bounded, Cursor, iterations, known_iterations};
use super::elementwise::levels;
use super::lanes::{Lanes, most_lanes};
use super::launch::{BUSY_THREADS, Launcher, THREADS_PER_BLOCK};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::Id;
use crate::kernel::fold::Fold;
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Reducer, Scope, divide};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Eq;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Fewer terms than this are left to one thread.
const FEWEST_TERMS: i64 = 16;
/// The elements that a thread should load at once, to hide the memory's latency.
const ELEMENTS_IN_FLIGHT: i64 = 16;
/// The most elements of a row that a thread keeps in registers.
const MAX_KEPT: i64 = 64;
/// From this length on, a dynamic row gets a block rather than a warp.
const LONG_ROW: i64 = 2048;

/// The loops that a group shares.
pub struct Shared {
    /// The parallel loops outside this one tell the groups apart. The others make a row.
    depth: usize,
    /// The loops of the row, or else of the last reduction.
    levels: Vec<usize>,
}

impl Shared {
    /// `None` if threads are better off alone.
    pub fn choose(nest: &Nest) -> Option<Self> {
        let rank = nest.extents.len();
        if let Some(depth) = nest.row_level() {
            return Some(Self { depth, levels: levels(depth..rank) });
        }
        let shared = Fold::of(nest, nest.kernel.reductions().last()?.0).levels;
        let last = *shared.last()?;
        let is_long = |levels| known_iterations(nest, levels).is_none_or(|own| own >= FEWEST_TERMS);
        // A weight can be laid out either way.
        let moves =
            |read: &&Access| read.origin.is_none() && read.steps[last].symbolic.constant != 0;
        let mut reads = nest.accesses[..nest.first_output].iter().filter(moves);
        let lies_along = reads.clone().any(|read| read.steps[rank - 1].symbolic.constant != 0)
            && reads.all(|read| {
                read.steps[last].symbolic.as_static().is_some_and(|own| own.abs() == 1)
            })
            && is_long(&shared[shared.len() - 1..]);
        let has_few_results =
            known_iterations(nest, &levels(0..rank)).is_some_and(|own| own < WARP);
        (lies_along || has_few_results && is_long(&shared))
            .then_some(Self { depth: rank, levels: shared })
    }

    /// The loop that lanes lie along.
    pub fn lane_level(&self) -> usize {
        self.levels[self.levels.len() - 1]
    }

    /// The most threads that it can have, if that is known now.
    pub fn threads(&self, nest: &Nest) -> Option<i64> {
        Some(known_iterations(nest, &levels(0..self.depth))?.saturating_mul(THREADS_PER_BLOCK))
    }

    pub fn launch<'a>(&self, nest: &Nest<'a>, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let Some(length) = known_iterations(nest, &self.levels) else {
            return host.if_at_least(
                iterations(host, nest, &self.levels),
                LONG_ROW,
                |host| self.launch_with(nest, THREADS_PER_BLOCK, host, launcher),
                |host| self.launch_with(nest, WARP, host, launcher),
            );
        };
        let count = lanes(nest, &self.levels).count;
        let loads = length / count;
        let groups = known_iterations(nest, &levels(0..self.depth)).unwrap_or(BUSY_THREADS);
        let is_enough = |size: &i64| {
            let is_busy = groups.saturating_mul(*size) >= BUSY_THREADS / 2;
            *size >= loads || is_busy && size * ELEMENTS_IN_FLIGHT >= length.max(loads * 2)
        };
        let size = (0..THREADS_PER_BLOCK.ilog2()).map(|power| 1 << power).find(is_enough);
        self.launch_with(nest, size.unwrap_or(THREADS_PER_BLOCK), host, launcher);
    }

    fn launch_with<'a>(
        &self,
        nest: &Nest<'a>,
        size: i64,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let outer = levels(0..self.depth);
        let (groups, per_block) = (iterations(host, nest, &outer), THREADS_PER_BLOCK / size);
        let blocks = host.divide_up(groups, per_block);
        launcher.launch_blocks(host, blocks, |builder, block, thread| {
            let (within, member) = divide(builder, thread, size.into());
            let number = builder.add(builder.multiply(block, per_block), within);
            // Groups past the end go along, since the others' barriers wait for them.
            let number = Bounded::new(builder, (number, 1), (groups, per_block));
            let group = Group { depth: self.depth, size, thread, member, kept: RefCell::default() };
            let root = Cursor::from(Scope::reducing(nest, Some(&group), builder));
            let row = root.enter_all(builder, &outer, number.index);
            number.when_inside(builder, |builder| {
                if self.depth == nest.extents.len() {
                    return builder.when(builder.test(member, Eq, 0), |builder| row.store(builder));
                }
                let walk = group.walk(builder, nest, &self.levels);
                builder.repeat(builder.divide_up(walk.length, walk.stride), |builder, round| {
                    let start = builder.multiply(round, walk.stride);
                    for (place, cursor) in group.visit(builder, &row, &walk, start) {
                        place.when_inside(builder, |builder| cursor.store(builder));
                    }
                });
            });
        });
    }
}

fn lanes<'a>(nest: &Nest<'a>, levels: &[usize]) -> Lanes<'a> {
    let last = levels[levels.len() - 1];
    Lanes::along(nest, last, most_lanes(nest, 1 << last))
}

/// Some loops, and how far into a round of them a step lies.
type Step = (Vec<usize>, i64);

/// One thread's view of its group.
struct Group<'a> {
    depth: usize,
    size: i64,
    /// Its number in the block, and in the group.
    thread: Index<'a>,
    member: Index<'a>,
    /// What it has computed at each of its steps through loops that take only one round.
    kept: RefCell<FxHashMap<Step, Vec<Option<Value<'a>>>>>,
}

/// How a group covers some loops: in rounds of several steps, whose loads are under way together.
struct Walk<'a, 'l> {
    levels: &'l [usize],
    lanes: Lanes<'a>,
    length: Index<'a>,
    /// The elements in a round.
    stride: i64,
}

impl<'a> Group<'a> {
    fn walk<'l>(
        &self,
        builder: &Builder<'a>,
        nest: &Nest<'a>,
        levels: &'l [usize],
    ) -> Walk<'a, 'l> {
        let (lanes, length) = (lanes(nest, levels), iterations(builder, nest, levels));
        let step = self.size * lanes.count;
        let usual = (ELEMENTS_IN_FLIGHT / lanes.count).clamp(2, 8);
        let most =
            if self.depth < nest.extents.len() { MAX_KEPT / lanes.count.max(2) } else { usual };
        let needed = builder.divide_up(length, step).as_static();
        let steps = needed.filter(|&needed| needed <= most).unwrap_or(usual).max(1);
        Walk { levels, lanes, length, stride: steps * step }
    }

    /// The thread's steps in the round that begins at `start`.
    fn visit<'n>(
        &self,
        builder: &Builder<'a>,
        row: &Cursor<'a, 'n>,
        walk: &Walk<'a, '_>,
        start: Index<'a>,
    ) -> Vec<(Bounded<'a>, Cursor<'a, 'n>)> {
        let (count, nest) = (walk.lanes.count, row.scope.nest);
        let only_round = walk.length.as_static().filter(|&length| length <= walk.stride);
        // A reduction over a part of the row would take what is kept for its own terms.
        let has_one_row =
            nest.kernel.reductions().all(|(id, _)| Fold::of(nest, id).levels == walk.levels);
        let own = builder.add(start, builder.multiply(self.member, count));
        let step = |offset: i64| {
            let index = builder.add(own, offset);
            let place = match only_round {
                Some(length) if offset + self.size * count <= length => {
                    Bounded { index, is_inside: None }
                }
                _ => Bounded::new(builder, (index, count), (walk.length, walk.stride)),
            };
            let (mut row, key) = (row.loading(), (walk.levels.to_vec(), offset));
            let kept = self.kept.borrow_mut().remove(&key).unwrap_or_default();
            // An index is computed again, since that is what moves the addresses which use it.
            for (id, value) in kept.into_iter().enumerate() {
                if !nest.kernel.type_of(id).is_index() {
                    row.scope.values[id] = row.scope.values[id].or(value);
                }
            }
            (key, place, row.spread(builder, walk.levels, &walk.lanes, place.index))
        };
        let settle = |(key, place, cursor): (_, _, Cursor<'a, 'n>)| {
            let cursor = cursor.settled(builder);
            if only_round.is_some() && has_one_row {
                self.kept.borrow_mut().insert(key, cursor.scope.values.clone());
            }
            (place, cursor)
        };
        let steps: Vec<_> =
            (0..walk.stride).step_by((self.size * count) as usize).map(step).collect();
        steps.into_iter().map(settle).collect()
    }
}

impl<'a> Reducer<'a> for Group<'a> {
    fn reduce(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>, id: Id) -> Value<'a> {
        let fold = Fold::of(scope.nest, id);
        // Inside a row, the threads are at different places.
        if fold.levels.is_empty() || scope.entered.unbounded_shr(self.depth as u32) != 0 {
            return Alone.reduce(builder, scope, id);
        }
        let (row, first) = (Cursor::from(scope.before(id)), scope.value(fold.first));
        let walk = self.walk(builder, scope.nest, &fold.levels);
        let count = walk.lanes.count as usize;
        let none =
            fold.neutral(builder, if count > 1 { builder.splat(first, count) } else { first });
        let own =
            fold.repeat(builder, walk.length, walk.stride, none, &|builder, start, partial| {
                let steps = self.visit(builder, &row, &walk, start).into_iter();
                steps.fold(partial, |partial, (place, cursor)| {
                    place.select(builder, fold.step(builder, &cursor.scope, partial), partial)
                })
            });
        let combine = |a, b| fold.combine(builder, a, b);
        let lanes = (0..count).filter(|_| count > 1).map(|lane| builder.lane(own, lane));
        let own = lanes.reduce(combine).unwrap_or(own);
        let distances = (0..self.size.min(WARP).ilog2()).map(|power| 1 << power);
        let warp = distances.fold(own, |own, distance| combine(own, swap(builder, own, distance)));
        match self.size / WARP {
            0 | 1 => combine(first, warp),
            warps => gather_from_warps(builder, warp, self.thread, warps)
                .into_iter()
                .fold(first, combine),
        }
    }
}
