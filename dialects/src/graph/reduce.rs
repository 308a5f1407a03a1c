//! `graph.sum` and the other reductions.

use super::elementwise::element_of;
use super::{Accumulation, Combiner, ElementwiseKind, ReduceKind, ReduceOp, constant, convert};
use crate::folding::{Folder, Known};
use crate::{Checks, Element, ShapeRule, Shapes, dimensions};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, ScalarType};

/// The extents that are left of `input` once `axes` are reduced.
pub fn reduced<'p>(
    checks: &Checks<'p>,
    input: &[Expr<'p>],
    axes: &[usize],
    keeps: bool,
) -> Vec<Expr<'p>> {
    let extent = |(axis, &extent): (usize, &Expr<'p>)| match axes.contains(&axis) {
        true => keeps.then(|| checks.constant(1)),
        false => Some(extent),
    };
    input.iter().enumerate().filter_map(extent).collect()
}

impl ReduceOp<'_> {
    /// The dimensions that remain of `rank`, and those that are reduced, each in order.
    pub fn loops(self, rank: usize) -> Result<(Vec<usize>, Vec<usize>)> {
        let axes = dimensions(self.axes(), rank)?;
        Ok((0..rank).partition(|axis| !axes.contains(axis)))
    }

    /// How it combines its elements. `None` for the variance, which is composite.
    pub fn accumulation(self) -> Option<Accumulation> {
        let element = element_of(self.input());
        let combiner = match self.kind() {
            ReduceKind::Mean if !element.is_float() => {
                let total = Element { scalar: ScalarType::I64, ..element };
                return Some(Accumulation { combiner: Combiner::Add, element, total });
            }
            ReduceKind::Sum | ReduceKind::Mean => Combiner::Add,
            ReduceKind::Prod => Combiner::Multiply,
            ReduceKind::Max => Combiner::Maximum,
            ReduceKind::Min => Combiner::Minimum,
            ReduceKind::Variance => return None,
        };
        Some(Accumulation::new(combiner, element))
    }

    /// The result, given what `count` elements have combined to. `count` is an `i64`.
    pub fn finish<'p>(self, how: Accumulation, mut total: Expr<'p>, count: Expr<'p>) -> Expr<'p> {
        if self.kind() == ReduceKind::Mean {
            let operands = [total, count.convert(total.ty())];
            total = ElementwiseKind::Divide.apply(&operands, how.total, how.total);
        }
        convert(total, how.total, how.element)
    }
}

impl<'a> ShapeRule<'a> for ReduceOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let input = shapes.of(self.input());
        Ok(reduced(checks, input, &self.loops(input.len())?.1, self.keepdims()))
    }
}

impl<'a> Folder<'a> for ReduceOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let (input, r#type, how) = (self.input(), self.output().ty(), self.accumulation()?);
        if self.axes().is_some_and(<[_]>::is_empty) && input.ty() == r#type {
            return Some(input.into());
        }
        let (shape, values) = constant::small_input(*self, constants)?;
        let (kept, combined) = self.loops(shape.len()).ok()?;
        let order = [&kept[..], &combined].concat();
        let values = constant::permuted(&values, &shape, &order);
        let [kept, combined] = [kept, combined]
            .map(|axes| axes.into_iter().map(|axis| shape[axis]).collect::<Vec<_>>());
        let totals = how.evaluate(&[values], [&kept, &combined]);
        let results = constant::map(&totals, how.total.scalar, |total| {
            let count = constant::count(&combined) as i64;
            self.finish(how, total, total.program().integer(ScalarType::I64, count))
        });
        Some(constant::folded(r#type, &results))
    }
}
