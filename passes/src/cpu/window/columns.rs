//! Takes many short rows of the window schedule through one block at a time.
//!
//! The block's record stays in registers, and masks keep every access within its row, so that a row
//! costs next to nothing to start.

use super::Schedule;
use super::plan::Plan;
use super::vectors::{Gather, Vectors};
use crate::cpu::flags::at_most;
use crate::cpu::masks;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::scope::Scope;
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// The most vectors in a short row.
const MAX_VECTORS: i64 = 8;
/// The rows that go through the blocks together have about this many elements, and stay in the L1 cache.
const TILE_ELEMENTS: i64 = 2048;

pub struct Columns<'a, 'r> {
    pub schedule: &'r Schedule<'a, 'r>,
    pub plan: &'r Plan<'a>,
    pub length: Index<'a>,
}

impl<'a> Columns<'a, '_> {
    /// A flag for the calls that are faster this way. Only AVX-512's masked stores are cheap.
    pub fn pay(&self, host: &Builder<'a>) -> Index<'a> {
        let schedule = self.schedule;
        let suits = schedule.architecture == Architecture::Avx512
            && schedule.reads_in_order().next().is_none();
        let is_short = at_most(host, self.length, MAX_VECTORS * schedule.lanes() as i64);
        host.multiply(is_short, i64::from(suits))
    }

    pub fn compute(
        &self,
        builder: &Builder<'a>,
        units: &[Index<'a>],
        [begin, end]: [Index<'a>; 2],
    ) {
        let Self { schedule, plan, length } = *self;
        let root = Scope::root(schedule.nest, builder);
        let in_blocks = |builder: &Builder<'a>| {
            let tile = builder.divide_up(TILE_ELEMENTS, builder.max(length, 1));
            let blocks = [Index::Static(0), plan.end(builder), plan.record_bytes.into()];
            builder.for_loop([begin, end, tile], |builder, first| {
                let rows = [first, builder.min(builder.add(first, tile), end)];
                builder.for_loop(blocks, |builder, block| {
                    self.block(builder, &root, units, rows, block)
                });
            })
        };
        builder.either(plan.is_sound(builder), in_blocks, |builder| {
            root.walk(builder, 0, units, [begin, end], &|builder, row, _| {
                schedule.store_scalars(builder, row, [Index::Static(0), length])
            })
        });
    }

    fn block(
        &self,
        builder: &Builder<'a>,
        root: &Scope<'a, '_>,
        units: &[Index<'a>],
        rows: [Index<'a>; 2],
        block: Index<'a>,
    ) {
        let Self { schedule, plan, .. } = *self;
        let (nest, lanes, record) = (schedule.nest, schedule.lanes(), plan.record(builder, block));
        let [start, end] =
            [block, builder.add(block, plan.record_bytes)].map(|block| plan.start(builder, block));
        let own = masks::first(builder, builder.subtract(end, start), lanes);
        let readable = |(window, &base): (usize, &Index<'a>)| {
            let end = builder.add(plan.highest_offset(builder, window), 1);
            masks::first(builder, builder.subtract(end, base), schedule.permute.span)
        };
        let readable: Vec<_> = record.bases.iter().enumerate().map(readable).collect();
        root.walk(builder, 0, units, rows, &|builder, row, _| {
            let gather = Gather::Masked(&record, &readable);
            let mut vectors = Vectors::new(schedule, plan, row, start, Some(gather));
            for output in nest.outputs() {
                let (access, offset) = (&nest.accesses[output], row.offsets[output]);
                let value = builder.splat(vectors.get(builder, access.node), lanes);
                masks::store(builder, value, access.buffer, builder.add(offset, start), own);
            }
        });
    }
}
