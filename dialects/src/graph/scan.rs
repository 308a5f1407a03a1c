//! `graph.cumsum` and `cumprod`.

use super::{Accumulation, Combiner, ScanKind, ScanOp, constant, convert, element_of};
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimension};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

impl ScanOp<'_> {
    /// How it combines its elements.
    pub fn accumulation(self) -> Accumulation {
        let combiner = match self.kind() {
            ScanKind::Cumsum => Combiner::Add,
            ScanKind::Cumprod => Combiner::Multiply,
        };
        Accumulation::new(combiner, element_of(self.input()))
    }
}

impl<'a> ShapeRule<'a> for ScanOp<'a> {
    fn extents<'p>(self, _: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let input = shapes.of(self.input());
        dimension(self.axis(), input.len())?;
        Ok(input.to_vec())
    }
}

impl<'a> Folder<'a> for ScanOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let (shape, values) = constant::small_input(*self, constants)?;
        let (axis, how) = (dimension(self.axis(), shape.len()).ok()?, self.accumulation());
        let (run, combine) =
            (constant::count(&shape[axis + 1..]), how.combiner.evaluator(how.total));
        let mut totals =
            constant::map(&values, how.element.scalar, |it| convert(it, how.element, how.total));
        for block in totals.chunks_mut((run * shape[axis] as usize).max(1)) {
            let mut slices: Vec<_> = block.chunks_mut(run).collect();
            if self.reverse() {
                slices.reverse();
            }
            let mut before: Option<Vec<u64>> = None;
            for slice in slices {
                let through =
                    before.as_ref().map_or(slice.to_vec(), |it| combine.evaluate(&[it, slice]));
                slice.copy_from_slice(&through);
                match before.replace(through) {
                    _ if !self.exclusive() => {}
                    Some(before) => slice.copy_from_slice(&before),
                    None => slice.fill(how.combiner.identity(how.total)),
                }
            }
        }
        Some(constant::folded(self.output().ty(), &how.rounded(&totals)))
    }
}
