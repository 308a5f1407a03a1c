//! The exact floating-point remainder, with no loop.

use super::add_binary;
use super::double_word::DoubleWord;
use super::float::{exponent_shift, integer_threshold, with_sign_of};
use crate::{Expr, Op, Rules};

/// How many leading bits of an exponent difference become a power of two directly.
const DIRECT_BITS: i64 = 5;

pub fn register(rules: &mut Rules) {
    add_binary(rules, Op::RemF, remainder);
}

fn remainder<'p>(x: Expr<'p>, y: Expr<'p>) -> Expr<'p> {
    let (a, b, ty) = (x.abs(), y.abs(), x.ty());
    let quotient = (a / b).trunc();
    // An infinite divisor has the quotient 0, and their product must be 0 too.
    let finite_b = b.at_most(ty.decode(ty.infinity_bits() - 1));
    // The division may have rounded up to an integer, making the quotient one too large.
    let fast = least_residue((-quotient).fma(finite_b, a), b);
    let defined = a.lt(f64::INFINITY) & b.gt(0.0);
    let slow = defined.select(far_remainder(a, b), f64::NAN);
    with_sign_of(quotient.uge(integer_threshold(ty)).rare(slow, fast), x)
}

fn least_residue<'p>(residue: Expr<'p>, modulus: Expr<'p>) -> Expr<'p> {
    residue + residue.lt(0.0).select(modulus, 0.0)
}

/// For `a = A * 2^i` and `b = B * 2^j`, the remainder is `(A * 2^(i - j) mod B) * 2^j`. The power
/// comes from squaring modulo `B`, one step per bit of `i - j`.
fn far_remainder<'p>(a: Expr<'p>, b: Expr<'p>) -> Expr<'p> {
    let (ty, shift) = (a.ty(), exponent_shift(a.ty()));
    let ((dividend, a_exponent), (modulus, b_exponent)) = (integer_form(a), integer_form(b));
    // Residues of at most half the modulus keep every step below exact.
    let centred = |value: Expr<'p>| (-(value / modulus).round_even()).fma(modulus, value);
    let multiply = |left: Expr<'p>, right: Expr<'p>| {
        let product = DoubleWord::product(left, right);
        centred(product.high) + product.low
    };

    let difference = a_exponent - b_exponent;
    let squarings = i64::from(ty.width()) - 1 - shift - DIRECT_BITS;
    let leading = difference.shr_unsigned(squarings) + i64::from(ty.exponent_bias());
    let mut power = centred((leading << shift).bitcast(ty));
    for bit in (0..squarings).rev() {
        let square = multiply(power, power);
        power = centred((difference & (1 << bit)).eq(0).select(square, square + square));
    }
    let residue = least_residue(centred(multiply(power, centred(dividend))), modulus);
    residue * (1.0 / integer_threshold(ty)) * (b_exponent << shift).bitcast(ty)
}

/// The significand of the magnitude `a` as a whole number, and the biased exponent that scales it.
fn integer_form(a: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let shift = exponent_shift(a.ty());
    let exponent = a.to_bits().shr_unsigned(shift).max(1);
    ((a.to_bits() - ((exponent - 1) << shift)).convert(a.ty()), exponent)
}
