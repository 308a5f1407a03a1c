//! Classification losses.

use super::prelude::*;

const LOSS: &[&str] = &["ignore_index", "reduction=none|sum|mean"];

pub const OPERATORS: &[Operator] = &[
    single("NegativeLogLikelihoodLoss", |node| loss(node, node.input(0)?)).takes(LOSS),
    several("SoftmaxCrossEntropyLoss", cross_entropy).takes(LOSS),
];

fn cross_entropy<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let logarithms = node.input(0)?.probabilities("graph.log_softmax", 1)?;
    Ok(vec![loss(node, logarithms)?, logarithms])
}

fn loss<'a>(node: &Node<'a>, logarithms: Tensor<'a>) -> Result<Tensor<'a>> {
    let (graph, x, mut shape) = (node.graph, logarithms.widened()?, logarithms.shape_from_rank(2)?);
    shape.remove(1);
    let labels = node.input(1)?.with_shape(&shape)?.cast(I64)?;
    let is_ignored = match node.int("ignore_index") {
        Some(index) => labels.eq(Dim::Known(index))?,
        None => graph.scalar(BOOL, 0.0)?,
    };
    let labels = labels.masked(is_ignored, 0.0)?;
    let weights = match node.optional(2) {
        Some(weights) => weights.widened()?.take(labels, 0)?,
        None => graph.full(x.element(), &shape, 1.0)?,
    };
    let picked = x.gather_elements(labels.unsqueeze(&[1])?, 1)?.squeeze(&[1])?;
    let losses = picked.map(Kind::Negative)?.mul(weights)?.masked(is_ignored, 0.0)?;
    let total = |each: Tensor<'a>| each.sum(&each.axes_from(0), false);
    match node.string("reduction") {
        Some("none") => losses,
        Some("sum") => total(losses)?,
        _ => total(losses)?.div(total(weights.masked(is_ignored, 0.0)?)?)?,
    }
    .cast(logarithms.element())
}
