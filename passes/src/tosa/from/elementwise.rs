//! TOSA's elementwise ops, and its matmul, as `graph` ops.

use super::{NO_COUNTERPART, constant_integer, has_case};
use crate::emit::Emit;
use crate::tosa::{COUNTERPARTS, broadcast_type, element_of};
use ferrolect_dialects::graph::ConstantOp;
use ferrolect_dialects::graph::ElementwiseKind::{self, *};
use ferrolect_framework::prelude::*;

/// Builds the `graph` ops that stand for one TOSA op.
pub struct Steps<'a> {
    pub builder: Builder<'a>,
    /// The type that the last of them has.
    pub result: Type<'a>,
}

impl<'a> Steps<'a> {
    pub fn last(&self, kind: ElementwiseKind, operands: &[Value<'a>]) -> Value<'a> {
        self.builder.value(kind.name(), operands, self.result)
    }

    pub fn step(&self, kind: ElementwiseKind, operands: &[Value<'a>]) -> Value<'a> {
        let element = match kind.keeps_element_type() {
            true => operands[operands.len() - 1].ty().element(),
            false => self.builder.context().integer(1),
        };
        self.builder.value(kind.name(), operands, broadcast_type(operands, element))
    }

    fn astype(&self, x: Value<'a>, element: Type<'a>) -> Value<'a> {
        let r#type = x.ty().with_element(element);
        if r#type == x.ty() { x } else { self.builder.value(Astype.name(), &[x], r#type) }
    }

    /// A constant of rank 0 with the element type of `like`.
    pub fn scalar(&self, like: Value<'a>, bits: i64) -> Value<'a> {
        let r#type = like.ty().element().tensor(&[]);
        ConstantOp::build(&self.builder, r#type, r#type.attr_from_bits(bits as u64)).output()
    }
}

pub fn convert<'a>(op: Op<'a>, builder: &Builder<'a>) -> Result<Value<'a>> {
    let (operands, context) = (op.operands(), op.context());
    let (&[x, ..], &[result]) = (&operands[..], &op.results()[..]) else {
        bail!("{NO_COUNTERPART}")
    };
    let steps = Steps { builder: *builder, result: result.ty() };
    let element = element_of(x)?;
    let ignores_nan = element.is_float() && has_case(op, "nan_mode", "IGNORE");
    let counterpart = COUNTERPARTS.iter().find(|pair| pair.1 == op.name()).map(|pair| pair.0);
    Ok(match (op.name(), counterpart) {
        (_, Some(kind)) if ignores_nan => {
            let or_else = |a, b| steps.step(Where, &[steps.step(IsNan, &[a]), b, a]);
            steps.last(kind, &[or_else(x, operands[1]), or_else(operands[1], x)])
        }
        (_, Some(kind)) => steps.last(kind, &operands),
        ("tosa.identity", _) => builder.cast_shape(x, result.ty()),
        ("tosa.cast", _) => {
            let to = element_of(result)?;
            let rounds = element.is_float() && !to.is_float() && to.scalar.width() > 1;
            steps.last(Astype, &[if rounds { steps.step(Round, &[x]) } else { x }])
        }
        ("tosa.clamp", _) => {
            let limit = |name| -> Result<_> {
                let bits = op.attribute(name).and_then(Attr::as_bits).ok_or("lacks a limit")?;
                Ok(steps.scalar(x, bits as i64))
            };
            let (low, high) = (limit("min_val")?, limit("max_val")?);
            let x =
                if ignores_nan { steps.step(Where, &[steps.step(IsNan, &[x]), low, x]) } else { x };
            steps.last(Clip, &[x, low, high])
        }
        ("tosa.mul", _) => {
            multiply(&steps, [x, operands[1]], constant_integer(operands[2], "shift")?)
        }
        ("tosa.negate", _) if element.is_float() || element.scalar.width() == 64 => {
            steps.last(Negative, &[x])
        }
        ("tosa.negate", _) => {
            let [from, to] = [1, 2].map(|index| constant_integer(operands[index], "zero point"));
            let wide =
                steps.astype(x, context.integer(if element.scalar.width() < 32 { 32 } else { 64 }));
            let negated = steps.step(Subtract, &[steps.scalar(wide, from? + to?), wide]);
            let limits = <[_; 2]>::from(element.range()).map(|end| steps.scalar(wide, end as i64));
            steps.last(Astype, &[steps.step(Clip, &[negated, limits[0], limits[1]])])
        }
        ("tosa.matmul", _) => {
            let factor = |index: usize| -> Result<_> {
                let wide = steps.astype(operands[index], result.ty().element());
                // Only i8 may have a zero point other than 0.
                if element.scalar.width() > 8 {
                    return Ok(wide);
                }
                let zero_point = constant_integer(operands[2 + index], "zero point")?;
                Ok(steps.step(Subtract, &[wide, steps.scalar(wide, zero_point)]))
            };
            builder.value("graph.matmul", &[factor(0)?, factor(1)?], result.ty())
        }
        ("tosa.logical_right_shift", _) => {
            let unsigned = context.unsigned(element.scalar.width());
            let operands = [x, operands[1]].map(|operand| steps.astype(operand, unsigned));
            steps.last(Astype, &[steps.step(RightShift, &operands)])
        }
        ("tosa.arithmetic_right_shift", _) => {
            if op.attribute("round").and_then(Attr::as_bool) != Some(true) {
                return Ok(steps.last(RightShift, &operands));
            }
            // The last bit that is shifted out, which is 0 for an amount of 0.
            let one = steps.scalar(x, 1);
            let lost = steps.step(RightShift, &[steps.step(LeftShift, &[x, one]), operands[1]]);
            let carry = steps.step(BitwiseAnd, &[lost, one]);
            steps.last(Add, &[steps.step(RightShift, &operands), carry])
        }
        _ => bail!("{NO_COUNTERPART}"),
    })
}

/// A product in the result's type, which may be wider, or a rounded and shifted 64-bit one.
fn multiply<'a>(steps: &Steps<'a>, factors: [Value<'a>; 2], shift: i64) -> Value<'a> {
    if shift == 0 {
        return steps.last(Multiply, &factors.map(|x| steps.astype(x, steps.result.element())));
    }
    let wide = steps.result.context().integer(64);
    let product = steps.step(Multiply, &factors.map(|x| steps.astype(x, wide)));
    let half = steps.scalar(product, 1 << (shift - 1).clamp(0, 62));
    let rounded = steps.step(Add, &[product, half]);
    steps.last(Astype, &[steps.step(RightShift, &[rounded, steps.scalar(product, shift)])])
}
