//! `sin`, `cos` and `tan`.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI};

use super::add_unary;
use super::coefficients::{PI, SIN, X_COT};
use super::double_word::DoubleWord;
use super::float::{Rounded, flip_sign, sign_bit};
use super::trig_reduction::{Reduced, Step, is_large, reduce_large};
use crate::{Expr, Op, Rules};

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::Sin, sin);
    add_unary(rules, Op::Cos, cos);
    add_unary(rules, Op::Tan, tan);
}

fn sin(x: Expr<'_>) -> Expr<'_> {
    let a = x.abs();
    let k = Rounded::product(a, FRAC_1_PI, 0);
    let fast = flip_sign(sin_series(minus_multiple_of_pi(a, k.value)), k.parity_as_sign());
    flip_sign(is_large(a).rare(sin_of_large(a, 0), fast), sign_bit(x))
}

fn cos(x: Expr<'_>) -> Expr<'_> {
    let a = x.abs();
    let k = Rounded::new(a.fma(FRAC_1_PI, 0.5));
    let fast = flip_sign(sin_series(minus_multiple_of_pi(a, k.value - 0.5)), k.parity_as_sign());
    is_large(a).rare(sin_of_large(a, 1), fast)
}

/// The first step is exact, and the others round only once the result is known to its last place.
fn minus_multiple_of_pi<'p>(a: Expr<'p>, multiple: Expr<'p>) -> Expr<'p> {
    PI.parts::<3>(a.ty()).into_iter().fold(a, |rest, part| multiple.fma(-part, rest))
}

/// `sin(r)` for `|r| <= pi/2`.
fn sin_series(r: Expr<'_>) -> Expr<'_> {
    let square = r * r;
    // Near the peak, rounding errors can add up to a result beyond 1.
    (r * square).fma(SIN.polynomial(square), r).at_most(1.0).at_least(-1.0)
}

/// `sin(a + quarter_turns * pi/2)`
fn sin_of_large(a: Expr<'_>, quarter_turns: i64) -> Expr<'_> {
    let Reduced { angle, odd } = reduce_large(a, Step::HalfTurn, quarter_turns);
    let sine = sin_series(angle.high);
    odd.select(-sine, sine)
}

fn tan(x: Expr<'_>) -> Expr<'_> {
    let a = x.abs();
    let [first, second, third] = PI.parts(a.ty()).map(|part| -part / 2.0);
    let k = Rounded::product(a, FRAC_2_PI, 0);
    let middle = DoubleWord::product(k.value, second).plus_low_product(k.value, third);
    let angle = DoubleWord::ordered_sum(k.value.fma(first, a), middle.high).plus_low(middle.low);
    let fast = Reduced { angle: angle.normalized(), odd: k.parity_as_sign().lt(0) };
    let slow = reduce_large(a, Step::QuarterTurn, 0);
    flip_sign(is_large(a).rare(tan_of_reduced(slow), tan_of_reduced(fast)), sign_bit(x))
}

/// With `c = r cot(r)`, the tangent is `r / c` or `-c / r`: one division either way.
fn tan_of_reduced(Reduced { angle: r, odd }: Reduced<'_>) -> Expr<'_> {
    let square = r.high * r.high;
    let series = X_COT.polynomial(square);
    let high = square.fma(series, 1.0);
    let c = DoubleWord { high, low: square.fma(series, 1.0 - high) }
        .plus_low_product(r.high * r.low, -2.0 / 3.0);
    let quotient =
        DoubleWord::select(odd, c, r).divided_by(DoubleWord::select(odd, r, c)).rounded();
    odd.select(-quotient, quotient)
}
