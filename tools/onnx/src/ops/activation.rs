//! Activations that take parameters, and softmax with its relatives.

use super::prelude::*;
use crate::element::F16;

const APPROXIMATE: &[&str] = &["approximate=none|tanh"];

pub const OPERATORS: &[Operator] = &[
    single("Celu", |node| widely(node, celu)).takes(&["alpha"]),
    single("Elu", |node| with_alpha("graph.elu", node.input(0)?, node.float_or("alpha", 1.0)))
        .takes(&["alpha"]),
    single("GeGLU", |node| gated(node, gelu)).takes(APPROXIMATE),
    single("Gelu", |node| gelu(node, node.input(0)?)).takes(APPROXIMATE),
    single("Hardmax", |node| along_axis(node, hardmax)).takes(&["axis"]),
    single("HardSigmoid", |node| widely(node, hard_sigmoid)).takes(&["alpha", "beta"]),
    single("LeakyRelu", leaky_relu).takes(&["alpha"]),
    single("LogSoftmax", |node| {
        along_axis(node, |x, axis| x.probabilities("graph.log_softmax", axis))
    })
    .takes(&["axis"]),
    single("Selu", |node| widely(node, selu)).takes(&["alpha", "gamma"]),
    single("Shrink", shrink).takes(&["bias", "lambd"]),
    single("Softmax", |node| along_axis(node, softmax)).takes(&["axis"]),
    single("Softsign", |node| widely(node, |_, x| softsign(x))),
    single("SwiGLU", |node| gated(node, swish)).takes(&["alpha"]),
    single("Swish", |node| widely(node, swish)).takes(&["alpha"]),
    single("ThresholdedRelu", |node| above(node.input(0)?, node.float_or("alpha", 1.0)))
        .takes(&["alpha"]),
];

type Activation = for<'a> fn(&Node<'a>, Tensor<'a>) -> Result<Tensor<'a>>;

/// Applies a formula of several steps, in f32 at least.
fn widely<'a>(node: &Node<'a>, activation: Activation) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    activation(node, x.widened()?)?.cast(x.element())
}

fn gated<'a>(node: &Node<'a>, activation: Activation) -> Result<Tensor<'a>> {
    let [gate, value] = node.inputs()?;
    let value = value.with_shape(&gate.shape())?.widened()?;
    activation(node, gate.widened()?)?.mul(value)?.cast(gate.element())
}

/// `op` is `graph.elu` or `graph.leakyrelu`.
pub fn with_alpha<'a>(op: &str, x: Tensor<'a>, alpha: f64) -> Result<Tensor<'a>> {
    x.op(op).float("alpha", alpha).result_like(x)
}

pub fn softsign(x: Tensor<'_>) -> Result<Tensor<'_>> {
    x.div(x.map(Kind::Abs)?.add(1.0)?)
}

/// `x` where it is above `threshold`, else 0.
pub fn above(x: Tensor<'_>, threshold: f64) -> Result<Tensor<'_>> {
    x.gt(threshold)?.select(x, 0.0)
}

fn celu<'a>(node: &Node<'a>, x: Tensor<'a>) -> Result<Tensor<'a>> {
    let alpha = node.float_or("alpha", 1.0);
    x.max(0.0)?.add(x.div(alpha)?.map(Kind::Expm1)?.mul(alpha)?.min(0.0)?)
}

fn gelu<'a>(node: &Node<'a>, x: Tensor<'a>) -> Result<Tensor<'a>> {
    x.map(if node.string("approximate") == Some("tanh") { Kind::GeluTanh } else { Kind::Gelu })
}

fn hard_sigmoid<'a>(node: &Node<'a>, x: Tensor<'a>) -> Result<Tensor<'a>> {
    x.mul(node.float_or("alpha", 0.2))?.add(node.float_or("beta", 0.5))?.clip(0.0, 1.0)
}

fn leaky_relu<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    with_alpha("graph.leakyrelu", node.input(0)?, node.float_or("alpha", 0.01))
}

fn selu<'a>(node: &Node<'a>, x: Tensor<'a>) -> Result<Tensor<'a>> {
    with_alpha("graph.elu", x, node.float_or("alpha", 1.673_263_2))?
        .mul(node.float_or("gamma", 1.050_701))
}

fn shrink<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (input, bias, bound) =
        (node.input(0)?, node.float_or("bias", 0.0), node.float_or("lambd", 0.5));
    let x = if input.element().is_float() { input.widened()? } else { input.cast(F64)? };
    let upper = x.gt(bound)?.select(x.sub(bias)?, 0.0)?;
    x.lt(-bound)?.select(x.add(bias)?, upper)?.cast(input.element())
}

fn swish<'a>(node: &Node<'a>, x: Tensor<'a>) -> Result<Tensor<'a>> {
    match node.float_or("alpha", 1.0) {
        1.0 => x.map(Kind::Silu),
        alpha => x.mul(x.mul(alpha)?.map(Kind::Sigmoid)?),
    }
}

/// Before opset 13, `axis` stood for all dimensions from it on.
fn along_axis<'a>(
    node: &Node<'a>,
    function: fn(Tensor<'a>, usize) -> Result<Tensor<'a>>,
) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let axis = node.axis(x, if node.opset < 13 { 1 } else { -1 })?;
    if node.opset >= 13 || axis + 1 == x.rank() {
        return function(x, axis);
    }
    function(x.as_matrix(axis)?, 1)?.reshape(&x.shape())
}

/// ONNX's definition rounds each step to f16, which shows. A longer sum could overflow that type.
fn softmax(x: Tensor<'_>, axis: usize) -> Result<Tensor<'_>> {
    const LARGEST_F16: i64 = 65504;
    if x.element() != F16 || !Dim::Known(LARGEST_F16).at_least(x.extent(axis)) {
        return x.probabilities("graph.softmax", axis);
    }
    let powers = x.sub(x.reduce("graph.max", &[axis], true)?)?.map(Kind::Exp)?;
    powers.div(powers.sum(&[axis], true)?)
}

fn hardmax(x: Tensor<'_>, axis: usize) -> Result<Tensor<'_>> {
    x.search("graph.argmax", axis, true, false)?.eq(x.indices_along(axis)?)?.cast(x.element())
}
