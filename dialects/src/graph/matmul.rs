//! `graph.matmul`.

use super::{MatmulOp, broadcast};
use crate::{Checks, InferShape, known_value};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};

/// The position of a loop among those of a [`Product`].
pub type Loop = usize;

/// A matrix product as loops: one for each dimension of the result, and last the one that sums.
pub struct Product<'p> {
    /// The extent of each loop.
    pub extents: Vec<Expr<'p>>,
    /// The loop that runs over each dimension of `lhs`, and of `rhs`.
    pub loops: [Vec<Loop>; 2],
}

impl<'p> Product<'p> {
    /// The product of operands with these extents, neither of rank 0.
    pub fn new(checks: &Checks<'p>, lhs: &[Expr<'p>], rhs: &[Expr<'p>]) -> Self {
        let [(lhs_batch, lhs_matrix), (rhs_batch, rhs_matrix)] =
            [lhs, rhs].map(|own| own.split_at(own.len().saturating_sub(2)));
        let (&depth, rows) = lhs_matrix.split_last().expect("the rank is not 0");
        let (&rhs_depth, columns) = rhs_matrix.split_first().expect("the rank is not 0");
        if depth.id() != rhs_depth.id() {
            let message = "cannot multiply rows of length {} by columns of length {}";
            checks.require(depth.eq(rhs_depth), message, &[depth, rhs_depth]);
        }

        let batch = lhs_batch.len().max(rhs_batch.len());
        let mut extents = vec![checks.constant(1); batch];
        for own in [lhs_batch, rhs_batch] {
            for (joined, &extent) in extents.iter_mut().rev().zip(own.iter().rev()) {
                *joined = broadcast::join(checks, *joined, extent);
            }
        }
        extents.extend(rows.iter().chain(columns));
        let (first_column, sum) = (batch + rows.len(), extents.len());
        extents.push(if known_value(depth).is_some() { depth } else { rhs_depth });
        let loops = [
            (batch - lhs_batch.len()..first_column).chain([sum]).collect(),
            (batch - rhs_batch.len()..batch).chain([sum]).chain(first_column..sum).collect(),
        ];
        Self { extents, loops }
    }

    /// The extents of the result.
    pub fn result(&self) -> &[Expr<'p>] {
        &self.extents[..self.extents.len() - 1]
    }
}

impl<'a> InferShape<'a> for MatmulOp<'a> {
    fn infer_shape(self) -> Result<Option<Vec<Extent>>> {
        let [lhs, rhs] = [self.lhs(), self.rhs()].map(|operand| operand.ty().shape());
        ensure!(
            lhs.iter().chain(&rhs).all(|shape| !shape.is_empty()),
            "cannot multiply a tensor of rank 0; use graph.multiply"
        );
        let Some((lhs, rhs)) = lhs.zip(rhs) else { return Ok(None) };
        let program = Program::new();
        let checks = Checks::new(&program);
        let product = Product::new(&checks, &checks.inputs(&lhs), &checks.inputs(&rhs));
        checks.undecided()?;
        Ok(Some(product.result().iter().map(|&extent| known_value(extent)).collect()))
    }
}

impl<'a> Verify<'a> for MatmulOp<'a> {
    fn verify(self) -> Result {
        let [lhs, rhs, result] =
            [self.lhs(), self.rhs(), self.output()].map(|value| value.ty().element());
        ensure!(lhs == rhs, "mixes {lhs} and {rhs}; convert one with graph.astype");
        ensure!(result == lhs, "result has element type {result}, but the operands give {lhs}");
        self.refined_type().map(drop)
    }
}
