//! `ferrolect-propagate-layouts`: chooses the order of each tensor's dimensions, so that fusion
//! leaves no transposition or reshape as a copy.
//!
//! One walk [sinks](sink) transpositions until they cancel, which keeps a convolutional network
//! channels-last throughout. A second [hoists](hoist) what is left into the products before it, and a
//! third [postpones](postpone) the reshapes that merge dimensions.

mod chain;
mod hoist;
mod postpone;
mod reads;
mod rebuild;
mod sink;
mod view;

use crate::extents::Extents;
use ferrolect_dialects::pick;
use ferrolect_framework::prelude::*;

/// Moves transpositions and reshapes of tensors to where they cost nothing.
#[derive(Clone, Default)]
pub struct PropagateLayouts;

impl Pass for PropagateLayouts {
    const NAME: &str = "ferrolect-propagate-layouts";
    const SUMMARY: &str = "Cancel transpositions, and fold them and reshapes into their producers";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "linalg", "tensor"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        crate::buffers::slices_to_generics(module, rewriter)?;
        let is_of_interest =
            |op: Op| view::may_rearrange(op) || op.name() == "tensor.collapse_shape";
        if !module.descendants().into_iter().any(is_of_interest) {
            return Ok(());
        }
        for walk in [sink::run, hoist::run, postpone::run] {
            let extents = Extents::new(rewriter);
            extents.resolve_all(module);
            rewriter.erase_dead_ops(module);
            walk(module, rewriter, &extents);
        }
        rewriter.erase_dead_ops(module);
        Ok(())
    }
}

fn shape(tensor: Value) -> Vec<Extent> {
    tensor.ty().shape().unwrap_or_default()
}

/// The dimensions that may have more than one index. The others have no place in any order.
fn long_axes(tensor: Value) -> Vec<usize> {
    let shape = shape(tensor);
    (0..shape.len()).filter(|&axis| shape[axis] != Some(1)).collect()
}
