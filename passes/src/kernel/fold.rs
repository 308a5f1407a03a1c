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
    pub terms: Option<i64>,
    /// Whether floats are compared as integers; see [`Self::on_keys`].
    has_keys: bool,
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
        Self {
            id,
            combine: reduction.combine,
            first,
            term,
            factors,
            levels,
            terms,
            has_keys: false,
        }
    }

    /// The nest's reduction, if it has exactly one, and that runs loops of its own.
    pub fn only(nest: &Nest<'a>) -> Option<Self> {
        let [(id, _)] = nest.kernel.reductions().collect::<Vec<_>>()[..] else { return None };
        Some(Self::of(nest, id)).filter(|fold| fold.levels.first() >= Some(&nest.extents.len()))
    }

    /// The same reduction, but a maximum or minimum of floats is one of [`Self::key`]s. That
    /// shortens the chain of dependent instructions to one for each term.
    pub fn on_keys(self) -> Self {
        match self.combine {
            "arith.maximumf" => Self { combine: "arith.maxsi", has_keys: true, ..self },
            "arith.minimumf" => Self { combine: "arith.minsi", has_keys: true, ..self },
            _ => self,
        }
    }

    /// A value as the partial result holds it: for keys, an integer in the order of the floats,
    /// shifted so that NaNs of both signs wrap around to the end that wins.
    pub fn key(&self, builder: &Builder<'a>, value: Value<'a>) -> Value<'a> {
        if !self.has_keys {
            return value;
        }
        let integer = builder.context().integer(value.ty().element().bits().unwrap_or(64));
        let bits = builder.value("arith.bitcast", &[value], value.ty().with_element(integer));
        builder.binary(
            "arith.addi",
            flip_negative(builder, bits),
            self.shift(builder, bits.ty(), value.ty().element()),
        )
    }

    /// The inverse of [`Self::key`].
    pub fn value(&self, builder: &Builder<'a>, key: Value<'a>, r#type: Type<'a>) -> Value<'a> {
        if !self.has_keys {
            return key;
        }
        let ordered =
            builder.binary("arith.subi", key, self.shift(builder, key.ty(), r#type.element()));
        builder.value("arith.bitcast", &[flip_negative(builder, ordered)], r#type)
    }

    fn shift(&self, builder: &Builder<'a>, keys: Type<'a>, float: Type<'a>) -> Value<'a> {
        let infinity = float.float_attr(f64::INFINITY).as_bits().expect("it is a number");
        let nans = (1i64 << infinity.trailing_zeros()) - 1;
        builder.constant(keys, if self.combine == "arith.maxsi" { -nans } else { nans })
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
            None => self.combine(builder, partial, self.key(builder, value(self.term))),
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

/// Inverts all but the sign of a negative number.
fn flip_negative<'a>(builder: &Builder<'a>, bits: Value<'a>) -> Value<'a> {
    let top = i64::from(bits.ty().element().bits().unwrap_or(64)) - 1;
    let signs = builder.binary("arith.shrsi", bits, builder.constant(bits.ty(), top));
    let magnitude =
        builder.binary("arith.andi", signs, builder.constant(bits.ty(), i64::MAX >> (63 - top)));
    builder.binary("arith.xori", bits, magnitude)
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
