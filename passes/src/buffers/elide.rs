//! `ferrolect-elide-copies`: has producers write straight into padded and joined buffers.

use super::Part;
use crate::emit::{Index, IndexOps, functions};
use crate::extents::Extents;
use crate::kernel::{Generic, Kernel, Node};
use ferrolect_framework::ir::Use;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// On a generic that copies a buffer into a [`Part`]: nothing else writes there, neither buffer
/// changes afterwards, and the part lies inside its whole even if a check before the copy fails.
pub const ELIDABLE: &str = "ferrolect.elidable";

/// The fewest elements side by side that keep a producer's vectors full.
const SHORTEST_ROW: i64 = 16;
/// How deep the sums that give a part its size and place are searched.
const MAX_SUM_DEPTH: usize = 8;

/// Replaces each buffer that is copied into a part of another by that part.
#[derive(Clone, Default)]
pub struct ElideCopies;

impl Pass for ElideCopies {
    const NAME: &str = "ferrolect-elide-copies";
    const SUMMARY: &str = "Compute the operands of pads and concatenations in place";
    const DIALECTS: &[&str] = &["arith", "memref"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        for function in functions(module) {
            let ops = function.descendants();
            let copies: Vec<_> = ops.iter().filter(|op| op.attribute(ELIDABLE).is_some()).collect();
            if copies.is_empty() {
                continue;
            }
            let extents = Extents::new(rewriter);
            extents.resolve_all(function);
            let positions = ops.iter().copied().zip(0..).collect();
            let mut this = Elider { rewriter, extents, positions };
            // Last first, so that a concatenation is inside its pad before its operands go inside it.
            for &copy in copies.into_iter().rev() {
                rewriter.remove_attribute(copy, ELIDABLE);
                this.elide(copy);
            }
        }
        Ok(())
    }
}

struct Elider<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    extents: Extents<'a, 'r>,
    /// The order of the ops. One that has moved shares the position of the op that it precedes.
    positions: FxHashMap<Op<'a>, usize>,
}

impl<'a> Elider<'a, '_> {
    fn elide(&mut self, copy: Op<'a>) -> Option<()> {
        let [source, place] = copy.operands()[..] else { return None };
        let alloc = source.defined_by("memref.alloc").filter(|it| it.block() == copy.block())?;
        let (part, sizes) = (Part::of(place)?, self.extents.of(source));
        let is_suitable = has_long_rows(&sizes, &self.extents.of(part.whole))
            && source.all_uses(|place| self.takes_parts(source, place));
        let mut needed = Vec::new();
        let offsets = part.offsets.iter().filter_map(|offset| offset.as_value());
        for value in offsets.chain([part.whole]).take_while(|_| is_suitable) {
            self.find_later(value, alloc, MAX_SUM_DEPTH, &mut needed)?;
        }
        let builder = is_suitable.then(|| self.rewriter.before(alloc))?;
        for op in needed {
            self.rewriter.move_to(op, &builder);
            self.positions.insert(op, self.positions[&alloc]);
        }
        let placed = Part::build(part.whole, &part.offsets, &sizes, &builder)?;
        self.rewriter.erase(copy);
        if !place.is_used() {
            self.rewriter.erase(place.definer()?);
        }
        let views = source.uses().into_iter().filter(|it| it.user.name() == "memref.subview");
        for view in views.map(|place| place.user) {
            let (inner, builder) = (Part::of(view.result(0))?, self.rewriter.before(view));
            let pairs = part.offsets.iter().zip(inner.offsets);
            let offsets: Vec<_> = pairs.map(|(&outer, inner)| builder.add(outer, inner)).collect();
            let sizes = self.extents.of(view.result(0));
            self.rewriter.replace(view, &[Part::build(part.whole, &offsets, &sizes, &builder)?]);
        }
        self.rewriter.replace(alloc, &[placed]);
        Some(())
    }

    /// Adds the ops that must move before `target` for `value` to be known there, if all can.
    fn find_later(
        &self,
        value: Value<'a>,
        target: Op<'a>,
        depth: usize,
        needed: &mut Vec<Op<'a>>,
    ) -> Option<()> {
        let is_earlier =
            |op: &Op| self.positions.get(op).is_some_and(|own| *own <= self.positions[&target]);
        let Some(op) = value.definer().filter(|op| !is_earlier(op) && !needed.contains(op)) else {
            return Some(());
        };
        if !matches!(op.name(), "arith.addi" | "arith.constant" | "memref.alloc" | "memref.dim") {
            return None;
        }
        for operand in op.operands() {
            self.find_later(operand, target, depth.checked_sub(1)?, needed)?;
        }
        needed.push(op);
        Some(())
    }

    /// Whether a use of `buffer` is as quick with a part, and keeps the promise that one makes.
    fn takes_parts(&self, buffer: Value<'a>, Use { user, .. }: Use<'a>) -> bool {
        let op = match user.name() {
            "memref.dim" => return true,
            "memref.subview" => return Part::of(user.result(0)).is_some(),
            "memref.load" => {
                let mut around = std::iter::successors(user.parent(), |op| op.parent());
                let Some(generic) = around.find(|op| op.name() == "linalg.generic") else {
                    return true;
                };
                generic
            }
            _ => user,
        };
        Generic::reducing(op).is_some_and(|generic| {
            let kernel = generic.kernel(&self.extents);
            let is_read = |node: &Node<'a>| matches!(*node, Node::Read(own, _) if own == buffer);
            !(generic.outputs.contains(&buffer) && kernel.nodes.iter().any(is_read))
                && !follows_tables_along_rows(&kernel)
        })
    }
}

/// Whether enough of a part's elements lie side by side in its whole.
fn has_long_rows(part: &[Index], whole: &[Index]) -> bool {
    let cut = part.iter().zip(whole).rposition(|(own, all)| own != all).unwrap_or(0);
    let times = |row: i64, extent: &Index| row.checked_mul(extent.as_static()?);
    part[cut..].iter().try_fold(1, times).is_none_or(|row| row >= SHORTEST_ROW)
}

/// Such a kernel has a schedule of its own, which needs whole buffers.
fn follows_tables_along_rows(kernel: &Kernel) -> bool {
    let loops = crate::kernel::members(kernel.parallel_loops());
    let is_short = |&last: &usize| kernel.extents[last].as_static() < Some(SHORTEST_ROW);
    let depth = 1 + usize::from(loops.last().is_some_and(is_short));
    let row: u64 = loops.iter().rev().take(depth).map(|axis| 1 << axis).sum();
    let mut is_from_table = Vec::with_capacity(kernel.nodes.len());
    kernel.nodes.iter().enumerate().any(|(id, node)| {
        let is_read = matches!(node, Node::Read(..));
        let follows = node.operands().iter().any(|&operand| is_from_table[operand]);
        is_from_table.push(follows || is_read && kernel.loops_of(id) & row != 0);
        is_read && follows
    })
}
