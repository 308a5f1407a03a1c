//! TOSA's shape ops, and the ops that take shapes.

use super::elementwise::Steps;
use super::{NO_COUNTERPART, constant_integer, has_case};
use ferrolect_dialects::dims::{ArithmeticKind, ConstOp, ShapeType, known_entries};
use ferrolect_dialects::graph::{ConstantOp, ElementwiseKind, ReshapeOp};
use ferrolect_dialects::image::{ResizeMode, ResizeOp};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;

/// One entry of a shape that is being put together.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Known(i64),
    Of(Value<'a>, usize),
}

fn shape_type<'a>(builder: &Builder<'a>, length: usize) -> Type<'a> {
    ShapeType::new(builder.context(), length as i64).into()
}

fn entries(shape: Value<'_>) -> Vec<Entry<'_>> {
    let entry = |(index, known): (_, Extent)| known.map_or(Entry::Of(shape, index), Entry::Known);
    known_entries(shape).into_iter().enumerate().map(entry).collect()
}

fn extents<'a>(builder: &Builder<'a>, tensor: Value<'a>, rank: usize) -> Vec<Entry<'a>> {
    match tensor.ty().static_shape() {
        Some(shape) => shape.into_iter().map(Entry::Known).collect(),
        None => entries(builder.value("dims.of", &[tensor], shape_type(builder, rank))),
    }
}

fn known(entries: &[Entry]) -> Option<Vec<i64>> {
    entries.iter().map(|&entry| if let Entry::Known(n) = entry { Some(n) } else { None }).collect()
}

fn assemble<'a>(builder: &Builder<'a>, entries: &[Entry<'a>]) -> Value<'a> {
    if let Some(values) = known(entries) {
        return ConstOp::build(builder, &values).shape();
    }
    let integer = |value: usize| builder.context().integer(64).integer_attr(value as i64);
    let part = |&entry: &Entry<'a>| match entry {
        Entry::Known(_) => assemble(builder, &[entry]),
        Entry::Of(shape, index) => (builder.op("dims.slice").operands([shape]))
            .attribute("start", integer(index))
            .attribute("end", integer(index + 1))
            .value(shape_type(builder, 1)),
    };
    match entries.iter().map(part).collect::<Vec<_>>()[..] {
        [only] => only,
        ref parts => builder.value("dims.concat", parts, shape_type(builder, parts.len())),
    }
}

/// `tosa.dim`.
pub fn dimension<'a>(op: Op<'a>, builder: &Builder<'a>) -> Result<Value<'a>> {
    // An unranked argument that was given a shape reaches its users through a cast.
    let tensor = op.operand(0).defined_by("tensor.cast").map(|cast| cast.operand(0));
    let tensor = tensor.filter(|_| op.operand(0).ty().rank().is_none()).unwrap_or(op.operand(0));
    let rank =
        tensor.ty().rank().ok_or("cannot be converted while its operand's rank is unknown")?;
    let axis = op.attribute("axis").and_then(Attr::as_integer).ok_or("has no axis")?;
    ensure!((0..rank as i64).contains(&axis), "asks for axis {axis} of {}", tensor.ty());
    Ok(assemble(builder, &[extents(builder, tensor, rank)[axis as usize]]))
}

/// The ops whose names end in `_shape`.
pub fn compute<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
    let operands: Vec<_> = op.operands().into_iter().map(|x| converter.convert(x)).collect();
    let result = converter.convert_type(op.result(0).ty());
    ensure!(ShapeType::cast(result).is_some(), "gives {result}, which is too long for dims");
    let name = match op.name() {
        "tosa.add_shape" => ArithmeticKind::Add.name(),
        "tosa.sub_shape" => ArithmeticKind::Subtract.name(),
        "tosa.mul_shape" => ArithmeticKind::Multiply.name(),
        "tosa.div_floor_shape" => ArithmeticKind::FloorDivide.name(),
        "tosa.div_ceil_shape" => ArithmeticKind::CeilDivide.name(),
        "tosa.mod_shape" => ArithmeticKind::FloorMod.name(),
        "tosa.min_shape" => ArithmeticKind::Minimum.name(),
        "tosa.max_shape" => ArithmeticKind::Maximum.name(),
        "tosa.concat_shape" => "dims.concat",
        "tosa.const_shape" => {
            let values = op.attribute("values").and_then(Attr::as_elements);
            let values = values.ok_or("must be written as dense<…>")?.stored().into_iter().cycle();
            let length = ShapeType::cast(result).map_or(0, |shape| shape.length() as usize);
            let values: Vec<_> = values.take(length).map(|bits| bits as i64).collect();
            return Ok(ConstOp::build(converter, &values).shape());
        }
        "tosa.slice_shape" => {
            let start = constant_integer(operands[1], "start")?;
            let end = start + constant_integer(operands[2], "size")?;
            let integer = |value| op.context().integer(64).integer_attr(value);
            let slice = converter.op("dims.slice").operands([operands[0]]);
            return Ok(slice
                .attribute("start", integer(start))
                .attribute("end", integer(end))
                .value(result));
        }
        name => return power_of_two(name, &operands, converter),
    };
    Ok(converter.value(name, &operands, result))
}

