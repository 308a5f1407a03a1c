//! NumPy's broadcasting rule, and `graph.broadcast_to`.

use super::{BroadcastToOp, constant};
use crate::dims::known_entries;
use crate::folding::{Folder, Known};
use crate::{Checks, InferShape, known_value};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};

/// What is known of the shape that `operands` broadcast to; `None` if one is unranked.
pub fn infer(operands: &[Value]) -> Result<Option<Vec<Extent>>> {
    let mut result: Vec<Extent> = Vec::new();
    for shape in operands.iter().filter_map(|operand| operand.ty().shape()) {
        result.splice(..0, vec![Some(1); shape.len().saturating_sub(result.len())]);
        for (joined, extent) in result.iter_mut().rev().zip(shape.into_iter().rev()) {
            *joined = match (*joined, extent) {
                (Some(1), other) | (other, Some(1)) => other,
                (Some(a), Some(b)) if a != b => {
                    let types: Vec<_> =
                        operands.iter().map(|operand| operand.ty().to_string()).collect();
                    bail!("cannot broadcast extents {a} and {b} in {}", types.join(", "));
                }
                (a, b) => a.or(b),
            };
        }
    }
    Ok(operands.iter().all(|operand| operand.ty().rank().is_some()).then_some(result))
}

/// The extent that two extents broadcast to, where they may be known only at run time.
pub fn join<'p>(checks: &Checks<'p>, a: Expr<'p>, b: Expr<'p>) -> Expr<'p> {
    match (known_value(a), known_value(b)) {
        _ if a.id() == b.id() => a,
        (Some(1), _) => b,
        (_, Some(1)) => a,
        (known_a, known_b) => {
            checks.require(
                a.eq(b) | a.eq(1) | b.eq(1),
                "cannot broadcast extents {} and {}",
                &[a, b],
            );
            match (known_a, known_b) {
                (Some(_), _) => a,
                (_, Some(_)) => b,
                _ => a.eq(1).select(b, a),
            }
        }
    }
}

/// Requires that a tensor with extents `from` can be broadcast to `to`.
pub fn require_stretches<'p>(checks: &Checks<'p>, from: &[Expr<'p>], to: &[Expr<'p>]) {
    to.iter().for_each(|&extent| checks.require_extent(extent));
    for (&from, &to) in
        from.iter().rev().zip(to.iter().rev()).filter(|(from, _)| known_value(**from) != Some(1))
    {
        checks.require(from.eq(to) | from.eq(1), "cannot broadcast extent {} to {}", &[from, to]);
    }
}

impl<'a> InferShape<'a> for BroadcastToOp<'a> {
    fn infer_shape(self) -> Result<Option<Vec<Extent>>> {
        let (input, output) = (self.input().ty(), self.output().ty());
        ensure!(
            input.element() == output.element(),
            "cannot change the element type from {} to {}",
            input.element(),
            output.element()
        );
        let (from, mut to) = (input.shape().unwrap_or_default(), known_entries(self.shape()));
        ensure!(from.len() <= to.len(), "cannot broadcast {input} to rank {}", to.len());
        let program = Program::new();
        let checks = Checks::new(&program);
        require_stretches(&checks, &checks.inputs(&from), &checks.inputs(&to));
        checks.undecided()?;
        for (to, from) in to.iter_mut().rev().zip(from.into_iter().rev()) {
            *to = to.or(from.filter(|&extent| extent != 1));
        }
        Ok(Some(to))
    }
}

impl<'a> Verify<'a> for BroadcastToOp<'a> {
    fn verify(self) -> Result {
        self.refined_type().map(drop)
    }
}

impl<'a> Folder<'a> for BroadcastToOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let r#type = self.output().ty();
        let shape = r#type.static_shape()?;
        // A shape that is only known at run time still has to be checked then.
        constants.get(self.shape())?.as_integers().filter(|&asked| asked == shape)?;
        if self.input().ty() == r#type {
            return Some(self.input().into());
        }
        let input = constants.get(self.input())?.as_elements()?;
        match input.splat() {
            Some(value) => Some(constant::folded(r#type, &[value])),
            None => constant::is_worth_folding(*self, &[input])
                .then(|| constant::folded(r#type, &constant::broadcast_values(input, &shape))),
        }
    }
}
