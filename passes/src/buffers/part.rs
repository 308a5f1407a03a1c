//! A box within a larger buffer, which lets a producer write straight into a padded or joined tensor.

use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::prelude::*;

/// On a `memref.subview` of a fresh row-major buffer: it keeps the rank, its steps are 1, and no op
/// both writes it and reads any of its elements.
pub const PART: &str = "ferrolect.part";

/// A subview that is marked [`PART`].
pub struct Part<'a> {
    pub whole: Value<'a>,
    offsets: Vec<Index<'a>>,
}

impl<'a> Part<'a> {
    pub fn of(buffer: Value<'a>) -> Option<Self> {
        let view = buffer.defined_by("memref.subview").filter(|op| op.attribute(PART).is_some())?;
        let mut dynamic = view.operands().into_iter().skip(1).map(Index::from);
        let offset = |&own: &i64| if own == i64::MIN { dynamic.next() } else { Some(own.into()) };
        let offsets = view.attribute("static_offsets")?.as_integers()?.iter().map(offset);
        Some(Self { whole: view.operand(0), offsets: offsets.collect::<Option<_>>()? })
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