/// Powers and logarithms of two, which `dims` leaves to `graph`.
fn power_of_two<'a>(
    name: &str,
    operands: &[Value<'a>],
    builder: &Builder<'a>,
) -> Result<Value<'a>> {
    use ElementwiseKind::{Clz, LeftShift, Subtract};
    let &[shape] = operands else { bail!("{NO_COUNTERPART}") };
    let length = ferrolect_dialects::dims::length(shape)? as i64;
    let result = builder.context().integer(64).tensor(&[Some(length)]);
    let (steps, x) =
        (Steps { builder: *builder, result }, builder.value("dims.to_tensor", &[shape], result));
    let bits_below = |top, x| steps.last(Subtract, &[steps.scalar(x, top), steps.step(Clz, &[x])]);
    let computed = match name {
        "tosa.exp2_shape" => steps.last(LeftShift, &[steps.scalar(x, 1), x]),
        "tosa.log2_floor_shape" => bits_below(63, x),
        "tosa.log2_ceil_shape" => bits_below(64, steps.step(Subtract, &[x, steps.scalar(x, 1)])),
        _ => bail!("{NO_COUNTERPART}"),
    };
    Ok(builder.value("dims.from_tensor", &[computed], shape.ty()))
}

/// `tosa.reshape`. That of a constant is one too, since a shift or a zero point has to be.
pub fn reshape<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Value<'a> {
    let (input, result) = (op.operand(0), op.result(0).ty());
    match input.constant().and_then(Attr::as_elements) {
        Some(values) if result.element_count() == input.ty().element_count() => {
            ConstantOp::build(converter, result, values.with_type(result).into()).output()
        }
        _ => ReshapeOp::build(converter, result, input, converter.convert(op.operand(1))).output(),
    }
}

/// `tosa.resize`. Upstream lets an input extent of 1 give any output extent, whatever the scale.
pub fn resize<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
    let (input, result) = (op.operand(0), op.result(0).ty());
    let shapes = [1, 2, 3].map(|index| converter.convert(op.operand(index)));
    let mode =
        if has_case(op, "mode", "BILINEAR") { ResizeMode::Bilinear } else { ResizeMode::Nearest };
    let build = |r#type, [scale, offset, border]: [Value<'a>; 3]| {
        ResizeOp::build(converter, r#type, input, scale, offset, border, mode).output()
    };
    let Some((from, to)) = input.ty().shape().zip(result.shape()) else {
        return Ok(build(result, shapes));
    };

    let [mut scale, mut offset, mut border] = shapes.map(entries);
    let mut resized = to.clone();
    let mut is_changed = false;
    for axis in 0..2 {
        let (Some(1), Some(extent)) = (from[1 + axis], to[1 + axis]) else { continue };
        let follows_formula = known(&[scale[2 * axis + 1], offset[axis], border[axis]])
            .is_some_and(|known| {
                let [d, offset, border] = [0, 1, 2].map(|index| i128::from(known[index]));
                border - offset == i128::from(extent - 1) * d
            });
        if !follows_formula {
            // A scale of n/n keeps the gain of an integer resize.
            scale[2 * axis + 1] = scale[2 * axis];
            (offset[axis], border[axis]) = (Entry::Known(0), Entry::Known(0));
            (resized[1 + axis], is_changed) = (Some(1), true);
        }
    }
    if !is_changed {
        return Ok(build(result, shapes));
    }
    let shapes = [scale, offset, border].map(|entries| assemble(converter, &entries));
    let small = build(result.element().tensor(&resized), shapes);
    if resized == to {
        return Ok(small);
    }
    let target = extents(converter, small, 4).into_iter().zip(to);
    let target: Vec<_> = target.map(|(own, declared)| declared.map_or(own, Entry::Known)).collect();
    Ok(converter.value("graph.broadcast_to", &[small, assemble(converter, &target)], result))
}
