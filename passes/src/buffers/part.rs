//! A box within a larger buffer, which lets a producer write straight into a padded or joined tensor.

use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::prelude::*;

/// On a `memref.subview` of a fresh row-major buffer: it keeps the rank, its steps are 1, and no op
/// both writes it and reads any of its elements.
pub const PART: &str = "ferrolect.part";

/// A subview that is marked [`PART`].
pub struct Part<'a> {
    pub whole: Value<'a>,
    pub offsets: Vec<Index<'a>>,
}

impl<'a> Part<'a> {
    pub fn of(buffer: Value<'a>) -> Option<Self> {
        let view = buffer.defined_by("memref.subview").filter(|op| op.attribute(PART).is_some())?;
        let [offsets] = Index::lists(view, 1, ["static_offsets"]);
        Some(Self { whole: view.operand(0), offsets })
    }

    /// The part of a row-major buffer with these offsets and sizes, unless it is known to be empty.
    pub fn build(
        whole: Value<'a>,
        offsets: &[Index<'a>],
        sizes: &[Index<'a>],
        builder: &Builder<'a>,
    ) -> Option<Value<'a>> {
        let (context, shape) = (builder.context(), whole.ty().shape()?);
        if sizes.contains(&Index::Static(0)) || shape.contains(&Some(0)) {
            return None;
        }
        let times = |a: Extent, b: Extent| if a == Some(0) { a } else { a?.checked_mul(b?) };
        let stride = |axis: usize| shape[axis + 1..].iter().copied().fold(Some(1), times);
        let first = offsets.iter().enumerate().try_fold(0i64, |first, (axis, offset)| {
            first.checked_add(times(offset.as_static(), stride(axis))?)
        });
        let text = |extent: Extent| extent.map_or("?".into(), |extent| extent.to_string());
        let extents: String = sizes.iter().map(|size| text(size.as_static()) + "x").collect();
        let strides =
            (0..shape.len()).map(|axis| text(stride(axis))).collect::<Vec<_>>().join(", ");
        let (element, first) = (whole.ty().element(), text(first));
        let r#type = format!("memref<{extents}{element}, strided<[{strides}], offset: {first}>>");
        let [offsets, sizes] = [offsets, sizes].map(|list| Index::mixed(list, context));
        let view = (builder.op("memref.subview"))
            .operand_groups(&[&[whole], &offsets.1, &sizes.1, &[]])
            .attribute("static_offsets", offsets.0)
            .attribute("static_sizes", sizes.0)
            .attribute("static_strides", context.integers_attr(&vec![1; shape.len()]))
            .attribute(PART, context.unit_attr());
        Some(view.value(context.parse_type(&r#type)))
    }

    /// The position of its first element in a whole of this shape, as an op that is not a constant.
    pub fn first(&self, shape: &[Index<'a>], host: &Builder<'a>) -> Value<'a> {
        let places = shape.iter().zip(&self.offsets);
        let first = places.fold(Index::Static(0), |first, (&extent, &offset)| {
            host.add(host.multiply(first, extent), offset)
        });
        host.binary("arith.addi", host.materialize(first), host.materialize(0))
    }
}
