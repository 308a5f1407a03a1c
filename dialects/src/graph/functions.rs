//! The scalar function of every elementwise op. The folder and the lowering both use these.
//!
//! They are written in `arith` and `math` ops as MLIR defines them, so none of them divides by
//! zero, and none lets a poison value reach its result.

use super::ElementwiseKind;
use crate::Element;
use ferrolect_scalar::{Expr, Op, ScalarType};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

const SELU_SCALE: f64 = 1.0507009873554805;
const SELU_ALPHA: f64 = 1.6732632423543772;

impl ElementwiseKind {
    /// Whether the result has the element type that the op computes on.
    pub fn keeps_element_type(self) -> bool {
        use ElementwiseKind::*;
        !matches!(
            self,
            Equal
                | NotEqual
                | Greater
                | GreaterEqual
                | Less
                | LessEqual
                | IsNan
                | IsInf
                | IsFinite
                | Astype
        )
    }

    /// The op on scalars of type `element`, giving one of type `result`. An `alpha` is the last operand.
    pub fn apply<'p>(self, operands: &[Expr<'p>], element: Element, result: Element) -> Expr<'p> {
        use ElementwiseKind::*;
        let [x, y, z] = [0, 1, 2].map(|index| operands[index.min(operands.len() - 1)]);
        let (is_float, unsigned) = (element.is_float(), element.unsigned);
        let truth = |holds: bool| x.program().constant(ScalarType::I1, holds.into());
        let less = |a: Expr<'p>, b: Expr<'p>| if unsigned { a.ult(b) } else { a.lt(b) };
        let at_most = |a: Expr<'p>, b: Expr<'p>| if unsigned { a.ule(b) } else { a.le(b) };
        let maximum =
            |a: Expr<'p>, b: Expr<'p>| if unsigned { a.max_unsigned(b) } else { a.max(b) };
        let minimum =
            |a: Expr<'p>, b: Expr<'p>| if unsigned { a.min_unsigned(b) } else { a.min(b) };
        let width = i64::from(element.scalar.width());
        match self {
            Add => x + y,
            Subtract => x - y,
            Multiply => x * y,
            Divide if is_float => x / y,
            Mod if is_float => x % y,
            FloorDivide if is_float => in_f32(x, y, |x, y| float_floor_division(x, y).0),
            FloorMod if is_float => in_f32(x, y, |x, y| float_floor_division(x, y).1),
            Divide => integer_division(x, y, unsigned).0,
            Mod => integer_division(x, y, unsigned).1,
            FloorDivide => integer_floor_division(x, y, unsigned).0,
            FloorMod => integer_floor_division(x, y, unsigned).1,
            Power if is_float => x.powf(y),
            Power => integer_power(x, y, element),
            Maximum => maximum(x, y),
            Minimum => minimum(x, y),
            Atan2 => x.atan2(y),
            LogAddExp => in_f32(x, y, log_add_exp),
            BitwiseAnd | LogicalAnd => x & y,
            BitwiseOr | LogicalOr => x | y,
            BitwiseXor | LogicalXor => x ^ y,
            BitwiseNot | LogicalNot => !x,
            LeftShift => y.ult(width).select(x << y, 0),
            RightShift if unsigned => y.ult(width).select(x.shr_unsigned(y), 0),
            RightShift => x >> y.min_unsigned(width - 1),
            Equal => x.eq(y),
            NotEqual => x.ne(y),
            Greater => less(y, x),
            GreaterEqual => at_most(y, x),
            Less => less(x, y),
            LessEqual => at_most(x, y),
            Abs if unsigned => x,
            Abs => x.abs(),
            Negative => -x,
            Sign if is_float => {
                x.gt(0).select(x.literal(1), x.lt(0).select(x.literal(-1), x.abs()))
            }
            Sign if unsigned => x.min_unsigned(1),
            Sign => x.min(1).max(-1),
            Relu => maximum(x, x.literal(0)),
            Square => x * x,
            Floor | Ceil | Trunc | Round | Nearbyint if !is_float => x,
            Floor => x.floor(),
            Ceil => x.ceil(),
            Trunc => x.trunc(),
            Round | Nearbyint => x.round_even(),
            Sqrt => x.sqrt(),
            Rsqrt => x.rsqrt(),
            Reciprocal => 1.0 / x,
            Exp => x.exp(),
            Exp2 => x.exp2(),
            Exp10 => x.literal(10).powf(x),
            Expm1 => x.expm1(),
            Log => x.log(),
            Log2 => x.log2(),
            Log10 => x.log10(),
            Log1p => x.log1p(),
            Sin => x.sin(),
            Cos => x.cos(),
            Tan => x.tan(),
            Asin => x.asin(),
            Acos => x.acos(),
            Atan => x.atan(),
            Sinh => x.sinh(),
            Cosh => x.cosh(),
            Tanh => x.tanh(),
            Asinh => x.asinh(),
            Acosh => x.acosh(),
            Atanh => x.atanh(),
            Erf => x.erf(),
            Sigmoid => in_f32(x, x, |x, _| sigmoid(x)),
            Gelu => in_f32(x, x, |x, _| x * (x * FRAC_1_SQRT_2).erf().fma(0.5, 0.5)),
            GeluTanh => in_f32(x, x, |x, _| gelu_tanh(x)),
            Silu => in_f32(x, x, |x, _| x * sigmoid(x)),
            Softplus => in_f32(x, x, |x, _| softplus(x)),
            Mish => in_f32(x, x, |x, _| x * softplus(x).tanh()),
            Hardsigmoid => in_f32(x, x, |x, _| hardsigmoid(x)),
            Hardswish => in_f32(x, x, |x, _| x * hardsigmoid(x)),
            Selu => in_f32(x, x, |x, _| {
                x.lt(0).select(x.expm1() * (SELU_SCALE * SELU_ALPHA), x * SELU_SCALE)
            }),
            Elu => in_f32(x, y, |x, alpha| x.lt(0).select(x.expm1() * alpha, x)),
            Leakyrelu => in_f32(x, y, |x, alpha| x.lt(0).select(x * alpha, x)),
            Prelu => less(x, x.literal(0)).select(x * y, x),
            Popcount => x.ctpop(),
            Clz => x.ctlz(),
            IsNan | IsInf | IsFinite if !is_float => truth(self == IsFinite),
            IsNan => x.is_nan(),
            IsInf => x.is_inf(),
            IsFinite => x.is_finite(),
            Fma => x.fma(y, z),
            Where => x.select(y, z),
            Clip => minimum(maximum(x, y), z),
            Astype => convert(x, element, result),
        }
    }
}

