//! `ferrolect-fuse`: inlines producers into their consumers, at inputs and at `tensor.extract` alike.
//!
//! Each generic is visited once, last first, and takes in producers up to a cap. So the pass is
//! linear, and no kernel grows past what LLVM compiles quickly.

use crate::extents::Extents;
use crate::kernel::{Generic, Id, Kernel, Node};
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The cap on a fused kernel's nodes, and on its arithmetic in instructions.
const MAX_NODES: usize = 300;
const MAX_COST: usize = 400;
/// Instructions per element that a kernel may repeat in order to save a trip through memory.
const REPEAT_BUDGET: f64 = 16.0;

/// Fuses the parallel `linalg.generic`s on tensors in each block.
#[derive(Clone, Default)]
pub struct Fuse;

impl Pass for Fuse {
    const NAME: &str = "ferrolect-fuse";
    const SUMMARY: &str = "Fuse parallel linalg.generic ops on tensors into their consumers";
    const DIALECTS: &[&str] = &["arith", "linalg", "tensor"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let extents = Extents::new(rewriter);
        extents.resolve_all(module);
        let generics: Vec<_> =
            module.descendants().into_iter().filter_map(Generic::of).filter(is_pure).collect();
        let positions =
            generics.iter().enumerate().map(|(position, generic)| (generic.op, position)).collect();
        let fuser = Fuser { rewriter, extents, generics, positions };
        for generic in fuser.generics.iter().rev().filter(|generic| generic.op.block().is_some()) {
            if generic.op.is_trivially_dead() {
                fuser.erase(generic.op);
            } else {
                fuser.fuse_into(generic);
            }
        }
        rewriter.erase_dead_ops(module);
        Ok(())
    }
}

/// Only what reads nothing but tensors can be computed later than it was.
fn is_pure(generic: &Generic) -> bool {
    generic.op.result_count() > 0 && generic.op.is_effect_free()
}

struct Fuser<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    extents: Extents<'a, 'r>,
    generics: Vec<Generic<'a>>,
    positions: FxHashMap<Op<'a>, usize>,
}

/// A consumer and the producers that it has taken in so far.
struct Group<'a> {
    kernel: Kernel<'a>,
    /// The ops that will be gone once the kernel replaces them.
    members: Vec<Op<'a>>,
    is_member: FxHashSet<Op<'a>>,
    /// Reads of a producer's result, and the node that computes that element in place.
    inlined: FxHashMap<Id, Id>,
    repeated: f64,
}

impl<'a> Fuser<'a, '_> {
    fn fuse_into(&self, root: &Generic<'a>) {
        let mut group = Group {
            kernel: root.kernel(&self.extents),
            members: vec![root.op],
            is_member: [root.op].into_iter().collect(),
            inlined: FxHashMap::default(),
            repeated: 0.0,
        };
        // Latest producer first, so that all of its users in the group are settled before it is.
        let (mut candidates, mut scanned, mut kept) =
            (BTreeMap::<usize, Vec<Id>>::new(), 0, Vec::new());
        loop {
            for (id, node) in group.kernel.nodes.iter().enumerate().skip(scanned) {
                if let Node::Read(source, _) = node
                    && let Some(producer) =
                        source.definer().filter(|producer| producer.block() == root.op.block())
                    && let Some(&position) = self.positions.get(&producer)
                {
                    candidates.entry(position).or_default().push(id);
                }
            }
            scanned = group.kernel.nodes.len();
            let Some((position, reads)) = candidates.pop_last() else { break };
            if !self.try_inline(&mut group, &self.generics[position], &reads) {
                kept.push(&self.generics[position]);
            }
        }
        let mut fused = root.op;
        if !group.inlined.is_empty() {
            fused = group.kernel.compacted(&group.inlined).build(
                &self.rewriter.before(root.op),
                &root.outputs,
                &self.extents,
            );
            for (old, new) in root.op.results().into_iter().zip(fused.results()) {
                self.rewriter.replace_uses(old, new);
            }
            group.members.into_iter().for_each(|member| self.erase(member));
        }
        kept.into_iter().rev().for_each(|table| self.sink_table(table, fused));
    }

    fn try_inline(&self, group: &mut Group<'a>, producer: &Generic<'a>, reads: &[Id]) -> bool {
        let (own, kernel) = (producer.kernel(&self.extents), &mut group.kernel);
        let cost = own.cost();
        let fits = kernel.nodes.len() + own.nodes.len() * reads.len() <= MAX_NODES
            && kernel.cost() + cost * reads.len() <= MAX_COST;
        // What is broadcast would be computed again for every copy.
        let is_broadcast = reads.iter().any(|&read| kernel.loops_of(read) != kernel.all_loops());
        if !fits || own.results.len() > 1 || is_broadcast && cost > 0 {
            return false;
        }
        let dies = is_used_only_by(producer.op.result(0), &group.is_member);
        let share =
            own.iterations().zip(kernel.iterations()).map_or(1.0, |(own, all)| own / all.max(1.0));
        let work = (cost
            + own
                .nodes
                .iter()
                .filter(|node| matches!(node, Node::Read(..)))
                .count()
                .saturating_sub(1)) as f64;
        let repeated = work * (reads.len() as f64 - if dies { share } else { 0.0 }).max(0.0);
        if group.repeated + repeated > REPEAT_BUDGET || !dies && work > 1.0 {
            return false;
        }
        group.repeated += repeated;
        for &read in reads {
            let indices = kernel.nodes[read].operands().to_vec();
            group.inlined.insert(read, producer.evaluate(kernel, &indices)[0]);
        }
        if dies {
            group.members.push(producer.op);
            group.is_member.insert(producer.op);
        }
        true
    }

    /// Erases a generic along with the casts of its results, which would keep it in use.
    fn erase(&self, op: Op<'a>) {
        let casts = op
            .results()
            .into_iter()
            .flat_map(Value::uses)
            .map(|place| place.user)
            .filter(|user| user.name() == "tensor.cast");
        casts.collect::<Vec<_>>().into_iter().for_each(|cast| self.erase(cast));
        self.rewriter.erase(op);
    }

    /// Moves a table right before its one reader. The reader's result is then allocated first, so
    /// one that is too large is refused before any time or memory goes into its tables.
    fn sink_table(&self, table: &Generic<'a>, reader: Op<'a>) {
        let has_one_reader = table
            .op
            .results()
            .into_iter()
            .all(|result| result.all_uses(|place| reader.contains(place.user)));
        if table.op.operands() == table.outputs && has_one_reader {
            let empties = table
                .outputs
                .iter()
                .filter(|output| output.has_one_use())
                .filter_map(|output| output.defined_by("tensor.empty"));
            empties
                .chain([table.op])
                .for_each(|op| self.rewriter.move_to(op, &self.rewriter.before(reader)));
        }
    }
}

fn is_used_only_by<'a>(value: Value<'a>, ops: &FxHashSet<Op<'a>>) -> bool {
    value.all_uses(|place| match place.user.name() {
        "tensor.cast" => is_used_only_by(place.user.result(0), ops),
        "tensor.extract" => place.user.parent().is_some_and(|parent| ops.contains(&parent)),
        // As an output it lends only its shape, but the fused kernel still names it.
        _ => {
            ops.contains(&place.user)
                && place.index < place.user.operand_count() - place.user.result_count()
        }
    })
}
