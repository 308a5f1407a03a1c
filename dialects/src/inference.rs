//! Shape inference, which is also how tensor ops verify their result types.

use crate::ShapeRule;
use crate::graph::{self, BroadcastToOp, ElementwiseOp, PermuteDimsOp};
use crate::image::ResizeOp;
use ferrolect_framework::prelude::*;

/// An op with one tensor result, of which something is known even if an operand is unranked.
pub trait InferShape<'a>: OpView<'a> {
    /// Checks the operands, and gives what is known of the result's extents; `None` if not its rank.
    fn infer_shape(self) -> Result<Option<Vec<Extent>>>;

    /// The most that the operands and the declared type say together. Fails if they disagree.
    fn refined_type(self) -> Result<Type<'a>> {
        let declared = self.result(0).ty();
        self.infer_shape()?.map_or(Ok(declared), |shape| refine(declared, shape))
    }
}

pub(crate) fn refine(declared: Type<'_>, mut shape: Vec<Extent>) -> Result<Type<'_>> {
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

macro_rules! ruled_ops {
    ($($op:ident),* $(,)?) => {
        $(impl<'a> Verify<'a> for graph::$op<'a> {
            fn verify(self) -> Result {
                self.refined_types().map(drop)
            }
        })*

        fn ruled_types(op: Op<'_>) -> Option<Result<Vec<Type<'_>>>> {
            None$(.or_else(|| op.cast().map(graph::$op::refined_types)))*
        }
    };
}

ruled_ops! {
    AdaptivePoolOp, ArangeOp, AttentionOp, BatchNormOp, ConcatOp, ConvOp, ConvTransposeOp, FlipOp,
    GatherElementsOp, GatherNdOp, GroupNormOp, InstanceNormOp, MatmulOp, PadOp, PoolOp,
    ProbabilityOp, ReduceOp, ReshapeOp, RowNormOp, ScanOp, ScatterElementsOp, ScatterNdOp, SearchOp,
    SplitOp, StridedSliceOp, TakeOp, TileOp, TopkOp, UnitAxesOp,
}

/// The refined type of each result of any op that infers its shapes.
pub fn inferred_types(op: Op<'_>) -> Option<Result<Vec<Type<'_>>>> {
    (op.cast().map(ElementwiseOp::refined_type))
        .or_else(|| op.cast().map(BroadcastToOp::refined_type))
        .or_else(|| op.cast().map(PermuteDimsOp::refined_type))
        .or_else(|| op.cast().map(ResizeOp::refined_type))
        .map(|r#type| Ok(vec![r#type?]))
        .or_else(|| ruled_types(op))
}

/// The refined type of the first result of any op that infers its shapes.
pub fn inferred_type(op: Op<'_>) -> Option<Result<Type<'_>>> {
    Some(inferred_types(op)?.map(|types| types[0]))
}
