//! Kernels that reduce each row and spread the results over it, such as a softmax or a norm.
//!
//! One row is a chain: each reduction waits for the last to end in a scalar. So a few rows take
//! each step together, and the core overlaps them. The last reduction also asks for the memory that
//! comes next, which then arrives while it computes.

use super::Along;
use crate::cpu::launch::{Launcher, stack_buffer};
use crate::cpu::stream;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::Id;
use crate::kernel::fold::Fold;
use crate::kernel::nest::Nest;
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;

/// The rows of a group stay in the L1 cache.
const GROUP_ELEMENTS: i64 = 1024;
const MAX_GROUP_ROWS: i64 = 8;
/// A term of this many instructions is kept for the rest of its row, rather than computed again.
const KEPT_COST: usize = 5;
const MAX_LENGTH: i64 = 65536;
/// The kept rows of all steps together. They lie on the stack.
const MAX_KEPT_BITS: i64 = 8 * (512 << 10);
/// Smaller tensors are in the L2 cache already.
const PREFETCHED_ELEMENTS: i64 = 64 << 10;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    /// Each reduction, and the node that it keeps for those that follow.
    steps: Vec<(Id, Option<Id>)>,
}

/// Where a step leaves its result for each row of a group, and the node that it keeps.
struct Results<'a> {
    totals: (Id, Value<'a>),
    kept: Option<(Id, Value<'a>)>,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>) -> Option<Self> {
        let last = nest.row_level().filter(|&level| level + 1 == nest.extents.len())?;
        let mut steps = Vec::new();
        for (id, _) in nest.kernel.reductions() {
            let fold = Fold::of(nest, id);
            let is_whole_bytes = nest.kernel.type_of(id).bits().is_some_and(|bits| bits % 8 == 0);
            if fold.levels != [last] || nest.loops_of(id) + 1 != 1 << last || !is_whole_bytes {
                return None;
            }
            steps.push((id, worth_keeping(nest, &fold, &steps)));
        }
        Some(Self { nest, steps })
    }

    /// A power of two, with room for a group of short rows and their padding.
    fn max_length(&self) -> i64 {
        let kept = self.steps.iter().filter_map(|step| self.nest.kernel.type_of(step.1?).bits());
        let fitting = MAX_KEPT_BITS / i64::from(kept.sum::<u32>().max(1));
        1 << fitting.clamp(2 * GROUP_ELEMENTS, MAX_LENGTH).ilog2()
    }

    /// `stream` computes the outputs, and all of a call whose rows are too short or too long.
    pub fn launch(
        &self,
        stream: &stream::Schedule<'a, 'n>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let length = self.nest.extents[self.nest.extents.len() - 1];
        let shortest =
            Along::vector_length(length, stream.register_lanes()).max(stream.block_length());
        let spare = host
            .min(host.subtract(length, shortest as i64), host.subtract(self.max_length(), length));
        let in_groups = |host: &Builder<'a>| self.launch_groups(stream, host, launcher);
        host.if_at_least(spare, 0, in_groups, |host| stream.launch(host, launcher, false));
    }

    fn launch_groups(
        &self,
        stream: &stream::Schedule<'a, 'n>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let (nest, register_lanes) = (self.nest, stream.register_lanes());
        let (&length, outer) = nest.extents.split_last().expect("there is a loop");
        let (levels, last): (Vec<_>, _) = ((0..outer.len()).collect(), outer.len());
        let group = host.min(host.max(host.divide(GROUP_ELEMENTS, length), 1), MAX_GROUP_ROWS);
        // Kept rows start at cache lines.
        let pitch = host.multiply(host.divide_up(length, 16), 16);
        let capacity =
            host.multiply(group, pitch).as_static().unwrap_or(self.max_length()) as usize;
        let grain = host.divide_up(nest.elements_per_grain(register_lanes), length);
        let (rows, traffic) = (host.product(outer), stream.traffic(host, launcher, false));
        let prefetches =
            host.multiply(rows, length).as_static().is_none_or(|size| size >= PREFETCHED_ELEMENTS);
        launcher.launch(host, rows, grain, &nest.written(), |builder, [begin, end]| {
            let buffer = |id: Id, length| {
                (
                    id,
                    stack_buffer(
                        launcher.rewriter,
                        builder.block(),
                        nest.kernel.type_of(id),
                        length,
                    ),
                )
            };
            let results: Vec<_> = (self.steps.iter())
                .map(|&(id, kept)| Results {
                    totals: buffer(id, MAX_GROUP_ROWS as usize),
                    kept: kept.map(|id| buffer(id, capacity)),
                })
                .collect();
            let root = Scope::root_before(nest, builder, self.steps[0].0);
            builder.for_loop([begin, end, group], |builder, first| {
                let count = match group {
                    Index::Static(1) => group,
                    _ => builder.min(group, builder.subtract(end, first)),
                };
                let enter = |builder: &Builder<'a>, horizon: Id, row, earlier: &[Results<'a>]| {
                    let mut scope = root.before(horizon);
                    for &Results { totals: (id, totals), kept } in earlier {
                        scope.set(builder, id, builder.read(totals, &[row]));
                        if let Some((id, buffer)) = kept {
                            scope.keep(id, buffer, builder.multiply(row, pitch));
                        }
                    }
                    scope.compute_scalars(builder, 0.into());
                    scope.enter_all(builder, &levels, builder.add(first, row))
                };
                for (step, &Results { totals: (id, totals), kept }) in results.iter().enumerate() {
                    builder.repeat(count, |builder, row| {
                        let scope = enter(builder, id, row, &results[..step]);
                        let visit = |builder: &Builder<'a>, scope: &Scope<'a, '_>, start, lanes| {
                            if let Some((id, buffer)) = kept {
                                let place = builder.add(builder.multiply(row, pitch), start);
                                builder.store(scope.value(id), buffer, place);
                            }
                            if prefetches && last > 0 && step + 1 == results.len() {
                                self.prefetch(
                                    builder,
                                    scope,
                                    (group, lanes),
                                    !traffic.may_stream(),
                                );
                            }
                        };
                        let total = stream.along().long_row(builder, &scope, id, &visit);
                        builder.store(total, totals, row);
                    });
                }
                builder.repeat(count, |builder, row| {
                    let scope = enter(builder, nest.kernel.nodes.len(), row, &results);
                    stream.blocks(
                        builder,
                        &scope,
                        [0.into(), nest.extents[last]],
                        &traffic,
                        launcher,
                    );
                });
            });
            traffic.finish(builder);
        });
    }

    /// Asks for these lanes of the next group's inputs, and of this one's outputs.
    fn prefetch(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        (group, lanes): (Index<'a>, usize),
        outputs: bool,
    ) {
        let (nest, level) = (self.nest, self.nest.extents.len() - 2);
        for access in nest.dense_accesses() {
            let is_output = access >= nest.first_output;
            let ahead = builder.multiply(group, nest.accesses[access].steps[level].value);
            if outputs || !is_output {
                scope.prefetch(builder, access, if is_output { 0.into() } else { ahead }, lanes);
            }
        }
    }
}

