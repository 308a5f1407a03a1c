//! Lets a stream run across the ends of its rows, when some operands are the same in every row.
//!
//! Such an operand, a bias for instance, is laid out on the stack as a pattern: its row, and then as
//! much of it again as a block needs. Blocks are then full and aligned, however odd the rows are.

use super::flags::{at_most, equal, one_of};
use super::launch::stack_buffer;
use super::short::reads_across_rows;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::Nest;
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Ne;

/// Longer rows lose little at their ends.
const MAX_COLUMNS: i64 = 1024;
/// Fewer rows or elements do not repay laying out the patterns.
const MIN_ROWS: i64 = 8;
const MIN_ELEMENTS: i64 = 512;
/// More patterns would not stay in the L1 cache.
const MAX_READS: usize = 8;

pub struct Patterns<'a, 'n> {
    nest: &'n Nest<'a>,
    /// The loop over rows. The last is over columns.
    pub level: usize,
    /// The reads that vary in those loops, each with a flag for being the same in every row.
    reads: Vec<(usize, Index<'a>)>,
    /// A flag for the calls that suit patterns.
    pub suit: Index<'a>,
    /// The elements in a block: a power of two, so that it is one vector.
    block: usize,
    register_lanes: usize,
    /// `(2^64 - 1) / columns`.
    reciprocal: Index<'a>,
}

impl<'a, 'n> Patterns<'a, 'n> {
    pub fn find(
        nest: &'n Nest<'a>,
        block: usize,
        register_lanes: usize,
        host: &Builder<'a>,
    ) -> Option<Self> {
        let (level, varying) =
            reads_across_rows(nest).filter(|found| found.1.len() <= MAX_READS)?;
        let [rows, columns] = [level, level + 1].map(|level| nest.extents[level]);
        let mut suit = host.product(&[
            at_most(host, columns, MAX_COLUMNS),
            at_most(host, MIN_ROWS, rows),
            at_most(host, MIN_ELEMENTS, host.multiply(rows, columns)),
            at_most(host, 1, host.mask(columns, 2 * register_lanes as i64 - 1)),
        ]);
        let mut reads = Vec::new();
        for read in varying {
            let steps = &nest.accesses[read].steps[level..];
            if steps == &nest.accesses[nest.first_output].steps[level..] {
                reads.push((read, Index::Static(0)));
                continue;
            }
            let [down, along] = [0, 1].map(|inner| steps[inner].value);
            let is_unit_or_zero = steps[1].symbolic.is_constant_or_zero()
                && (0..=1).contains(&steps[1].symbolic.constant);
            let repeats = equal(host, down, 0);
            let is_dense = match along {
                Index::Static(0) => Index::Static(0),
                _ => host
                    .multiply(equal(host, down, columns), host.max(along, equal(host, columns, 1))),
            };
            let suits = host.multiply(host.add(repeats, is_dense), i64::from(is_unit_or_zero));
            suit = host.multiply(suit, suits);
            reads.push((read, repeats));
        }
        let [most, divisor] =
            [(-1).into(), host.max(columns, 1)].map(|index| host.materialize(index));
        let reciprocal = host.binary("arith.divui", most, divisor).into();
        (suit != Index::Static(0)).then_some(Self {
            nest,
            level,
            reads,
            suit,
            block,
            register_lanes,
            reciprocal,
        })
    }

    /// The buffer from which each read takes its blocks, in a scope outside the loop over rows.
    pub fn lay_out(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        rewriter: &Rewriter<'a>,
    ) -> Vec<Value<'a>> {
        let buffer = |&(read, repeats): &(usize, Index<'a>)| {
            let source = self.nest.accesses[read].buffer;
            if repeats == Index::Static(0) {
                return source;
            }
            let length = MAX_COLUMNS as usize + self.block + self.register_lanes;
            let pattern = stack_buffer(rewriter, builder.block(), source.ty().element(), length);
            let fill =
                |builder: &Builder<'a>| self.fill(builder, read, scope.offsets[read], pattern);
            one_of(builder, repeats, fill, |_| {});
            let pattern = builder.cast_shape(pattern, source.ty());
            builder.select(builder.test(repeats, Ne, 0), pattern, source)
        };
        self.reads.iter().map(buffer).collect()
    }

    fn fill(&self, builder: &Builder<'a>, read: usize, offset: Index<'a>, pattern: Value<'a>) {
        let (access, lanes) = (&self.nest.accesses[read], self.register_lanes);
        let (columns, zero) = (self.nest.extents[self.level + 1], Index::Static(0));
        let end = builder.add(columns, self.block as i64);
        let element = |builder: &Builder<'a>, column| {
            builder.read(access.buffer, &[builder.add(offset, column)])
        };
        let long_row = |builder: &Builder<'a>| {
            let last = builder.subtract(columns, lanes as i64);
            builder.for_loop([zero, end, columns], |builder, first| {
                let length = builder.min(columns, builder.subtract(end, first));
                builder.for_loop([zero, length, (lanes as i64).into()], |builder, column| {
                    let column = builder.min(column, last);
                    let part = builder.load(access.buffer, builder.add(offset, column), lanes);
                    builder.store(part, pattern, builder.add(first, column));
                })
            })
        };
        // Each copy overwrites what lay beyond the end of the one before.
        let short_row = |builder: &Builder<'a>| {
            builder.repeat(columns, |builder, column| {
                builder.store(element(builder, column), pattern, column)
            });
            let row = builder.load(pattern, zero, lanes);
            builder.for_loop([columns, end, columns], |builder, first| {
                builder.store(row, pattern, first)
            })
        };
        one_of(
            builder,
            access.steps[self.level + 1].value,
            |builder| builder.if_at_least(columns, lanes as i64, long_row, short_row),
            |builder| {
                builder.store(builder.splat(element(builder, zero), self.block), pattern, zero)
            },
        );
    }

    /// `scope` with the reads of the block that starts at element `start` of all the rows.
    pub fn read<'s>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 's>,
        buffers: &[Value<'a>],
        start: Index<'a>,
    ) -> Scope<'a, 's> {
        let column = self.column(builder, start);
        let mut scope = scope.advanced(builder, self.level, Index::Static(0));
        for (&(read, repeats), &buffer) in self.reads.iter().zip(buffers) {
            let access = &self.nest.accesses[read];
            let offset = builder.choose(
                builder.test(repeats, Ne, 0),
                builder.multiply(column, access.steps[self.level + 1].value),
                builder.add(scope.offsets[read], start),
            );
            scope.values[access.node] = Some(builder.load(buffer, offset, self.block));
        }
        scope
    }

    /// `start % columns` without a division. For 0 it may give `columns`, where a pattern starts again.
    fn column(&self, builder: &Builder<'a>, start: Index<'a>) -> Index<'a> {
        let (context, columns) = (builder.context(), self.nest.extents[self.level + 1]);
        let [start_bits, reciprocal, word_bits] =
            [start, self.reciprocal, 64.into()].map(|index| {
                let word = builder.resize_integer(builder.materialize(index), context.integer(64));
                builder.resize_integer(word, context.integer(128))
            });
        let product = builder.binary("arith.muli", start_bits, reciprocal);
        let row = builder
            .resize_integer(builder.binary("arith.shrui", product, word_bits), context.index());
        builder.subtract(start, builder.multiply(row, columns))
    }
}
