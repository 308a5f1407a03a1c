//! Computes each row of the window schedule by itself, as suits a result with few rows.
//!
//! A block stores a whole vector, and the next one overwrites what lay beyond its end. Whatever
//! would reach past a buffer, or into the rows of another thread, is left to a scalar loop.

use super::Schedule;
use super::plan::Plan;
use super::vectors::{Gather, Vectors};
use crate::cpu::flags::{at_most, one_of};
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::scope::Scope;
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Ne, Sle};

/// Loads that put a vector together from pieces, in place of AVX2's slow permutes of `f32`.
pub struct Pieces<'a> {
    /// Whether the extents suit them: 1 or 0.
    suit: Index<'a>,
    /// The channels of a pixel and the lanes that it gets; `None` for [`Gather::Pairs`].
    pixel: Option<(Index<'a>, usize)>,
}

impl<'a> Pieces<'a> {
    pub fn choose(
        schedule: &Schedule<'a, '_>,
        length: Index<'a>,
        host: &Builder<'a>,
    ) -> Option<Self> {
        let (nest, reads) = (schedule.nest, schedule.window_reads().collect::<Vec<_>>());
        let are_words = reads.iter().all(|&(read, _)| nest.accesses[read].element_bytes() == 4);
        if schedule.architecture != Architecture::Avx2 || schedule.lanes() != 8 || !are_words {
            return None;
        }
        let pieces = if let Some(channels) = schedule.linear_extent() {
            let last_steps = reads.iter().filter_map(|&(read, _)| nest.accesses[read].steps.last());
            let are_adjacent = last_steps.clone().all(|step| step.value == Index::Static(1));
            let lanes = if channels.as_static() > Some(4) { 8 } else { 4 };
            let fills =
                host.multiply(at_most(host, 3, channels), at_most(host, channels, lanes as i64));
            Self {
                suit: host.multiply(fills, i64::from(are_adjacent)),
                pixel: Some((channels, lanes)),
            }
        } else {
            let has_partner = |&(read, window): &(usize, usize)| {
                reads.iter().any(|&(other, others)| {
                    let [own, other] = [read, other].map(|access| &nest.accesses[access]);
                    others != window
                        && own.buffer == other.buffer
                        && schedule.move_alike(own, other, false)
                })
            };
            let are_paired = schedule.windows.len() == 2 && reads.iter().all(has_partner);
            // From here on, blocks are less than three quarters full.
            let source_length = schedule.source_row_step(reads[0].0).filter(|_| are_paired)?;
            Self {
                suit: at_most(host, host.multiply(length, 5), host.multiply(source_length, 4)),
                pixel: None,
            }
        };
        (pieces.suit != Index::Static(0)).then_some(pieces)
    }

    /// Whether a column's piece lies within what the row reads anyway.
    pub fn is_regular(
        &self,
        builder: &Builder<'a>,
        plan: &Plan<'a>,
        column: Index<'a>,
    ) -> Value<'a> {
        let offset = |window| plan.offset(builder, column, window);
        let Some((_, lanes)) = self.pixel else {
            return builder.test(builder.add(offset(0), 1), Eq, offset(1));
        };
        let fits = (0..plan.windows()).map(|window| {
            let last = builder.add(offset(window), lanes as i64 - 1);
            builder.test(last, Sle, plan.highest_offset(builder, window))
        });
        fits.reduce(|all, fits| builder.binary("arith.andi", all, fits)).expect("there is a window")
    }
}

pub struct Rows<'a, 'r> {
    schedule: &'r Schedule<'a, 'r>,
    plan: &'r Plan<'a>,
    length: Index<'a>,
    /// The offset in the output at which this thread's rows end.
    own_end: Index<'a>,
    /// With the number of regular columns.
    pieces: Option<(&'r Pieces<'a>, Index<'a>)>,
}

impl<'a, 'r> Rows<'a, 'r> {
    pub fn new(
        schedule: &'r Schedule<'a, 'r>,
        plan: &'r Plan<'a>,
        pieces: Option<&'r Pieces<'a>>,
        length: Index<'a>,
        end_row: Index<'a>,
        builder: &Builder<'a>,
    ) -> Self {
        let pieces = pieces.map(|pieces| (pieces, plan.regular_columns(builder)));
        Self { schedule, plan, length, own_end: builder.multiply(end_row, length), pieces }
    }

