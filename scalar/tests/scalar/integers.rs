//! Integer ops against 128-bit arithmetic.

use ferrolect_scalar::ScalarType::{self, I1, I8, I16, I32, I48, I64};
use ferrolect_scalar::{IntPredicate, Node, Op, Program, Rules, Target};

use crate::samples::{integer_edges, integer_pairs};
use crate::{apply, evaluate};

const TYPES: [ScalarType; 5] = [I8, I16, I32, I48, I64];
const DIVISIONS: [Op; 6] =
    [Op::DivSI, Op::DivUI, Op::RemSI, Op::RemUI, Op::FloorDivSI, Op::CeilDivSI];

/// `None` where the result is unspecified.
fn reference(op: Op, ty: ScalarType, x: u64, y: u64) -> Option<u64> {
    let [a, b] = [x, y].map(|bits| i128::from(ty.sign_extend(bits)));
    let floor = |a: i128| (a * b.signum()).checked_div_euclid(b.abs());
    let shift = (y < ty.width().into()).then_some(y);
    let value = match op {
        Op::AddI => a + b,
        Op::SubI => a - b,
        Op::MulI => a * b,
        Op::DivSI => a.checked_div(b)?,
        Op::RemSI => a.checked_rem(b)?,
        Op::DivUI => x.checked_div(y)?.into(),
        Op::RemUI => x.checked_rem(y)?.into(),
        Op::FloorDivSI => floor(a)?,
        Op::CeilDivSI => -floor(-a)?,
        Op::MinSI => a.min(b),
        Op::MaxSI => a.max(b),
        Op::MinUI => x.min(y).into(),
        Op::MaxUI => x.max(y).into(),
        Op::ShLI => a << shift?,
        Op::ShRSI => a >> shift?,
        Op::ShRUI => (x >> shift?).into(),
        Op::IPowI if b < 0 => i128::from(a.abs() == 1) * a.pow(y as u32 % 2),
        Op::IPowI => (0..64)
            .rev()
            .fold(1u64, |power, bit| {
                power.wrapping_mul(power).wrapping_mul(x.pow((y >> bit) as u32 % 2))
            })
            .into(),
        _ => panic!("no reference for {op}"),
    };
    Some(value as u64 & ty.mask())
}

fn check(op: Op, ty: ScalarType, [xs, ys]: [&[u64]; 2], results: Vec<u64>) {
    for ((&x, &y), got) in xs.iter().zip(ys).zip(results) {
        assert_eq!(got, reference(op, ty, x, y).unwrap_or(got), "{op}({x:#x}, {y:#x}) in {ty}");
    }
}

#[test]
fn binary_ops_match_wide_arithmetic() {
    use Op::*;
    let others = [AddI, SubI, MulI, MinSI, MaxSI, MinUI, MaxUI, ShLI, ShRSI, ShRUI, IPowI];
    for ty in TYPES {
        let (xs, ys) = integer_pairs(ty, 20_000);
        for op in DIVISIONS.into_iter().chain(others) {
            for target in [Target::Default, Target::Avx2] {
                check(op, ty, [&xs, &ys], apply(op, ty, ty, target, &[&xs, &ys]));
            }
        }
    }
}

#[test]
fn constant_divisors_and_exponents_give_the_same_values() {
    for ty in TYPES {
        let (program, xs) = (Program::new(), integer_edges(ty));
        for op in DIVISIONS.into_iter().chain([Op::IPowI]) {
            for y in [-7, -2, -1, 0, 1, 2, 3, 10, 127i64] {
                let results = evaluate(program.argument(0, ty).binary(op, y), Target::Avx2, &[&xs]);
                check(op, ty, [&xs, &vec![y as u64 & ty.mask(); xs.len()]], results);
            }
        }
    }
}

/// The evaluator never traps, so this looks at what the remaining instruction is given.
#[test]
fn no_division_instruction_sees_operands_that_trap() {
    let program = Program::new();
    let (xs, ys) = integer_pairs(I64, 0);
    let [x, y] = [0, 1].map(|position| program.argument(position, I64));
    let lowering = Rules::builtin().resolve(Target::Avx2);
    for op in DIVISIONS {
        for divisor in [y, y.literal(0), y.literal(-1)] {
            let lowered = program.reachable(&[lowering.lower(x.binary(op, divisor)).unwrap()]);
            let division = lowered.iter().find_map(|expr| match expr.node() {
                Node::Apply(op, operands) if DIVISIONS.contains(&op) => Some((op, operands)),
                _ => None,
            });
            let (op, operands) = division.unwrap();
            let [a, b] = [0, 1].map(|i| program.expr(operands[i]));
            let signed = i64::from(matches!(op, Op::DivSI | Op::RemSI));
            let traps = b.eq(0) | (a.eq(i64::MIN) & b.eq(-1) & signed);
            assert!(!evaluate(traps, Target::Default, &[&xs, &ys]).contains(&1), "{op}");
        }
    }
}

#[test]
fn unary_ops_match_the_standard_library() {
    for ty in TYPES {
        let (xs, _) = integer_pairs(ty, 20_000);
        let references: [(Op, &dyn Fn(u64) -> u64); 3] = [
            (Op::AbsI, &|x| ty.sign_extend(x).unsigned_abs()),
            (Op::CtPop, &|x| x.count_ones().into()),
            (Op::Ctlz, &|x| {
                x.checked_ilog2().map_or(ty.width(), |top| ty.width() - 1 - top).into()
            }),
        ];
        for (op, reference) in references {
            for target in [Target::Default, Target::Avx2] {
                for (&x, got) in xs.iter().zip(apply(op, ty, ty, target, &[&xs])) {
                    assert_eq!(got, reference(x), "{op}({x:#x}) in {ty} on {target}");
                }
            }
        }
    }
}

#[test]
fn comparisons_follow_their_mlir_numbers() {
    // Each predicate's result for 0, 1, 2 and -1 against 1.
    let truth_tables =
        ["0100", "1011", "1001", "1101", "0010", "0110", "1000", "1100", "0011", "0111"];
    for ty in TYPES {
        for (expected, number) in truth_tables.into_iter().zip(0..) {
            let op = Op::CmpI(IntPredicate::from_number(number).unwrap());
            let results = apply(op, ty, I1, Target::Default, &[&[0, 1, 2, ty.mask()], &[1; 4]]);
            assert_eq!(results.iter().map(u64::to_string).collect::<String>(), expected, "{op:?}");
        }
    }
}
