//! `ferrolect-plan-buffers`: lets buffers whose lives do not overlap share a slot of memory.

use super::{PERSISTENT, RESULT, SLOT};
use crate::emit::{functions, is_public};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Numbers the scratch slot of each `memref.alloc` in a public function. The runtime keeps the
/// slots between calls, so that only a first or a larger call allocates.
#[derive(Clone, Default)]
pub struct PlanBuffers;

impl Pass for PlanBuffers {
    const NAME: &str = "ferrolect-plan-buffers";
    const SUMMARY: &str =
        "Assign each intermediate buffer to a scratch slot, reusing slots by liveness";

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        for function in functions(module).into_iter().filter(|&function| is_public(function)) {
            Planner { rewriter, sizes: Vec::new(), free: BTreeSet::new() }.plan_regions(function);
        }
        Ok(())
    }
}

/// A slot's number.
type Slot = usize;

struct Planner<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    /// The largest size so far of each slot, in bytes, with dynamic extents guessed.
    sizes: Vec<u64>,
    free: BTreeSet<(u64, Slot)>,
}

impl<'a> Planner<'a, '_> {
    fn plan_regions(&mut self, op: Op<'a>) {
        for block in op.regions().into_iter().flat_map(Region::blocks) {
            self.plan_block(block);
        }
    }

    fn plan_block(&mut self, block: Block<'a>) {
        let ops = block.ops();
        let positions: FxHashMap<_, _> =
            ops.iter().enumerate().map(|(position, &op)| (op, position)).collect();
        let mut released = vec![Vec::new(); ops.len()];
        for (position, &op) in ops.iter().enumerate() {
            if op.name() == "memref.alloc" && op.attribute(RESULT).is_none() {
                let last_use = last_use(op.result(0), position, &positions)
                    .filter(|_| op.attribute(PERSISTENT).is_none());
                let slot = self.take(guessed_bytes(op.result(0).ty()), last_use.is_some());
                self.rewriter.set_attribute(
                    op,
                    SLOT,
                    op.context().integer(64).integer_attr(slot as i64),
                );
                last_use.into_iter().for_each(|last_use| released[last_use].push(slot));
            }
            self.plan_regions(op);
            self.free.extend(released[position].iter().map(|&slot| (self.sizes[slot], slot)));
        }
    }

    /// The smallest free slot that is large enough, else the largest, which then grows.
    fn take(&mut self, bytes: u64, may_share: bool) -> Slot {
        let best = self
            .free
            .range((bytes, 0)..)
            .next()
            .or(self.free.last())
            .copied()
            .filter(|_| may_share);
        let Some((size, slot)) = best else {
            self.sizes.push(bytes);
            return self.sizes.len() - 1;
        };
        self.free.remove(&(size, slot));
        self.sizes[slot] = size.max(bytes);
        slot
    }
}

fn guessed_bytes(buffer: Type) -> u64 {
    const TYPICAL_EXTENT: i64 = 256;
    let extents = buffer
        .shape()
        .unwrap_or_default()
        .into_iter()
        .map(|extent| extent.unwrap_or(TYPICAL_EXTENT) as u64);
    extents.fold(buffer.element().bits().unwrap_or(64).div_ceil(8).into(), u64::saturating_mul)
}

/// The position in its block of the last op that uses a buffer or a view of it; `None` if the
/// buffer leaves the block.
fn last_use<'a>(
    buffer: Value<'a>,
    defined_at: usize,
    positions: &FxHashMap<Op<'a>, usize>,
) -> Option<usize> {
    let (mut last, mut views) = (defined_at, vec![buffer]);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(view) = views.pop() {
        for user in view.uses().into_iter().map(|place| place.user) {
            if user.block().and_then(Block::terminator) == Some(user) {
                return None;
            }
            let mut ancestors = std::iter::successors(Some(user), |op| op.parent());
            last = last.max(ancestors.find_map(|op| positions.get(&op).copied())?);
            // Whatever is computed from the buffer's address may point into it.
            let is_address =
                !view.ty().is_memref() || user.name() == "memref.extract_aligned_pointer_as_index";
            let derived =
                user.results().into_iter().filter(|result| is_address || result.ty().is_memref());
            views.extend(derived.filter(|&result| seen.insert(result)));
        }
    }
    Some(last)
}
