//! `convert-from-tosa`.

mod elementwise;
mod shapes;

use super::{TARGET, element_of};
use ferrolect_dialects::dims::ShapeType;
use ferrolect_dialects::graph::{ConstantOp, PermuteDimsOp, TileOp};
use ferrolect_framework::conversion::{Conversion, Converter};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;

/// Turns TOSA's resize, shape ops, constants and elementwise ops into `image`, `dims` and `graph`.
#[derive(Clone, Default)]
pub struct ConvertFromTosa;

impl Pass for ConvertFromTosa {
    const NAME: &str = "convert-from-tosa";
    const SUMMARY: &str = "Convert tosa ops to dims, graph and image ops";
    const DIALECTS: &[&str] = &["dims", "graph", "image", "tensor"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        rewriter.remove_attribute(module, TARGET);
        let is_tosa = |op: Op| op.dialect() == "tosa";
        let names: FxHashSet<_> =
            module.descendants().into_iter().filter(|&op| is_tosa(op)).map(Op::name).collect();
        if names.is_empty() {
            return Ok(());
        }
        Conversion::new(is_tosa)
            .types(convert_type)
            .structural(|op| matches!(op.dialect(), "func" | "scf" | "cf"))
            .pattern_by_name(&Vec::from_iter(names), |op, converter| {
                Ok(vec![convert(op, converter)?])
            })
            .apply(module, rewriter)?;
        for op in module.descendants().into_iter().rev() {
            if op.is_constant() && op.is_trivially_dead() {
                rewriter.erase(op);
            }
        }
        // Our verifiers refuse much that upstream's let through, and later passes rely on them.
        module.verify()
    }
}

fn convert_type(r#type: Type<'_>) -> Type<'_> {
    let length =
        || r#type.to_string().strip_prefix("!tosa.shape<")?.strip_suffix('>')?.parse().ok();
    let length = length().filter(|&length| length <= ferrolect_dialects::dims::MAX_LENGTH);
    length.map_or(r#type, |length| ShapeType::new(r#type.context(), length).into())
}

fn convert<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
    for value in op.operands().into_iter().chain(op.results()) {
        if value.ty().is_tensor() {
            element_of(value)?;
        }
    }
    match op.name() {
        "tosa.const" => {
            let values = op.attribute("values").ok_or("has no values")?;
            Ok(ConstantOp::build(converter, op.result(0).ty(), values).output())
        }
        "tosa.resize" => shapes::resize(op, converter),
        "tosa.reshape" => Ok(shapes::reshape(op, converter)),
        "tosa.tile" => {
            let repeats = converter.convert(op.operand(1));
            Ok(TileOp::build(converter, op.result(0).ty(), op.operand(0), repeats).output())
        }
        "tosa.transpose" => {
            let axes =
                op.attribute("perms").and_then(Attr::as_segment_sizes).ok_or("has no perms")?;
            let axes: Vec<_> = axes.into_iter().map(|axis| axis as i64).collect();
            Ok(PermuteDimsOp::build(converter, op.result(0).ty(), op.operand(0), Some(&axes))
                .output())
        }
        "tosa.dim" => shapes::dimension(op, converter),
        name if name.ends_with("_shape") => shapes::compute(op, converter),
        _ => elementwise::convert(op, converter),
    }
}

/// The value of an operand that holds one constant integer, such as a shift or a zero point.
fn constant_integer(operand: Value, role: &str) -> Result<i64> {
    let bits = operand.constant().and_then(Attr::as_bits);
    let bits = bits.ok_or_else(|| format!("can be converted only with a constant {role}"))?;
    let element = element_of(operand)?;
    Ok(if element.unsigned { bits as i64 } else { element.scalar.sign_extend(bits) })
}

/// Whether an attribute of one of TOSA's enums has the case `name`.
fn has_case(op: Op, attribute: &str, name: &str) -> bool {
    op.attribute(attribute).is_some_and(|case| case.to_string().ends_with(&format!("<{name}>")))
}

const NO_COUNTERPART: &str = "has no counterpart in dims, graph or image";
