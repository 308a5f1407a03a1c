//! Casts, and reshapes that only add or drop dimensions of extent 1. They must not hide a producer.

use ferrolect_framework::prelude::*;

/// For each dimension of a view's operand, the result's dimension that it is, unless it is dropped.
pub fn kept_dimensions(view: Op) -> Option<Vec<Option<usize>>> {
    let is_reshape = matches!(view.name(), "tensor.expand_shape" | "tensor.collapse_shape");
    if !is_reshape && view.name() != "tensor.cast" {
        return None;
    }
    let (from, to) = (view.operand(0).ty().shape()?, view.result(0).ty().shape()?);
    if !is_reshape {
        return Some((0..from.len()).map(Some).collect());
    }
    let mut long = (0..to.len()).filter(|&axis| to[axis] != Some(1));
    let same = |&extent: &Extent| match extent {
        Some(1) => Some(None),
        _ => long.next().filter(|&axis| to[axis] == extent).map(Some),
    };
    let kept = from.iter().map(same).collect();
    if long.next().is_none() { kept } else { None }
}

/// Whether `op` is such a view.
pub fn is_same_elements(op: Op) -> bool {
    kept_dimensions(op).is_some()
}

/// The tensor behind any such views, and the indices of the same element in it.
pub fn through_views<'a, I: Copy>(
    mut tensor: Value<'a>,
    mut indices: Vec<I>,
    mut zero: impl FnMut() -> I,
) -> (Value<'a>, Vec<I>) {
    while let Some(view) = tensor.definer()
        && let Some(kept) = kept_dimensions(view)
    {
        indices =
            kept.iter().map(|axis| axis.map_or_else(&mut zero, |axis| indices[axis])).collect();
        tensor = view.operand(0);
    }
    (tensor, indices)
}
