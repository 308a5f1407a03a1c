//! `exp`, `exp2` and `expm1`.

use std::f64::consts;

use super::add_unary;
use super::coefficients::{EXP, EXP2, EXPM1, LN_2};
use super::double_word::DoubleWord;
use super::float::{Rounded, bits_of, with_sign_of};
use crate::types::power_of_two;
use crate::{Expr, Op, Rules, ScalarType};

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::Exp, |x| Exponential::natural(x).value(may_leave_normal_range(x)));
    add_unary(rules, Op::Exp2, |x| {
        Exponential::binary(x).value(x.abs().ugt(safe_exponent(x.ty())))
    });
    add_unary(rules, Op::ExpM1, expm1);
}

/// The largest `n` for which a number near 1, times `2^n` or `2^-n`, is surely normal.
fn safe_exponent(ty: ScalarType) -> f64 {
    f64::from(ty.exponent_bias() - 2)
}

/// Whether `exp(x)` or `exp(-x)` might be anything but a normal number.
pub fn may_leave_normal_range(x: Expr<'_>) -> Expr<'_> {
    x.abs().ugt(safe_exponent(x.ty()) * consts::LN_2)
}

/// The number `significand * 2^exponent`, with a significand near 1.
#[derive(Clone, Copy)]
pub struct Exponential<'p> {
    pub significand: Expr<'p>,
    pub exponent: Rounded<'p>,
}

impl<'p> Exponential<'p> {
    /// `e^x`
    pub fn natural(x: Expr<'p>) -> Self {
        let [ln2_high, ln2_low] = LN_2.parts(x.ty());
        let exponent = Rounded::product(x, consts::LOG2_E, 0);
        let r = exponent.value.fma(-ln2_low, exponent.value.fma(-ln2_high, x));
        Self { significand: r.fma(EXP.polynomial(r), 1.0), exponent }
    }

    /// `e^x`, where the low word of `x` is below 0.019.
    pub fn of_double_word(x: DoubleWord<'p>) -> Self {
        let [ln2_high, ln2_low] = LN_2.parts(x.high.ty());
        let exponent = Rounded::product(x.high, consts::LOG2_E, 0);
        let r = exponent.value.fma(-ln2_high, x.high) + exponent.value.fma(-ln2_low, x.low);
        Self { significand: r.fma(EXP.polynomial(r), 1.0), exponent }
    }

    /// `2^x`
    pub fn binary(x: Expr<'p>) -> Self {
        let exponent = Rounded::new(x);
        let r = x - exponent.value;
        Self { significand: r.fma(EXP2.polynomial(r), 1.0), exponent }
    }

    fn value(self, maybe_abnormal: Expr<'p>) -> Expr<'p> {
        maybe_abnormal.rare(self.scaled_value(1.0), self.normal_value())
    }

    /// The value, if it is known to be a normal number.
    pub fn normal_value(self) -> Expr<'p> {
        (self.significand.to_bits() + self.exponent.as_exponent()).bitcast(self.significand.ty())
    }

    /// The value times a small power of two, through overflow, underflow and NaN.
    pub fn scaled_value(self, scale: f64) -> Expr<'p> {
        let (n, ty) = (self.exponent.value, self.significand.ty());
        // 2^n may not be a float. In two steps only the second product rounds.
        let step = n.gt(0.0).select(n.literal(power_of_two(64)), power_of_two(-64));
        let rest =
            self.exponent.as_exponent() - step.to_bits() + bits_of(ty, 1.0) + bits_of(ty, 1.0);
        let value = self.significand * rest.bitcast(ty) * (step * scale);
        let limit = f64::from(ty.exponent_bias() + ty.fraction_bits() as i32 + 2);
        n.gt(limit).select(n.literal(f64::INFINITY), n.lt(-limit).select(n.literal(0.0), value))
    }
}

/// Splits `x` into `n * ln(2) + r`. The high word of `r` is exact.
pub fn reduce(x: Expr<'_>, bias: i32) -> (Rounded<'_>, DoubleWord<'_>) {
    let [ln2_high, ln2_low] = LN_2.parts(x.ty());
    let n = Rounded::product(x, consts::LOG2_E, bias);
    (n, DoubleWord { high: n.value.fma(-ln2_high, x), low: n.value * -ln2_low })
}

fn expm1(x: Expr<'_>) -> Expr<'_> {
    let ty = x.ty();
    // Below -40 the result is -1 even in f64.
    let (n, r) = reduce(x.at_least(-40.0), ty.exponent_bias());
    let scale = n.as_exponent().bitcast(ty);
    let whole = r.rounded();
    let tail = (whole * whole).fma(EXPM1.polynomial(whole), r.low);
    // The head is exact for small n, which is where its terms cancel.
    let head = scale.fma(r.high, scale - 1.0);
    let huge = x.gt(safe_exponent(ty) * consts::LN_2);
    huge.rare(Exponential::natural(x).scaled_value(1.0), with_sign_of(scale.fma(tail, head), x))
}
