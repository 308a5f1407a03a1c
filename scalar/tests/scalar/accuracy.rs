//! Error bounds and special cases of the functions that are not correctly rounded.

use ferrolect_scalar::ScalarType::{self, F32, F64};
use ferrolect_scalar::{Op, Program, Target};

use crate::multiprecision::Oracle;
use crate::samples::{FLOAT_TYPES, Random, float_pairs, floats};
use crate::{apply, evaluate, identical};

type Reference = fn(f64) -> f64;

const UNARY: [(Op, Reference); 21] = [
    (Op::Exp, f64::exp),
    (Op::Exp2, f64::exp2),
    (Op::ExpM1, f64::exp_m1),
    (Op::Log, f64::ln),
    (Op::Log2, f64::log2),
    (Op::Log10, f64::log10),
    (Op::Log1p, f64::ln_1p),
    (Op::Rsqrt, |x| 1.0 / x.sqrt()),
    (Op::Sin, f64::sin),
    (Op::Cos, f64::cos),
    (Op::Tan, f64::tan),
    (Op::Asin, f64::asin),
    (Op::Acos, f64::acos),
    (Op::Atan, f64::atan),
    (Op::Sinh, f64::sinh),
    (Op::Cosh, f64::cosh),
    (Op::Tanh, f64::tanh),
    (Op::Asinh, libm::asinh),
    (Op::Acosh, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    (Op::Atanh, libm::atanh),
    (Op::Erf, libm::erf),
];

fn reference(op: Op, [x, y]: [f64; 2]) -> f64 {
    // The C library treats a signalling NaN as more than a NaN in pow(NaN, 0) and pow(1, NaN).
    let [x, y] = [x, y].map(|value| if value.is_nan() { f64::NAN } else { value });
    match op {
        Op::PowF => x.powf(y),
        Op::Atan2 => x.atan2(y),
        _ => UNARY.iter().find(|entry| entry.0 == op).unwrap().1(x),
    }
}

/// The multiprecision oracle is slow, so f64 gets fewer samples.
fn sample_count(ty: ScalarType) -> usize {
    if ty == F64 { 4_000 } else { 200_000 }
}

fn ulp(ty: ScalarType, value: f64) -> f64 {
    let exponent = libm::ilogb(value).max(1 - ty.exponent_bias());
    libm::scalbn(1.0, exponent - ty.fraction_bits() as i32)
}

/// The error in ULP against an f64, or infinity for the wrong sign or the wrong kind of value.
fn error(ty: ScalarType, got: f64, expected: f64) -> f64 {
    if !got.is_finite() || !expected.is_finite() || expected == 0.0 {
        let rounded = ty.decode(ty.encode(expected));
        return if identical(got, rounded) { 0.0 } else { f64::INFINITY };
    }
    let same_sign = got.is_sign_negative() == expected.is_sign_negative();
    if same_sign { (got - expected).abs() / ulp(ty, expected) } else { f64::INFINITY }
}

fn check(op: Op, ty: ScalarType, [xs, ys]: [&[u64]; 2], results: &[u64]) {
    let bound = if ty.width() == 16 { 1.0 } else { 2.0 };
    let mut oracle = Oracle::new();
    for ((&x, &y), &result) in xs.iter().zip(ys).zip(results) {
        let (operands, got) = ([x, y].map(|bits| ty.decode(bits)), ty.decode(result));
        let expected = reference(op, operands);
        let mut error = error(ty, got, expected);
        let ordinary =
            [operands[0], operands[1], expected].iter().all(|v| v.is_finite() && *v != 0.0);
        if ty == F64 && ordinary && error.is_finite() {
            error = oracle.error(op, operands, got, ulp(ty, expected)).abs();
        }
        assert!(error <= bound, "{op} of {operands:?} in {ty} gave {got:e}: {error} ULP off");
    }
}

#[test]
fn unary_functions_meet_their_bounds() {
    for ty in FLOAT_TYPES {
        let xs = floats(ty, sample_count(ty));
        for (op, _) in UNARY {
            check(op, ty, [&xs, &xs], &apply(op, ty, ty, Target::Avx2, &[&xs]));
        }
    }
}

#[test]
fn avx512_exponentials_and_logarithms_meet_their_bounds() {
    let xs = floats(F32, sample_count(F32));
    for op in [Op::Exp, Op::Exp2, Op::Log, Op::Log2] {
        check(op, F32, [&xs, &xs], &apply(op, F32, F32, Target::Avx512, &[&xs]));
    }
}

#[test]
fn binary_functions_meet_their_bounds() {
    for ty in FLOAT_TYPES {
        let (xs, ys) = float_pairs(ty, sample_count(ty));
        for op in [Op::PowF, Op::Atan2] {
            check(op, ty, [&xs, &ys], &apply(op, ty, ty, Target::Avx2, &[&xs, &ys]));
        }
    }
}

/// The error of the logarithm counts most when the result is extreme and the base is near 1.
#[test]
fn pow_meets_its_bound_where_the_exponent_amplifies_errors() {
    let mut random = Random::default();
    for (ty, largest_log) in [(F32, 104.0), (F64, 746.0)] {
        let (xs, ys): (Vec<_>, Vec<_>) = (0..sample_count(ty))
            .map(|_| (random.between(0.65, 1.5), random.between(-largest_log, largest_log)))
            .map(|(x, log)| (ty.encode(x), ty.encode(log / x.ln())))
            .unzip();
        check(Op::PowF, ty, [&xs, &ys], &apply(Op::PowF, ty, ty, Target::Avx2, &[&xs, &ys]));
    }
}

#[test]
fn pow_with_a_constant_operand_meets_the_same_bound() {
    let constants = [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 10.0, 64.0, 65.0, 2.5, f64::INFINITY];
    for ty in FLOAT_TYPES {
        let values: Vec<_> = match ty.width() {
            16 => floats(ty, 0).into_iter().step_by(16).collect(),
            _ => floats(ty, sample_count(ty) / 10),
        };
        let program = Program::new();
        let argument = program.argument(0, ty);
        for value in constants.into_iter().flat_map(|it| [it, -it]).chain([f64::NAN]) {
            let (constant, column) =
                (argument.literal(value), vec![ty.encode(value); values.len()]);
            let results = evaluate(argument.powf(constant), Target::Avx2, &[&values]);
            check(Op::PowF, ty, [&values, &column], &results);
            let results = evaluate(constant.powf(argument), Target::Avx2, &[&values]);
            check(Op::PowF, ty, [&column, &values], &results);
        }
    }
}

#[test]
fn exp_is_accurate_enough_for_a_sigmoid_within_3_ulp() {
    let program = Program::new();
    let x = program.argument(0, F32);
    let odds = x.at_most(40.0).exp();
    let xs = floats(F32, sample_count(F32));
    let results = evaluate(odds / (odds + 1.0), Target::Avx2, &[&xs]);
    for (x, got) in xs.into_iter().zip(results).map(|(x, y)| (F32.decode(x), F32.decode(y))) {
        assert!(error(F32, got, 1.0 / (1.0 + (-x).exp())) <= 3.0, "sigmoid({x:e}) gave {got:e}");
    }
}

/// C99 fixes these, so being within the bound is not enough.
#[test]
fn identities_are_exact() {
    let cases = [
        (Op::Exp, 0.0, 1.0),
        (Op::Exp2, 0.0, 1.0),
        (Op::Exp2, -14.0, 1.0 / 16384.0),
        (Op::ExpM1, f64::NEG_INFINITY, -1.0),
        (Op::Log2, 1024.0, 10.0),
        (Op::Log10, 1000.0, 3.0),
        (Op::Cos, 0.0, 1.0),
        (Op::Cosh, 0.0, 1.0),
        (Op::Tanh, f64::INFINITY, 1.0),
        (Op::Erf, f64::NEG_INFINITY, -1.0),
        (Op::Sin, std::f64::consts::FRAC_PI_2, 1.0),
        (Op::Asin, 1.0, std::f64::consts::FRAC_PI_2),
        (Op::Acos, -1.0, std::f64::consts::PI),
        (Op::Atan, f64::INFINITY, std::f64::consts::FRAC_PI_2),
    ];
    for ty in FLOAT_TYPES {
        for (op, x, expected) in cases {
            let result = apply(op, ty, ty, Target::Default, &[&[ty.encode(x)]]);
            assert_eq!(result, [ty.encode(expected)], "{op}({x}) in {ty}");
        }
    }
}

/// Users expect `pow(3, 2)` to be 9, and go on to truncate or compare it.
#[test]
fn small_whole_powers_are_exact() {
    let cases = (2..=20u64).flat_map(|base| (0..=20).map(move |exponent| (base, exponent)));
    let cases = cases.filter(|&(base, exponent)| (base as f64).powi(exponent as i32) < 1e6);
    for ty in [F32, F64] {
        for (base, exponent) in cases.clone() {
            let [x, y] = [base, exponent].map(|value| [ty.encode(value as f64)]);
            let result = apply(Op::PowF, ty, ty, Target::Default, &[&x, &y]);
            assert_eq!(
                ty.decode(result[0]),
                base.pow(exponent as u32) as f64,
                "{base}^{exponent} in {ty}"
            );
        }
    }
}
