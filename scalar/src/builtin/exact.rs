//! Float ops that are a few primitives each.

use super::add_unary;
use super::float::bits_of;
use crate::{Expr, FloatPredicate, Op, Rules};

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::IsNaN, |x| x.binary(Op::CmpF(FloatPredicate::Uno), x));
    add_unary(rules, Op::IsInf, |x| x.abs().eq(f64::INFINITY));
    add_unary(rules, Op::IsFinite, |x| x.abs().lt(f64::INFINITY));
    add_unary(rules, Op::Round, round_half_away);
    // The two roundings come to at most 1.5 ULP.
    add_unary(rules, Op::Rsqrt, |x| 1.0 / x.sqrt());
}

fn round_half_away(x: Expr<'_>) -> Expr<'_> {
    // Adding one half itself would round the float just below it up to 1.
    let below_half = x.program().constant(x.ty(), bits_of(x.ty(), 0.5) as u64 - 1);
    (x + below_half.copysign(x)).trunc()
}
