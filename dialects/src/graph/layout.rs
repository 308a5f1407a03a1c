//! `graph.strided_slice`, `flip`, `tile` and `arange`.

use super::elementwise::element_of;
use super::rearrange::{self, Rearrange};
use super::{ArangeOp, FlipOp, StridedSliceOp, TileOp, constant, convert};
use crate::dims::ArithmeticKind;
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimension, dimensions};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, ScalarType};

/// The `count` elements from `start` in steps of `step`, along `axis`.
struct Run<'p> {
    axis: usize,
    start: Expr<'p>,
    step: Expr<'p>,
    count: Expr<'p>,
}

impl<'a> StridedSliceOp<'a> {
    fn runs<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Run<'p>>> {
        let input = shapes.of(self.input());
        let [begin, end, steps] =
            [self.begin(), self.end(), self.strides()].map(|it| shapes.of(it));
        let leading: Vec<_> = (0..begin.len() as i64).collect();
        let axes = dimensions(self.axes().or(Some(&leading)), input.len())?;
        let lengths = [begin, end, steps].map(<[_]>::len);
        ensure!(lengths == [axes.len(); 3], "has {lengths:?} entries for {} axes", axes.len());
        let run = |(index, axis): (usize, usize)| {
            let (extent, step) = (input[axis], steps[index]);
            // Going backwards, the place past the last element is -1.
            let shift = step.lt(0).select(checks.constant(-1), 0);
            let [start, end] = [begin[index], end[index]]
                .map(|bound| bound.lt(0).select(bound + extent, bound))
                .map(|bound| bound.max(shift).min(extent + shift));
            let span = step.lt(0).select(start - end, end - start).max(0);
            let count = match checks.known(step) {
                Some(1 | -1) => span,
                _ => {
                    span.eq(0).select(span, (span - 1).div_unsigned(step.abs().max_unsigned(1)) + 1)
                }
            };
            Run { axis, start, step, count }
        };
        Ok(axes.into_iter().enumerate().map(run).collect())
    }
}

impl<'a> ShapeRule<'a> for StridedSliceOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let mut extents = shapes.of(self.input()).to_vec();
        for run in self.runs(checks, shapes)? {
            checks.require(run.step.ne(0), "has a stride of 0", &[]);
            extents[run.axis] = run.count;
        }
        Ok(extents)
    }
}

impl<'a> Rearrange<'a> for StridedSliceOp<'a> {
    fn source<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
    ) -> Result<Vec<Expr<'p>>> {
        let mut source = at.to_vec();
        for run in self.runs(checks, shapes)? {
            // A step that is never taken may be too large to multiply by a stride.
            let step = run.count.gt(1).select(run.step, 1);
            let is_small = checks.known(run.step).is_some_and(|it| i32::try_from(it).is_ok());
            source[run.axis] = at[run.axis] * if is_small { run.step } else { step } + run.start;
        }
        Ok(source)
    }
}

impl<'a> ShapeRule<'a> for FlipOp<'a> {
    fn extents<'p>(self, _: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let input = shapes.of(self.input());
        dimensions(self.axes(), input.len())?;
        Ok(input.to_vec())
    }
}

impl<'a> Rearrange<'a> for FlipOp<'a> {
    fn source<'p>(
        self,
        _: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
    ) -> Result<Vec<Expr<'p>>> {
        let mut source = at.to_vec();
        for axis in dimensions(self.axes(), at.len())? {
            source[axis] = at[axis] * -1 + (shapes.of(self.input())[axis] - 1);
        }
        Ok(source)
    }
}

impl<'a> ShapeRule<'a> for TileOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (input, repeats) = (shapes.of(self.input()), shapes.of(self.repeats()));
        ensure!(
            repeats.len() == input.len(),
            "has {} repeats for rank {}",
            repeats.len(),
            input.len()
        );
        let extent = |(&extent, &times): (&Expr<'p>, &Expr<'p>)| {
            checks.require(times.ge(0), "cannot repeat {} times", &[times]);
            ArithmeticKind::Multiply.apply(checks, extent, times)
        };
        Ok(input.iter().zip(repeats).map(extent).collect())
    }
}

impl<'a> Rearrange<'a> for TileOp<'a> {
    fn source<'p>(
        self,
        _: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
    ) -> Result<Vec<Expr<'p>>> {
        let (input, repeats) = (shapes.of(self.input()), shapes.of(self.repeats()));
        let index = |axis: usize| {
            repeats[axis].eq(1).select(at[axis], at[axis].rem_unsigned(input[axis].max(1)))
        };
        Ok((0..at.len()).map(index).collect())
    }
}

impl<'a> Folder<'a> for StridedSliceOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        rearrange::fold(self, constants, None)
    }
}

impl<'a> Folder<'a> for FlipOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        rearrange::fold(self, constants, None)
    }
}

impl<'a> Folder<'a> for TileOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        rearrange::fold(self, constants, None)
    }
}

impl<'a> ArangeOp<'a> {
    /// The element whose index along the axis is the `i64` `index`.
    pub fn element<'p>(self, index: Expr<'p>) -> Expr<'p> {
        convert(index, ScalarType::I64.into(), element_of(self.output()))
    }
}

impl<'a> ShapeRule<'a> for ArangeOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let extents = shapes.of(self.shape());
        dimension(self.axis(), extents.len())?;
        extents.iter().for_each(|&extent| checks.require_extent(extent));
        Ok(extents.to_vec())
    }
}

impl<'a> Folder<'a> for ArangeOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let r#type = self.output().ty();
        let shape = r#type.static_shape().filter(|_| constant::is_static(*self, constants))?;
        constant::is_small(r#type).then_some(())?;
        let indices = constant::iota(&shape, dimension(self.axis(), shape.len()).ok()?);
        let elements = constant::map(&indices, ScalarType::I64, |index| self.element(index));
        Some(constant::folded(r#type, &elements))
    }
}
