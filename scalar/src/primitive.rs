//! The ops that hardware has, computed on columns of bits.

use std::cmp::Ordering;

use crate::ScalarType::{self, F16, F32, F64};
use crate::{Callee, FloatPredicate, IntPredicate, Op};

/// Fills a column of results from one column per operand.
pub(crate) type Kernel = Box<dyn Fn(&[&[u64]], &mut [u64]) + Send + Sync>;

fn lanewise<const N: usize>(lane: impl Fn([u64; N]) -> u64 + Send + Sync + 'static) -> Kernel {
    Box::new(move |operands, results| {
        let operands: [_; N] = std::array::from_fn(|i| &operands[i][..results.len()]);
        for (row, result) in results.iter_mut().enumerate() {
            *result = lane(std::array::from_fn(|i| operands[i][row]));
        }
    })
}

/// The kernel of `op` from `ty` to `result`, if that is a primitive.
pub(crate) fn kernel(op: Op, ty: ScalarType, result: ScalarType) -> Option<Kernel> {
    match ty {
        _ if op == Op::Select => Some(select()),
        _ if op.is_cast() => cast_kernel(op, ty, result),
        F32 => f32_kernel(op),
        F64 => f64_kernel(op),
        _ if ty.is_float() => None,
        _ => integer_kernel(op, ty),
    }
}

pub(crate) fn select() -> Kernel {
    lanewise(|[condition, if_true, if_false]| if condition != 0 { if_true } else { if_false })
}

/// The model of an intrinsic that a built-in rule uses, for the operands that the rule gives it.
pub(crate) fn intrinsic_kernel(callee: &Callee) -> Option<Kernel> {
    let exponent = |x: f64| x.abs().log2().floor();
    let significand = move |x: f64| match x.abs() / exponent(x).exp2() {
        _ if x < 0.0 || x.is_nan() => f64::NAN,
        _ if x == 0.0 || x.is_infinite() => 1.0,
        large @ 1.5.. => large / 2.0,
        small => small,
    };
    Some(match callee.name.strip_prefix("llvm.x86.avx512.mask.")? {
        "scalef.ps.512" => {
            lanewise(|[x, power]| F32.encode(F32.decode(x) * F32.decode(power).floor().exp2()))
        }
        "getexp.ps.512" => lanewise(move |[x]| F32.encode(exponent(F32.decode(x)))),
        "getmant.ps.512" => lanewise(move |[x]| F32.encode(significand(F32.decode(x)))),
        _ => return None,
    })
}

macro_rules! float_kernel {
    ($name:ident, $float:ty) => {
        fn $name(op: Op) -> Option<Kernel> {
            fn read(bits: u64) -> $float {
                <$float>::from_bits(bits as _)
            }
            fn arithmetic<const N: usize>(
                lane: impl Fn([$float; N]) -> $float + Send + Sync + 'static,
            ) -> Kernel {
                lanewise(move |operands| lane(operands.map(read)).to_bits().into())
            }
            fn extremum(a: $float, b: $float, winner: Ordering) -> $float {
                match a.partial_cmp(&b) {
                    None => <$float>::NAN,
                    Some(_) if a.total_cmp(&b) == winner => a,
                    Some(_) => b,
                }
            }
            Some(match op {
                Op::AddF => arithmetic(|[a, b]| a + b),
                Op::SubF => arithmetic(|[a, b]| a - b),
                Op::MulF => arithmetic(|[a, b]| a * b),
                Op::DivF => arithmetic(|[a, b]| a / b),
                Op::Fma => arithmetic(|[a, b, c]| a.mul_add(b, c)),
                Op::Sqrt => arithmetic(|[a]| a.sqrt()),
                Op::NegF => arithmetic(|[a]| -a),
                Op::AbsF => arithmetic(|[a]| a.abs()),
                Op::CopySign => arithmetic(|[a, b]| a.copysign(b)),
                Op::Floor => arithmetic(|[a]| a.floor()),
                Op::Ceil => arithmetic(|[a]| a.ceil()),
                Op::Trunc => arithmetic(|[a]| a.trunc()),
                Op::RoundEven => arithmetic(|[a]| a.round_ties_even()),
                Op::MaximumF => arithmetic(|[a, b]| extremum(a, b, Ordering::Greater)),
                Op::MinimumF => arithmetic(|[a, b]| extremum(a, b, Ordering::Less)),
                Op::CmpF(predicate) => lanewise(move |[a, b]| {
                    float_compare(predicate, read(a).partial_cmp(&read(b))).into()
                }),
                _ => return None,
            })
        }
    };
}

float_kernel!(f32_kernel, f32);
float_kernel!(f64_kernel, f64);

