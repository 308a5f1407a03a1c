//! Arithmetic on `i64` that says when it overflows, and never traps.

use super::ArithmeticKind;
use crate::Checks;
use ferrolect_scalar::{Expr, Op};

/// `a + b`, and whether it is exact.
pub fn add<'p>(a: Expr<'p>, b: Expr<'p>) -> (Expr<'p>, Expr<'p>) {
    let sum = a + b;
    (sum, ((a ^ sum) & (b ^ sum)).ge(0))
}

/// `a - b`, and whether it is exact.
pub fn subtract<'p>(a: Expr<'p>, b: Expr<'p>) -> (Expr<'p>, Expr<'p>) {
    let difference = a - b;
    (difference, ((a ^ b) & (a ^ difference)).ge(0))
}

/// `a * b`, and whether it is exact.
pub fn multiply<'p>(a: Expr<'p>, b: Expr<'p>) -> (Expr<'p>, Expr<'p>) {
    let product = a * b;
    let (divisor, divides) = safe_divisor(product, b);
    (product, b.eq(0) | divides & (product / divisor).eq(a))
}

/// `b` if `a / b` is defined and else 1, and whether it is defined.
fn safe_divisor<'p>(a: Expr<'p>, b: Expr<'p>) -> (Expr<'p>, Expr<'p>) {
    let is_defined = b.ne(0) & (a.ne(i64::MIN) | b.ne(-1));
    (is_defined.select(b, 1), is_defined)
}

impl ArithmeticKind {
    /// One entry of the result. What can go wrong is added to `checks`.
    pub fn apply<'p>(self, checks: &Checks<'p>, a: Expr<'p>, b: Expr<'p>) -> Expr<'p> {
        let checked = |symbol: &str, (result, is_exact): (Expr<'p>, Expr<'p>)| {
            checks.require(is_exact, format!("overflows: {{}} {symbol} {{}}"), &[a, b]);
            result
        };
        let divisor = || {
            checks.require(b.ne(0), "divides {} by zero", &[a]);
            safe_divisor(a, b)
        };
        match self {
            Self::Add => checked("+", add(a, b)),
            Self::Subtract => checked("-", subtract(a, b)),
            Self::Multiply => checked("*", multiply(a, b)),
            Self::FloorDivide => a.binary(Op::FloorDivSI, checked("/", divisor())),
            Self::CeilDivide => a.binary(Op::CeilDivSI, checked("/", divisor())),
            Self::FloorMod => {
                let (b, _) = divisor();
                a - a.binary(Op::FloorDivSI, b) * b
            }
            Self::Minimum => a.min(b),
            Self::Maximum => a.max(b),
        }
    }
}
