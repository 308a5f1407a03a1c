//! Linear quantization to and from integers of 8 and 16 bits.

use super::convolution::{CONVOLUTION, biased, convolve};
use super::prelude::*;
use crate::element::U8;

pub const OPERATORS: &[Operator] = &[
    single("ConvInteger", |node| integer_convolution(node, [0, 2], [1, 3])).takes(CONVOLUTION),
    single("DequantizeLinear", dequantize).takes(&["axis", "block_size", "output_dtype=TYPE"]),
    several("DynamicQuantizeLinear", quantize_dynamically),
    single("MatMulInteger", |node| integer_product(node, [0, 2], [1, 3])),
    single("QLinearConv", quantized_convolution).takes(CONVOLUTION),
    single("QLinearMatMul", quantized_product),
    single("QuantizeLinear", quantize).takes(&[
        "axis",
        "block_size",
        "output_dtype=TYPE",
        "precision=TYPE",
        "saturate",
    ]),
];

/// A scale or zero point, which is for all of `x`, or each slice or block along `axis`.
fn spread<'a>(node: &Node<'a>, x: Tensor<'a>, parameter: Tensor<'a>) -> Result<Tensor<'a>> {
    let block = node.int("block_size").unwrap_or(0);
    if parameter.count() == 1 {
        return parameter.reshape(&[]);
    }
    let axis = node.axis(x, 1)?;
    if block <= 0 {
        return parameter.with_shape(&[x.extent(axis)])?.along(axis, x.rank());
    }
    let blocks = parameter.with_shape(&x.shape_with(axis, x.extent(axis).div_ceil(block)))?;
    blocks.repeat(axis, block.into())?.narrow(axis, 0, x.extent(axis))
}

/// Rounds, shifts and saturates.
fn to_integers<'a>(scaled: Tensor<'a>, zero: Tensor<'a>) -> Result<Tensor<'a>> {
    ensure!(!zero.element().is_float(), "it can only quantize to integers");
    let rounded = scaled.widened()?.map(Kind::Round)?;
    rounded.add(zero.cast(rounded.element())?)?.cast(zero.element())
}

fn quantize<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, scale] = node.inputs()?;
    let zero = match node.optional(2) {
        Some(zero) => spread(node, x, zero)?,
        None => node.graph.scalar(node.element("output_dtype")?.unwrap_or(U8), 0.0)?,
    };
    let natural =
        if x.element() == scale.element() && x.element().is_float() { x.element() } else { F32 };
    let precision = node.element("precision")?.unwrap_or(natural);
    to_integers(x.cast(precision)?.div(spread(node, x, scale)?.cast(precision)?)?, zero)
}

fn dequantize<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, scale] = node.inputs()?;
    let zero = node.optional(2).map(|zero| spread(node, x, zero)).transpose()?;
    let y = centred(x, zero)?.cast(F32)?.mul(spread(node, x, scale)?.cast(F32)?)?;
    y.cast(node.element("output_dtype")?.unwrap_or(scale.element()))
}

fn quantize_dynamically<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let x = node.input(0)?;
    let least = x.reduce("graph.min", &x.axes_from(0), false)?.min(0.0)?;
    let range = x.reduce("graph.max", &x.axes_from(0), false)?.max(0.0)?.sub(least)?;
    let scale = range.div(255.0)?.masked(range.eq(0.0)?, 1.0)?;
    let zero = least.map(Kind::Negative)?.div(scale)?.map(Kind::Round)?.cast(U8)?;
    Ok(vec![to_integers(x.div(scale)?, zero)?, scale, zero])
}

fn centred<'a>(x: Tensor<'a>, zero: Option<Tensor<'a>>) -> Result<Tensor<'a>> {
    ensure!(!x.element().is_float(), "quantized values must be integers");
    zero.map_or_else(|| x.cast(I32), |zero| x.cast(I32)?.sub(zero.cast(I32)?))
}

/// A left operand's vector of parameters is for its rows.
fn per_row(parameter: Tensor<'_>) -> Result<Tensor<'_>> {
    match parameter.rank() {
        _ if parameter.count() == 1 => parameter.reshape(&[]),
        1 => parameter.along(0, 2),
        _ => Ok(parameter),
    }
}

/// Each pair is the positions of an operand and its zero point among the inputs.
fn integer_product<'a>(node: &Node<'a>, a: [usize; 2], b: [usize; 2]) -> Result<Tensor<'a>> {
    let left = centred(node.input(a[0])?, node.optional(a[1]).map(per_row).transpose()?)?;
    left.matmul(centred(node.input(b[0])?, node.optional(b[1]))?)
}

fn integer_convolution<'a>(node: &Node<'a>, x: [usize; 2], w: [usize; 2]) -> Result<Tensor<'a>> {
    let input =
        centred(node.input(x[0])?, node.optional(x[1]).map(|zero| zero.reshape(&[])).transpose()?)?;
    let weight = node.input(w[0])?;
    let rank = weight.shape_from_rank(3)?.len();
    convolve(
        node,
        input,
        centred(weight, node.optional(w[1]).map(|zero| zero.along(0, rank)).transpose()?)?,
    )
}

/// Quantizes integer sums by inputs 6 and 7, given the scales of the two operands.
fn requantize<'a>(
    node: &Node<'a>,
    sums: Tensor<'a>,
    a: Tensor<'a>,
    b: Tensor<'a>,
) -> Result<Tensor<'a>> {
    let factor = a.mul(b)?.div(per_row(node.input(6)?)?)?;
    to_integers(sums.cast(F64)?.mul(factor.cast(F64)?)?, per_row(node.input(7)?)?)
}

fn quantized_product<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    requantize(
        node,
        integer_product(node, [0, 2], [3, 5])?,
        per_row(node.input(1)?)?,
        node.input(4)?,
    )
}

fn quantized_convolution<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let sums = biased(integer_convolution(node, [0, 2], [3, 5])?, node.optional(8))?;
    requantize(node, sums, node.input(1)?.reshape(&[])?, node.input(4)?.along(1, sums.rank())?)
}
