//! The loops of one reduction, whatever its partial result is: a scalar or a vector.

use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::kernel::nest::Nest;
use crate::kernel::scope::Scope;
use crate::kernel::{Id, Node, members};
use ferrolect_framework::prelude::*;

/// A longer sum of floats is added up in runs of this many steps, so that late terms are not lost
/// against a large total.
const RUN: i64 = 256;
/// Small windows are written out.
const MAX_UNROLLED_TERMS: i64 = 9;

type Enter<'a, 'n, 'f> =
    &'f dyn Fn(&Builder<'a>, &Scope<'a, 'n>, usize, Index<'a>) -> Scope<'a, 'n>;
type Innermost<'a, 'n, 'f> = &'f dyn Fn(&Builder<'a>, &Scope<'a, 'n>, Value<'a>) -> Value<'a>;

/// A [`Node::Reduce`] in terms of a nest's merged loops.
pub struct Fold<'a> {
    pub id: Id,
    combine: &'a str,
    pub first: Id,
    pub term: Id,
    /// Those of the term, in a sum of products.
    pub factors: Option<[Id; 2]>,
    /// Outermost first.
    pub levels: Vec<usize>,
    terms: Option<i64>,
}

impl<'a> Fold<'a> {
    pub fn of(nest: &Nest<'a>, id: Id) -> Self {
        let Node::Reduce(reduction, [first, term]) = nest.kernel.nodes[id] else {
            unreachable!("only reductions are folded")
        };
        let factors = match nest.kernel.nodes[term] {
            Node::Apply(op, ref operands) => match (reduction.combine, op.name()) {
                ("arith.addf", "arith.mulf") | ("arith.addi", "arith.muli") => {
                    Some([operands[0], operands[1]])
                }
                _ => None,
            },
            _ => None,
        };
        let levels = members(nest.merged(reduction.loops));
        let terms = (levels.iter())
            .try_fold(1i64, |terms, &level| terms.checked_mul(nest.extent(level).as_static()?));
        Self { id, combine: reduction.combine, first, term, factors, levels, terms }
    }

    /// The nest's reduction, if it has exactly one, and that runs loops of its own.
    pub fn only(nest: &Nest<'a>) -> Option<Self> {
        let [(id, _)] = nest.kernel.reductions().collect::<Vec<_>>()[..] else { return None };
        Some(Self::of(nest, id)).filter(|fold| fold.levels.first() >= Some(&nest.extents.len()))
    }

    pub fn combine(&self, builder: &Builder<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        builder.binary(self.combine, a, b)
    }

    /// `partial` with the term of a scope that has entered all of the loops.
    pub fn step(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        partial: Value<'a>,
    ) -> Value<'a> {
        let value = |id| like(builder, scope.value(id), partial);
        match self.factors {
            Some(factors) => multiply_add(builder, factors.map(value), partial),
            None => self.combine(builder, partial, value(self.term)),
        }
    }

    /// What changes nothing when it is combined with `partial`.
    pub fn neutral(&self, builder: &Builder<'a>, partial: Value<'a>) -> Value<'a> {
        match self.combine {
            "arith.addf" => builder.number(partial.ty(), -0.0),
            "arith.mulf" => builder.number(partial.ty(), 1.0),
            "arith.addi" => builder.constant(partial.ty(), 0),
            "arith.muli" => builder.constant(partial.ty(), 1),
            _ => partial,
        }
    }

    /// Runs the loops `levels`, and in them `innermost`, which carries `partial` on.
    pub fn nest<'n>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        levels: &[usize],
        partial: Value<'a>,
        enter: Enter<'a, 'n, '_>,
        innermost: Innermost<'a, 'n, '_>,
    ) -> Value<'a> {
        let Some((&level, inner)) = levels.split_first() else {
            return innermost(builder, scope, partial);
        };
        self.repeat(builder, scope.nest.extent(level), 1, partial, &|builder, index, partial| {
            self.nest(
                builder,
                &enter(builder, scope, level, index),
                inner,
                partial,
                enter,
                innermost,
            )
        })
    }

    /// Carries `partial` through `body` at every multiple of `step` below `end`.
    pub fn repeat(
        &self,
        builder: &Builder<'a>,
        end: Index<'a>,
        step: i64,
        partial: Value<'a>,
        body: &dyn Fn(&Builder<'a>, Index<'a>, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let is_within = |limit| self.terms.is_some_and(|terms| terms <= limit);
        let steps = |builder: &Builder<'a>, [start, end]: [Index<'a>; 2], partial| {
            builder.fold_loop([start, end, step.into()], &[partial], |builder, index, partial| {
                vec![body(builder, index, partial[0])]
            })[0]
        };
        let all = [Index::Static(0), end];
        match end.as_static() {
            Some(end)
                if end <= step || is_within(MAX_UNROLLED_TERMS) && end <= MAX_UNROLLED_TERMS =>
            {
                let indices = (0..end).step_by(step as usize);
                indices.fold(partial, |partial, index| body(builder, index.into(), partial))
            }
            _ if self.combine != "arith.addf" || is_within(RUN * step) => {
                steps(builder, all, partial)
            }
            Some(end) if end <= RUN * step => {
                self.combine(builder, partial, steps(builder, all, self.neutral(builder, partial)))
            }
            _ => builder.fold_loop(
                [all[0], end, (RUN * step).into()],
                &[partial],
                |builder, start, sum| {
                    let run = [start, builder.min(builder.add(start, RUN * step), end)];
                    vec![self.combine(
                        builder,
                        sum[0],
                        steps(builder, run, self.neutral(builder, partial)),
                    )]
                },
            )[0],
        }
    }
}

/// `a * b + sum`, with one rounding.
pub fn multiply_add<'a>(
    builder: &Builder<'a>,
    [a, b]: [Value<'a>; 2],
    sum: Value<'a>,
) -> Value<'a> {
    match sum.ty().element().as_float() {
        Some(_) => builder.value("math.fma", &[a, b, sum], sum.ty()),
        None => builder.binary("arith.addi", sum, builder.binary("arith.muli", a, b)),
    }
}

/// `value` in as many lanes as `model` has.
fn like<'a>(builder: &Builder<'a>, value: Value<'a>, model: Value<'a>) -> Value<'a> {
    lanes_of(model.ty()).map_or(value, |lanes| builder.splat(value, lanes))
}
