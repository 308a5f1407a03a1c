//! Conversions from and to upstream's `tosa` dialect.

mod from;
mod to;

pub use from::ConvertFromTosa;
pub use to::ConvertToTosa;

use ferrolect_dialects::Element;
use ferrolect_dialects::graph::ElementwiseKind;
use ferrolect_framework::pass::register;
use ferrolect_framework::prelude::*;

/// Ops that take the same operands and give the same values, wherever TOSA defines them.
const COUNTERPARTS: &[(ElementwiseKind, &str)] = {
    use ElementwiseKind::*;
    &[
        (Abs, "tosa.abs"),
        (Add, "tosa.add"),
        (BitwiseAnd, "tosa.bitwise_and"),
        (BitwiseNot, "tosa.bitwise_not"),
        (BitwiseOr, "tosa.bitwise_or"),
        (BitwiseXor, "tosa.bitwise_xor"),
        (Ceil, "tosa.ceil"),
        (Clz, "tosa.clz"),
        (Cos, "tosa.cos"),
        (Divide, "tosa.intdiv"),
        (Equal, "tosa.equal"),
        (Erf, "tosa.erf"),
        (Exp, "tosa.exp"),
        (Floor, "tosa.floor"),
        (Greater, "tosa.greater"),
        (GreaterEqual, "tosa.greater_equal"),
        (LeftShift, "tosa.logical_left_shift"),
        (Log, "tosa.log"),
        (LogicalAnd, "tosa.logical_and"),
        (LogicalNot, "tosa.logical_not"),
        (LogicalOr, "tosa.logical_or"),
        (LogicalXor, "tosa.logical_xor"),
        (Maximum, "tosa.maximum"),
        (Minimum, "tosa.minimum"),
        (Power, "tosa.pow"),
        (Reciprocal, "tosa.reciprocal"),
        (Rsqrt, "tosa.rsqrt"),
        (Sigmoid, "tosa.sigmoid"),
        (Sin, "tosa.sin"),
        (Subtract, "tosa.sub"),
        (Tanh, "tosa.tanh"),
        (Where, "tosa.select"),
    ]
};

pub(crate) fn register_passes() {
    register(ConvertFromTosa);
    register(ConvertToTosa::default());
}

/// The module attribute that tells upstream's passes which TOSA is meant.
const TARGET: &str = "tosa.target_env";

fn element_of(tensor: Value) -> Result<Element> {
    let element = tensor.ty().element();
    Element::of(element)
        .ok_or_else(|| format!("has elements of {element}, which graph lacks").into())
}

/// A tensor of `element` in the shape that `operands` broadcast to.
fn broadcast_type<'a>(operands: &[Value<'a>], element: Type<'a>) -> Type<'a> {
    let shape = ferrolect_dialects::graph::broadcast::infer(operands).ok().flatten();
    shape.map_or_else(|| element.unranked_tensor(), |shape| element.tensor(&shape))
}