fn float_compare(predicate: FloatPredicate, order: Option<Ordering>) -> bool {
    use FloatPredicate::*;
    match order {
        Some(Ordering::Less) => matches!(predicate, Olt | Ole | One | Ult | Ule | Une | Ord | True),
        Some(Ordering::Equal) => {
            matches!(predicate, Oeq | Ole | Oge | Ueq | Ule | Uge | Ord | True)
        }
        Some(Ordering::Greater) => {
            matches!(predicate, Ogt | Oge | One | Ugt | Uge | Une | Ord | True)
        }
        None => matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True),
    }
}

fn integer_kernel(op: Op, ty: ScalarType) -> Option<Kernel> {
    let (mask, unused_bits) = (ty.mask(), 64 - ty.width());
    let signed = move |bits: u64| (bits << unused_bits) as i64 >> unused_bits;
    let wrap = move |value: i64| value as u64 & mask;
    Some(match op {
        Op::AddI => lanewise(move |[a, b]| a.wrapping_add(b) & mask),
        Op::SubI => lanewise(move |[a, b]| a.wrapping_sub(b) & mask),
        Op::MulI => lanewise(move |[a, b]| a.wrapping_mul(b) & mask),
        Op::DivSI => lanewise(move |[a, b]| signed(a).checked_div(signed(b)).map_or(a, wrap)),
        Op::RemSI => lanewise(move |[a, b]| signed(a).checked_rem(signed(b)).map_or(0, wrap)),
        Op::DivUI => lanewise(|[a, b]| a.checked_div(b).unwrap_or(a)),
        Op::RemUI => lanewise(|[a, b]| a.checked_rem(b).unwrap_or(0)),
        Op::MaxSI => lanewise(move |[a, b]| wrap(signed(a).max(signed(b)))),
        Op::MinSI => lanewise(move |[a, b]| wrap(signed(a).min(signed(b)))),
        Op::MaxUI => lanewise(|[a, b]| a.max(b)),
        Op::MinUI => lanewise(|[a, b]| a.min(b)),
        Op::AndI => lanewise(|[a, b]| a & b),
        Op::OrI => lanewise(|[a, b]| a | b),
        Op::XOrI => lanewise(|[a, b]| a ^ b),
        Op::ShLI => lanewise(move |[a, b]| a.wrapping_shl(b as u32) & mask),
        Op::ShRUI => lanewise(|[a, b]| a.wrapping_shr(b as u32)),
        Op::ShRSI => lanewise(move |[a, b]| wrap(signed(a).wrapping_shr(b as u32))),
        Op::CtPop => lanewise(|[a]| a.count_ones().into()),
        Op::Ctlz => lanewise(move |[a]| (a.leading_zeros() - unused_bits).into()),
        Op::CmpI(predicate) => lanewise(move |[a, b]| {
            u64::from(match predicate {
                IntPredicate::Eq => a == b,
                IntPredicate::Ne => a != b,
                IntPredicate::Slt => signed(a) < signed(b),
                IntPredicate::Sle => signed(a) <= signed(b),
                IntPredicate::Sgt => signed(a) > signed(b),
                IntPredicate::Sge => signed(a) >= signed(b),
                IntPredicate::Ult => a < b,
                IntPredicate::Ule => a <= b,
                IntPredicate::Ugt => a > b,
                IntPredicate::Uge => a >= b,
            })
        }),
        _ => return None,
    })
}

fn cast_kernel(op: Op, from: ScalarType, to: ScalarType) -> Option<Kernel> {
    let integers = !from.is_float() && !to.is_float();
    let mask = to.mask();
    Some(match (op, from, to) {
        (Op::Bitcast, ..) => lanewise(|[a]| a),
        (Op::ExtUI | Op::TruncI, ..) if integers => lanewise(move |[a]| a & mask),
        (Op::ExtSI, ..) if integers => lanewise(move |[a]| from.sign_extend(a) as u64 & mask),
        (Op::ExtF, F16, F32) | (Op::ExtF, F32, F64) => {
            lanewise(move |[a]| to.encode(from.decode(a)))
        }
        (Op::TruncF, F32, F16) | (Op::TruncF, F64, F32) => {
            lanewise(move |[a]| to.encode(from.decode(a)))
        }
        (Op::SIToFP, _, F32) => lanewise(move |[a]| (from.sign_extend(a) as f32).to_bits().into()),
        (Op::SIToFP, _, F64) => lanewise(move |[a]| (from.sign_extend(a) as f64).to_bits()),
        (Op::UIToFP, _, F32) => lanewise(|[a]| (a as f32).to_bits().into()),
        (Op::UIToFP, _, F64) => lanewise(|[a]| (a as f64).to_bits()),
        (Op::FPToSI, F32 | F64, _) => lanewise(move |[a]| from.decode(a) as i64 as u64 & mask),
        (Op::FPToUI, F32 | F64, _) => lanewise(move |[a]| from.decode(a) as u64 & mask),
        _ => return None,
    })
}
