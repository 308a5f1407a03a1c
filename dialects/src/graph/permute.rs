//! `graph.permute_dims`.

use super::{PermuteDimsOp, constant};
use crate::InferShape;
use crate::folding::{Folder, Known};
use ferrolect_framework::prelude::*;

impl PermuteDimsOp<'_> {
    /// The input dimension behind each of the result's; `None` if their number is unknown.
    pub fn permutation(self) -> Option<Vec<usize>> {
        let Some(axes) = self.axes() else {
            return Some((0..self.input().ty().rank()?).rev().collect());
        };
        Some(axes.iter().map(|axis| axis.rem_euclid(axes.len() as i64) as usize).collect())
    }
}

impl<'a> InferShape<'a> for PermuteDimsOp<'a> {
    fn infer_shape(self) -> Result<Option<Vec<Extent>>> {
        let input = self.input().ty();
        let Some(permutation) = self.permutation() else { return Ok(None) };
        let rank = permutation.len();
        let shape = input.shape().unwrap_or(vec![None; rank]);
        ensure!(shape.len() == rank, "has {rank} axes for {input}");
        let axes = self.axes().unwrap_or_default();
        let mut sorted = permutation.clone();
        sorted.sort_unstable();
        ensure!(
            axes.iter().all(|axis| (-(rank as i64)..rank as i64).contains(axis))
                && sorted.into_iter().eq(0..rank),
            "axes {axes:?} are not a permutation of {rank} dimensions"
        );
        Ok(Some(permutation.into_iter().map(|axis| shape[axis]).collect()))
    }
}

impl<'a> Verify<'a> for PermuteDimsOp<'a> {
    fn verify(self) -> Result {
        let (from, to) = (self.input().ty().element(), self.output().ty().element());
        ensure!(from == to, "cannot change the element type from {from} to {to}");
        self.refined_type().map(drop)
    }
}

impl<'a> Folder<'a> for PermuteDimsOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let (permutation, r#type) = (self.permutation()?, self.output().ty());
        let undone = || {
            let inner = self.input().definer()?.cast::<Self>()?;
            let first = inner.permutation().filter(|first| first.len() == permutation.len())?;
            permutation.iter().map(|&axis| first[axis]).is_sorted().then(|| inner.input())
        };
        let same = permutation.is_sorted().then(|| self.input()).or_else(undone);
        if let Some(same) = same.filter(|same| same.ty() == r#type) {
            return Some(same.into());
        }
        let input = constants.get(self.input())?.as_elements()?;
        let shape = input.ty().static_shape().filter(|_| r#type.static_shape().is_some())?;
        match input.splat() {
            Some(value) => Some(constant::folded(r#type, &[value])),
            None => constant::is_worth_folding(*self, &[input]).then(|| {
                constant::folded(r#type, &constant::permuted(&input.stored(), &shape, &permutation))
            }),
        }
    }
}

impl<'a> Canonicalize<'a> for PermuteDimsOp<'a> {
    fn canonicalize(self, builder: &Builder<'a>) -> Option<Vec<Value<'a>>> {
        let inner = self.input().definer()?.cast::<Self>()?;
        let (first, second) = (inner.permutation()?, self.permutation()?);
        // A type that says more than its operand's is a check at run time.
        let inferred = inner.infer_shape().ok()?;
        (inferred == inner.output().ty().shape() && first.len() == second.len()).then_some(())?;
        let axes: Vec<_> = second.into_iter().map(|axis| first[axis] as i64).collect();
        Some(Self::build(builder, self.output().ty(), inner.input(), Some(&axes)).results())
    }
}
