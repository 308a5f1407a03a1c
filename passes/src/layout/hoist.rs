//! Has a product and its epilogue compute their result in the layout that the next op wants.
//!
//! A reshape in the midst of an epilogue would end it, and a transposition before a reshape or a
//! `return` would be a copy. Splitting or reordering the loops of what comes before costs nothing:
//! the code generators merge loops again wherever the addresses allow.

use super::chain::{MAX_MEMBERS, Member, split_groups};
use super::reads::{Reads, movable};
use super::rebuild::Loops;
use super::view::{View, may_rearrange};
use super::{long_axes, shape};
use crate::emit::{Emit, Index};
use crate::extents::Extents;
use crate::kernel::{Generic, is_same_elements, through_views};
use ferrolect_framework::ir::{Mapping, Use};
use ferrolect_framework::prelude::*;

/// The fewest columns that fill a product's register tile, should its loops not merge again.
const FEWEST_COLUMNS: i64 = 32;

pub fn run<'a>(module: Op<'a>, rewriter: &Rewriter<'a>, extents: &Extents<'a, '_>) {
    for op in module.descendants().into_iter().filter(|&op| may_rearrange(op)).collect::<Vec<_>>() {
        let Some(groups) = op.block().and_then(|_| wanted(op)) else { continue };
        let (builder, loops) =
            (rewriter.before(op), Loops { extents: extents.of(op.result(0)), groups });
        let Some(members) = members(op, keeps_columns(&loops)) else { continue };
        let mut rebuilt = Mapping::default();
        members
            .iter()
            .rev()
            .for_each(|member| member.rebuild(&loops, &mut rebuilt, &builder, extents));
        rewriter.replace(op, &[builder.cast_shape(rebuilt[&op.operand(0)], op.result(0).ty())]);
        members.into_iter().for_each(|member| rewriter.erase(member.op));
    }
}

/// If `op` is in the way: for each long dimension of its operand, the dimensions that it becomes.
fn wanted(op: Op) -> Option<Vec<Vec<usize>>> {
    let (long, result) = (long_axes(op.operand(0)), op.result(0));
    if op.name() == "tensor.expand_shape" {
        let is_slice = op.operand(0).definer().is_some_and(only_moves);
        let could_fuse = |generic: Generic| match View::of_copy(&generic) {
            Some(_) => is_slice || stays_a_copy(generic.op.result(0)),
            None => is_slice || generic.initial.is_none(),
        };
        let is_in_the_way = readers(result).into_iter().filter_map(movable).any(could_fuse);
        return (is_in_the_way && !is_same_elements(op)).then(|| split_groups(op, &long));
    }
    let view = View::of_copy(&movable(op)?)?;
    let place = |axis| Vec::from_iter(view.axes.iter().position(|&own| own == Some(axis)));
    // A product is quick only along the last loop that it has.
    (view.is_transposed() && !view.is_strided() && stays_a_copy(result))
        .then(|| long.into_iter().map(place).collect())
}

/// Whether the last loop stays whole, or its last piece is long.
fn keeps_columns(loops: &Loops) -> bool {
    let pieces = loops.groups.last().into_iter().flatten().map(|&axis| loops.extents[axis]);
    match pieces.filter(|&piece| piece != Index::Static(1)).collect::<Vec<_>>()[..] {
        [_, .., last] => last.as_static() >= Some(FEWEST_COLUMNS),
        _ => true,
    }
}

/// Whether `op` is a generic such as a slice, whose elements are just those of another tensor.
fn only_moves(op: Op) -> bool {
    let read = || op.body()?.terminator()?.operands().first()?.defined_by("tensor.extract");
    op.name() == "linalg.generic" && op.operand_count() == 1 && read().is_some()
}

/// The ops that use a tensor, or for a `tensor.extract` the op around it. Fusion sees through views
/// of the same elements, and so does this.
fn readers(tensor: Value<'_>) -> Vec<Op<'_>> {
    let (mut pending, mut readers) = (tensor.uses(), Vec::new());
    while let Some(Use { user, .. }) = pending.pop() {
        match user.name() {
            "tensor.extract" => readers.extend(user.parent()),
            _ if is_same_elements(user) => pending.extend(user.result(0).uses()),
            _ => readers.push(user),
        }
    }
    readers
}

/// Fusion inlines a transposition only into generics.
fn stays_a_copy(transposed: Value) -> bool {
    readers(transposed).iter().any(|reader| reader.name() != "linalg.generic")
}

/// The ops that compute only the operand of `root`, element by element, each before its operands'.
/// `None` if to change their loops would keep others from fusing with them.
fn members(root: Op<'_>, suits_products: bool) -> Option<Vec<Member<'_>>> {
    let (mut members, mut pending) = (Vec::<Member>::new(), vec![root.operand(0)]);
    let (mut has_product, mut read) = (false, Vec::new());
    while let Some(value) = pending.pop().filter(|_| members.len() < MAX_MEMBERS) {
        let member = |op| members.iter().find(|member| member.op == op);
        let is_followed = |Use { user, index }| match member(user) {
            Some(member) => member.follows(index),
            None => user == root && index == 0,
        };
        let Some(op) = value.definer().filter(|&op| op.block() == root.block()) else { continue };
        if member(op).is_some() || !value.all_uses(is_followed) {
            continue;
        }
        if let Some(generic) = movable(op) {
            let reads = Reads::of(&generic);
            if generic.initial.is_some() && !reads.is_product {
                continue;
            }
            has_product |= reads.is_product;
            if !only_moves(op) {
                read.extend(reads.covers.iter().map(|cover| cover.tensor).chain(reads.others));
            }
            pending.extend(generic.inputs.iter().map(|input| input.0));
            members.push(Member { op, generic: Some(generic) });
        } else if is_same_elements(op) {
            pending.push(op.operand(0));
            members.push(Member { op, generic: None });
        }
    }
    // A view whose operand stays as it is stays too.
    let mut kept = Vec::<Member>::new();
    let has = |kept: &[Member], value: Value| kept.iter().any(|it| Some(it.op) == value.definer());
    for member in members.into_iter().rev() {
        if member.generic.is_some() || has(&kept, member.op.operand(0)) {
            kept.push(member);
        }
    }
    kept.reverse();
    let is_closed = || read.iter().all(|&tensor| has(&kept, tensor) || is_given(tensor));
    (has(&kept, root.operand(0)) && if has_product { suits_products } else { is_closed() })
        .then_some(kept)
}

/// Whether a tensor is an argument or a constant, or a view of the same elements.
fn is_given(tensor: Value) -> bool {
    let (source, _) = through_views(tensor, vec![(); shape(tensor).len()], || ());
    source.definer().is_none_or(Op::is_constant)
}
