//! Which entries of a shape are known while compiling, by looking at the ops that compute it.

use super::{ArithmeticOp, ConcatOp, FromTensorOp, OfOp, SliceOp, ToTensorOp, length};
use crate::folding::Known;
use crate::{Checks, Element, known_value};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;
use rustc_hash::FxHashMap;

/// How many ops one query looks through, which keeps verifying a long chain linear.
/// Folding brings what is known further.
const MAX_OPS: usize = 64;

/// Each entry of a `!dims.shape` value, or `None` for one that is only known at run time.
pub fn known_entries(shape: Value) -> Vec<Extent> {
    Search::default().entries(shape)
}

/// The entries of `op`'s result, given the constants that a folder is told of.
pub(super) fn entries_of<'a>(op: Op<'a>, constants: Known<'a>) -> Vec<Extent> {
    let assumed =
        op.operands().into_iter().filter_map(|operand| Some((operand, constants.get(operand)?)));
    Search { assumed: assumed.collect(), ..Search::default() }.entries(op.result(0))
}

#[derive(Default)]
struct Search<'a> {
    assumed: FxHashMap<Value<'a>, Attr<'a>>,
    visited: FxHashMap<Value<'a>, Vec<Extent>>,
}

impl<'a> Search<'a> {
    fn constant(&self, value: Value<'a>) -> Option<Attr<'a>> {
        self.assumed.get(&value).copied().or_else(|| value.constant())
    }

    fn entries(&mut self, shape: Value<'a>) -> Vec<Extent> {
        if let Some(entries) = self.visited.get(&shape) {
            return entries.clone();
        }
        let unknown = vec![None; length(shape).unwrap_or_default()];
        // Marked first, since IR that is still being verified may hold a cycle.
        self.visited.insert(shape, unknown.clone());
        let found = self
            .look_through(shape)
            .filter(|entries| entries.len() == unknown.len())
            .unwrap_or(unknown);
        self.visited.insert(shape, found.clone());
        found
    }

    fn look_through(&mut self, shape: Value<'a>) -> Option<Vec<Extent>> {
        if let Some(entries) = self.constant(shape).and_then(Attr::as_integers) {
            return Some(entries.iter().copied().map(Some).collect());
        }
        let op = shape.definer().filter(|_| self.visited.len() <= MAX_OPS)?;
        if let Some(of) = op.cast::<OfOp>() {
            of.tensor().ty().shape()
        } else if let Some(from) = op.cast::<FromTensorOp>() {
            self.elements(from.tensor())
        } else if let Some(concat) = op.cast::<ConcatOp>() {
            Some(concat.parts().into_iter().flat_map(|part| self.entries(part)).collect())
        } else if let Some(slice) = op.cast::<SliceOp>() {
            self.entries(slice.source())
                .get(slice.start() as usize..slice.end() as usize)
                .map(<[_]>::to_vec)
        } else {
            let arithmetic = op.cast::<ArithmeticOp>()?;
            let pairs =
                self.entries(arithmetic.lhs()).into_iter().zip(self.entries(arithmetic.rhs()));
            let program = Program::new();
            let entry = |(lhs, rhs): (Extent, Extent)| {
                let checks = Checks::new(&program);
                let result =
                    arithmetic.kind().apply(&checks, checks.constant(lhs?), checks.constant(rhs?));
                checks.undecided().ok().and(known_value(result))
            };
            Some(pairs.map(entry).collect())
        }
    }

    fn elements(&mut self, tensor: Value<'a>) -> Option<Vec<Extent>> {
        let Some(elements) = self.constant(tensor).and_then(Attr::as_elements) else {
            return Some(self.entries(tensor.definer()?.cast::<ToTensorOp>()?.shape()));
        };
        let (scalar, count) = (Element::of(tensor.ty())?.scalar, tensor.ty().element_count()?);
        Some(
            elements
                .stored()
                .into_iter()
                .cycle()
                .take(count as usize)
                .map(|bits| Some(scalar.sign_extend(bits)))
                .collect(),
        )
    }
}