    pub fn compute(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) {
        let in_blocks =
            |builder: &Builder<'a>| self.finish(builder, row, self.in_blocks(builder, row));
        let Some((pieces, regular)) = self.pieces else { return in_blocks(builder) };
        match pieces.pixel {
            Some(pixel) => {
                let in_pixels = |builder: &Builder<'a>| {
                    self.finish(builder, row, self.in_pixels(builder, row, pixel, regular))
                };
                one_of(builder, pieces.suit, in_pixels, in_blocks)
            }
            None => {
                // The two samples of the last columns may be the same, at an image's edge.
                let shortest =
                    builder.max(builder.subtract(self.length, 2), self.schedule.lanes() as i64);
                let suit = builder.multiply(pieces.suit, at_most(builder, shortest, regular));
                let done = builder.branch(
                    builder.test(suit, Ne, 0),
                    &[builder.context().index()],
                    |builder| vec![builder.materialize(self.in_pairs(builder, row, regular))],
                    |builder| vec![builder.materialize(self.in_blocks(builder, row))],
                );
                self.finish(builder, row, done[0].into());
            }
        }
    }

    /// Computes the columns from `done` on, one at a time.
    fn finish(&self, builder: &Builder<'a>, row: &Scope<'a, '_>, done: Index<'a>) {
        self.schedule.store_scalars(builder, row, [done, self.length]);
    }

    /// The columns that may be stored, and read in the order of the output. They pass the row's end.
    fn room_for_columns(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) -> Index<'a> {
        let Self { schedule, own_end, .. } = *self;
        let nest = schedule.nest;
        let own = builder.subtract(own_end, row.offsets[nest.first_output]);
        let reads = schedule.reads_in_order();
        reads.fold(own, |room, read| builder.min(room, schedule.room(builder, row, read)))
    }

    /// Each of these three returns how many columns it did.
    fn in_blocks(&self, builder: &Builder<'a>, row: &Scope<'a, '_>) -> Index<'a> {
        let Self { schedule, plan, .. } = *self;
        let room = builder.subtract(self.room_for_columns(builder, row), schedule.lanes() as i64);
        let last_start = builder.min(builder.subtract(self.length, 1), room);
        let last_start = schedule.window_reads().fold(last_start, |last_start, (read, window)| {
            let fits =
                builder.test(plan.reach(builder, window), Sle, schedule.room(builder, row, read));
            builder.choose(fits, last_start, -1)
        });
        let stopped = builder.while_loop(
            &[builder.materialize(0); 2],
            |builder, carried| builder.test(carried[1], Sle, last_start),
            |builder, carried| {
                let (block, start) = (Index::Dynamic(carried[0]), Index::Dynamic(carried[1]));
                let record = plan.record(builder, block);
                Vectors::new(schedule, plan, row, start, Some(Gather::Block(&record)))
                    .store_results(builder);
                let next = builder.add(block, plan.record_bytes);
                vec![builder.materialize(next), builder.materialize(plan.start(builder, next))]
            },
        );
        stopped[1].into()
    }

    fn in_pairs(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        regular: Index<'a>,
    ) -> Index<'a> {
        let Self { schedule, plan, .. } = *self;
        cover(builder, regular, Index::Static(schedule.lanes() as i64), |builder, start| {
            Vectors::new(schedule, plan, row, start, Some(Gather::Pairs)).store_results(builder)
        })
    }

    fn in_pixels(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        (channels, lanes): (Index<'a>, usize),
        regular: Index<'a>,
    ) -> Index<'a> {
        let Self { schedule, plan, length, .. } = *self;
        // A piece reaches this far past its pixel, for which only the very last rows have no room.
        let excess = builder.subtract(lanes as i64, channels);
        let fits = schedule.window_reads().map(|(read, window)| {
            let last = builder.add(plan.highest_offset(builder, window), builder.add(excess, 1));
            builder.test(last, Sle, schedule.room(builder, row, read))
        });
        let own_fits =
            builder.test(builder.add(length, excess), Sle, self.room_for_columns(builder, row));
        let all_fit = fits.fold(own_fits, |all, fits| builder.binary("arith.andi", all, fits));
        let safe = builder.multiply(builder.divide(regular, channels), channels);
        let end =
            builder.choose(all_fit, length, builder.min(safe, builder.subtract(length, channels)));

        let pixels = (schedule.lanes() / lanes) as i64;
        let width = builder.multiply(channels, pixels);
        let end = builder.choose(builder.test(width, Sle, end), end, 0);
        cover(builder, end, width, |builder, start| {
            let starts =
                (0..pixels).map(|pixel| builder.add(start, builder.multiply(channels, pixel)));
            let vectors = Vectors::new(schedule, plan, row, start, Some(Gather::Pixels));
            Vectors { starts: starts.collect(), ..vectors }.store_results(builder)
        })
    }
}

/// Covers the columns up to `end` in steps of `width`, the last moved back to end there.
fn cover<'a>(
    builder: &Builder<'a>,
    end: Index<'a>,
    width: Index<'a>,
    body: impl FnOnce(&Builder<'a>, Index<'a>),
) -> Index<'a> {
    let last = builder.subtract(end, width);
    builder.for_loop([Index::Static(0), end, width], |builder, start| {
        body(builder, builder.min(start, last))
    });
    end
}
