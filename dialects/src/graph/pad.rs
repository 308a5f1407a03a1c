//! `graph.pad`.

use super::rearrange::{self, Rearrange};
use super::{PadMode, PadOp};
use crate::dims::ArithmeticKind;
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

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

impl<'a> Folder<'a> for PadOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let value = match self.value() {
            Some(value) => Some(constants.get(value)?.as_bits()?),
            None => (self.mode() == PadMode::Constant).then_some(0),
        };
        rearrange::fold(self, constants, value)
    }
}
