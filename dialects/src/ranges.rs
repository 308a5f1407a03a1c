//! Simplifies integer expressions by what is known of the ranges of their values.
//!
//! A shape rule is written for any extents. This is what makes its result the very extent that
//! went in where it changes nothing, and what drops the checks that cannot fail.

use crate::evaluate;
use ferrolect_scalar::{Expr, IntPredicate, Node, NodeId, Op, ScalarType};
use rustc_hash::FxHashMap;

/// The least and the greatest value. An `i1` counts as 0 or 1.
type Range = (i64, i64);

const ANY: Range = (i64::MIN, i64::MAX);

/// The simplest form of each expression so far, and its range.
#[derive(Default)]
pub struct Ranges<'p>(FxHashMap<NodeId, (Expr<'p>, Range)>);

impl<'p> Ranges<'p> {
    /// Takes it that an argument lies in `range`.
    pub fn assume(&mut self, argument: Expr<'p>, range: Range) {
        if argument.as_constant().is_none() {
            self.0.insert(argument.id(), (argument, range));
        }
    }

    pub fn simplify(&mut self, expr: Expr<'p>) -> (Expr<'p>, Range) {
        if let Some(&known) = self.0.get(&expr.id()) {
            return known;
        }
        let program = expr.program();
        let is_tracked = |ty| matches!(ty, ScalarType::I1 | ScalarType::I64);
        let any = if expr.ty() == ScalarType::I1 { (0, 1) } else { ANY };
        let known = match expr.node() {
            _ if !is_tracked(expr.ty()) => (expr, any),
            Node::Constant(bits) => (expr, (bits as i64, bits as i64)),
            Node::Apply(op, ids) if ids.iter().all(|&id| is_tracked(program.expr(id).ty())) => {
                let (operands, ranges): (Vec<_>, Vec<_>) =
                    ids.into_iter().map(|id| self.simplify(program.expr(id))).unzip();
                match redundant(op, &operands, &ranges) {
                    Some(position) => (operands[position], ranges[position]),
                    None => rebuild(op, &operands, &ranges, expr.ty(), any),
                }
            }
            _ => (expr, any),
        };
        self.0.extend([(expr.id(), known), (known.0.id(), known)]);
        known
    }
}

fn rebuild<'p>(
    op: Op,
    operands: &[Expr<'p>],
    ranges: &[Range],
    ty: ScalarType,
    any: Range,
) -> (Expr<'p>, Range) {
    let program = operands[0].program();
    let rebuilt = program.apply(op, operands, ty);
    // Signed ops read the `i1` 1 as -1.
    let is_modelled = op == Op::Select || operands[0].ty() == ScalarType::I64;
    let range = match is_modelled.then(|| result_range(op, operands, ranges)).flatten() {
        Some(range) if range.0 == range.1 => range,
        _ if operands.iter().all(|operand| operand.as_constant().is_some()) => {
            let value = evaluate(rebuilt, &[])[0] as i64;
            (value, value)
        }
        range => range.unwrap_or(any),
    };
    (if range.0 == range.1 { program.integer(ty, range.0) } else { rebuilt }, range)
}

/// The position of an operand that the result always equals.
fn redundant(op: Op, operands: &[Expr], ranges: &[Range]) -> Option<usize> {
    let (a, b) = (ranges[0], *ranges.get(1).unwrap_or(&ANY));
    let position_of = |value| [a, b].iter().position(|&range| range == (value, value));
    let other_than = |value| position_of(value).map(|position| 1 - position);
    let lesser = || if a.1 <= b.0 { Some(0) } else { (b.1 <= a.0).then_some(1) };
    let is_same = |first: usize| operands[first].id() == operands[first + 1].id();
    match op {
        Op::Select if a.0 == a.1 => Some(2 - a.0 as usize),
        Op::Select => is_same(1).then_some(1),
        Op::AndI if operands[0].ty() == ScalarType::I1 => other_than(1).or(position_of(0)),
        Op::OrI if operands[0].ty() == ScalarType::I1 => other_than(0).or(position_of(1)),
        _ if operands[0].ty() == ScalarType::I1 => None,
        Op::AddI => other_than(0),
        Op::SubI => (b == (0, 0)).then_some(0),
        Op::MulI => other_than(1),
        Op::DivSI | Op::DivUI | Op::FloorDivSI | Op::CeilDivSI => (b == (1, 1)).then_some(0),
        Op::RemSI | Op::RemUI => (0 <= a.0 && a.1 < b.0).then_some(0),
        Op::AbsI => (0 <= a.0).then_some(0),
        Op::MinSI | Op::MaxSI if is_same(0) => Some(0),
        Op::MinSI => lesser(),
        Op::MaxSI => lesser().map(|position| 1 - position),
        _ => None,
    }
}

/// `None` where the op may wrap, or is not modelled.
fn result_range(op: Op, operands: &[Expr], ranges: &[Range]) -> Option<Range> {
    let (a, b) = (ranges[0], *ranges.get(1).unwrap_or(&ANY));
    let is_same = operands.get(1).is_some_and(|second| second.id() == operands[0].id());
    // For an op that is monotonic in each operand.
    let corners = |apply: fn(i64, i64) -> Option<i64>| {
        let ends = [apply(a.0, b.0)?, apply(a.0, b.1)?, apply(a.1, b.0)?, apply(a.1, b.1)?];
        Some((*ends.iter().min()?, *ends.iter().max()?))
    };
    let divides_naturals = 0 <= a.0 && 0 < b.0;
    match op {
        Op::Select => Some((b.0.min(ranges[2].0), b.1.max(ranges[2].1))),
        Op::AddI => corners(i64::checked_add),
        Op::SubI if is_same => Some((0, 0)),
        Op::SubI => corners(i64::checked_sub),
        Op::MulI => corners(i64::checked_mul),
        Op::MinSI => Some((a.0.min(b.0), a.1.min(b.1))),
        Op::MaxSI => Some((a.0.max(b.0), a.1.max(b.1))),
        Op::AbsI => Some((0, a.0.checked_abs()?.max(a.1.checked_abs()?))),
        Op::DivSI | Op::DivUI | Op::FloorDivSI if divides_naturals => corners(i64::checked_div),
        Op::RemSI | Op::RemUI if b == (1, 1) => Some((0, 0)),
        Op::RemSI | Op::RemUI if divides_naturals => Some((0, a.1.min(b.1 - 1))),
        Op::CmpI(predicate) => {
            let holds =
                if is_same { decide(predicate, (0, 0), (0, 0)) } else { decide(predicate, a, b) };
            holds.map(|holds| (holds.into(), holds.into()))
        }
        _ => None,
    }
}

fn decide(predicate: IntPredicate, a: Range, b: Range) -> Option<bool> {
    use IntPredicate::*;
    let less = |a: Range, b: Range| (a.1 < b.0 || b.1 <= a.0).then_some(a.1 < b.0);
    match predicate {
        Ult | Ule | Ugt | Uge if a.0 < 0 || b.0 < 0 => None,
        Eq if a.1 < b.0 || b.1 < a.0 => Some(false),
        Eq => (a.0 == a.1 && a == b).then_some(true),
        Ne => decide(Eq, a, b).map(|equal| !equal),
        Slt | Ult => less(a, b),
        Sgt | Ugt => less(b, a),
        Sle | Ule => less(b, a).map(|greater| !greater),
        Sge | Uge => less(a, b).map(|below| !below),
    }
}
