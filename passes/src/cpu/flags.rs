//! Conditions as indices that are 1 or 0, so that static extents settle them while compiling.

use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Ne;

/// Whether `lhs <= rhs`.
pub fn at_most<'a>(
    builder: &Builder<'a>,
    lhs: impl Into<Index<'a>>,
    rhs: impl Into<Index<'a>>,
) -> Index<'a> {
    builder.min(builder.max(builder.add(builder.subtract(rhs, lhs), 1), 0), 1)
}

pub fn equal<'a>(builder: &Builder<'a>, lhs: Index<'a>, rhs: impl Into<Index<'a>>) -> Index<'a> {
    let rhs = rhs.into();
    builder.multiply(at_most(builder, lhs, rhs), at_most(builder, rhs, lhs))
}

/// Runs `first` unless `flag` is 0. Only one of the two is built if the flag is static.
pub fn one_of<'a>(
    builder: &Builder<'a>,
    flag: Index<'a>,
    first: impl FnOnce(&Builder<'a>),
    second: impl FnOnce(&Builder<'a>),
) {
    match flag {
        Index::Static(0) => second(builder),
        Index::Static(_) => first(builder),
        Index::Dynamic(_) => builder.either(builder.test(flag, Ne, 0), first, second),
    }
}