fn widen(x: Expr) -> Expr {
    x.convert(Element::from(x.ty()).widened().scalar)
}

/// A formula of several steps, which for f16 and bf16 is rounded only at its end.
fn in_f32<'p>(
    x: Expr<'p>,
    y: Expr<'p>,
    formula: impl Fn(Expr<'p>, Expr<'p>) -> Expr<'p>,
) -> Expr<'p> {
    formula(widen(x), widen(y)).convert(x.ty())
}

/// The truncated quotient and its remainder.
fn integer_division<'p>(x: Expr<'p>, y: Expr<'p>, unsigned: bool) -> (Expr<'p>, Expr<'p>) {
    if unsigned {
        let divisor = y.max_unsigned(1);
        return (y.eq(0).select(x.literal(0), x.div_unsigned(divisor)), x.rem_unsigned(divisor));
    }
    // Both 0 and -1 can trap. Their quotients are 0 and -x, and both remainders are 0.
    let is_special = (y + 1).ule(1);
    let divisor = is_special.select(y.literal(1), y);
    (is_special.select(-x & y, x / divisor), x % divisor)
}

fn integer_floor_division<'p>(x: Expr<'p>, y: Expr<'p>, unsigned: bool) -> (Expr<'p>, Expr<'p>) {
    let (quotient, remainder) = integer_division(x, y, unsigned);
    if unsigned {
        return (quotient, remainder);
    }
    let rounded_up = remainder.ne(0) & (remainder ^ y).lt(0);
    (rounded_up.select(quotient - 1, quotient), rounded_up.select(remainder + y, remainder))
}

