//! `asin`, `acos`, `atan` and `atan2`, each as a multiple of `pi/2` plus an odd series.

use super::coefficients::{ASIN, ATAN, PI};
use super::double_word::DoubleWord;
use super::float::{flip_sign, sign_bit, with_sign_of};
use super::{add_binary, add_unary};
use crate::{Expr, Op, Rules};

pub fn register(rules: &mut Rules) {
    add_unary(rules, Op::Asin, asin);
    add_unary(rules, Op::Acos, acos);
    add_unary(rules, Op::Atan, atan);
    add_binary(rules, Op::Atan2, atan2);
}

fn half_pi(peer: Expr<'_>) -> [f64; 2] {
    PI.parts(peer.ty()).map(|part| part / 2.0)
}

/// The arcsine's argument, brought below 1/2 by `asin(a) = pi/2 - 2 asin(sqrt((1 - a) / 2))`.
struct HalfAngle<'p> {
    /// Where the identity is used.
    applies: Expr<'p>,
    /// The square of the new argument.
    square: Expr<'p>,
    /// Twice the new argument, where the identity is used.
    chord: Expr<'p>,
}

impl<'p> HalfAngle<'p> {
    fn new(a: Expr<'p>) -> Self {
        // The smaller of the two squares is the one wanted.
        let square = (a * a).at_most(a.fma(-0.5, 0.5));
        Self { applies: a.gt(0.5), square, chord: a.fma(-2.0, 2.0).sqrt() }
    }

    /// `right_angles * pi/2 + leading * asin(s) / s`, where `s` is the new argument.
    fn angle(&self, right_angles: Expr<'p>, leading: Expr<'p>) -> Expr<'p> {
        // Splitting pi/2 at 1.5 makes the head exact wherever the result is below 1.
        let [high, low] = half_pi(leading);
        let (high, low) = (1.5, high - 1.5 + low);
        let tail = (leading * self.square).fma(ASIN.polynomial(self.square), right_angles * low);
        right_angles.fma(high, leading) + tail
    }
}

fn asin(x: Expr<'_>) -> Expr<'_> {
    let half = HalfAngle::new(x.abs());
    let right_angles = half.applies.select(x.literal(1.0), 0.0);
    with_sign_of(half.angle(right_angles, half.applies.select(-half.chord, x.abs())), x)
}

fn acos(x: Expr<'_>) -> Expr<'_> {
    let half = HalfAngle::new(x.abs());
    let right_angles = 1.0 - half.applies.select(with_sign_of(x.literal(1.0), x), 0.0);
    half.angle(right_angles, half.applies.select(with_sign_of(half.chord, x), -x))
}

/// `right_angles * pi/2 + atan(q)` for `|q| <= 1`.
fn offset_atan<'p>(right_angles: Expr<'p>, q: Expr<'p>) -> Expr<'p> {
    let [high, low] = half_pi(q);
    let square = q * q;
    DoubleWord::product_plus(right_angles, high, q)
        .plus_low_product(right_angles, low)
        .plus_low_product(q * square, ATAN.polynomial(square))
        .rounded()
}

fn atan(x: Expr<'_>) -> Expr<'_> {
    let a = x.abs();
    let steep = a.gt(1.0);
    with_sign_of(offset_atan(steep.select(x.literal(1.0), 0.0), steep.select(-1.0 / a, a)), x)
}

fn atan2<'p>(y: Expr<'p>, x: Expr<'p>) -> Expr<'p> {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise.gt(run);
    let ratio = steep.select(-run, rise) / steep.select(rise, run);
    // C99 takes 0/0 as 0 and inf/inf as 1.
    let indeterminate = rise.eq(run).select(run.at_most(1.0), ratio);
    let ratio = ratio.is_nan().rare(indeterminate, ratio);
    let right_angles = steep.select(x.literal(1.0), 1.0 - with_sign_of(x.literal(1.0), x));
    with_sign_of(offset_atan(right_angles, flip_sign(ratio, sign_bit(x))), y)
}
