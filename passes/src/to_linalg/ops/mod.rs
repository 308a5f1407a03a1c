//! The lowerings of the `graph` ops that have a shape rule.

mod convolution;
mod indexing;
mod layout;
mod matmul;
mod pool;
mod reduce;
mod topk;

use super::Legalizer;
use ferrolect_dialects::graph::{
    FlipOp, GatherElementsOp, GatherNdOp, ScatterElementsOp, ScatterNdOp, StridedSliceOp, TakeOp,
    TileOp,
};
use ferrolect_framework::conversion::Conversion;

/// Adds a pattern for each of them.
pub fn add_patterns<'a: 'p, 'p>(
    conversion: Conversion<'a, 'p>,
    legalizer: &'p Legalizer<'a, 'p>,
) -> Conversion<'a, 'p> {
    macro_rules! patterns {
        ($($lower:expr),* $(,)?) => {
            conversion$(.pattern(move |op, converter| legalizer.lower(op, converter, $lower)))*
        };
    }
    patterns! {
        convolution::convolve,
        convolution::transposed,
        indexing::gather::<GatherElementsOp>,
        indexing::gather::<GatherNdOp>,
        indexing::gather::<TakeOp>,
        indexing::scatter::<ScatterElementsOp>,
        indexing::scatter::<ScatterNdOp>,
        layout::arange,
        layout::concat,
        layout::pad,
        layout::rearrange::<FlipOp>,
        layout::rearrange::<StridedSliceOp>,
        layout::rearrange::<TileOp>,
        layout::reshape,
        layout::unit_axes,
        matmul::multiply,
        pool::adaptive,
        pool::pool,
        reduce::reduce,
        reduce::scan,
        reduce::search,
        topk::topk,
    }
}
