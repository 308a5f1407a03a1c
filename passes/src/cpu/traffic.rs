//! How a streaming kernel moves tensors that are larger than the cache.

use super::lanes::Block;
use super::launch::stack_buffer;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::Nest;
use crate::kernel::scope::Scope;
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Eq;
use rustc_hash::FxHashSet;

const CACHE_LINE: i64 = 64;
/// A kernel that touches this much writes around the cache, in which its output would not stay.
/// The two ways cost the same at this size with an L3 cache of 32 MiB.
const LARGE_BYTES: i64 = 40 << 20;
/// Rows this long hide the cost of the partial cache lines at their ends.
const LONG_ROW_BYTES: i64 = 2048;
const PREFETCH_BYTES: i64 = 2048;

#[derive(Clone, Copy)]
pub struct Traffic<'a, 'n> {
    nest: &'n Nest<'a>,
    rewriter: &'n Rewriter<'a>,
    block: Block,
    /// Whether the tensors may be large.
    prefetches: bool,
    /// Whether blocks are shifted to start at cache lines.
    realigns: bool,
    /// `None` if the kernel never writes around the cache. Else 0 in the calls where it does, and
    /// 1 in the others, which makes every address look unaligned.
    veto: Option<Index<'a>>,
}

impl<'a, 'n> Traffic<'a, 'n> {
    pub fn choose(
        nest: &'n Nest<'a>,
        block: Block,
        row_elements: Index<'a>,
        rows_are_short: bool,
        architecture: Architecture,
        host: &Builder<'a>,
        rewriter: &'n Rewriter<'a>,
    ) -> Self {
        let mut seen = FxHashSet::default();
        let distinct =
            (0..nest.accesses.len()).filter(|&access| seen.insert(nest.accesses[access].buffer));
        let total = distinct.fold(Index::Static(0), |total, access| {
            host.add(total, host.multiply(nest.accesses[access].size, element_bytes(nest, access)))
        });
        let row = host.multiply(row_elements, element_bytes(nest, nest.first_output));
        let is_below = |value, limit: i64| host.min(host.max(host.subtract(limit, value), 0), 1);
        let is_short =
            if rows_are_short { Index::Static(1) } else { is_below(row, LONG_ROW_BYTES) };
        let veto = host
            .max(is_below(total, LARGE_BYTES), host.min(is_short, host.mask(row, CACHE_LINE - 1)));
        let fills_lines =
            block.elements() as i64 * element_bytes(nest, nest.first_output) % CACHE_LINE == 0;
        let streams = architecture.has_streaming_stores()
            && nest.outputs().len() == 1
            && nest.reduced.is_empty()
            && fills_lines
            && veto != Index::Static(1);
        Self {
            nest,
            rewriter,
            block,
            prefetches: !rows_are_short
                && total.as_static().is_none_or(|total| total >= LARGE_BYTES),
            realigns: block.packed.is_none() && is_short != Index::Static(1),
            veto: streams.then_some(veto),
        }
    }

    /// Whether any call writes around the cache.
    pub fn may_stream(&self) -> bool {
        self.veto.is_some()
    }

