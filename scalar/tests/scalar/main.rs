//! Checks the built-in rules against independent oracles, and the rule machinery itself.

mod accuracy;
mod casts;
mod exact_floats;
mod integers;
mod multiprecision;
mod rules;
mod samples;

use ferrolect_scalar::{Evaluator, Expr, Op, Program, Rules, ScalarType, Target};

/// Between them these targets use every built-in rule.
const TARGETS: [Target; 3] = [Target::Default, Target::Avx2, Target::Avx512];

fn evaluate(root: Expr<'_>, target: Target, columns: &[&[u64]]) -> Vec<u64> {
    Evaluator::with_lowering(root, &Rules::builtin().resolve(target)).unwrap().evaluate(columns)
}

/// Evaluates `op` on one argument of type `ty` per column.
fn apply(
    op: Op,
    ty: ScalarType,
    result: ScalarType,
    target: Target,
    columns: &[&[u64]],
) -> Vec<u64> {
    let program = Program::new();
    let arguments: Vec<_> = (0..columns.len()).map(|i| program.argument(i, ty)).collect();
    evaluate(program.apply(op, &arguments, result), target, columns)
}

/// Whether two floats are the same, telling the zeros apart but not the NaNs.
fn identical(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}
