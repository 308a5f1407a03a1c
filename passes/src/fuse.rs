//! `ferrolect-fuse`: inlines producers into their consumers, at inputs and at `tensor.extract` alike.
//!
//! Each generic is visited once, last first, and takes in producers up to a cap. So the pass is
//! linear, and no kernel grows past what LLVM compiles quickly.

use crate::emit::{Emit, Index};
use crate::extents::Extents;
use crate::kernel::{Generic, Id, Kernel, Node, is_same_elements, members};
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The cap on a fused kernel's nodes, and on its arithmetic in instructions.
const MAX_NODES: usize = 300;
const MAX_COST: usize = 400;
/// Instructions per element that a kernel may repeat in order to save a trip through memory.
const REPEAT_BUDGET: f64 = 16.0;
/// The lengths of a row that is reduced within its kernel: at least a vector, and within the cache.
const ROW_LENGTHS: RangeInclusive<f64> = 16.0..=65536.0;
/// Instructions that a kernel may spend on a reduction's result for each row, as scalar code.
const ROW_BUDGET: usize = 32;

/// Fuses the `linalg.generic`s on tensors in each block.
#[derive(Clone, Default)]
pub struct Fuse {
    /// Whether reductions become loops in the bodies of parallel generics, and fuse as well.
    pub reductions: bool,
}

impl Pass for Fuse {
    const NAME: &str = "ferrolect-fuse";
    const SUMMARY: &str = "Fuse linalg.generic ops on tensors into their consumers";
    const DIALECTS: &[&str] = &["arith", "linalg", "scf", "tensor"];

    fn options(&mut self, options: &mut Options) {
        options.flag(
            "reductions",
            "Also fuse reductions, as loops in the bodies of parallel generics",
            &mut self.reductions,
        );
    }

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let extents = Extents::new(rewriter);
        extents.resolve_all(module);
        let read = if self.reductions { Generic::reducing } else { Generic::of };
        let generics = module.descendants().into_iter().filter_map(read);
        let generics: Vec<_> = generics.filter(|own| is_pure(own) && !own.holds_loops()).collect();
        let positions =
            generics.iter().enumerate().map(|(position, generic)| (generic.op, position)).collect();
        let fuser =
            Fuser { rewriter, extents, statistics: statistics(&generics), generics, positions };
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

/// The reductions, and what is computed from their results element by element.
fn statistics<'a>(generics: &[Generic<'a>]) -> FxHashSet<Op<'a>> {
    let mut found = FxHashSet::default();
    for generic in generics {
        let long = |value: Value| {
            value.ty().shape().unwrap_or_default().into_iter().filter(|&own| own != Some(1))
        };
        let is_statistic = |&(input, _): &(Value<'a>, _)| {
            let mut definers = std::iter::successors(input.definer(), |op| {
                Some(*op).filter(|&op| is_same_elements(op))?.operand(0).definer()
            });
            long(input).eq(long(generic.outputs[0])) && definers.any(|op| found.contains(&op))
        };
        if generic.initial.is_some() || generic.inputs.iter().any(is_statistic) {
            found.insert(generic.op);
        }
    }
    found
}

struct Fuser<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    extents: Extents<'a, 'r>,
    generics: Vec<Generic<'a>>,
    positions: FxHashMap<Op<'a>, usize>,
    statistics: FxHashSet<Op<'a>>,
}

/// A consumer and the producers that it has taken in so far.
struct Group<'a> {
    kernel: Kernel<'a>,
    /// The ops that will be gone once the kernel replaces them.
    members: Vec<Op<'a>>,
    is_member: FxHashSet<Op<'a>>,
    /// Reads of a producer's result, and the node that computes that element in place.
    inlined: FxHashMap<Id, Id>,
    /// Those of all ops that it computes, latest first.
    locations: Vec<Location<'a>>,
    repeated: f64,
}

