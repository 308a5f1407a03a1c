//! `graph.permute_dims`.

use super::{PermuteDimsOp, constant};
use crate::InferShape;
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

impl<'a> Fold<'a> for PermuteDimsOp<'a> {
    fn fold(self, constants: Constants<'a>) -> Option<Folded<'a>> {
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
                constant::folded(r#type, &permuted(&input.stored(), &shape, &permutation))
            }),
        }
    }
}

fn permuted(values: &[u64], shape: &[i64], permutation: &[usize]) -> Vec<u64> {
    if values.is_empty() {
        return Vec::new();
    }
    let offsets = permutation.iter().fold(vec![0], |outer: Vec<i64>, &axis| {
        let stride: i64 = shape[axis + 1..].iter().product();
        let row = |start: i64| (0..shape[axis]).map(move |index| start + index * stride);
        outer.into_iter().flat_map(row).collect()
    });
    offsets.into_iter().map(|offset| values[offset as usize]).collect()
}
