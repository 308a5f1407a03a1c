//! Integer division and powers.

use super::float::Rounded;
use crate::{Application, Expr, Op, Rules, ScalarType, Target};

/// `ipowi` handles exponents of this many bits without branching.
const COMMON_EXPONENT_BITS: i64 = 5;

const PRIMITIVE_DIVISIONS: [Op; 4] = [Op::DivSI, Op::DivUI, Op::RemSI, Op::RemUI];
const ROUNDED_DIVISIONS: [Op; 2] = [Op::FloorDivSI, Op::CeilDivSI];

pub fn register(rules: &mut Rules) {
    for op in PRIMITIVE_DIVISIONS {
        rules.add_mapping(Target::Default, op, guarded_division);
    }
    for op in ROUNDED_DIVISIONS {
        rules.add_expansion(Target::Default, op, rounded_division);
    }
    for op in PRIMITIVE_DIVISIONS.into_iter().chain(ROUNDED_DIVISIONS) {
        rules.add_expansion(Target::Llvm, op, division_in_floats);
    }
    rules.add_expansion(Target::Default, Op::AbsI, |it| {
        let [x] = it.unpack();
        Some(x.max(-x))
    });
    rules.add_expansion(Target::Default, Op::IPowI, power);
}

fn is_signed(division: Op) -> bool {
    !matches!(division, Op::DivUI | Op::RemUI)
}

/// The instruction itself, with 1 in place of a divisor that would trap.
fn guarded_division<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [a, b] = it.unpack();
    let ty = a.ty();
    if b.as_constant().is_some_and(|bits| bits != 0 && bits != ty.mask()) {
        return Some(it.unchanged());
    }
    let overflows = a.eq(ty.sign_bit() as i64) & b.eq(-1);
    let traps = if is_signed(it.op) { b.eq(0) | overflows } else { b.eq(0) };
    Some(a.binary(it.op, traps.select(b.literal(1), b)))
}

fn rounded_division<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [a, b] = it.unpack();
    let truncated = a / b;
    let (inexact, signs) = ((truncated * b).ne(a), a ^ b);
    Some(match it.op {
        Op::FloorDivSI => (inexact & signs.lt(0)).select(truncated - 1, truncated),
        _ => (inexact & signs.ge(0)).select(truncated + 1, truncated),
    })
}

/// CPUs divide vectors of floats but not of integers. With eight bits or more to spare, a
/// quotient that is not an integer never rounds to one.
fn division_in_floats<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [a, b] = it.unpack();
    let float = match a.ty() {
        // LLVM multiplies by the reciprocal of a constant.
        _ if b.as_constant().is_some() => return None,
        ScalarType::I8 | ScalarType::I16 => ScalarType::F32,
        ScalarType::I32 => ScalarType::F64,
        _ => return None,
    };
    let to_float = if is_signed(it.op) { Op::SIToFP } else { Op::UIToFP };
    let ratio = a.cast(to_float, float) / b.cast(to_float, float);
    let whole = match it.op {
        Op::FloorDivSI => ratio.floor(),
        Op::CeilDivSI => ratio.ceil(),
        _ => ratio.trunc(),
    };
    // Unlike `fptosi`, this wraps, and makes no poison of a zero divisor.
    let quotient = Rounded::new(whole).low_bits.convert(a.ty());
    Some(if matches!(it.op, Op::RemSI | Op::RemUI) { a - quotient * b } else { quotient })
}

/// `x^exponent` by squaring and multiplying, for integers and floats alike.
pub fn repeated_product(x: Expr<'_>, exponent: u64) -> Expr<'_> {
    match exponent {
        0 => x.literal(1),
        1 => x,
        _ if exponent.is_multiple_of(2) => repeated_product(x * x, exponent / 2),
        _ => repeated_product(x, exponent - 1) * x,
    }
}

fn power<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [base, exponent] = it.unpack();
    let ty = base.ty();
    if let Some(bits) = exponent.as_constant().filter(|bits| bits & ty.sign_bit() == 0) {
        return Some(repeated_product(base, bits));
    }
    let from_low_bits = |count: i64| {
        let factor = |square: Expr<'p>, bit: i64| (exponent & (1 << bit)).ne(0).select(square, 1);
        let (mut square, mut product) = (base, factor(base, 0));
        for bit in 1..count {
            square = square * square;
            product = product * factor(square, bit);
        }
        product
    };
    // The powers of 1 and -1 depend on the exponent's parity alone, whatever its sign.
    let vanishes = exponent.lt(0) & base.abs().ne(1);
    let slow = vanishes.select(base.literal(0), from_low_bits(i64::from(ty.width()) - 1));
    let unusual = (exponent & (-1 << COMMON_EXPONENT_BITS)).ne(0);
    Some(unusual.rare(slow, from_low_bits(COMMON_EXPONENT_BITS)))
}
