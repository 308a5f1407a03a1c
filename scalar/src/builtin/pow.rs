//! `powf`.

use super::coefficients::{LN_2, PRECISE_LOG, TWELFTH};
use super::double_word::DoubleWord;
use super::exp::{Exponential, may_leave_normal_range};
use super::float::is_not_positive_normal;
use super::integer::repeated_product;
use super::log::{Decomposed, with_special_cases};
use super::{add_binary, is_wide_float};
use crate::{Application, Expr, Op, Rules, ScalarType, Target};

/// Up to here, multiplying in f64 is no slower than the general f32 formula.
const LARGEST_MULTIPLIED_EXPONENT: f64 = 64.0;

pub fn register(rules: &mut Rules) {
    add_binary(rules, Op::PowF, pow);
    rules.add_expansion(Target::Default, Op::PowF, constant_exponent);
    // Any other constant base needs no rule: its logarithm folds.
    rules.add_expansion(Target::Default, Op::PowF, |it| {
        let [x, y] = it.unpack();
        (x.as_float()? == 2.0).then(|| y.exp2())
    });
}

fn constant_exponent<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x, y] = it.unpack();
    let exponent = y.as_float().filter(|_| is_wide_float(x.ty()))?;
    // Unlike `sqrt`, `pow` gives +0 for -0 and infinity for its negative.
    let root = || x.eq(f64::NEG_INFINITY).select(x.literal(f64::INFINITY), x.sqrt() + 0.0);
    Some(match exponent {
        0.0 => x.literal(1.0),
        0.5 => root(),
        -0.5 => 1.0 / root(),
        // Squaring a rounded value is off by at most sqrt(2) + 1/2 ULP, so it can be done once.
        1.0 | 2.0 | 3.0 | 4.0 => repeated_product(x, exponent as u64),
        -1.0 | -2.0 => repeated_product(1.0 / x, -exponent as u64),
        _ if x.ty() == ScalarType::F32
            && exponent.fract() == 0.0
            && exponent.abs() <= LARGEST_MULTIPLIED_EXPONENT =>
        {
            let power = repeated_product(x.convert(ScalarType::F64), exponent.abs() as u64);
            if exponent < 0.0 { 1.0 / power } else { power }.convert(x.ty())
        }
        _ => return None,
    })
}

fn pow<'p>(x: Expr<'p>, y: Expr<'p>) -> Expr<'p> {
    let base = x.abs();
    let exponent = precise_log(Decomposed::normal(base)).times(y);
    let power = Exponential::of_double_word(exponent);

    // A negative normal base shares all of the above with the fast path.
    let log = precise_log(Decomposed::positive(base));
    let log = DoubleWord { high: with_special_cases(base, log.high), ..log };
    let of_abnormal_base = Exponential::of_double_word(log.times(y)).scaled_value(1.0);
    let magnitude = is_not_positive_normal(base).rare(of_abnormal_base, power.scaled_value(1.0));

    let unusual = is_not_positive_normal(x) | may_leave_normal_range(exponent.high);
    unusual.rare(with_sign_and_identities(x, y, magnitude), power.normal_value())
}

/// Turns `exp(y * log|x|)` into C99's `pow(x, y)`.
fn with_sign_and_identities<'p>(x: Expr<'p>, y: Expr<'p>, magnitude: Expr<'p>) -> Expr<'p> {
    let magnitude = (x.abs().eq(1.0) | y.eq(0.0)).select(x.literal(1.0), magnitude);
    let (integer, half) = (y.trunc().eq(y), y * 0.5);
    let signed = (integer & half.trunc().ne(half)).select(magnitude.copysign(x), magnitude);
    let complex = x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !integer;
    complex.select(x.literal(f64::NAN), signed)
}

/// The logarithm with about ten extra bits, since `exp` multiplies its relative error by up to
/// the logarithm of the largest float.
fn precise_log(x: Decomposed<'_>) -> DoubleWord<'_> {
    let (f, ty) = (x.fraction, x.fraction.ty());
    let [twelfth, twelfth_low] = TWELFTH.parts(ty);
    let [ln2_high, ln2_low] = LN_2.parts(ty);

    // With s = f / (1 + f/2), log(1 + f) = s + s^3/12 + s^5/80 + ...
    let half = f * 0.5;
    let inverse = 1.0 / (half + 1.0);
    let s = f * inverse;
    let s_low = (-s).fma(half, f - s) * inverse;
    let square = DoubleWord::product(s, s);
    let cube = square.times(s);
    let head = cube.high.fma(twelfth, s);
    let tail = square.high.fma(PRECISE_LOG.polynomial(square.high), twelfth_low);

    // The terms go in from the smallest up.
    let log = DoubleWord::product_plus(x.exponent, ln2_high, head)
        .plus_low(cube.high.fma(twelfth, s - head))
        .plus_low_product(cube.low, twelfth)
        .plus_low_product(s_low, square.high.fma(0.25, 1.0))
        .plus_low_product(x.exponent, ln2_low);
    if ty == ScalarType::F32 {
        return log.plus_low_product(cube.high, tail);
    }
    // Over f64's wider range two more terms show, and the low word, which is up to 2^-12 of the
    // high one, would grow too large for `exp`.
    log.plus_low_product(s_low, square.high * square.high * (1.0 / 16.0))
        .plus_low_product(cube.low, tail)
        .plus_low_product(cube.high, tail)
        .normalized()
}