impl<'a> Fuser<'a, '_> {
    fn fuse_into(&self, root: &Generic<'a>) {
        let mut group = Group {
            kernel: root.kernel(&self.extents),
            members: vec![root.op],
            is_member: [root.op].into_iter().collect(),
            inlined: FxHashMap::default(),
            locations: vec![root.op.location()],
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
        if !group.inlined.is_empty() || root.initial.is_some() {
            group.locations.reverse();
            let builder = self
                .rewriter
                .before(root.op)
                .at(root.op.context().fused_location(&group.locations));
            let outputs = root.initial.map_or(root.outputs.clone(), |initial| {
                let empty = builder.empty(initial.ty().element(), &self.extents.of(initial));
                vec![builder.cast_shape(empty, initial.ty())]
            });
            fused = group.kernel.compacted(&group.inlined).build(
                self.rewriter,
                &builder,
                &outputs,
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
        if !fits || own.results.len() > 1 {
            return false;
        }
        let dies = is_used_only_by(producer.op.result(0), &group.is_member);
        if producer.initial.is_some() {
            return dies
                && matches!(*reads, [read] if self.try_inline_reduction(group, producer, read));
        }
        // What is broadcast would be computed again for every copy, unless it is once for a row.
        let is_for_rows = dies && cost <= ROW_BUDGET && self.statistics.contains(&producer.op);
        let is_repeated = |&read: &Id| {
            kernel.loops_of(read) != kernel.loops_around(read)
                && !(is_for_rows && row_loops(kernel, read).is_some())
        };
        if cost > 0 && reads.iter().any(is_repeated) {
            return false;
        }
        let shares =
            own.iterations(own.all_loops()).zip(kernel.iterations(kernel.loops_of(reads[0])));
        let share = shares.map_or(1.0, |(own, all)| own / all.max(1.0));
        let work = (cost
            + own
                .nodes
                .iter()
                .filter(|node| matches!(node, Node::Read(..)))
                .count()
                .saturating_sub(1)) as f64;
        let repeated = work * (reads.len() as f64 - if dies { share } else { 0.0 }).max(0.0);
        // A copy of an epilogue would keep the original from fusing with its reduction.
        let may_copy = work <= 1.0 && !self.statistics.contains(&producer.op);
        if group.repeated + repeated > REPEAT_BUDGET || !dies && !may_copy {
            return false;
        }
        group.repeated += repeated;
        reads.iter().for_each(|&read| group.inline(producer, read, &[]));
        if dies {
            group.admit(producer.op);
        }
        true
    }

    /// A reduction joins a kernel that is its epilogue, or one that spreads it over the same row.
    fn try_inline_reduction(
        &self,
        group: &mut Group<'a>,
        producer: &Generic<'a>,
        read: Id,
    ) -> bool {
        let (kernel, extents) = (&mut group.kernel, producer.reduced_extents(&self.extents));
        if kernel.extents.len() + extents.len() > Kernel::MAX_RANK {
            return false;
        }
        let long = extents.iter().copied().filter(|&extent| extent != Index::Static(1));
        let row = row_loops(kernel, read)
            .filter(|row| row.iter().map(|&axis| kernel.extents[axis]).eq(long));
        let loops = match row {
            Some(mut row)
                if kernel.extents[kernel.rank..].iter().all(|&own| own == Index::Static(1)) =>
            {
                let axis = |&extent: &Index<'a>| match extent {
                    Index::Static(1) => kernel.add_loops(&[extent])[0],
                    _ => row.remove(0),
                };
                extents.iter().map(axis).collect()
            }
            _ if is_epilogue(kernel, read) => kernel.add_loops(&extents),
            _ => return false,
        };
        group.inline(producer, read, &loops);
        group.admit(producer.op);
        true
    }

    /// Erases a generic along with the views of its results, which would keep it in use.
    fn erase(&self, op: Op<'a>) {
        let users = op.results().into_iter().flat_map(Value::uses).map(|place| place.user);
        let views: Vec<_> = users.filter(|&user| is_same_elements(user)).collect();
        views.into_iter().for_each(|view| self.erase(view));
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

impl<'a> Group<'a> {
    fn inline(&mut self, producer: &Generic<'a>, read: Id, reduced: &[usize]) {
        let indices = self.kernel.nodes[read].operands().to_vec();
        self.inlined.insert(read, producer.evaluate(&mut self.kernel, &indices, reduced)[0]);
        self.locations.push(producer.op.location());
    }

    fn admit(&mut self, op: Op<'a>) {
        self.members.push(op);
        self.is_member.insert(op);
    }
}

/// The loops that are a read's indices, if each is a loop or 0.
fn index_loops(kernel: &Kernel, read: Id) -> Option<Vec<usize>> {
    let indices = kernel.nodes[read].operands().iter().filter(|&&index| !kernel.is_zero(index));
    indices
        .map(|&index| if let Node::Loop(axis) = kernel.nodes[index] { Some(axis) } else { None })
        .collect()
}

/// The last parallel loops, if a read follows just the others, and they make a row worth fusing.
fn row_loops(kernel: &Kernel, read: Id) -> Option<Vec<usize>> {
    let (used, all) = (index_loops(kernel, read)?, members(kernel.parallel_loops()));
    let row = all.strip_prefix(&used[..]).filter(|row| !row.is_empty())?;
    let length = kernel.iterations(row.iter().map(|axis| 1 << axis).sum());
    length.is_none_or(|length| ROW_LENGTHS.contains(&length)).then(|| row.to_vec())
}

/// Whether a kernel without reductions reads each element once, and along its own last loop.
fn is_epilogue(kernel: &Kernel, read: Id) -> bool {
    let all = members(kernel.parallel_loops());
    let is_permutation = |used: Vec<usize>| used.len() == all.len() && used.last() == all.last();
    kernel.reductions().next().is_none()
        && kernel.loops_of(read) == kernel.parallel_loops()
        && index_loops(kernel, read).is_some_and(is_permutation)
}

fn is_used_only_by<'a>(value: Value<'a>, ops: &FxHashSet<Op<'a>>) -> bool {
    value.all_uses(|place| match place.user.name() {
        _ if is_same_elements(place.user) => is_used_only_by(place.user.result(0), ops),
        "tensor.extract" => place.user.parent().is_some_and(|parent| ops.contains(&parent)),
        // As an output it lends only its shape, but the fused kernel still names it.
        _ => {
            ops.contains(&place.user)
                && place.index < place.user.operand_count() - place.user.result_count()
        }
    })
}
