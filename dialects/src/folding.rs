//! Folders that serve both MLIR's hook and a pass that folds as it goes.

use crate::{dims, graph};
use ferrolect_framework::prelude::*;

/// Where a folder learns which operands are constant.
#[derive(Clone, Copy)]
pub(crate) enum Known<'a> {
    /// From MLIR, which may know more than the IR shows.
    Told(Constants<'a>),
    /// From the ops that define them.
    Defined,
}

impl<'a> Known<'a> {
    pub fn get(self, operand: Value<'a>) -> Option<Attr<'a>> {
        match self {
            Self::Told(constants) => constants.get(operand),
            Self::Defined => operand.constant(),
        }
    }
}

/// [`Fold`], with either source of constants.
pub(crate) trait Folder<'a>: OpView<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>>;
}

macro_rules! folders {
    ($($dialect:ident::$op:ident),* $(,)?) => {
        $(impl<'a> Fold<'a> for $dialect::$op<'a> {
            fn fold(self, constants: Constants<'a>) -> Option<Folded<'a>> {
                self.folded(Known::Told(constants))
            }
        })*

        /// What the result of a `dims` op, or of a `graph` op on tensors, folds to.
        pub fn folded(op: Op<'_>) -> Option<Folded<'_>> {
            $(if let Some(op) = op.cast::<$dialect::$op>() {
                return op.folded(Known::Defined);
            })*
            None
        }
    };
}

folders! {
    dims::ArithmeticOp, dims::ConcatOp, dims::FromTensorOp, dims::OfOp, dims::SliceOp,
    dims::ToTensorOp, graph::ArangeOp, graph::BroadcastToOp, graph::ConcatOp, graph::ElementwiseOp,
    graph::FlipOp, graph::GatherElementsOp, graph::GatherNdOp, graph::MatmulOp, graph::PadOp,
    graph::PermuteDimsOp, graph::ReduceOp, graph::ReshapeOp, graph::ScanOp, graph::ScatterElementsOp,
    graph::ScatterNdOp, graph::SearchOp, graph::StridedSliceOp, graph::TakeOp, graph::TileOp,
    graph::UnitAxesOp,
}