/// NumPy's `divmod`, which derives the quotient from the exact remainder.
fn float_floor_division<'p>(x: Expr<'p>, y: Expr<'p>) -> (Expr<'p>, Expr<'p>) {
    let (truncated, zero) = (x % y, x.literal(0));
    let wraps = truncated.ne(0) & (y.lt(0) ^ truncated.lt(0));
    let remainder =
        wraps.select(truncated + y, truncated.eq(0).select(zero.copysign(y), truncated));
    let multiple = (x - truncated) / y;
    let nearly_whole = wraps.select(multiple - 1, multiple);
    let whole = nearly_whole.floor();
    let quotient = (nearly_whole - whole).gt(0.5).select(whole + 1, whole);
    let ratio = x / y;
    (y.eq(0).select(ratio, nearly_whole.eq(0).select(zero.copysign(ratio), quotient)), remainder)
}

fn integer_power<'p>(base: Expr<'p>, exponent: Expr<'p>, element: Element) -> Expr<'p> {
    let has_top_bit = exponent.lt(0);
    if !element.unsigned {
        // `math.ipowi` divides by a base of 0 here; any base past 1 gives the 0 that we want.
        return (has_top_bit & base.eq(0)).select(base.literal(2), base).ipowi(exponent);
    }
    // `math.ipowi` reads the exponent as signed. Its top bit changes nothing for an odd base,
    // whose powers repeat sooner, and shifts every bit of an even one out.
    let power = base.ipowi(exponent & (element.scalar.mask() >> 1) as i64);
    (has_top_bit & (base & 1).eq(0)).select(base.literal(0), power)
}

/// `exp` only sees arguments that are not positive, so it cannot overflow.
/// `exp(-x)` would overflow while the result is still subnormal. From 40 on it is 1 even in f64.
fn sigmoid(x: Expr) -> Expr {
    let odds = x.at_most(40).exp();
    odds / (odds + 1)
}

/// `(1 + tanh(u)) / 2` is `sigmoid(2 * u)`, in which nothing cancels.
fn gelu_tanh(x: Expr) -> Expr {
    let slope = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    x * sigmoid(x * (x * x).fma(slope * 0.044715, slope))
}

fn softplus(x: Expr) -> Expr {
    x.at_least(0) + (-x.abs()).exp().log1p()
}

fn hardsigmoid(x: Expr) -> Expr {
    (x + 3).at_least(0).at_most(6) / 6
}

fn log_add_exp<'p>(x: Expr<'p>, y: Expr<'p>) -> Expr<'p> {
    let (high, low) = (x.gt(y).select(x, y), y.lt(x).select(y, x));
    // Equal infinities have no difference.
    let gap = x.eq(y).select(x.literal(0), low - high);
    let excess = gap.exp().log1p();
    // `exp` magnifies the rounding error of the gap, so that is added back, times the slope
    // `1 - exp(-excess)`. It goes in last, since `high` may cancel half of `excess` or more.
    let lost = (low - gap) - high;
    let slope = (excess * -0.5).fma(excess, excess);
    lost.abs().lt(1).select(lost, 0).fma(slope, high + excess)
}

/// `graph.astype` on a scalar.
pub fn convert(x: Expr, from: Element, to: Element) -> Expr {
    if to.scalar == ScalarType::I1 {
        return if from == to { x } else { x.ne(0) };
    }
    if from.is_float() && !to.is_float() {
        return saturate(widen(x), to);
    }
    if from.unsigned { x.convert_unsigned(to.scalar) } else { x.convert(to.scalar) }
}

fn saturate(x: Expr, to: Element) -> Expr {
    let (least, greatest) = to.range();
    // One comparison clamps from below and, for unsigned types, also turns a NaN into 0.
    let raised = x.gt(least as f64).select(x, least as f64);
    let raised = if to.unsigned { raised } else { x.is_nan().select(x.literal(0), raised) };
    if to.scalar.width() <= x.ty().fraction_bits() {
        let through = if greatest <= i32::MAX.into() { ScalarType::I32 } else { ScalarType::I64 };
        return raised.at_most(greatest as f64).convert(through).convert(to.scalar);
    }
    // The greatest integer is not a float, but the power of two after it is.
    let inside = raised.cast(if to.unsigned { Op::FPToUI } else { Op::FPToSI }, to.scalar);
    raised.ge((greatest + 1) as f64).select(inside.literal(greatest as i64), inside)
}
