//! Legalization: from `dims`, `graph` and `image` to linalg on tensors.
//!
//! Each pass converts one dialect. All of them make integers signless and shapes `tensor<Nxi64>`,
//! so once the last has run, only upstream dialects remain.

mod body;
mod dims;
mod graph;
mod image;
mod kernel;
mod legalizer;
mod map;
mod nests;
mod ops;
mod site;
pub(crate) mod tuples;
mod view;

pub use dims::ConvertDims;
pub use graph::{ConvertGraph, Legalization};
pub use image::ConvertImage;
pub use legalizer::Legalizer;

use crate::emit::{Emit, functions, signature};
use ferrolect_dialects::Element;
use ferrolect_dialects::dims::ShapeType;
use ferrolect_framework::conversion::{Conversion, Converter};
use ferrolect_framework::ir::Signedness;
use ferrolect_framework::prelude::*;

/// The argument or result attribute that says that a signless tensor holds unsigned integers.
pub const UNSIGNED: &str = "graph.unsigned";

const DIALECTS: &[&str] =
    &["arith", "bufferization", "cf", "func", "linalg", "math", "memref", "scf", "tensor"];

fn convert_type(r#type: Type<'_>) -> Type<'_> {
    let context = r#type.context();
    if let Some(shape) = ShapeType::cast(r#type) {
        return context.integer(64).tensor(&[Some(shape.length())]);
    }
    match Element::of(r#type) {
        Some(element) if is_unsigned(r#type) => r#type.with_element(element.signless(context)),
        _ => r#type,
    }
}

fn is_unsigned(r#type: Type) -> bool {
    matches!(r#type.element().as_integer(), Some((_, Signedness::Unsigned)))
}

/// Converts the ops of `dialect` with the patterns that `populate` adds.
fn convert<'a, 'p>(
    module: Op<'a>,
    rewriter: &Rewriter<'a>,
    dialect: &'static str,
    populate: impl FnOnce(Conversion<'a, 'p>) -> Conversion<'a, 'p>,
) -> Result {
    tuples::flatten(module, rewriter)?;
    for function in functions(module) {
        record_unsigned(function, rewriter);
    }
    let is_unsigned_constant = |op: Op| {
        op.name() == "arith.constant" && convert_type(op.result(0).ty()) != op.result(0).ty()
    };
    let conversion = Conversion::new(move |op| op.dialect() == dialect || is_unsigned_constant(op))
        .types(convert_type)
        .structural(|op| {
            matches!(op.dialect(), "func" | "scf" | "cf" | "tensor") || op.name() == "arith.select"
        })
        // Constants and shapes that were inlined into their users are left behind unused.
        .disposable(|op| matches!(op.dialect(), "arith" | "tensor"))
        .pattern_by_name(&["arith.constant"], convert_constant);
    populate(conversion).apply(module, rewriter)
}

fn convert_constant<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Vec<Value<'a>>> {
    let r#type = converter.convert_type(op.result(0).ty());
    let mut value = op.attribute("value").ok_or("has no value")?;
    if value.value_type() != Some(r#type) {
        let dense = || Some(value.as_elements()?.with_type(r#type).into());
        value = (value.resource_as(r#type).or_else(dense))
            .ok_or("must be written as dense<…> or dense_resource<…> to be made signless")?;
    }
    Ok(vec![converter.op("arith.constant").attribute("value", value).value(r#type)])
}

fn record_unsigned<'a>(function: Op<'a>, rewriter: &Rewriter<'a>) {
    let context = function.context();
    let (inputs, results) = signature(function);
    for (types, name) in [(inputs, "arg_attrs"), (results, "res_attrs")] {
        if !types.iter().copied().any(is_unsigned) {
            continue;
        }
        let old = function.attribute(name).and_then(Attr::as_array).unwrap_or_default();
        let dictionaries = types.into_iter().enumerate().map(|(index, r#type)| {
            let mut entries = old
                .get(index)
                .and_then(|dictionary| dictionary.as_dictionary())
                .unwrap_or_default();
            if is_unsigned(r#type) && entries.iter().all(|entry| entry.0 != UNSIGNED) {
                entries.push((UNSIGNED, context.unit_attr()));
            }
            context.dictionary_attr(&entries)
        });
        rewriter.set_attribute(
            function,
            name,
            context.array_attr(&dictionaries.collect::<Vec<_>>()),
        );
    }
}

/// A computed tensor as the one result of `op`, whose type may be less static.
fn as_result<'a>(op: Op<'a>, computed: Value<'a>, converter: &Converter<'a, '_>) -> Vec<Value<'a>> {
    vec![converter.cast_shape(computed, converter.convert_type(op.result(0).ty()))]
}
