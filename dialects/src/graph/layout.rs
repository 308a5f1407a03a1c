//! `graph.strided_slice`, `flip`, `tile`, `pad` and `arange`.

use super::elementwise::element_of;
use super::rearrange::{self, ReadIndex, Rearrange};
use super::{ArangeOp, FlipOp, PadMode, PadOp, StridedSliceOp, TileOp, constant, convert};
use crate::dims::ArithmeticKind;
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimension, dimensions, evaluate};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program, ScalarType};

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
        _: ReadIndex<'_, 'p>,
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
        _: ReadIndex<'_, 'p>,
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
        _: ReadIndex<'_, 'p>,
    ) -> Result<Vec<Expr<'p>>> {
        let (input, repeats) = (shapes.of(self.input()), shapes.of(self.repeats()));
        let index = |axis: usize| {
            repeats[axis].eq(1).select(at[axis], at[axis].rem_unsigned(input[axis].max(1)))
        };
        Ok((0..at.len()).map(index).collect())
    }
}

/// What `graph.pad` does to one dimension. None of these is negative once its checks hold.
pub struct Margins<'p> {
    /// How many elements it crops from the start.
    pub skipped: Expr<'p>,
    /// How many it keeps.
    pub kept: Expr<'p>,
    /// How many it adds before them, and after them.
    pub added: [Expr<'p>; 2],
}

impl<'a> PadOp<'a> {
    /// Its effect on each dimension.
    pub fn margins<'p>(self, shapes: &Shapes<'a, 'p>) -> Result<Vec<Margins<'p>>> {
        let [input, before, after] =
            [self.input(), self.before(), self.after()].map(|it| shapes.of(it));
        let (lengths, rank) = ([before.len(), after.len()], input.len());
        ensure!(lengths == [rank; 2], "has {lengths:?} amounts for rank {rank}");
        let margins = |axis: usize| {
            let (before, after) = (before[axis], after[axis]);
            let kept = input[axis] + before.min(0) + after.min(0);
            Margins { skipped: -before.min(0), kept, added: [before.max(0), after.max(0)] }
        };
        Ok((0..rank).map(margins).collect())
    }
}

impl<'a> ShapeRule<'a> for PadOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let is_constant = self.mode() == PadMode::Constant;
        if let Some(value) = self.value() {
            ensure!(is_constant, "takes a value only in the mode `constant`");
            ensure!(shapes.of(value).is_empty(), "takes a value of rank 0, not {}", value.ty());
        }
        let extent = |(axis, margins): (usize, Margins<'p>)| {
            let numbers = [self.input(), self.before(), self.after()].map(|it| shapes.of(it)[axis]);
            // The first test keeps the sum from wrapping.
            let fits = (numbers[0] + numbers[1].min(0)).ge(0) & margins.kept.ge(0);
            checks.require(
                fits,
                "crops more than an extent of {} by padding with {} and {}",
                &numbers,
            );
            let add = |sum, more| ArithmeticKind::Add.apply(checks, sum, more);
            let extent = margins.added.into_iter().fold(margins.kept, add);
            if !is_constant {
                let message = format!("has nothing to repeat in the empty dimension {axis}");
                checks.require(margins.kept.gt(0) | extent.eq(margins.kept), message, &[]);
            }
            extent
        };
        Ok(self.margins(shapes)?.into_iter().enumerate().map(extent).collect())
    }
}

impl<'a> Rearrange<'a> for PadOp<'a> {
    /// In the mode `constant`, padding comes from -1.
    fn source<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
        _: ReadIndex<'_, 'p>,
    ) -> Result<Vec<Expr<'p>>> {
        let index = |(Margins { skipped, kept, added }, &at): (Margins<'p>, &Expr<'p>)| {
            let index = at + -added[0];
            if added.iter().all(|&added| checks.known(added) == Some(0)) {
                return index + skipped;
            }
            match self.mode() {
                PadMode::Constant => index.ult(kept).select(index + skipped, -1),
                PadMode::Edge => index.min(kept - 1).max(0) + skipped,
                PadMode::Wrap => {
                    let period = kept.max(1);
                    (at + (period - added[0].rem_unsigned(period))).rem_unsigned(period) + skipped
                }
                PadMode::Reflect => {
                    let period = ((kept - 1) * 2).max(1);
                    let phase = index.abs().rem_unsigned(period);
                    phase.min(period - phase) + skipped
                }
            }
        };
        Ok(self.margins(shapes)?.into_iter().zip(at).map(index).collect())
    }
}

impl<'a> Folder<'a> for StridedSliceOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        rearrange::fold(self, constants, None, None)
    }
}

impl<'a> Folder<'a> for FlipOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        rearrange::fold(self, constants, None, None)
    }
}

impl<'a> Folder<'a> for TileOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        rearrange::fold(self, constants, None, None)
    }
}

impl<'a> Folder<'a> for PadOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let value = match self.value() {
            Some(value) => Some(constants.get(value)?.as_bits()?),
            None => (self.mode() == PadMode::Constant).then_some(0),
        };
        rearrange::fold(self, constants, None, value)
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
        let program = Program::new();
        let element = self.element(program.argument(0, ScalarType::I64));
        Some(constant::folded(r#type, &evaluate(element, &[&indices])))
    }
}
