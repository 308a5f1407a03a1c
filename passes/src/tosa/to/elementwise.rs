//! Elementwise `graph` ops as TOSA ops.

use super::builder::Tosa;
use super::{Recipe, static_shape};
use crate::Level;
use crate::tosa::{COUNTERPARTS, broadcast_type, element_of};
use ferrolect_dialects::graph::ElementwiseKind::{self, *};
use ferrolect_dialects::graph::ElementwiseOp;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::ScalarType;

/// Computes an op from operands of equal rank.
type Formula = for<'a> fn(&Tosa<'a>, &[Value<'a>]) -> Value<'a>;

pub fn recipe<'a>(op: ElementwiseOp<'a>, level: Level) -> Result<Recipe<'a>> {
    let (result, context) = (op.output().ty(), op.context());
    ensure!(
        broadcast_type(&op.operands(), result.element()) == result,
        "its result type differs from what its operands give; run graph-infer-shapes first"
    );
    let rank = result.rank().unwrap_or_default();
    for operand in op.operands().into_iter().filter(|operand| operand.ty().rank() < Some(rank)) {
        static_shape(operand)?;
    }
    if op.kind() == Astype {
        return astype(op);
    }
    if let Some(clamp) = clamp(op) {
        return Ok(clamp);
    }
    check_domain(op)?;

    let (element, kind) = (op.element(), op.kind());
    let kind = match kind {
        BitwiseAnd if element.scalar == ScalarType::I1 => LogicalAnd,
        BitwiseOr if element.scalar == ScalarType::I1 => LogicalOr,
        BitwiseXor if element.scalar == ScalarType::I1 => LogicalXor,
        BitwiseNot if element.scalar == ScalarType::I1 => LogicalNot,
        Floor | Ceil | Trunc | Round | Nearbyint if !element.is_float() => {
            return Ok(Box::new(move |_| op.operand(0)));
        }
        _ => kind,
    };
    let counterpart = COUNTERPARTS.iter().find(|pair| pair.0 == kind).map(|pair| pair.1);
    let formula = formula(kind);
    ensure!(counterpart.is_some() || formula.is_some(), "TOSA 1.0 has no such op");
    // TOSA has most integer ops only for i32, and a cast back to fewer bits wraps.
    let widens = !element.is_float() && !takes_narrow_integers(kind);
    if widens {
        level.check_size(result.with_element(context.integer(32)))?;
    }
    Ok(Box::new(move |tosa| {
        let prepare = |operand| {
            let operand = tosa.with_rank(operand, rank);
            if widens { tosa.cast(operand, context.integer(32)) } else { operand }
        };
        let operands: Vec<_> = op.operands().into_iter().map(prepare).collect();
        let computed = match counterpart {
            Some(name) if kind.keeps_element_type() => tosa.map(name, &operands),
            Some(name) => tosa.test(name, &operands),
            None => formula.expect("one of the two exists")(tosa, &operands),
        };
        tosa.cast(computed, result.element())
    }))
}

fn takes_narrow_integers(kind: ElementwiseKind) -> bool {
    matches!(kind, BitwiseAnd | BitwiseOr | BitwiseXor | BitwiseNot | LeftShift | RightShift)
        || matches!(kind, LogicalAnd | LogicalOr | LogicalXor | LogicalNot | Where)
}

fn formula(kind: ElementwiseKind) -> Option<Formula> {
    Some(match kind {
        Multiply => |tosa, x| tosa.multiply(x[0], x[1]),
        Square => |tosa, x| tosa.multiply(x[0], x[0]),
        Less => |tosa, x| tosa.test("tosa.greater", &[x[1], x[0]]),
        LessEqual => |tosa, x| tosa.test("tosa.greater_equal", &[x[1], x[0]]),
        NotEqual => |tosa, x| tosa.differs(x[0], x[1]),
        IsNan => |tosa, x| tosa.differs(x[0], x[0]),
        Clip => |tosa, x| tosa.map("tosa.minimum", &[tosa.map("tosa.maximum", &x[..2]), x[2]]),
        Negative => |tosa, x| {
            let zero = tosa.splat(x[0].ty().element(), 1, 0);
            tosa.0.value("tosa.negate", &[x[0], zero, zero], x[0].ty())
        },
        RightShift => |tosa, x| {
            (tosa.0.op("tosa.arithmetic_right_shift").operands(x.iter().copied()))
                .attribute("round", tosa.0.context().bool_attr(false))
                .value(broadcast_type(x, x[0].ty().element()))
        },
        Relu => |tosa, x| tosa.map("tosa.maximum", &[x[0], tosa.zero_like(x[0])]),
        _ => return None,
    })
}