    /// A value that is 0 in the calls that write around the cache, if not all or none do.
    pub fn undecided(&self) -> Option<Value<'a>> {
        self.veto?.as_value()
    }

    /// The traffic of just the calls that write around the cache, or of just the others.
    pub fn decided(&self, streams: bool) -> Self {
        Self {
            prefetches: self.prefetches && streams,
            veto: streams.then_some(Index::Static(0)),
            ..*self
        }
    }

    /// How far the output's element at `offset` lies past the start of its cache line, in bytes.
    fn misalignment(&self, builder: &Builder<'a>, offset: Index<'a>) -> Index<'a> {
        let (nest, index) = (self.nest, builder.context().index());
        let base = builder.value(
            "memref.extract_aligned_pointer_as_index",
            &[nest.accesses[nest.first_output].buffer],
            index,
        );
        builder.mask(
            builder.add(base, builder.multiply(offset, element_bytes(nest, nest.first_output))),
            CACHE_LINE - 1,
        )
    }

    /// How many elements before `offset` to lay blocks from, so that all but a row's ends fill lines.
    pub fn lead(&self, builder: &Builder<'a>, offset: Index<'a>) -> Index<'a> {
        let bytes = element_bytes(self.nest, self.nest.first_output);
        let elements = || builder.divide(self.misalignment(builder, offset), bytes);
        self.if_realigned(builder, elements).unwrap_or(Index::Static(0))
    }

    /// `value` in the calls that lay blocks at cache lines and 0 in the others, or `None` if none do.
    pub fn if_realigned(
        &self,
        builder: &Builder<'a>,
        value: impl FnOnce() -> Index<'a>,
    ) -> Option<Index<'a>> {
        let veto = self.veto.filter(|_| self.realigns)?;
        Some(builder.multiply(value(), builder.subtract(1, veto)))
    }

    /// Stores a block that starts at a cache line around the cache.
    pub fn store_lines(
        &self,
        builder: &Builder<'a>,
        offset: Index<'a>,
        vectors: &[(usize, Value<'a>)],
    ) {
        let bytes = element_bytes(self.nest, self.nest.first_output);
        for &(first, vector) in vectors {
            let alignment = 1 << (CACHE_LINE + first as i64 * bytes % CACHE_LINE).trailing_zeros();
            self.store_around_cache(builder, vector, builder.add(offset, first as i64), alignment);
        }
    }

    fn store_around_cache(
        &self,
        builder: &Builder<'a>,
        value: Value<'a>,
        offset: Index<'a>,
        alignment: i64,
    ) {
        let (context, buffer) =
            (builder.context(), self.nest.accesses[self.nest.first_output].buffer);
        let store =
            builder.op(if value.ty().is_vector() { "vector.store" } else { "memref.store" });
        (store.operands([value, buffer, builder.materialize(offset)]))
            .attribute("nontemporal", context.bool_attr(true))
            .attribute("alignment", context.integer(64).integer_attr(alignment))
            .build();
    }

    /// Stores a block's vectors, each given with the position of its first lane. `own` is the part
    /// of the block that no other block stores.
    pub fn store(
        &self,
        builder: &Builder<'a>,
        output: usize,
        offset: Index<'a>,
        vectors: &[(usize, Value<'a>)],
        own: impl Fn(&Builder<'a>) -> [Index<'a>; 2],
    ) {
        let (buffer, bytes) = (self.nest.accesses[output].buffer, element_bytes(self.nest, output));
        let through_cache = |builder: &Builder<'a>, buffer, offset| {
            vectors.iter().for_each(|&(first, vector)| {
                builder.store(vector, buffer, builder.add(offset, first as i64))
            });
        };
        let Some(veto) = self.veto else { return through_cache(builder, buffer, offset) };
        // A cached store to a line that is also written around the cache costs about a microsecond.
        let end_of_row = |builder: &Builder<'a>| {
            let staged = stack_buffer(
                self.rewriter,
                builder.block(),
                buffer.ty().element(),
                self.block.elements(),
            );
            through_cache(builder, staged, Index::Static(0));
            let [first, end] = own(builder);
            builder.for_loop([first, end, Index::Static(1)], |builder, lane| {
                self.store_around_cache(
                    builder,
                    builder.read(staged, &[lane]),
                    builder.add(offset, lane),
                    bytes,
                )
            });
        };
        builder.either(
            builder.test(builder.add(self.misalignment(builder, offset), veto), Eq, 0),
            |builder| self.store_lines(builder, offset, vectors),
            |builder| {
                builder.either(builder.test(veto, Eq, 0), end_of_row, |builder| {
                    through_cache(builder, buffer, offset)
                });
            },
        );
    }

    /// Asks, some way ahead, for the tensors that are laid out like the output and go through the cache.
    pub fn prefetch(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>) {
        let nest = self.nest;
        let cached = 0..if self.veto.is_some() { nest.first_output } else { nest.accesses.len() };
        for access in cached.filter(|&access| {
            self.prefetches && nest.accesses[access].steps == nest.accesses[nest.first_output].steps
        }) {
            let ahead = PREFETCH_BYTES / element_bytes(nest, access);
            let offset = builder.add(scope.offsets[access], ahead);
            prefetch(builder, nest, access, offset, self.block.elements());
        }
    }

    /// Stores that bypass the cache are not ordered with those that tell the caller the work is done.
    pub fn finish(&self, builder: &Builder<'a>) {
        const SEQUENTIALLY_CONSISTENT: i64 = 7;
        if let Some(veto) = self.veto {
            let ordering = builder.context().integer(64).integer_attr(SEQUENTIALLY_CONSISTENT);
            builder.when(builder.test(veto, Eq, 0), |builder| {
                _ = builder.op("llvm.fence").attribute("ordering", ordering).build()
            });
        }
    }
}

/// Asks for `count` elements of an access's buffer from `offset` on. They may lie outside it.
pub fn prefetch<'a>(
    builder: &Builder<'a>,
    nest: &Nest<'a>,
    access: usize,
    offset: Index<'a>,
    count: usize,
) {
    let (buffer, is_write) = (nest.accesses[access].buffer, access >= nest.first_output);
    for line in (0..count as i64).step_by((CACHE_LINE / element_bytes(nest, access)) as usize) {
        builder.prefetch(buffer, builder.add(offset, line), is_write, 3);
    }
}

fn element_bytes(nest: &Nest, access: usize) -> i64 {
    nest.accesses[access].element_bytes() as i64
}
