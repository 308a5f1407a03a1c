//! Twice the precision, as the unevaluated sum of two floats.

use crate::{Expr, Operand};

/// The number `high + low`, where `low` is far smaller.
#[derive(Clone, Copy)]
pub struct DoubleWord<'p> {
    pub high: Expr<'p>,
    pub low: Expr<'p>,
}

impl<'p> DoubleWord<'p> {
    /// `a + b`, exactly.
    pub fn sum(a: Expr<'p>, b: impl Operand<'p>) -> Self {
        let b = b.beside(a);
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// `large + small`, exactly, if `large` is a multiple of the last place of `small`.
    pub fn ordered_sum(large: Expr<'p>, small: Expr<'p>) -> Self {
        let high = large + small;
        Self { high, low: (large - high) + small }
    }

    /// `a * b`, exactly.
    pub fn product(a: Expr<'p>, b: impl Operand<'p>) -> Self {
        let high = a * b;
        Self { high, low: a.fma(b, -high) }
    }

    /// `a * b + small`, where `small` is no larger than a nonzero product.
    pub fn product_plus(a: Expr<'p>, b: f64, small: Expr<'p>) -> Self {
        let high = a.fma(b, small);
        Self { high, low: a.fma(b, -high) + small }
    }

    /// Adds a term that is as small as the low word.
    pub fn plus_low(self, term: Expr<'p>) -> Self {
        Self { low: self.low + term, ..self }
    }

    /// Adds a product that is as small as the low word.
    pub fn plus_low_product(self, a: Expr<'p>, b: impl Operand<'p>) -> Self {
        Self { low: a.fma(b, self.low), ..self }
    }

    pub fn times(self, factor: impl Operand<'p>) -> Self {
        Self::product(self.high, factor).plus_low_product(self.low, factor)
    }

    pub fn divided_by(self, divisor: Self) -> Self {
        let inverse = 1.0 / divisor.high;
        let high = self.high * inverse;
        let residual = (-high).fma(divisor.high, self.high) + self.low;
        Self { high, low: (-high).fma(divisor.low, residual) * inverse }
    }

    /// Moves into the high word all that fits there.
    pub fn normalized(self) -> Self {
        Self::ordered_sum(self.high, self.low)
    }

    pub fn rounded(self) -> Expr<'p> {
        self.high + self.low
    }

    pub fn select(condition: Expr<'p>, if_true: Self, if_false: Self) -> Self {
        Self {
            high: condition.select(if_true.high, if_false.high),
            low: condition.select(if_true.low, if_false.low),
        }
    }
}
