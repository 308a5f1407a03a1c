//! `graph.argmax`, `argmin` and `topk`.

use super::reduce::reduced;
use super::{Accumulation, Combiner, SearchKind, SearchOp, TopkOp, constant, convert, element_of};
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimension, evaluate, with_last};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};

impl SearchOp<'_> {
    /// How it finds the best element of a row.
    pub fn accumulation(self) -> Accumulation {
        let combiner = match self.kind() {
            SearchKind::Argmax => Combiner::Maximum,
            SearchKind::Argmin => Combiner::Minimum,
        };
        Accumulation::new(combiner, element_of(self.input()))
    }

    /// Whether an element is the `best` that its row has combined to.
    pub fn is_best<'p>(self, element: Expr<'p>, best: Expr<'p>) -> Expr<'p> {
        let how = self.accumulation();
        let element = convert(element, how.element, how.total);
        if how.total.is_float() { element.eq(best) | element.is_nan() } else { element.eq(best) }
    }
}

impl<'a> ShapeRule<'a> for SearchOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let input = shapes.of(self.input());
        let axis = dimension(self.axis(), input.len())?;
        checks.require(input[axis].gt(0), format!("cannot search the empty dimension {axis}"), &[]);
        Ok(reduced(checks, input, &[axis], self.keepdims()))
    }

    fn data(self) -> [Vec<Value<'a>>; 2] {
        Default::default()
    }
}

impl<'a> Folder<'a> for SearchOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let (shape, values) = constant::small_input(*self, constants)?;
        let (axis, how) = (dimension(self.axis(), shape.len()).ok()?, self.accumulation());
        let rows = constant::permuted(&values, &shape, &with_last(axis, shape.len()));
        let (length, r#type) = (shape[axis] as usize, self.output().ty());
        let best =
            how.evaluate(std::slice::from_ref(&rows), [&r#type.static_shape()?, &[shape[axis]]]);
        let best: Vec<_> = best.into_iter().flat_map(|best| vec![best; length]).collect();
        let program = Program::new();
        let is_best = self.is_best(
            program.argument(0, how.element.scalar),
            program.argument(1, how.total.scalar),
        );
        let marks = evaluate(is_best, &[&rows, &best]);
        let find = |row: &[u64]| {
            let mut found = (0..length as u64).filter(|&index| row[index as usize] != 0);
            if self.select_last_index() { found.next_back() } else { found.next() }
        };
        Some(constant::folded(r#type, &marks.chunks(length).map(find).collect::<Option<Vec<_>>>()?))
    }
}

impl<'a> ShapeRule<'a> for TopkOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (mut extents, k) = (shapes.of(self.input()).to_vec(), shapes.of(self.k())[0]);
        let axis = dimension(self.axis(), extents.len())?;
        let extent = std::mem::replace(&mut extents[axis], k);
        checks.require(k.ge(0) & k.le(extent), "cannot take {} of {} elements", &[k, extent]);
        Ok(extents)
    }

    fn data(self) -> [Vec<Value<'a>>; 2] {
        [vec![self.input()], vec![self.values()]]
    }
}
