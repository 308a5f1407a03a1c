//! Softmax, the variance and the norms. Each is computed in at least f32, and rounded once.

use super::builder::Graph;
use ferrolect_dialects::graph::ElementwiseKind::*;
use ferrolect_dialects::graph::ReduceKind::{Max, Mean, Sum};
use ferrolect_dialects::graph::{
    BatchNormOp, GroupNormOp, InstanceNormOp, ProbabilityKind, ProbabilityOp, ReduceOp,
    RowNormKind, RowNormOp,
};
use ferrolect_dialects::{dimension, dims};
use ferrolect_framework::prelude::*;

pub fn softmax<'a>(op: ProbabilityOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let x = graph.widen(op.input());
    let axis = [dimension(op.axis(), graph.rank(x))?];
    let shifted = graph.apply(Subtract, [x, graph.reduce(Max, x, &axis, true)]);
    let weights = graph.apply(Exp, [shifted]);
    let sum = |x| graph.reduce(Sum, x, &axis, true);
    Ok(vec![match op.kind() {
        ProbabilityKind::Softmax => {
            graph.apply(Multiply, [weights, graph.apply(Reciprocal, [sum(weights)])])
        }
        ProbabilityKind::LogSoftmax => {
            // The weights of 1 are summed apart, so as not to swallow the small ones.
            let ones = graph.apply(Floor, [weights]);
            let ties = graph.apply(Subtract, [sum(ones), graph.scalar(x, 1.0)]);
            let rest = graph.apply(Add, [sum(graph.apply(Subtract, [weights, ones])), ties]);
            graph.apply(Subtract, [shifted, graph.apply(Log1p, [rest])])
        }
    }])
}

/// Subtracting the mean first keeps the variance of large, close values.
fn centre<'a>(x: Value<'a>, axes: &[usize], graph: &Graph<'a, '_>) -> Value<'a> {
    graph.apply(Subtract, [x, graph.reduce(Mean, x, axes, true)])
}

pub fn variance<'a>(op: ReduceOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let (_, axes) = op.loops(graph.rank(op.input()))?;
    let squares = graph.apply(Square, [centre(graph.widen(op.input()), &axes, graph)]);
    Ok(vec![graph.reduce(Mean, squares, &axes, op.keepdims())])
}

/// `x` over its root mean square along `axes`, times `gamma` and plus `beta`.
fn normalize<'a>(
    x: Value<'a>,
    axes: &[usize],
    epsilon: f64,
    (gamma, beta): (Value<'a>, Option<Value<'a>>),
    graph: &Graph<'a, '_>,
) -> Value<'a> {
    let mean_square = graph.reduce(Mean, graph.apply(Square, [x]), axes, true);
    let scale = graph.apply(Rsqrt, [graph.apply(Add, [mean_square, graph.scalar(x, epsilon)])]);
    let scaled = graph.apply(Multiply, [graph.apply(Multiply, [x, scale]), graph.widen(gamma)]);
    beta.map_or(scaled, |beta| graph.apply(Add, [scaled, graph.widen(beta)]))
}

pub fn row_norm<'a>(op: RowNormOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let (x, axes) = (graph.widen(op.input()), op.normalized(graph.rank(op.input()))?);
    let x = if op.kind() == RowNormKind::LayerNorm { centre(x, &axes, graph) } else { x };
    Ok(vec![normalize(x, &axes, op.epsilon(), (op.gamma(), op.beta()), graph)])
}

pub fn batch_norm<'a>(op: BatchNormOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let [x, gamma, beta, mean, variance] =
        [op.input(), op.gamma(), op.beta(), op.mean(), op.variance()].map(|it| graph.widen(it));
    let deviation =
        graph.apply(Sqrt, [graph.apply(Add, [variance, graph.scalar(x, op.epsilon())])]);
    let scale = graph.apply(Divide, [gamma, deviation]);
    let shift = graph.apply(Subtract, [beta, graph.apply(Multiply, [mean, scale])]);
    let trailing = graph.rank(x) - 1 - dimension(op.axis(), graph.rank(x))?;
    let [scale, shift] = [scale, shift].map(|vector| graph.append_units(vector, trailing));
    Ok(vec![graph.apply(Add, [graph.apply(Multiply, [x, scale]), shift])])
}

/// Normalizes along all but the first two dimensions, with parameters that start at the second.
fn normalize_samples<'a>(
    x: Value<'a>,
    parameters: [Value<'a>; 2],
    epsilon: f64,
    graph: &Graph<'a, '_>,
) -> Value<'a> {
    let rank = graph.rank(x);
    let [gamma, beta] = parameters.map(|it| graph.append_units(it, rank - 1 - graph.rank(it)));
    let axes: Vec<_> = (2..rank).collect();
    normalize(centre(graph.widen(x), &axes, graph), &axes, epsilon, (gamma, Some(beta)), graph)
}

pub fn instance_norm<'a>(op: InstanceNormOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    Ok(vec![normalize_samples(op.input(), [op.gamma(), op.beta()], op.epsilon(), graph)])
}

pub fn group_norm<'a>(op: GroupNormOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let (extents, groups) = (graph.extents(op.input()), graph.shape(&[op.num_groups()]));
    let channels = [groups, dims::FloorDivideOp::build(graph, extents[1], groups).shape()];
    let x = graph.reshape(op.input(), &[&extents[..1], &channels, &extents[2..]].concat());
    let parameters = [op.gamma(), op.beta()].map(|vector| graph.reshape(vector, &channels));
    let normalized = normalize_samples(x, parameters, op.epsilon(), graph);
    Ok(vec![graph.reshape(graph.convert(normalized, op.output().ty()), &extents)])
}
