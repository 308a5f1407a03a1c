//! The built-in rules.
//!
//! Each formula is written once for f32 and f64, and assumes only correctly rounded arithmetic
//! and fused multiply-add. f16 and bf16 are widened to f32.

#[rustfmt::skip]
mod coefficients;
mod double_word;
mod erf;
mod exact;
mod exp;
mod float;
mod hyperbolic;
mod integer;
mod inverse_trig;
mod log;
mod narrow;
mod pow;
mod remainder;
mod trig;
mod trig_reduction;
mod x86;

use crate::{Application, Expr, Node, Op, Rules, ScalarType, Target, primitive};

/// Newer rules are tried first, so the order here goes from the general to the particular.
pub(crate) fn register(rules: &mut Rules) {
    for &op in Op::ALL {
        rules.add_mapping(Target::Default, op, keep_primitive);
    }
    rules.add_mapping(Target::Default, Op::Bitcast, merge_bitcasts);
    exact::register(rules);
    remainder::register(rules);
    exp::register(rules);
    log::register(rules);
    pow::register(rules);
    trig::register(rules);
    inverse_trig::register(rules);
    hyperbolic::register(rules);
    erf::register(rules);
    integer::register(rules);
    narrow::register(rules);
    x86::register(rules);
}

fn keep_primitive<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    primitive::kernel(it.op, it.operand_type(), it.result_type).map(|_| it.unchanged())
}

/// Leaves no bf16 value between two ops that both work on its bits.
fn merge_bitcasts<'p>(it: Application<'_, 'p>) -> Option<Expr<'p>> {
    let [x] = it.unpack();
    let Node::Apply(Op::Bitcast, source) = x.node() else { return None };
    Some(x.program().expr(source[0]).bitcast(it.result_type))
}

fn is_wide_float(ty: ScalarType) -> bool {
    matches!(ty, ScalarType::F32 | ScalarType::F64)
}

/// Makes `formula` the default expansion of `op` on f32 and f64.
fn add_unary(rules: &mut Rules, op: Op, formula: fn(Expr<'_>) -> Expr<'_>) {
    rules.add_expansion(Target::Default, op, move |it| {
        let [x] = it.unpack();
        is_wide_float(x.ty()).then(|| formula(x))
    });
}

/// Like [`add_unary`], for an op of two operands.
fn add_binary(rules: &mut Rules, op: Op, formula: for<'p> fn(Expr<'p>, Expr<'p>) -> Expr<'p>) {
    rules.add_expansion(Target::Default, op, move |it| {
        let [x, y] = it.unpack();
        is_wide_float(x.ty()).then(|| formula(x, y))
    });
}
