//! Algebraic identities that keep every value exact, NaNs, infinities and signed zeros included.

use super::elementwise::element_of;
use super::{ElementwiseKind, ElementwiseOp, constant};
use crate::Element;
use crate::folding::Known;
use ferrolect_framework::prelude::*;

enum Simpler<'a> {
    Value(Value<'a>),
    Splat(u64),
}

pub fn simplify<'a>(op: ElementwiseOp<'a>, constants: Known<'a>) -> Option<Folded<'a>> {
    let r#type = op.output().ty();
    match identity(op, constants)? {
        Simpler::Value(value) => {
            let decides_shape = op.operands().into_iter().all(|other| {
                other == value || op.operand_count() == 1 || fits_into(other.ty(), r#type)
            });
            (value.ty() == r#type && decides_shape).then_some(value.into())
        }
        Simpler::Splat(bits) => {
            let is_static = r#type.static_shape().is_some()
                && op.operands().iter().all(|operand| fits_into(operand.ty(), r#type));
            is_static.then(|| constant::folded(r#type, &[bits]))
        }
    }
}

/// Whether `operand` broadcasts to `result` whatever the dynamic extents turn out to be.
fn fits_into(operand: Type, result: Type) -> bool {
    let Some(own) = operand.static_shape() else { return false };
    let shape = result.shape().unwrap_or_default();
    own.len() <= shape.len()
        && own
            .into_iter()
            .rev()
            .zip(shape.into_iter().rev())
            .all(|(own, extent)| own == 1 || Some(own) == extent)
}

fn identity<'a>(op: ElementwiseOp<'a>, constants: Known<'a>) -> Option<Simpler<'a>> {
    use ElementwiseKind::*;
    use Simpler::{Splat, Value};
    let (kind, element) = (op.kind(), op.element());
    let (is_float, scalar) = (element.is_float(), element.scalar);
    let splat = |operand| constants.get(operand)?.as_elements()?.splat();
    let is = |operand, number: f64| {
        splat(operand)
            == Some(if is_float {
                scalar.encode(number)
            } else {
                number as i64 as u64 & scalar.mask()
            })
    };
    match op.operands()[..] {
        [x] => {
            let inner = x.definer().and_then(Op::cast::<ElementwiseOp>);
            let after = |kinds: &[ElementwiseKind]| {
                inner.is_some_and(|inner| kinds.contains(&inner.kind()))
            };
            let roundings = [Floor, Ceil, Trunc, Round, Nearbyint];
            match kind {
                Astype if element == element_of(op.output()) => Some(Value(x)),
                Astype if after(&[Astype]) && holds_exactly(element, inner?.element()) => {
                    Some(Value(inner?.operand(0)))
                }
                Negative | BitwiseNot | LogicalNot if after(&[kind]) => {
                    Some(Value(inner?.operand(0)))
                }
                Abs if element.unsigned || after(&[Abs]) => Some(Value(x)),
                Sign if after(&[Sign]) => Some(Value(x)),
                _ if roundings.contains(&kind) && (!is_float || after(&roundings)) => {
                    Some(Value(x))
                }
                IsNan | IsInf | IsFinite if !is_float => Some(Splat((kind == IsFinite).into())),
                _ => None,
            }
        }
        [a, b] => {
            let with = |number| if is(b, number) { Some(a) } else { is(a, number).then_some(b) };
            match kind {
                // For floats only -0 is neutral in a sum, and only +0 in a difference.
                Add => with(-0.0).map(Value),
                Subtract if is(b, 0.0) => Some(Value(a)),
                Subtract | BitwiseXor | LogicalXor if a == b && !is_float => Some(Splat(0)),
                Multiply | BitwiseAnd | LogicalAnd if !is_float && with(0.0).is_some() => {
                    Some(Splat(0))
                }
                Multiply => with(1.0).map(Value),
                Divide | Power if is(b, 1.0) => Some(Value(a)),
                FloorDivide if !is_float && is(b, 1.0) => Some(Value(a)),
                LeftShift | RightShift if is(b, 0.0) => Some(Value(a)),
                Maximum | Minimum | BitwiseAnd | BitwiseOr | LogicalAnd | LogicalOr if a == b => {
                    Some(Value(a))
                }
                BitwiseAnd | LogicalAnd => with(-1.0).map(Value),
                BitwiseOr | BitwiseXor | LogicalOr | LogicalXor => with(0.0).map(Value),
                _ => None,
            }
        }
        [condition, a, b] if kind == Where => match splat(condition) {
            Some(holds) => Some(Value(if holds == 0 { b } else { a })),
            None => (a == b).then_some(Value(a)),
        },
        _ => None,
    }
}

/// Whether every value of `narrow` survives a round trip through `wide`.
fn holds_exactly(wide: Element, narrow: Element) -> bool {
    let (wide_bits, narrow_bits) = (wide.scalar.width(), narrow.scalar.width());
    match (wide.is_float(), narrow.is_float()) {
        (true, true) => wide_bits > narrow_bits,
        (true, false) => wide.scalar.fraction_bits() + 1 >= narrow_bits,
        (false, false) => wide_bits >= narrow_bits,
        (false, true) => false,
    }
}
