//! The extents of tensors and memrefs as SSA values, with one value for extents that are the same.

use crate::buffers::Part;
use crate::emit::{Index, IndexOps};
use crate::kernel::{is_same_elements, kept_dimensions};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Finds extents by looking through the ops that pass them on, and asks only at the source.
pub struct Extents<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    known: RefCell<FxHashMap<(Value<'a>, usize), Index<'a>>>,
}

impl<'a, 'r> Extents<'a, 'r> {
    /// New `dim` ops go right after the value that they ask about, so they dominate its users.
    pub fn new(rewriter: &'r Rewriter<'a>) -> Self {
        Self { rewriter, known: RefCell::default() }
    }

    /// All extents of a ranked value.
    pub fn of(&self, value: Value<'a>) -> Vec<Index<'a>> {
        let shape = value.ty().shape().unwrap_or_default();
        shape
            .into_iter()
            .enumerate()
            .map(|(axis, extent)| extent.map_or_else(|| self.dynamic(value, axis), Index::Static))
            .collect()
    }

    fn dynamic(&self, value: Value<'a>, axis: usize) -> Index<'a> {
        let mut chain = vec![(value, axis)];
        let extent = loop {
            let (source, axis) = chain[chain.len() - 1];
            if let Some(&extent) = self.known.borrow().get(&(source, axis)) {
                break extent;
            }
            let shape = source.ty().shape().unwrap_or_default();
            if let Some(extent) = shape[axis] {
                break Index::Static(extent);
            }
            match source.definer() {
                Some(op) if matches!(op.name(), "tensor.empty" | "memref.alloc") => {
                    break Index::Dynamic(
                        op.operand(shape[..axis].iter().filter(|extent| extent.is_none()).count()),
                    );
                }
                Some(op) if op.name() == "tensor.expand_shape" && !is_same_elements(op) => {
                    let [extents] = Index::lists(op, 1, ["static_output_shape"]);
                    break extents[axis];
                }
                Some(op) if Part::of(source).is_some() => {
                    let [_, sizes] = Index::lists(op, 1, ["static_offsets", "static_sizes"]);
                    break sizes[axis];
                }
                Some(op) if op.name() == "linalg.generic" => {
                    let output = op.operand_count() - op.result_count() + source.position();
                    chain.push((op.operand(output), axis));
                }
                Some(op) if is_cast(op) && op.operand(0).ty().rank() == Some(shape.len()) => {
                    chain.push((op.operand(0), axis));
                }
                Some(op)
                    if let Some(kept) = kept_dimensions(op)
                        .and_then(|kept| kept.iter().position(|&own| own == Some(axis))) =>
                {
                    chain.push((op.operand(0), kept));
                }
                _ => break self.ask(source, axis),
            }
        };
        self.known.borrow_mut().extend(chain.into_iter().map(|place| (place, extent)));
        extent
    }

    fn ask(&self, source: Value<'a>, axis: usize) -> Index<'a> {
        let builder = self.rewriter.after_value(source);
        let name = if source.ty().is_tensor() { "tensor.dim" } else { "memref.dim" };
        Index::Dynamic(builder.value(
            name,
            &[source, builder.materialize(axis as i64)],
            builder.context().index(),
        ))
    }

    /// Replaces every `dim` op inside `root` by what [`Self::of`] gives, so that none keeps alive a
    /// tensor that nothing else reads.
    pub fn resolve_all(&self, root: Op<'a>) {
        for op in root
            .descendants()
            .into_iter()
            .filter(|op| matches!(op.name(), "tensor.dim" | "memref.dim"))
        {
            let axis =
                Index::from(op.operand(1)).as_static().and_then(|axis| usize::try_from(axis).ok());
            if let Some(axis) = axis.filter(|&axis| Some(axis) < op.operand(0).ty().rank()) {
                self.rewriter.replace(
                    op,
                    &[self.rewriter.before(op).materialize(self.dynamic(op.operand(0), axis))],
                );
            }
        }
    }
}

fn is_cast(op: Op) -> bool {
    matches!(op.name(), "tensor.cast" | "memref.cast" | "builtin.unrealized_conversion_cast")
        && op.operand_count() == 1
}