/// Refuses ops whose TOSA counterparts are undefined, or different, on values that can occur.
fn check_domain(op: ElementwiseOp) -> Result {
    let element = op.element();
    let width = i64::from(element.scalar.width());
    let all_rhs = |holds: &dyn Fn(i64) -> bool| {
        let constant = op.operand(1).constant().and_then(Attr::as_elements);
        constant.is_some_and(|values| {
            values.stored().into_iter().all(|bits| holds(element.scalar.sign_extend(bits)))
        })
    };
    match op.kind() {
        Divide if element.is_float() => {
            bail!("TOSA has no float division, and a product with the reciprocal rounds twice")
        }
        Divide => ensure!(
            all_rhs(&|divisor| divisor != 0 && (divisor != -1 || width < 32)),
            "TOSA leaves division by 0 and overflow undefined, and no constant divisor rules them out"
        ),
        LeftShift | RightShift => ensure!(
            all_rhs(&|amount| (0..width).contains(&amount)),
            "TOSA defines shifts only by 0 to {}, and the amount is not such a constant",
            width - 1
        ),
        Power => bail!("TOSA's pow is defined only for floats, and not for a negative base"),
        Clz => ensure!(width == 32, "TOSA counts leading zeros only in i32"),
        _ => {}
    }
    Ok(())
}

/// A `clip` between ordered constants, of a type that `tosa.clamp` takes.
fn clamp<'a>(op: ElementwiseOp<'a>) -> Option<Recipe<'a>> {
    let (x, scalar) = (op.operand(0), op.element().scalar);
    if op.kind() != Clip || scalar == ScalarType::I32 || x.ty() != op.output().ty() {
        return None;
    }
    let [low, high] = [op.operand(1).constant()?.as_bits()?, op.operand(2).constant()?.as_bits()?];
    let number = |bits| {
        if scalar.is_float() { scalar.decode(bits) } else { scalar.sign_extend(bits) as f64 }
    };
    (number(low) <= number(high)).then(|| -> Recipe<'a> {
        Box::new(move |tosa| {
            (tosa.0.op("tosa.clamp").operands([x]))
                .attribute("min_val", x.ty().element().attr_from_bits(low))
                .attribute("max_val", x.ty().element().attr_from_bits(high))
                .value(x.ty())
        })
    })
}

fn astype<'a>(op: ElementwiseOp<'a>) -> Result<Recipe<'a>> {
    use ScalarType::{BF16, F16, I1, I48};
    let (x, element, context) = (op.operand(0), op.output().ty().element(), op.context());
    let (from, to) = (op.element().scalar, element_of(op.output())?.scalar);
    ensure!(from == to || from != I48 && to != I48, "TOSA has no cast of i48");
    ensure!(
        !from.is_float() || to.is_float() || to == I1,
        "TOSA's cast rounds to the nearest integer and leaves a NaN undefined, where astype truncates"
    );
    Ok(Box::new(move |tosa| match (from, to) {
        (_, I1) if from.is_float() => tosa.differs(x, tosa.zero_like(x)),
        (I1, _) if to.is_float() => tosa.cast(tosa.cast(x, context.integer(8)), element),
        (F16, BF16) | (BF16, F16) => tosa.cast(tosa.cast(x, context.f32()), element),
        _ => tosa.cast(x, element),
    }))
}
