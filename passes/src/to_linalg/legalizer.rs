//! The extents and shapes of an op's operands, as a pattern sees them.

use crate::emit::{Emit, Index};
use crate::extents::Extents;
use ferrolect_dialects::dims::known_entries;
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A lowered result reaches its users through a cast of its shape, and one of its signedness.
const MAX_CASTS: usize = 2;

/// What the patterns of one pass share.
pub struct Legalizer<'a, 'r> {
    /// For changes beyond the op that is being converted.
    pub rewriter: &'r Rewriter<'a>,
    /// The extents of any ranked tensor.
    pub extents: Extents<'a, 'r>,
    /// The extents of the views and other results whose ops do not name them.
    remembered: RefCell<FxHashMap<Value<'a>, Vec<Index<'a>>>>,
}

impl<'a, 'r> Legalizer<'a, 'r> {
    pub(super) fn new(rewriter: &'r Rewriter<'a>) -> Self {
        Self { rewriter, extents: Extents::new(rewriter), remembered: RefCell::default() }
    }

    pub(super) fn remember(&self, tensor: Value<'a>, extents: Vec<Index<'a>>) {
        self.remembered.borrow_mut().entry(tensor).or_insert(extents);
    }

    /// The extents of an operand, or an error if it is unranked.
    pub fn extents_of(&self, tensor: Value<'a>) -> Result<Vec<Index<'a>>> {
        ensure!(
            tensor.ty().rank().is_some(),
            "cannot be lowered while the rank of {} is unknown",
            tensor.ty()
        );
        let uncast = |value: &Value<'a>| {
            let is_cast =
                |op: &Op| matches!(op.name(), "tensor.cast" | "builtin.unrealized_conversion_cast");
            value.definer().filter(is_cast)?.operands().first().copied()
        };
        let remembered = self.remembered.borrow();
        let sources = std::iter::successors(Some(tensor), uncast).take(MAX_CASTS + 1);
        let Some(extents) = sources.filter_map(|source| remembered.get(&source)).next() else {
            return Ok(self.extents.of(tensor));
        };
        let declared = tensor.ty().shape().into_iter().flatten();
        Ok(declared.zip(extents).map(|(own, &extent)| own.map_or(extent, Index::Static)).collect())
    }

    /// The entries of a `!dims.shape` operand: constants, `i64` values, or `index` values
    /// where they are known not to be negative.
    pub fn entries(&self, shape: Value<'a>, converter: &Converter<'a, '_>) -> Vec<Index<'a>> {
        let tensor = converter.convert(shape);
        let entry = |(index, known): (usize, Extent)| {
            let folded =
                || tensor.constant()?.as_elements()?.stored().into_iter().cycle().nth(index);
            let known = known.or_else(|| folded().map(|bits| bits as i64));
            match (known, tensor.defined_by("tensor.from_elements")) {
                (Some(known), _) => Index::Static(known),
                (_, Some(elements)) => self.entry(elements.operand(index)),
                _ => converter.read(tensor, &[Index::Static(index as i64)]).into(),
            }
        };
        known_entries(shape).into_iter().enumerate().map(entry).collect()
    }

    /// The extent that an `i64` was cast from, so that it stays recognizable, or else the `i64`.
    fn entry(&self, integer: Value<'a>) -> Index<'a> {
        let natural = || {
            let source = integer.defined_by("arith.index_castui")?.operand(0);
            let op =
                source.definer().filter(|op| source.ty().is_index() && op.operand_count() == 2)?;
            match (op.name(), Index::from(op.operand(1)).as_static()?) {
                ("tensor.dim", axis) => {
                    self.extents_of(op.operand(0)).ok()?.get(axis as usize).copied()
                }
                ("arith.maxsi", 0) => Some(source.into()),
                _ => None,
            }
        };
        natural().unwrap_or_else(|| integer.into())
    }
}
