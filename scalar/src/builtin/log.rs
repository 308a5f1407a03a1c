//! `log`, `log2`, `log10` and `log1p`.

use std::f64::consts::FRAC_1_SQRT_2;

use super::add_unary;
use super::coefficients::{LN_2, LOG, LOG2_E, LOG10_2, LOG10_E};
use super::double_word::DoubleWord;
use super::float::{
    bits_of, exponent_shift, integer_threshold, is_not_positive_normal, smallest_normal,
};
use crate::types::power_of_two;
use crate::{Expr, Op, Rules, ScalarType};

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::Log, |x| logarithm(x, Decomposed::log));
    add_unary(rules, Op::Log2, |x| logarithm(x, Decomposed::log2));
    add_unary(rules, Op::Log10, |x| logarithm(x, Decomposed::log10));
    add_unary(rules, Op::Log1p, log1p);
}

/// The number `(1 + fraction) * 2^exponent`.
#[derive(Clone, Copy)]
pub struct Decomposed<'p> {
    pub fraction: Expr<'p>,
    pub exponent: Expr<'p>,
}

impl<'p> Decomposed<'p> {
    /// Splits a positive normal `x` so that `1 + fraction` is in `[sqrt(1/2), sqrt(2))`.
    pub fn normal(x: Expr<'p>) -> Self {
        let (ty, lowest) = (x.ty(), bits_of(x.ty(), FRAC_1_SQRT_2));
        let offset = x.to_bits() - lowest;
        let significand = (offset & ((1 << exponent_shift(ty)) - 1)) + lowest;
        Self { fraction: significand.bitcast(ty) - 1.0, exponent: signed_exponent(offset, ty) }
    }

    /// Like [`Self::normal`], for an `x` that may be subnormal.
    pub fn positive(x: Expr<'p>) -> Self {
        let subnormal = x.lt(smallest_normal(x.ty()));
        let scaled = Self::normal(subnormal.select(x * power_of_two(64), x));
        Self { exponent: subnormal.select(scaled.exponent - 64.0, scaled.exponent), ..scaled }
    }

    /// Splits `1 + x` without rounding it, and also gives `2^-exponent`, which must be normal.
    ///
    /// Here `1 + fraction` is in `[0.75, 1.5)`: with a lower start the fraction would be inexact.
    fn one_plus(x: Expr<'p>) -> (Self, Expr<'p>) {
        let (ty, bits) = (x.ty(), (x + 1.0).to_bits());
        let offset = bits.literal(bits_of(ty, 1.5) - 1) - bits;
        let scale = ((offset & (-1 << exponent_shift(ty))) + bits_of(ty, 1.0)).bitcast(ty);
        // Both negations fuse into multiply-adds, and make their zeros negative: log1p(-0) = -0.
        let fraction = x.fma(scale, -(1.0 - scale));
        (Self { fraction, exponent: -signed_exponent(offset, ty) }, scale)
    }

    /// Two factors whose product is `log(1 + f) - f`.
    ///
    /// With `s = f / (2 + f)`, the logarithm is `2 atanh(s)`, and `2s = f - sf`. So the rounding
    /// of `s` touches only a correction to the exact `f`.
    fn tail_factors(self) -> (Expr<'p>, Expr<'p>) {
        let f = self.fraction;
        let s = f / (f + 2.0);
        let square = s * s;
        (s, square.fma(LOG.polynomial(square), -f))
    }

    pub fn log(self) -> Expr<'p> {
        let (s, cofactor) = self.tail_factors();
        let ty = s.ty();
        let [ln2_high, ln2_low] = LN_2.parts(ty);
        // ln(2) happens to lie within 1/30 ULP of an f32.
        let of_significand = match ty {
            ScalarType::F32 => s.fma(cofactor, self.fraction),
            _ => s.fma(cofactor, self.exponent * ln2_low) + self.fraction,
        };
        self.exponent.fma(ln2_high, of_significand)
    }

    pub fn log2(self) -> Expr<'p> {
        let (s, cofactor) = self.tail_factors();
        let [high, low] = LOG2_E.parts(s.ty());
        let tail = (s * cofactor).fma(high, self.fraction * low);
        self.fraction.fma(high, tail) + self.exponent
    }

    fn log10(self) -> Expr<'p> {
        let (s, cofactor) = self.tail_factors();
        let [high, low] = LOG10_E.parts(s.ty());
        let [two_high, two_low] = LOG10_2.parts(s.ty());
        let tail = (s * cofactor).fma(high, self.fraction.fma(low, self.exponent * two_low));
        self.exponent.fma(two_high, self.fraction.fma(high, tail))
    }
}

/// The signed number in the sign and exponent fields of `bits`, as a float of type `ty`.
fn signed_exponent(bits: Expr<'_>, ty: ScalarType) -> Expr<'_> {
    if ty == ScalarType::F32 {
        return (bits >> exponent_shift(ty)).convert(ty);
    }
    // AVX2 has neither of those instructions for 64-bit lanes.
    let zero = integer_threshold(ty) + 2048.0;
    (bits.shr_unsigned(exponent_shift(ty)) ^ bits_of(ty, zero)).bitcast(ty) - zero
}

/// `ordinary` where `x` is positive and finite; elsewhere the logarithm of `x` in any base.
pub fn with_special_cases<'p>(x: Expr<'p>, ordinary: Expr<'p>) -> Expr<'p> {
    let not_positive = x.eq(0.0).select(x.literal(f64::NEG_INFINITY), f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(ordinary, x), not_positive)
}

fn logarithm<'p>(x: Expr<'p>, finish: fn(Decomposed<'p>) -> Expr<'p>) -> Expr<'p> {
    let slow = with_special_cases(x, finish(Decomposed::positive(x)));
    is_not_positive_normal(x).rare(slow, finish(Decomposed::normal(x)))
}

fn log1p(x: Expr<'_>) -> Expr<'_> {
    // As in `is_not_positive_normal`, but also true within a factor of 2^8 of overflow.
    let margin = 9 << exponent_shift(x.ty());
    let unusual = ((x + 1.0).to_bits() + margin).le(margin);
    let slow = with_special_cases(x + 1.0, Decomposed::normal(x).log());
    unusual.rare(slow, Decomposed::one_plus(x).0.log())
}

/// `log1p(x)` for an `x` that is not negative and is far from overflow.
pub fn log1p_of_double_word(x: DoubleWord<'_>) -> Expr<'_> {
    let (reduced, scale) = Decomposed::one_plus(x.high);
    let [ln2_high, ln2_low] = LN_2.parts(x.high.ty());
    let (s, cofactor) = reduced.tail_factors();
    // `1 - f` is close enough to the derivative, `1 / (1 + f)`.
    let low = x.low * scale;
    let correction = reduced.exponent.fma(ln2_low, (-low).fma(reduced.fraction, low));
    reduced.exponent.fma(ln2_high, s.fma(cofactor, correction) + reduced.fraction)
}

/// `log(2x)` for a normal `x`, even where `2x` overflows.
pub fn log_of_twice(x: Expr<'_>) -> Expr<'_> {
    let half = Decomposed::normal(x);
    with_special_cases(x, Decomposed { exponent: half.exponent + 1.0, ..half }.log())
}
