//! How elements lie in memory: `i1` as a byte and `i48` as an `i64`, so that vectors can load them.

use crate::emit::Emit;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;

/// The type that holds `element` in a buffer.
pub fn storage_type(element: Type<'_>) -> Type<'_> {
    match element.as_integer() {
        Some((bits, _)) if bits < 8 || !bits.is_power_of_two() => {
            element.context().integer(bits.next_power_of_two().max(8))
        }
        _ => element,
    }
}

/// A scalar or a vector as it is stored.
pub fn to_storage<'a>(builder: &Builder<'a>, value: Value<'a>) -> Value<'a> {
    let (element, stored) = (value.ty().element(), storage_type(value.ty().element()));
    let extend = if element.bits() == Some(1) { "arith.extui" } else { "arith.extsi" };
    if stored == element {
        value
    } else {
        builder.value(extend, &[value], value.ty().with_element(stored))
    }
}

/// A stored scalar or vector as `element`. Any byte but 0 is true.
pub fn from_storage<'a>(builder: &Builder<'a>, stored: Value<'a>, element: Type<'a>) -> Value<'a> {
    match element.bits() {
        _ if stored.ty().element() == element => stored,
        Some(1) => builder.compare(IntPredicate::Ne, stored, builder.constant(stored.ty(), 0)),
        _ => builder.resize_integer(stored, element),
    }
}
