//! Normalizations.

use super::prelude::*;
use crate::build::NewOp;

const ROWS: &[&str] = &["axis", "epsilon", "stash_type=TYPE"];

pub const OPERATORS: &[Operator] = &[
    several("BatchNormalization", batch_norm).takes(&[
        "epsilon",
        "momentum",
        "spatial=1",
        "training_mode",
    ]),
    single("GroupNormalization", group_norm).takes(&["epsilon", "num_groups", "stash_type=TYPE"]),
    single("InstanceNormalization", instance_norm).takes(&["epsilon"]),
    several("LayerNormalization", layer_norm).takes(ROWS),
    single("LpNormalization", lp_norm).takes(&["axis", "p=1|2"]),
    single("LRN", local_response).takes(&["alpha", "beta", "bias", "size"]),
    single("MeanVarianceNormalization", mean_variance).takes(&["axes", "epsilon"]),
    single("RMSNormalization", rms_norm).takes(ROWS),
];

fn epsilon(node: &Node) -> f64 {
    node.float_or("epsilon", 1e-5)
}

/// The inputs in one type: f64 if any of them is, or `stash_type` asks for it, and else f32.
fn widened_inputs<'a>(node: &Node<'a>, count: usize) -> Result<Vec<Tensor<'a>>> {
    let inputs = (0..count).map(|index| node.input(index)).collect::<Result<Vec<_>>>()?;
    ensure!(inputs.iter().all(|input| input.element().is_float()), "its inputs must be floats");
    let is_double = node.element("stash_type")? == Some(F64)
        || inputs.iter().any(|input| input.element() == F64);
    inputs.into_iter().map(|input| input.cast(if is_double { F64 } else { F32 })).collect()
}

fn normalize<'a>(node: &Node<'a>, op: &'static str, operands: &[Tensor<'a>]) -> NewOp<'a, 'static> {
    node.graph.op(op).with(operands.iter().copied()).float("epsilon", epsilon(node))
}

fn layer_norm<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let operands = widened_inputs(node, 2 + usize::from(node.optional(2).is_some()))?;
    let (x, stash) = (operands[0], node.element("stash_type")?.unwrap_or(F32));
    let axes = x.axes_from(node.axis(x, -1)?);
    let y = normalize(node, "graph.layer_norm", &operands).axes(&axes).result_like(x)?;
    let mut outputs = vec![y.cast(node.input(0)?.element())?];
    if node.wants(1) || node.wants(2) {
        let inverse =
            x.reduce("graph.variance", &axes, true)?.add(epsilon(node))?.map(Kind::Rsqrt)?;
        outputs.extend([x.mean(&axes, true)?.cast(stash)?, inverse.cast(stash)?]);
    }
    Ok(outputs)
}

fn rms_norm<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let operands = widened_inputs(node, 2)?;
    let axes = operands[0].axes_from(node.axis(operands[0], -1)?);
    let y = normalize(node, "graph.rms_norm", &operands).axes(&axes).result_like(operands[0])?;
    y.cast(node.input(1)?.element())
}

fn instance_norm<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let operands = widened_inputs(node, 3)?;
    normalize(node, "graph.instance_norm", &operands)
        .result_like(operands[0])?
        .cast(node.input(0)?.element())
}

fn group_norm<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (mut operands, groups) = (widened_inputs(node, 3)?, node.positive("num_groups")?);
    let channels = operands[0].shape_from_rank(2)?[1];
    // Before opset 21, the scale and the bias had an element for each group.
    for parameter in operands[1..].iter_mut().filter(|own| node.opset < 21 && own.count() == groups)
    {
        *parameter = parameter.flatten()?.repeat(0, channels / groups)?;
    }
    let y = normalize(node, "graph.group_norm", &operands).int("num_groups", groups);
    y.result_like(operands[0])?.cast(node.input(0)?.element())
}

fn batch_norm<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (input, mut operands) = (node.input(0)?, widened_inputs(node, 5)?);
    let x = if input.rank() == 1 { operands[0].unsqueeze(&[1])? } else { operands[0] };
    operands[0] = x;
    let mut running = Vec::new();
    if node.flag("training_mode") {
        let axes: Vec<_> = (0..x.rank()).filter(|&axis| axis != 1).collect();
        let momentum = node.float_or("momentum", 0.9);
        for (index, op) in [(3, "graph.mean"), (4, "graph.variance")] {
            let current = x.reduce(op, &axes, false)?;
            let mixed = operands[index].mul(momentum)?.add(current.mul(1.0 - momentum)?)?;
            running.push(mixed.cast(node.input(index)?.element())?);
            operands[index] = current;
        }
    }
    let y = normalize(node, "graph.batch_norm", &operands).result_like(x)?;
    Ok([vec![y.reshape(&input.shape())?.cast(input.element())?], running].concat())
}

fn lp_norm<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = widened_inputs(node, 1)?[0];
    let axes = [node.axis(x, -1)?];
    let norm = match node.int("p") {
        Some(1) => x.map(Kind::Abs)?.sum(&axes, true)?,
        _ => x.map(Kind::Square)?.sum(&axes, true)?.map(Kind::Sqrt)?,
    };
    x.div(norm)?.masked(norm.eq(0.0)?, 0.0)?.cast(node.input(0)?.element())
}

fn mean_variance<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = widened_inputs(node, 1)?[0];
    let axes = match node.ints("axes").unwrap_or(&[0, 2, 3]) {
        [] => x.axes_from(0),
        axes => x.axes(axes)?,
    };
    let deviation = x.reduce("graph.variance", &axes, true)?.map(Kind::Sqrt)?;
    let y = x.sub(x.mean(&axes, true)?)?.div(deviation.add(node.float_or("epsilon", 1e-9))?)?;
    y.cast(node.input(0)?.element())
}

/// The mean over neighbouring channels is a pooling, with the channels as its height.
fn local_response<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, size) = (widened_inputs(node, 1)?[0], node.positive("size")?);
    let shape = x.shape_from_rank(2)?;
    let squares =
        x.map(Kind::Square)?.reshape(&[shape[0], 1.into(), shape[1], product(&shape[2..])])?;
    let means = (squares.op("graph.avg_pool2d").ints("pool_size", &[size, 1]))
        .ints("padding", &[(size - 1) / 2, 0, size / 2, 0])
        .flag("count_include_pad", true)
        .result_like(squares)?;
    let base = means
        .reshape(&shape)?
        .mul(node.float_or("alpha", 1e-4))?
        .add(node.float_or("bias", 1.0))?;
    x.div(base.zip(Kind::Power, node.float_or("beta", 0.75))?)?.cast(node.input(0)?.element())
}
