//! `graph.matmul`.

use super::{Accumulation, Combiner, MatmulOp, broadcast, constant, element_of};
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes};
use ferrolect_framework::ir::Elements;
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
        let message = "cannot multiply rows of length {} by columns of length {}";
        let depth = checks.require_equal(depth, rhs_depth, message);

        let batch = lhs_batch.len().max(rhs_batch.len());
        let mut extents = vec![checks.constant(1); batch];
        for own in [lhs_batch, rhs_batch] {
            for (joined, &extent) in extents.iter_mut().rev().zip(own.iter().rev()) {
                *joined = broadcast::join(checks, *joined, extent);
            }
        }
        extents.extend(rows.iter().chain(columns));
        let (first_column, sum) = (batch + rows.len(), extents.len());
        extents.push(depth);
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

impl<'a> MatmulOp<'a> {
    /// Its loops.
    pub fn product<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Product<'p>> {
        let (lhs, rhs) = (shapes.of(self.lhs()), shapes.of(self.rhs()));
        ensure!(
            !lhs.is_empty() && !rhs.is_empty(),
            "cannot multiply a tensor of rank 0; use graph.multiply"
        );
        Ok(Product::new(checks, lhs, rhs))
    }
}

impl<'a> ShapeRule<'a> for MatmulOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        Ok(self.product(checks, shapes)?.result().to_vec())
    }
}

/// The most multiplications that the folder does.
const MAX_FOLDED_PRODUCTS: i64 = 1 << 16;

impl<'a> Folder<'a> for MatmulOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let r#type = self.output().ty();
        let shape = r#type.static_shape().filter(|_| constant::is_static(*self, constants))?;
        let depth = *self.lhs().ty().static_shape()?.last()?;
        if depth == 0 {
            return Some(constant::folded(r#type, &[0]));
        }
        let [lhs, rhs] = [self.lhs(), self.rhs()].map(|it| constants.get(it)?.as_elements());
        let (operands, work) = ([lhs?, rhs?], r#type.element_count()?.checked_mul(depth)?);
        (constant::is_small(r#type) && (1..=MAX_FOLDED_PRODUCTS).contains(&work)).then_some(())?;
        let program = Program::new();
        let checks = Checks::new(&program);
        let product = self.product(&checks, &Shapes::known(*self, &checks)?).ok()?;
        let nest = [&shape[..], &[depth]].concat();
        let at_each_iteration = |(elements, loops): (Elements, Vec<Loop>)| {
            let mut offsets = vec![0; work as usize];
            for (extent, axis) in elements.ty().static_shape()?.into_iter().zip(loops) {
                for (offset, index) in offsets.iter_mut().zip(constant::iota(&nest, axis)) {
                    *offset = *offset * extent as usize + index as usize % extent as usize;
                }
            }
            let values = constant::values(elements);
            Some(offsets.into_iter().map(|offset| values[offset]).collect())
        };
        let operands = operands.into_iter().zip(product.loops).map(at_each_iteration);
        let sum = Accumulation::new(Combiner::Add, element_of(self.output()));
        let totals = sum.evaluate(&operands.collect::<Option<Vec<_>>>()?, [&shape, &[depth]]);
        Some(constant::folded(r#type, &sum.rounded(&totals)))
    }
}
