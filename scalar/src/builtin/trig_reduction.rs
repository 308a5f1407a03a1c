//! Exact reduction of huge angles (Payne and Hanek's method), with selects in place of a table.
//!
//! An angle is an integer times `2^e`. Counted in turns, the first `e` bits of `1 / (2 pi)`
//! contribute only whole turns, so a short window of the bits after them is enough.

use super::coefficients::{INVERSE_TAU_LIMBS, PI};
use super::double_word::DoubleWord;
use super::float::exponent_shift;
use crate::types::power_of_two;
use crate::{Expr, ScalarType};

/// A limb converts exactly to f32, and sums of products of limbs fit an i64.
const LIMB_BITS: i64 = 24;
const LIMB_MASK: i64 = (1 << LIMB_BITS) - 1;

/// An angle as a number of steps and what is left.
pub struct Reduced<'p> {
    /// At most half a step in magnitude.
    pub angle: DoubleWord<'p>,
    /// Whether the number of steps is odd.
    pub odd: Expr<'p>,
}

#[derive(Clone, Copy)]
pub enum Step {
    HalfTurn,
    QuarterTurn,
}

/// The exponent up to which three words of pi reduce an angle well enough.
fn large_exponent(ty: ScalarType) -> i32 {
    if ty == ScalarType::F32 { 17 } else { 40 }
}

/// Whether the magnitude `a` needs [`reduce_large`]. Infinity does.
pub fn is_large(a: Expr<'_>) -> Expr<'_> {
    a.ge(power_of_two(large_exponent(a.ty())))
}

/// Reduces `a + quarter_turns * pi/2`, for an `a` that [`is_large`].
pub fn reduce_large(a: Expr<'_>, step: Step, quarter_turns: i64) -> Reduced<'_> {
    let ty = a.ty();
    let step_bits = match step {
        Step::HalfTurn => LIMB_BITS - 1,
        Step::QuarterTurn => LIMB_BITS - 2,
    };
    let half_step = 1 << (step_bits - 1);
    let mut limbs = fraction_of_turn(a);
    let rounded = limbs[0] + ((quarter_turns << (LIMB_BITS - 2)) + half_step);
    limbs[0] = (rounded & (2 * half_step - 1)) - half_step;

    // From the top down, the sum is exact for as long as limbs cancel. `a * 0` is 0, or the NaN
    // that an infinite angle must give.
    let mut turns = DoubleWord { high: a * 0.0, low: a.literal(0.0) };
    for (limb, place) in limbs.into_iter().zip(1..) {
        let weight = power_of_two(-place * LIMB_BITS as i32);
        let term = limb.convert(ScalarType::I32).convert(ty) * weight;
        turns = DoubleWord::ordered_sum(turns.high, term).plus_low(turns.low);
    }
    let [tau_high, tau_low] = PI.parts(ty).map(|part| 2.0 * part);
    let angle = turns.times(tau_high).plus_low_product(turns.high, tau_low).normalized();
    Reduced { angle, odd: (rounded & (1 << step_bits)).ne(0) }
}

/// The fractional part of `a / (2 pi)`, most significant limb first.
fn fraction_of_turn(a: Expr<'_>) -> Vec<Expr<'_>> {
    let (ty, shift) = (a.ty(), exponent_shift(a.ty()));
    // Room for the significand, the worst cancellation (30 or 62 bits) and a full result.
    let length = if ty == ScalarType::F32 { 4 } else { 8 };
    let bits = a.to_bits().convert_unsigned(ScalarType::I64);
    let significand = (bits & ((1 << shift) - 1)) | (1 << shift);
    // The table's first limb is the integer part, which serves negative exponents.
    let start = bits.shr_unsigned(shift) + (LIMB_BITS - i64::from(ty.exponent_bias()) - shift);
    let last_start = LIMB_BITS + i64::from(ty.exponent_bias()) + 1 - shift;
    let window = window(start.max(0), last_start, length);

    let mut limbs = Vec::new();
    let mut carry = bits.literal(0);
    for place in (0..length).rev() {
        let digits =
            (0..=shift / LIMB_BITS).map(|i| significand.shr_unsigned(i * LIMB_BITS) & LIMB_MASK);
        let column = digits.zip(&window[place..]).fold(carry, |sum, (a, &b)| sum + a * b);
        limbs.insert(0, column & LIMB_MASK);
        carry = column.shr_unsigned(LIMB_BITS);
    }
    limbs
}

/// `length` limbs of the table from bit `start` on, found as a barrel shifter would.
fn window(mut start: Expr<'_>, last_start: i64, length: usize) -> Vec<Expr<'_>> {
    let mut limbs: Vec<_> = INVERSE_TAU_LIMBS.iter().map(|&limb| start.literal(limb)).collect();
    for stage in (0..=(last_start / LIMB_BITS).ilog2()).rev() {
        let distance = 1 << stage;
        let skip = start.ge(distance as i64 * LIMB_BITS);
        start = skip.select(start - distance as i64 * LIMB_BITS, start);
        // No start reaches the limbs that lie beyond the table.
        let shifted = |i: usize| limbs.get(i + distance).map(|&far| skip.select(far, limbs[i]));
        limbs = (0..length + distance).map(|i| shifted(i).unwrap_or(limbs[i])).collect();
    }
    let back = start.literal(LIMB_BITS) - start;
    let joined = limbs.windows(2).map(|pair| (pair[0] << start) | pair[1].shr_unsigned(back));
    joined.map(|limb| limb & LIMB_MASK).collect()
}
