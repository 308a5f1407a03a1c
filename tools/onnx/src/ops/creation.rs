//! Ops that make a tensor from attributes, shapes or a few numbers.

use super::prelude::*;
use crate::build::resolve_axis;

pub const OPERATORS: &[Operator] = &[
    single("Constant", constant).since(1).takes(&[
        "value",
        "value_float",
        "value_floats",
        "value_int",
        "value_ints",
    ]),
    single("ConstantOfShape", constant_of_shape).takes(&["value"]),
    single("EyeLike", eye_like).takes(&["dtype=TYPE", "k"]),
    single("OneHot", one_hot).takes(&["axis"]),
    single("Range", range).takes(&["stash_type=TYPE"]),
    single("Shape", shape).takes(&["start", "end"]),
    single("Size", |node| node.graph.integer(node.input(0)?.count())),
    single("Trilu", trilu).takes(&["upper"]),
];

fn constant<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let graph = node.graph;
    (node.tensor("value").transpose())
        .or_else(|| node.float("value_float").map(|number| graph.scalar(F32, number)))
        .or_else(|| node.floats("value_floats").map(|numbers| graph.vector(F32, &numbers)))
        .or_else(|| node.int("value_int").map(|number| graph.integer(number.into())))
        .or_else(|| node.ints("value_ints").map(|numbers| graph.list(&known(numbers))))
        .unwrap_or_else(|| Err(missing("value")))
}

fn constant_of_shape<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let value = node.tensor("value")?.map_or_else(|| node.graph.scalar(F32, 0.0), Ok)?;
    value.reshape(&[])?.broadcast_to(&node.input(0)?.dims()?)
}

/// How far above the main diagonal each element of the last two dimensions lies.
fn diagonals(x: Tensor<'_>) -> Result<Tensor<'_>> {
    let rank = x.shape_from_rank(2)?.len();
    x.indices_along(rank - 1)?.sub(x.indices_along(rank - 2)?)
}

fn eye_like<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    x.extents::<2>()?;
    let is_on = diagonals(x)?.eq(Dim::Known(node.int("k").unwrap_or(0)))?;
    is_on.cast(node.element("dtype")?.unwrap_or(x.element()))
}

fn trilu<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let k = node.optional(1).map_or_else(|| node.graph.scalar(I64, 0.0), |k| k.reshape(&[]))?;
    let side = if node.flag_on("upper") { Kind::GreaterEqual } else { Kind::LessEqual };
    diagonals(x)?.zip(side, k)?.select(x, 0.0)
}

fn one_hot<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [indices, depth, values] = node.inputs()?;
    let (rank, depth) = (indices.rank() + 1, depth.dim()?);
    let axis = resolve_axis(node.int("axis").unwrap_or(-1), rank)?;
    let mut indices = indices.cast(I64)?.unsqueeze(&[axis])?;
    if node.opset >= 11 {
        indices = indices.lt(0.0)?.select(indices.add(depth)?, indices)?;
    }
    let values = values.with_shape(&[2.into()])?;
    let is_hot = indices.eq(node.graph.arange(depth)?.along(axis, rank)?)?;
    is_hot.select(values.at(0, 1)?, values.at(0, 0)?)
}

fn range<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let element = node.input(0)?.element();
    let is_narrow = element.is_float() && element.scalar.width() == 16;
    let working = if is_narrow { node.element("stash_type")?.unwrap_or(F32) } else { element };
    let [start, limit, delta] = node.inputs()?.map(|input| input.reshape(&[])?.cast(working));
    let (start, limit, delta) = (start?, limit?, delta?);
    ensure!(delta.held() != Some(vec![0]), "its step is 0");
    let length = if element.is_float() {
        limit.sub(start)?.cast(F64)?.div(delta.cast(F64)?)?.map(Kind::Ceil)?.dim()?
    } else {
        -((start.dim()? - limit.dim()?) / delta.dim()?)
    };
    node.graph.arange(length.max(0))?.cast(working)?.mul(delta)?.add(start)?.cast(element)
}

fn shape<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let shape = node.input(0)?.shape();
    let rank = shape.len() as i64;
    let [start, end] = [node.int("start").unwrap_or(0), node.int("end").unwrap_or(rank)]
        .map(|index| if index < 0 { index + rank } else { index }.clamp(0, rank) as usize);
    node.graph.list(&shape[start..end.max(start)])
}
