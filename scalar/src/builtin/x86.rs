//! Rules for x86-64, where LLVM's own code is long or goes lane by lane.

use super::exp::Exponential;
use super::float::{Rounded, bits_of, integer_threshold};
use super::is_wide_float;
use super::log::Decomposed;
use super::narrow::to_f64_for_narrowing;
use crate::ScalarType::{F32, F64, I16, I32, I64};
use crate::types::power_of_two;
use crate::{Application, CallOperand, Callee, Expr, FloatPredicate, Lanes, Op, Rules, Target};

pub fn register(rules: &mut Rules) {
    for target in [Target::Avx2, Target::Avx512] {
        for op in [Op::MaximumF, Op::MinimumF] {
            rules.add_expansion(target, op, extremum);
            rules.add_expansion(target, op, extremum_with_constant);
        }
    }
    for op in [Op::SIToFP, Op::UIToFP] {
        rules.add_expansion(Target::Avx2, op, from_64_bits);
    }
    for op in [Op::FPToSI, Op::FPToUI] {
        rules.add_expansion(Target::Avx2, op, to_64_bits);
    }
    rules.add_expansion(Target::Avx2, Op::Ctlz, leading_zeros);
    for op in [Op::Exp, Op::Exp2] {
        rules.add_expansion(Target::Avx512, op, exp_with_scalef);
    }
    for op in [Op::Log, Op::Log2] {
        rules.add_expansion(Target::Avx512, op, log_with_getexp);
    }
}

/// `minps` and `maxps` return their second operand for a NaN or two zeros. Running them both ways
/// round and merging the bits settles those cases.
fn extremum<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [a, b] = it.unpack();
    let ty = Some(a.ty()).filter(|&ty| is_wide_float(ty))?;
    let bits = if it.op == Op::MinimumF {
        a.at_most(b).to_bits() | b.at_most(a).to_bits()
    } else {
        let unordered = a.binary(Op::CmpF(FloatPredicate::Uno), b).convert(ty.as_integer());
        (a.at_least(b).to_bits() & b.at_least(a).to_bits()) | unordered
    };
    Some(bits.bitcast(ty))
}

fn extremum_with_constant<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [a, b] = it.unpack();
    let (x, limit) = b.as_float().map(|limit| (a, limit)).or_else(|| Some((b, a.as_float()?)))?;
    if limit.is_nan() || !is_wide_float(x.ty()) {
        return None;
    }
    let is_exactly = |zero: f64| limit.to_bits() == zero.to_bits();
    match it.op {
        // Adding +0 turns -0 into +0 and changes nothing else.
        Op::MaximumF if is_exactly(0.0) => Some(x.at_least(limit) + 0.0),
        Op::MaximumF => Some(x.at_least(limit)),
        _ if is_exactly(-0.0) => None,
        _ => Some(x.at_most(limit)),
    }
}

/// An i64 below `2^32`, plus `2^52`, as an f64.
fn offset_float(half: Expr<'_>) -> Expr<'_> {
    (half | bits_of(F64, integer_threshold(F64))).bitcast(F64)
}

/// Plants each half of the integer in the significand of an f64. Only the final sum rounds.
fn from_64_bits<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    match (x.ty(), it.result_type) {
        (I64, F32) => Some(to_f64_for_narrowing(x, it.op).convert(F32)),
        (I64, F64) => {
            // Flipping the sign bit makes a signed number unsigned, and larger by 2^63.
            let signed_offset = if it.op == Op::SIToFP { power_of_two(63) } else { 0.0 };
            let offset = power_of_two(84) + signed_offset;
            let high = (x.shr_unsigned(32) ^ bits_of(F64, offset)).bitcast(F64);
            Some(high - (offset + integer_threshold(F64)) + offset_float(x & 0xffff_ffff))
        }
        _ => None,
    }
}

/// Converts the two halves apart, which serves signed and unsigned results alike.
fn to_64_bits<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    (it.result_type == I64).then(|| {
        let whole = x.convert(F64).trunc();
        let high = Rounded::product(whole, power_of_two(-32), 0);
        let low = Rounded::new(high.value.fma(-power_of_two(32), whole));
        // The low half may be negative, so all of its offset has to go.
        (high.low_bits << 32) + (low.low_bits - bits_of(F64, 1.5 * integer_threshold(F64)))
    })
}

/// Reads the position of the leading one from the exponent of a float.
fn leading_zeros<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    match x.ty() {
        I32 => {
            // A zero after the leading one stops the conversion from rounding up to the next
            // power of two. A negative number's sign puts its field out of range.
            let field = (x & !x.shr_unsigned(1)).convert(F32).to_bits().shr_unsigned(23);
            Some((x.literal(127 + 31) - field).max(0).min(32))
        }
        I64 => {
            let high = x.shr_unsigned(32);
            let short = high.eq(0);
            // The added half gives zero an exponent one below that of 1.
            let half = offset_float(short.select(x, high)) - (integer_threshold(F64) - 0.5);
            let field = half.to_bits().shr_unsigned(52);
            Some(short.select(x.literal(1023 + 63), 1023 + 31) - field)
        }
        _ => None,
    }
}

/// `vscalefps` overflows and underflows correctly by itself, so no branch is needed.
fn exp_with_scalef<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    (x.ty() == F32).then(|| {
        let x = x.at_least(-200.0).at_most(200.0);
        let power = if it.op == Op::Exp { Exponential::natural(x) } else { Exponential::binary(x) };
        let [significand, exponent] =
            [power.significand, power.exponent.value].map(CallOperand::Value);
        unmasked("scalef", power.significand, &[significand, exponent])
    })
}

/// `vgetexpps` and `vgetmantps` take subnormals, and their results for zeros, infinities and negative
/// numbers lead to the logarithm's, so no branch is needed.
fn log_with_getexp<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    /// A significand in `[0.75, 1.5)`, or a NaN for a negative number.
    const AROUND_ONE: CallOperand<Expr<'_>> = CallOperand::Immediate(I32, 0b1111);
    let [x] = it.unpack();
    (x.ty() == F32).then(|| {
        let exponent = |of| unmasked("getexp", of, &[CallOperand::Value(of)]);
        let significand = unmasked("getmant", x, &[CallOperand::Value(x), AROUND_ONE]);
        let exponent = exponent(x) - exponent(significand);
        let parts = Decomposed { fraction: significand - 1.0, exponent };
        if it.op == Op::Log { parts.log() } else { parts.log2() }
    })
}

/// An AVX-512 instruction on f32, which has only a masked intrinsic. `unused` would fill masked lanes.
fn unmasked<'p>(name: &str, unused: Expr<'p>, operands: &[CallOperand<Expr<'p>>]) -> Expr<'p> {
    const ALL_LANES: CallOperand<Expr<'_>> = CallOperand::Immediate(I16, 0xffff);
    const CURRENT_ROUNDING: CallOperand<Expr<'_>> = CallOperand::Immediate(I32, 4);
    let callee = Callee::intrinsic(format!("llvm.x86.avx512.mask.{name}.ps.512"), Lanes::Fixed(16));
    let rest = [CallOperand::Value(unused), ALL_LANES, CURRENT_ROUNDING];
    unused.program().call(callee, &[operands, &rest].concat(), F32)
}
