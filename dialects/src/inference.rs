//! Shape inference, which is also how tensor ops verify their result types.

use crate::graph::{BroadcastToOp, ElementwiseOp, MatmulOp, PermuteDimsOp};
use crate::image::ResizeOp;
use ferrolect_framework::prelude::*;

/// An op with one tensor result whose shape follows from its operands.
pub trait InferShape<'a>: OpView<'a> {
    /// Checks the operands, and gives what is known of the result's extents; `None` if not its rank.
    fn infer_shape(self) -> Result<Option<Vec<Extent>>>;

    /// The most that the operands and the declared type say together. Fails if they disagree.
    fn refined_type(self) -> Result<Type<'a>> {
        let declared = self.result(0).ty();
        let Some(mut shape) = self.infer_shape()? else { return Ok(declared) };
        let Some(declared_shape) = declared.shape() else {
            return Ok(declared.element().tensor(&shape));
        };
        if shape == declared_shape {
            return Ok(declared);
        }
        let agree = |(inferred, declared): (&Extent, &Extent)| {
            inferred.is_none() || declared.is_none() || inferred == declared
        };
        ensure!(
            shape.len() == declared_shape.len() && shape.iter().zip(&declared_shape).all(agree),
            "result is {declared}, but the operands give {}",
            declared.element().tensor(&shape)
        );
        shape
            .iter_mut()
            .zip(declared_shape)
            .for_each(|(inferred, declared)| *inferred = inferred.or(declared));
        Ok(declared.element().tensor(&shape))
    }
}

/// The refined result type of any op that infers its shape.
pub fn inferred_type(op: Op<'_>) -> Option<Result<Type<'_>>> {
    (op.cast().map(ElementwiseOp::refined_type))
        .or_else(|| op.cast().map(BroadcastToOp::refined_type))
        .or_else(|| op.cast().map(MatmulOp::refined_type))
        .or_else(|| op.cast().map(PermuteDimsOp::refined_type))
        .or_else(|| op.cast().map(ResizeOp::refined_type))
}