/// The costliest part of a reduction's term that the row needs again, if it is costly enough.
fn worth_keeping(nest: &Nest, fold: &Fold, earlier: &[(Id, Option<Id>)]) -> Option<Id> {
    let (nodes, last) = (&nest.kernel.nodes, nest.extents.len() - 1);
    // What it takes to compute a node for one element.
    let parts = |id: Id| {
        let (mut is_needed, mut parts) = (vec![false; id + 1], Vec::new());
        is_needed[id] = true;
        for id in (0..=id).rev() {
            let is_kept = earlier.iter().any(|step| step.1 == Some(id));
            if is_needed[id] && nest.loops_of(id) >> last != 0 && !is_kept {
                parts.push(id);
                nodes[id].operands().iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        parts
    };
    let cost = |id: Id| -> usize {
        parts(id)
            .into_iter()
            .map(|id| nodes[id].cost() + usize::from(nest.read_of(id).is_some()))
            .sum()
    };
    let is_needed_again = |&id: &Id| {
        let is_used = nodes[fold.id + 1..].iter().any(|user| user.operands().contains(&id));
        (is_used || nest.kernel.results.contains(&id))
            && nest.kernel.type_of(id).as_float().is_some()
    };
    let candidates = parts(fold.term).into_iter().filter(is_needed_again);
    candidates.max_by_key(|&id| cost(id)).filter(|&id| cost(id) >= KEPT_COST)
}
