//! Float ops whose every bit is specified.

use astro_float_num::{BigFloat, RoundingMode};
use ferrolect_scalar::ScalarType::{BF16, F16, I1};
use ferrolect_scalar::{FloatPredicate, Op, Program, Target};

use crate::samples::{FLOAT_TYPES, Random, float_edges, float_pairs, floats};
use crate::{TARGETS, apply, evaluate, identical};

type Unary<T> = (Op, fn(f64) -> T);
type Binary = (Op, fn(f64, f64) -> f64);

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

const EXTREMA: [Binary; 2] = [(Op::MaximumF, maximum), (Op::MinimumF, |a, b| -maximum(-a, -b))];

#[test]
fn unary_ops_are_correctly_rounded() {
    let cases: [Unary<f64>; 8] = [
        (Op::NegF, |x| -x),
        (Op::AbsF, f64::abs),
        (Op::Sqrt, f64::sqrt),
        (Op::Floor, f64::floor),
        (Op::Ceil, f64::ceil),
        (Op::Trunc, f64::trunc),
        (Op::Round, f64::round),
        (Op::RoundEven, f64::round_ties_even),
    ];
    for ty in FLOAT_TYPES {
        let xs = floats(ty, 20_000);
        for (op, reference) in cases {
            for (&x, got) in xs.iter().zip(apply(op, ty, ty, Target::Avx2, &[&xs])) {
                let expected = ty.decode(ty.encode(reference(ty.decode(x))));
                assert!(identical(ty.decode(got), expected), "{op}({x:#x}) in {ty}");
            }
        }
    }
}

#[test]
fn floats_are_classified() {
    let cases: [Unary<bool>; 3] =
        [(Op::IsNaN, f64::is_nan), (Op::IsInf, f64::is_infinite), (Op::IsFinite, f64::is_finite)];
    for ty in FLOAT_TYPES {
        let xs = float_edges(ty);
        for (op, reference) in cases {
            let expected: Vec<_> = xs.iter().map(|&x| u64::from(reference(ty.decode(x)))).collect();
            assert_eq!(apply(op, ty, I1, Target::Avx2, &[&xs]), expected, "{op} in {ty}");
        }
    }
}

#[test]
fn binary_ops_are_correctly_rounded() {
    let arithmetic: [Binary; 6] = [
        (Op::AddF, |a, b| a + b),
        (Op::SubF, |a, b| a - b),
        (Op::MulF, |a, b| a * b),
        (Op::DivF, |a, b| a / b),
        (Op::RemF, |a, b| a % b),
        (Op::CopySign, f64::copysign),
    ];
    for ty in FLOAT_TYPES {
        let (xs, ys) = float_pairs(ty, 100_000);
        for (op, reference) in arithmetic.into_iter().chain(EXTREMA) {
            for target in TARGETS {
                for (i, got) in apply(op, ty, ty, target, &[&xs, &ys]).into_iter().enumerate() {
                    let (x, y) = (ty.decode(xs[i]), ty.decode(ys[i]));
                    let expected = ty.decode(ty.encode(reference(x, y)));
                    assert!(identical(ty.decode(got), expected), "{op}({x:e}, {y:e}) in {ty}");
                }
            }
        }
    }
}

#[test]
fn extrema_with_a_constant_keep_nans_and_order_zeros() {
    for ty in FLOAT_TYPES {
        let (program, xs) = (Program::new(), float_edges(ty));
        for limit in [0.0, -0.0, 1.0, -3.0, f64::INFINITY, f64::NAN] {
            let (x, constant) = (program.argument(0, ty), program.float(ty, limit));
            for (op, reference) in EXTREMA {
                for root in [x.binary(op, constant), constant.binary(op, x)] {
                    for (&x, got) in xs.iter().zip(evaluate(root, Target::Avx2, &[&xs])) {
                        let expected = reference(ty.decode(x), limit);
                        assert!(
                            identical(ty.decode(got), expected),
                            "{op}({x:#x}, {limit}) in {ty}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn comparisons_follow_their_mlir_numbers() {
    // Each predicate's result for less, equal, greater and unordered operands.
    let truth_tables = [
        "0000", "0100", "0010", "0110", "1000", "1100", "1010", "1110", "0101", "0011", "0111",
        "1001", "1101", "1011", "0001", "1111",
    ];
    for ty in FLOAT_TYPES {
        let (xs, ys) = ([-1.0, -0.0, 1.0, f64::NAN].map(|x| ty.encode(x)), [0; 4]);
        for (expected, number) in truth_tables.into_iter().zip(0..) {
            let op = Op::CmpF(FloatPredicate::from_number(number).unwrap());
            let results = apply(op, ty, I1, Target::Default, &[&xs, &ys]);
            assert_eq!(results.iter().map(u64::to_string).collect::<String>(), expected, "{op:?}");
        }
    }
}

#[test]
fn narrow_fma_rounds_once() {
    // Spans every exponent that a product and an addend can have.
    const PRECISION: usize = 512;
    let big = |value: f64| BigFloat::from_f64(value, PRECISION);
    for ty in [F16, BF16] {
        let (xs, ys) = float_pairs(ty, 200_000);
        let mut random = Random::default();
        let zs: Vec<_> = xs.iter().map(|_| ty.encode(random.between(-1.0, 1.0).powi(15))).collect();
        let overflow = f64::from(ty.exponent_bias() + 1).exp2();
        let mut hazards = 0;
        for (i, got) in
            apply(Op::Fma, ty, ty, Target::Avx2, &[&xs, &ys, &zs]).into_iter().enumerate()
        {
            let [x, y, z] = [xs[i], ys[i], zs[i]].map(|bits| ty.decode(bits));
            let nearest = x.mul_add(y, z);
            // Rounding the f64 again can be wrong only if it is next to a tie.
            let (down, up) = (ty.encode(nearest.next_down()), ty.encode(nearest.next_up()));
            let expected = if down == up || !nearest.is_normal() {
                ty.encode(nearest)
            } else {
                let [low, high] = [down, up].map(|bits| ty.decode(bits).clamp(-overflow, overflow));
                let tie = low.midpoint(high);
                let exact = big(x * y).add(&big(z), PRECISION, RoundingMode::None);
                match exact.cmp(&big(tie)).unwrap() {
                    ..0 => down,
                    0 => ty.encode(tie),
                    1.. => up,
                }
            };
            hazards += usize::from(expected != ty.encode((nearest as f32).into()));
            assert!(identical(ty.decode(got), ty.decode(expected)), "fma({x}, {y}, {z}) in {ty}");
        }
        assert!(hazards > 0, "no {ty} sample would expose a detour through f32");
    }
}
