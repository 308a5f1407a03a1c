//! Constants as global buffers.

use super::CONSTANT;
use ferrolect_framework::prelude::*;

/// A private `memref.global` that is aligned to a cache line.
pub fn declare<'a>(module: &Builder<'a>, name: &str, r#type: Type<'a>, value: Attr<'a>) -> Op<'a> {
    let context = module.context();
    (module.op("memref.global").attribute("sym_name", context.string_attr(name)))
        .attribute("sym_visibility", context.string_attr("private"))
        .attribute("type", r#type)
        .attribute("initial_value", value)
        .attribute("constant", context.unit_attr())
        .attribute("alignment", context.integer(64).integer_attr(64))
        .build()
}

/// The buffer of what [`declare`] built.
pub fn get<'a>(builder: &Builder<'a>, global: Op<'a>) -> Value<'a> {
    let declared = global.symbol_name().zip(global.attribute("type").and_then(Attr::as_type));
    let (name, r#type) = declared.expect("a global has a name and a type");
    (builder.op("memref.get_global").attribute("name", builder.context().symbol_attr(name)))
        .attribute(CONSTANT, builder.context().unit_attr())
        .value(r#type)
}
