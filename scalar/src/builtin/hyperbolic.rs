//! The hyperbolic functions and their inverses.

use std::f64::consts::LOG2_E;

use super::add_unary;
use super::coefficients::{COSH, LN_2, SINH, X_COTH};
use super::double_word::DoubleWord;
use super::exp::{Exponential, may_leave_normal_range, reduce};
use super::float::{bits_of, exponent_shift, integer_threshold, smallest_normal, with_sign_of};
use super::log::{log_of_twice, log1p_of_double_word};
use crate::{Expr, Op, Rules, ScalarType};

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::Sinh, sinh);
    add_unary(rules, Op::Cosh, cosh);
    add_unary(rules, Op::Tanh, tanh);
    add_unary(rules, Op::Asinh, asinh);
    add_unary(rules, Op::Acosh, acosh);
    add_unary(rules, Op::Atanh, atanh);
}

/// The pieces of the addition theorems for `a = n * ln(2) + r`.
struct Addition<'p> {
    /// `2^n / 2`
    rising: Expr<'p>,
    /// `2^-n / 2`
    falling: Expr<'p>,
    cosh_r_minus_one: Expr<'p>,
    sinh_r: DoubleWord<'p>,
}

impl<'p> Addition<'p> {
    fn new(a: Expr<'p>) -> Self {
        let ty = a.ty();
        let (n, r) = reduce(a, ty.exponent_bias() - 1);
        let rising = n.as_exponent();
        let falling = rising.literal(2 * bits_of(ty, 0.5)) - rising;
        let whole = r.rounded();
        let square = whole * whole;
        Self {
            rising: rising.bitcast(ty),
            falling: falling.bitcast(ty),
            cosh_r_minus_one: square * COSH.polynomial(square),
            sinh_r: r.plus_low_product(whole * square, SINH.polynomial(square)),
        }
    }
}

/// `ordinary`, or `exp(a) / 2` where `exp(a)` alone could overflow.
fn or_half_exp<'p>(a: Expr<'p>, ordinary: Expr<'p>) -> Expr<'p> {
    may_leave_normal_range(a).rare(Exponential::natural(a).scaled_value(0.5), ordinary)
}

fn sinh(x: Expr<'_>) -> Expr<'_> {
    let Addition { rising, falling, cosh_r_minus_one, sinh_r } = Addition::new(x.abs());
    let (sinh_n, cosh_n) = (rising - falling, rising + falling);
    let head = cosh_n.fma(sinh_r.high, sinh_n);
    let tail = cosh_n.fma(sinh_r.low, sinh_n * cosh_r_minus_one);
    with_sign_of(or_half_exp(x.abs(), head + tail), x)
}

fn cosh(x: Expr<'_>) -> Expr<'_> {
    let Addition { rising, falling, cosh_r_minus_one, sinh_r } = Addition::new(x.abs());
    let tail = (rising + falling).fma(cosh_r_minus_one, falling);
    or_half_exp(x.abs(), rising + (rising - falling).fma(sinh_r.rounded(), tail))
}

/// With `|x| = n * ln(2)/2 + r`, `m = (2^n - 1)/2` and `c = r coth(r)`, which is nearly
/// `1 + r^2/3`, `tanh|x| = N / (N + c - r)` for `N = r + m * (c + r)`.
///
/// Building the denominator on `N` lets most of the error of `N` cancel.
fn tanh(x: Expr<'_>) -> Expr<'_> {
    const FRACTION_BITS: i64 = 8;
    // Rounding n up later than halfway keeps n = 0 until tanh reaches 1/4. Below that, n = 1
    // would cost 2.1 ULP.
    const ROUNDING_OFFSET: f64 = 66.0 / 256.0;

    let ty = x.ty();
    // From 20 on the result is 1 even in f64.
    let a = x.abs().at_most(20.0);
    let shifter =
        integer_threshold(ty) / f64::from(1 << FRACTION_BITS) + f64::from(ty.exponent_bias() - 1);
    let fixed_point = a.fma(2.0 * LOG2_E, shifter + ROUNDING_OFFSET).to_bits();
    let floor = fixed_point & (-1 << FRACTION_BITS);
    let n = floor.bitcast(ty) - shifter;
    let m = (floor << (exponent_shift(ty) - FRACTION_BITS)).bitcast(ty) - 0.5;

    let [ln2_high, ln2_low] = LN_2.parts(ty);
    let r = n.fma(-ln2_high / 2.0, a);
    let r = if ty == ScalarType::F32 { r } else { n.fma(-ln2_low / 2.0, r) };
    let square = r * r;
    let series = X_COTH.polynomial(square);
    let numerator = m.fma(square.fma(series, r), r) + m;
    let excess = square.fma(series, -r);
    // The plain quotient comes within a hair of 2 ULP, which only f32's few inputs can settle.
    let quotient = if ty == ScalarType::F32 {
        numerator / (numerator + excess + 1.0)
    } else {
        let rest = DoubleWord::ordered_sum(x.literal(1.0), excess);
        let denominator = DoubleWord::sum(numerator, rest.high).plus_low(rest.low);
        DoubleWord { high: numerator, low: x.literal(0.0) }.divided_by(denominator).rounded()
    };
    with_sign_of(quotient, x)
}

/// `sqrt(a^2 + offset)`, for an offset of 1 or -1.
fn root_of_square_plus(a: Expr<'_>, offset: f64) -> DoubleWord<'_> {
    let square = DoubleWord::product(a, a);
    let radicand = DoubleWord::sum(square.high, offset).plus_low(square.low);
    let high = a.fma(a, offset).sqrt();
    let residual = (-high).fma(high, radicand.high) + radicand.low;
    DoubleWord { high, low: residual / high.fma(2.0, smallest_normal(a.ty())) }
}

/// `ordinary`, or `log(2a)` where `a` is so large that it equals both inverse functions.
fn or_log_of_twice<'p>(a: Expr<'p>, ordinary: Expr<'p>) -> Expr<'p> {
    a.ugt(integer_threshold(a.ty())).rare(log_of_twice(a), ordinary)
}

fn asinh(x: Expr<'_>) -> Expr<'_> {
    let a = x.abs();
    let root = root_of_square_plus(a, 1.0);
    let argument = DoubleWord::ordered_sum(a, root.high - 1.0).plus_low(root.low);
    with_sign_of(or_log_of_twice(a, log1p_of_double_word(argument)), x)
}

fn acosh(x: Expr<'_>) -> Expr<'_> {
    let root = root_of_square_plus(x, -1.0);
    let argument = DoubleWord::ordered_sum(root.high, x - 1.0).plus_low(root.low);
    x.lt(1.0).select(x.literal(f64::NAN), or_log_of_twice(x, log1p_of_double_word(argument)))
}

fn atanh(x: Expr<'_>) -> Expr<'_> {
    let a = x.abs();
    let twice = DoubleWord { high: a + a, low: x.literal(0.0) };
    let ratio = twice.divided_by(DoubleWord::ordered_sum(x.literal(1.0), -a));
    let outside = a.eq(1.0).select(x.literal(f64::INFINITY), f64::NAN);
    with_sign_of(a.uge(1.0).rare(outside, log1p_of_double_word(ratio) * 0.5), x)
}
