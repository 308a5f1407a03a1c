//! f16 and bf16: computed in f32, and rounded once per op.
//!
//! LLVM's bf16 conversions flush subnormals or call a missing library function, so bf16 is
//! converted with integer ops and appears in nothing but bitcasts.

use super::double_word::DoubleWord;
use super::float::{bits_of, sign_bit};
use crate::ScalarType::{self, BF16, F16, F32, F64, I16, I32};
use crate::{Application, Expr, Op, Rules, Target};

pub fn register(rules: &mut Rules) {
    for &op in Op::ALL {
        let rule = match op {
            Op::Bitcast => continue,
            Op::NegF | Op::AbsF | Op::CopySign | Op::Select => on_bits,
            Op::Fma => fma,
            Op::ExtF => extend,
            Op::TruncF => truncate,
            Op::SIToFP | Op::UIToFP => from_integer,
            _ => widen,
        };
        rules.add_expansion(Target::Default, op, rule);
    }
}

fn is_narrow(ty: ScalarType) -> bool {
    matches!(ty, F16 | BF16)
}

/// f32 has over twice their precision, so `+ - * /` and `sqrt` stay correctly rounded.
fn widen<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    is_narrow(it.operand_type()).then(|| {
        let operands: Vec<_> = it.operands.iter().map(|operand| operand.convert(F32)).collect();
        let result_type = if it.result_type.is_float() { F32 } else { it.result_type };
        Application { operands: &operands, result_type, ..it }.unchanged().convert(it.result_type)
    })
}

fn on_bits<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let ty = Some(it.result_type).filter(|&ty| is_narrow(ty))?;
    let sign = bits_of(ty, -0.0);
    let bits = match (it.op, it.operands) {
        (Op::NegF, &[x]) => x.to_bits() ^ sign,
        (Op::AbsF, &[x]) => x.to_bits() & !sign,
        (Op::CopySign, &[x, y]) => (x.to_bits() & !sign) | sign_bit(y),
        (Op::Select, &[condition, x, y]) => condition.select(x.to_bits(), y.to_bits()),
        _ => return None,
    };
    Some(bits.bitcast(ty))
}

fn extend<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    match (x.ty(), it.result_type) {
        (BF16, F32) => Some((x.to_bits().convert_unsigned(I32) << 16).bitcast(F32)),
        (F16 | BF16, F64) => Some(x.convert(F32).convert(F64)),
        _ => None,
    }
}

fn truncate<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    match (x.ty(), it.result_type) {
        (F32, BF16) => {
            let bits = x.to_bits();
            let rounded = bits + 0x7fff + (bits.shr_unsigned(16) & 1);
            // Rounding could carry a NaN's payload into infinity, or through the sign into zero.
            // With a constant NaN here, LLVM would make this a slow select of bf16 values.
            let quiet_nan = bits | (1 << 22);
            Some(x.is_nan().select(quiet_nan, rounded).shr_unsigned(16).convert(I16).bitcast(BF16))
        }
        (F64, F16 | BF16) => {
            let nearest = x.convert(F32);
            let (wanted, got) = (x.abs(), nearest.convert(F64).abs());
            Some(round_to_odd(nearest, got.gt(wanted), got.lt(wanted)).convert(it.result_type))
        }
        _ => None,
    }
}

/// Moves an inexact `nearest` to whichever neighbour of the exact value has an odd significand.
/// That is never a tie for a narrower type, so rounding it again is as good as rounding once.
fn round_to_odd<'p>(nearest: Expr<'p>, too_large: Expr<'p>, too_small: Expr<'p>) -> Expr<'p> {
    let bits = nearest.to_bits();
    let toward_zero = bits + too_large.convert(bits.ty());
    (toward_zero | (too_large | too_small).convert_unsigned(bits.ty())).bitcast(nearest.ty())
}

fn fma<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    // The type in which the product is exact.
    let wide = match it.result_type {
        F16 => F32,
        BF16 => F64,
        _ => return None,
    };
    let [a, b, c] = it.unpack().map(|operand| operand.convert(wide));
    let sum = DoubleWord::sum(a * b, c);
    // The range of the wide type leaves this product no room to underflow.
    let outward = sum.low * sum.high;
    Some(round_to_odd(sum.high, outward.lt(0.0), outward.gt(0.0)).convert(it.result_type))
}

fn from_integer<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    let wide = match it.result_type {
        // An integer that f32 has to round overflows f16 anyway.
        F16 => x.cast(it.op, F32),
        BF16 if x.ty().width() <= 16 => x.cast(it.op, F32),
        BF16 => to_f64_for_narrowing(x, it.op),
        _ => return None,
    };
    Some(wide.convert(it.result_type))
}

/// Applies `sitofp` or `uitofp` such that the f64 can be rounded again to any narrower type.
pub fn to_f64_for_narrowing(x: Expr<'_>, conversion: Op) -> Expr<'_> {
    const EXACT_LIMIT: i64 = 1 << 53;
    const EXCESS_BITS: i64 = (1 << 11) - 1;
    if x.ty().width() <= 53 {
        return x.cast(conversion, F64);
    }
    let fits = match conversion {
        Op::SIToFP => (x + EXACT_LIMIT).shr_unsigned(54).eq(0),
        _ => x.shr_unsigned(53).eq(0),
    };
    let rounded_to_odd = (x | ((x & EXCESS_BITS) + EXCESS_BITS)) & !EXCESS_BITS;
    fits.select(x, rounded_to_odd).cast(conversion, F64)
}
