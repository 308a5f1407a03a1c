//! Tools that the floating-point formulas share.

use crate::types::power_of_two;
use crate::{Expr, Operand, ScalarType};

/// Constants that depend on the precision.
pub struct Table {
    pub f32: &'static [f64],
    pub f64: &'static [f64],
}

impl Table {
    fn column(&self, ty: ScalarType) -> &'static [f64] {
        if ty == ScalarType::F32 { self.f32 } else { self.f64 }
    }

    /// The leading terms of a constant that is stored as a sum.
    pub fn parts<const N: usize>(&self, ty: ScalarType) -> [f64; N] {
        std::array::from_fn(|i| self.column(ty)[i])
    }

    /// Horner's rule, which takes the fewest instructions; neighbouring vectors hide its latency.
    pub fn polynomial<'p>(&self, x: Expr<'p>) -> Expr<'p> {
        let coefficients = self.column(x.ty()).iter().rev().map(|&value| x.literal(value));
        coefficients.reduce(|sum, next| sum.fma(x, next)).expect("no table is empty")
    }
}

/// The bits of the float `value` of type `ty`, as an integer literal.
pub fn bits_of(ty: ScalarType, value: f64) -> i64 {
    ty.encode(value) as i64
}

/// The position of the exponent field, as a shift amount.
pub fn exponent_shift(ty: ScalarType) -> i64 {
    ty.fraction_bits().into()
}

pub fn smallest_normal(ty: ScalarType) -> f64 {
    power_of_two(1 - ty.exponent_bias())
}

/// The power of two from which floats of this type are one apart.
pub fn integer_threshold(ty: ScalarType) -> f64 {
    power_of_two(ty.fraction_bits() as i32)
}

/// The sign bit of `x`, in place, in an integer.
pub fn sign_bit(x: Expr<'_>) -> Expr<'_> {
    x.to_bits() & bits_of(x.ty(), -0.0)
}

/// Negates `x` where the integer `sign` has its top bit, and no other, set.
pub fn flip_sign<'p>(x: Expr<'p>, sign: Expr<'p>) -> Expr<'p> {
    (x.to_bits() ^ sign).bitcast(x.ty())
}

/// `copysign`, one instruction shorter, for an `x` that is negative only where `source` is.
pub fn with_sign_of<'p>(x: Expr<'p>, source: Expr<'p>) -> Expr<'p> {
    (x.to_bits() | sign_bit(source)).bitcast(x.ty())
}

/// Whether `x` is anything but a positive normal number, in two integer ops.
pub fn is_not_positive_normal(x: Expr<'_>) -> Expr<'_> {
    // The addition carries infinity and NaN into the sign, or wraps them to a small value.
    let smallest = bits_of(x.ty(), smallest_normal(x.ty()));
    (x.to_bits() + smallest).lt(2 * smallest)
}

/// A number rounded to an integer by adding a constant so large that no fraction is left.
///
/// That gives the integer both as a float and as bits, with no conversion.
#[derive(Clone, Copy)]
pub struct Rounded<'p> {
    /// The integer, as a float.
    pub value: Expr<'p>,
    /// An integer whose low bits hold the value plus the bias, in two's complement.
    pub low_bits: Expr<'p>,
}

impl<'p> Rounded<'p> {
    pub fn new(x: Expr<'p>) -> Self {
        let shifter = 1.5 * integer_threshold(x.ty());
        Self::unshift(x + shifter, shifter)
    }

    /// Rounds `x * factor`. The `bias` goes into [`Self::low_bits`] at no cost.
    pub fn product(x: Expr<'p>, factor: impl Operand<'p>, bias: i32) -> Self {
        let shifter = 1.5 * integer_threshold(x.ty()) + f64::from(bias);
        Self::unshift(x.fma(factor, shifter), shifter)
    }

    fn unshift(shifted: Expr<'p>, shifter: f64) -> Self {
        Self { value: shifted - shifter, low_bits: shifted.to_bits() }
    }

    /// The low bits, moved to the exponent field.
    pub fn as_exponent(self) -> Expr<'p> {
        self.low_bits << exponent_shift(self.value.ty())
    }

    /// The lowest bit, moved to the sign.
    pub fn parity_as_sign(self) -> Expr<'p> {
        self.low_bits << i64::from(self.value.ty().width() - 1)
    }
}
