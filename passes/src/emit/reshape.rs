//! Builds the reshapes of the `tensor` dialect.

use super::{Emit, Index};
use ferrolect_framework::prelude::*;
use std::ops::Range;

/// Each of `groups` is a run of dimensions on the longer side, and one dimension on the shorter.
pub trait ReshapeOps<'a>: Emit<'a> {
    /// `tensor.collapse_shape`, unless there is nothing to merge.
    fn collapse(&self, tensor: Value<'a>, groups: &[Range<usize>]) -> Value<'a> {
        if tensor.ty().rank() == Some(groups.len()) {
            return tensor;
        }
        (self.builder().op("tensor.collapse_shape").operands([tensor]))
            .attribute("reassociation", reassociation(groups, self.builder().context()))
            .value(collapsed(tensor.ty(), groups))
    }

    /// `tensor.expand_shape`, unless there is nothing to split.
    fn expand(
        &self,
        tensor: Value<'a>,
        groups: &[Range<usize>],
        extents: &[Index<'a>],
    ) -> Value<'a> {
        if extents.len() == groups.len() {
            return tensor;
        }
        let r#type = tensor.ty().element().tensor(&Index::shape(extents));
        let (known, dynamic) = Index::mixed(extents, r#type.context());
        let source = self.cast_shape(tensor, collapsed(r#type, groups));
        (self.builder().op("tensor.expand_shape").operands([source]).operands(dynamic))
            .attribute("reassociation", reassociation(groups, r#type.context()))
            .attribute("static_output_shape", known)
            .value(r#type)
    }
}

impl<'a> ReshapeOps<'a> for Builder<'a> {}

fn collapsed<'a>(r#type: Type<'a>, groups: &[Range<usize>]) -> Type<'a> {
    let shape = r#type.shape().unwrap_or_default();
    let extent = |group: &Range<usize>| shape[group.clone()].iter().copied().product();
    r#type.element().tensor(&groups.iter().map(extent).collect::<Vec<_>>())
}

fn reassociation<'a>(groups: &[Range<usize>], context: Context<'a>) -> Attr<'a> {
    let axis = |axis: usize| context.integer(64).integer_attr(axis as i64);
    let group =
        |group: &Range<usize>| context.array_attr(&group.clone().map(axis).collect::<Vec<_>>());
    context.array_attr(&groups.iter().map(group).collect::<Vec<_>>())
}
