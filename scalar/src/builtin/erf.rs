//! The error function.

use super::add_unary;
use super::coefficients::{ERF, ERFC_ROOT};
use super::float::with_sign_of;
use crate::{Expr, Op, Rules, ScalarType};

/// Where the two polynomials meet.
const CROSSOVER: f64 = 0.875;

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::Erf, erf);
}

fn erf(x: Expr<'_>) -> Expr<'_> {
    // From here on the result rounds to 1.
    let a = x.abs().at_most(if x.ty() == ScalarType::F32 { 4.0 } else { 6.0 });
    let near_zero = a.fma(ERF.polynomial(a * a), a);
    // The fourth root of erfc falls gently enough for a short polynomial, so no `exp` is needed.
    let root = ERFC_ROOT.polynomial(a - CROSSOVER);
    let square = root * root;
    with_sign_of(a.lt(CROSSOVER).select(near_zero, (-square).fma(square, 1.0)), x)
}
