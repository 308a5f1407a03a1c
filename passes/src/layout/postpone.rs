//! Merges dimensions after the elementwise ops that follow a `tensor.collapse_shape`, so that those
//! fuse with the op before it.

use super::chain::{MAX_MEMBERS, Member, split_groups};
use super::long_axes;
use super::reads::movable;
use super::rebuild::Loops;
use super::view::{may_rearrange, reassociation};
use crate::emit::{Emit, ReshapeOps};
use crate::extents::Extents;
use crate::kernel::is_same_elements;
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;

/// How far the members are looked for. Between them lie their constants, extents and checks.
const MAX_DISTANCE: usize = 8 * MAX_MEMBERS;

pub fn run<'a>(module: Op<'a>, rewriter: &Rewriter<'a>, extents: &Extents<'a, '_>) {
    for op in module.descendants().into_iter().filter(|op| op.name() == "tensor.collapse_shape") {
        let (source, merged) = (op.operand(0), op.result(0));
        let could_fuse = |own: Op<'a>| movable(own).is_some() && !may_rearrange(own);
        if is_same_elements(op)
            || !source.has_one_use()
            || !source.definer().is_some_and(could_fuse)
        {
            continue;
        }
        let members = members(op);
        let Some(last) = members.last().map(|member| member.op) else { continue };
        let loops =
            Loops { extents: extents.of(source), groups: split_groups(op, &long_axes(merged)) };
        let (builder, mut rebuilt) =
            (rewriter.before(last), Mapping::from_iter([(merged, source)]));
        members.iter().for_each(|member| member.rebuild(&loops, &mut rebuilt, &builder, extents));
        let new = builder.at(op.location()).collapse(rebuilt[&last.result(0)], &reassociation(op));
        rewriter.replace_uses(last.result(0), builder.cast_shape(new, last.result(0).ty()));
        members.into_iter().rev().for_each(|member| rewriter.erase(member.op));
    }
}

/// The longest run of elementwise generics on the result of `root`, of which others see only the
/// last. So the steps of a softmax or a norm, whose reductions see more, stay together.
fn members(root: Op<'_>) -> Vec<Member<'_>> {
    let (mut members, mut values, mut complete) = (Vec::new(), vec![root.result(0)], 0);
    let mut unseen_uses = root.result(0).uses().len();
    let later = std::iter::successors(root.next(), |op| op.next()).take(MAX_DISTANCE);
    for op in later.filter(|op| op.operand_count() > 0) {
        let operands = 0..op.operand_count();
        let own: Vec<_> = operands.filter(|&index| values.contains(&op.operand(index))).collect();
        if own.is_empty() {
            continue;
        }
        let member = Member { op, generic: movable(op) };
        let follows = member.generic.is_some()
            && own.iter().all(|&index| member.follows(index))
            && long_axes(op.result(0)) == long_axes(root.result(0))
            && op.result(0).ty().rank() == root.result(0).ty().rank();
        if !follows || members.len() == MAX_MEMBERS {
            break;
        }
        members.push(member);
        values.push(op.result(0));
        unseen_uses -= own.len();
        if unseen_uses == 0 {
            complete = members.len();
        }
        unseen_uses += op.result(0).uses().len();
    }
    members.truncate(complete);
    members
}
