//! Conversions, which must round once.

use ferrolect_scalar::ScalarType::{self, BF16, F16, F32, F64, I8, I16, I32, I48, I64};
use ferrolect_scalar::{Op, Target};
use half::{bf16, f16};

use crate::samples::{FLOAT_TYPES, Random, floats, integer_edges};
use crate::{TARGETS, apply, identical};

const INTEGER_TYPES: [ScalarType; 5] = [I8, I16, I32, I48, I64];

#[test]
fn narrow_floats_widen_exactly() {
    type Decoder = fn(u16) -> f64;
    let references: [(ScalarType, Decoder); 2] =
        [(F16, |bits| f16::from_bits(bits).into()), (BF16, |bits| bf16::from_bits(bits).into())];
    for (ty, reference) in references {
        let xs = floats(ty, 0);
        for wide in [F32, F64] {
            for (&x, got) in xs.iter().zip(apply(Op::ExtF, ty, wide, Target::Avx2, &[&xs])) {
                assert!(identical(ty.decode(x), reference(x as u16)), "decoding {ty} {x:#x}");
                assert!(identical(wide.decode(got), reference(x as u16)), "{ty} {x:#x} to {wide}");
            }
        }
    }
}

/// Tries every midpoint between two narrow floats, and the wide floats on either side of it.
#[test]
fn narrowing_rounds_once_to_nearest_even() {
    for (wide, ty) in [(F32, F16), (F32, BF16), (F64, F16), (F64, BF16)] {
        let overflow = f64::from(ty.exponent_bias() + 1).exp2();
        let (mut xs, mut expected) = (Vec::new(), Vec::new());
        for below in 0..ty.encode(f64::INFINITY) {
            let midpoint =
                wide.encode(ty.decode(below).midpoint(ty.decode(below + 1).min(overflow)));
            for sign in [0.0, -0.0] {
                xs.extend([midpoint - 1, midpoint, midpoint + 1].map(|x| x | wide.encode(sign)));
                expected.extend([below, below + below % 2, below + 1].map(|x| x | ty.encode(sign)));
            }
        }
        assert!(apply(Op::TruncF, wide, ty, Target::Avx2, &[&xs]) == expected, "{wide} to {ty}");
        assert!(xs.iter().map(|&x| ty.encode(wide.decode(x))).eq(expected), "encoding {ty}");

        let xs = floats(wide, 50_000);
        for (&x, got) in xs.iter().zip(apply(Op::TruncF, wide, ty, Target::Avx2, &[&xs])) {
            let expected = ty.decode(ty.encode(wide.decode(x)));
            assert!(identical(ty.decode(got), expected), "{wide} {x:#x} to {ty}");
        }
    }
}

/// Rounds to `digits` significant bits, ties to even.
fn round_integer(value: i128, digits: u32) -> i128 {
    let unit = 1 << (128 - value.abs().leading_zeros()).saturating_sub(digits);
    let (units, rest) = (value.abs() / unit, value.abs() % unit);
    let up = 2 * rest > unit || (2 * rest == unit && units % 2 == 1);
    value.signum() * (units + i128::from(up)) * unit
}

#[test]
fn integers_round_once_to_floats() {
    let mut random = Random::default();
    for (from, to) in INTEGER_TYPES.into_iter().flat_map(|from| FLOAT_TYPES.map(|to| (from, to))) {
        let digits = to.fraction_bits() + 1;
        let mut xs = integer_edges(from);
        for _ in 0..5_000 {
            let x = random.integer(from);
            // Cutting to one bit more than the float holds often gives a tie.
            let tie = round_integer(from.sign_extend(x).into(), digits + 1);
            xs.extend([x.into(), tie - 1, tie, tie + 1].map(|x| x as u64 & from.mask()));
        }
        for (op, target) in
            [Op::SIToFP, Op::UIToFP].into_iter().flat_map(|op| TARGETS.map(|t| (op, t)))
        {
            for (&x, got) in xs.iter().zip(apply(op, from, to, target, &[&xs])) {
                let value = if op == Op::SIToFP { from.sign_extend(x).into() } else { x.into() };
                let expected = to.encode(round_integer(value, digits) as f64);
                assert_eq!(got, expected, "{op} of {from} {value} to {to} on {target}");
            }
        }
    }
}

#[test]
fn floats_in_range_truncate_to_integers() {
    for (from, to) in FLOAT_TYPES.into_iter().flat_map(|from| INTEGER_TYPES.map(|to| (from, to))) {
        let mut xs = floats(from, 20_000);
        for edge in integer_edges(to) {
            xs.extend([edge as f64, to.sign_extend(edge) as f64].map(|x| from.encode(x)));
        }
        let half = 1i128 << (to.width() - 1);
        for (op, range) in [(Op::FPToSI, -half..half), (Op::FPToUI, 0..2 * half)] {
            for target in TARGETS {
                for (&x, got) in xs.iter().zip(apply(op, from, to, target, &[&xs])) {
                    let x = from.decode(x);
                    if x.is_finite() && range.contains(&(x as i128)) {
                        assert_eq!(
                            got,
                            x as i128 as u64 & to.mask(),
                            "{op} of {x} to {to} on {target}"
                        );
                    }
                }
            }
        }
    }
}
