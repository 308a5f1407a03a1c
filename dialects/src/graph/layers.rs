//! The shape rules of softmax, the norms and attention. `graph-decompose` defines their values.

use super::{
    AttentionOp, BatchNormOp, GroupNormOp, InstanceNormOp, ProbabilityOp, RowNormOp, broadcast,
};
use crate::{Checks, ShapeRule, Shapes, dimension, dimensions};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

impl<'a> ShapeRule<'a> for ProbabilityOp<'a> {
    fn extents<'p>(self, _: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let input = shapes.of(self.input());
        dimension(self.axis(), input.len())?;
        Ok(input.to_vec())
    }
}

fn require_broadcasts<'a, 'p>(
    checks: &Checks<'p>,
    shapes: &Shapes<'a, 'p>,
    operand: Value<'a>,
    to: &[Expr<'p>],
) -> Result {
    let from = shapes.of(operand);
    ensure!(from.len() <= to.len(), "cannot broadcast {} to rank {}", operand.ty(), to.len());
    broadcast::require_stretches(checks, from, to);
    Ok(())
}

impl RowNormOp<'_> {
    /// The dimensions, of `rank`, that the statistics are taken along.
    pub fn normalized(self, rank: usize) -> Result<Vec<usize>> {
        dimensions(self.axes().or(Some(&[-1])), rank)
    }
}

impl<'a> ShapeRule<'a> for RowNormOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let input = shapes.of(self.input());
        self.normalized(input.len())?;
        for parameter in [self.gamma()].into_iter().chain(self.beta()) {
            require_broadcasts(checks, shapes, parameter, input)?;
        }
        Ok(input.to_vec())
    }
}

/// The rule of an op whose operands after the first have an element for each position along `axis`.
fn per_channel<'a, 'p>(
    op: Op<'a>,
    axis: i64,
    checks: &Checks<'p>,
    shapes: &Shapes<'a, 'p>,
) -> Result<Vec<Expr<'p>>> {
    let mut extents = shapes.of(op.operand(0)).to_vec();
    let axis = dimension(axis, extents.len())?;
    for parameter in op.operands().split_off(1) {
        let &[length] = shapes.of(parameter) else {
            bail!("takes parameters of rank 1, not {}", parameter.ty());
        };
        let message = "has {} channels, but parameters for {}";
        extents[axis] = checks.require_equal(extents[axis], length, message);
    }
    Ok(extents)
}

impl<'a> ShapeRule<'a> for BatchNormOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        per_channel(*self, self.axis(), checks, shapes)
    }
}

impl<'a> ShapeRule<'a> for InstanceNormOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        per_channel(*self, 1, checks, shapes)
    }
}

impl<'a> ShapeRule<'a> for GroupNormOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (extents, groups) = (per_channel(*self, 1, checks, shapes)?, self.num_groups());
        ensure!(groups > 0, "needs at least one group, not {groups}");
        let message = format!("cannot divide {{}} channels into {groups} groups");
        checks.require((extents[1] % groups).eq(0), message, &[extents[1]]);
        Ok(extents)
    }
}

impl<'a> ShapeRule<'a> for AttentionOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let extents = |tensor: Value<'a>| {
            <[Expr<'p>; 4]>::try_from(shapes.of(tensor))
                .map_err(|_| format!("takes tensors of rank 4, not {}", tensor.ty()))
        };
        let [query, key, value] =
            [extents(self.query())?, extents(self.key())?, extents(self.value())?];
        let batch = checks.require_equal(query[0], key[0], "has batches of {} queries and {} keys");
        let batch = checks.require_equal(batch, value[0], "has batches of {} keys and {} values");
        let keys = checks.require_equal(key[1], value[1], "has {} keys for {} values");
        let shared =
            checks.require_equal(key[2], value[2], "has {} heads of keys and {} of values");
        checks.require_equal(query[3], key[3], "has queries of {} features and keys of {}");
        let divides = shared.gt(0) & (query[2] % shared.max(1)).eq(0);
        checks.require(
            divides,
            "cannot share {} heads of keys among {} of queries",
            &[shared, query[2]],
        );
        if let Some(bias) = self.bias() {
            require_broadcasts(checks, shapes, bias, &[batch, query[2], query[1], keys])?;
        }
        Ok(vec![batch, query[1], query[2], value[3]])
    }
}
