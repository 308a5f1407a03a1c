//! `graph.attention`.

use super::builder::Graph;
use ferrolect_dialects::dims;
use ferrolect_dialects::graph::ElementwiseKind::*;
use ferrolect_dialects::graph::ReduceKind::{Max, Sum};
use ferrolect_dialects::graph::{ArangeOp, AttentionOp, CausalMask, MatmulOp, element_of};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::ScalarType;

const HEADS_FIRST: [i64; 4] = [0, 2, 1, 3];

pub fn attention<'a>(op: AttentionOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let [query, key, value] = [op.query(), op.key(), op.value()].map(|it| graph.widen(it));
    let (&[batch, queries, heads, features], &[_, keys, shared, _]) =
        (&graph.extents(query)[..], &graph.extents(key)[..])
    else {
        unreachable!("the op has been verified");
    };
    let known = |extent| dims::known_entries(extent)[0];
    let is_grouped = known(heads).is_none() || known(heads) != known(shared);
    // The queries of the heads that share their keys become the rows of one product.
    let product = |lhs: Value<'a>, rhs: Value<'a>| {
        let multiply =
            |lhs| graph.infer(rhs.ty(), |r#type| MatmulOp::build(graph, r#type, lhs, rhs));
        if !is_grouped {
            return multiply(lhs);
        }
        let group = dims::FloorDivideOp::build(graph, heads, shared).shape();
        let rows = dims::MultiplyOp::build(graph, group, queries).shape();
        let stacked = graph.reshape(lhs, &[batch, shared, rows, graph.extents(lhs)[3]]);
        graph.reshape(multiply(stacked), &[batch, heads, queries, graph.extents(rhs)[3]])
    };
    let scale = match (op.scale(), known(features)) {
        (Some(scale), _) => graph.scalar(query, scale),
        (None, Some(features)) => graph.scalar(query, (features.max(1) as f64).sqrt().recip()),
        (None, None) => {
            let features = dims::MaximumOp::build(graph, features, graph.shape(&[1])).shape();
            graph.apply(Rsqrt, [graph.convert(as_tensor(features, graph), query.ty())])
        }
    };
    let mut scores = product(graph.permute(query, &HEADS_FIRST), graph.permute(key, &[0, 2, 3, 1]));
    scores = graph.apply(Multiply, [scores, scale]);
    if let Some(bias) = op.bias() {
        scores = graph.apply(Add, [scores, graph.widen(bias)]);
    }
    if let Some(corner) = op.causal_mask() {
        let hidden = graph.scalar(scores, f64::NEG_INFINITY);
        scores = graph.apply(Where, [is_hidden(corner, queries, keys, graph), hidden, scores]);
    }
    let mixed = product(weights(scores, graph), graph.permute(value, &HEADS_FIRST));
    Ok(vec![graph.permute(mixed, &HEADS_FIRST)])
}

fn as_tensor<'a>(entry: Value<'a>, graph: &Graph<'a, '_>) -> Value<'a> {
    dims::ToTensorOp::build(graph, graph.context().integer(64).tensor(&[Some(1)]), entry).tensor()
}

fn is_hidden<'a>(
    corner: CausalMask,
    queries: Value<'a>,
    keys: Value<'a>,
    graph: &Graph<'a, '_>,
) -> Value<'a> {
    let shape = dims::ConcatOp::build(graph, &[queries, keys]).shape();
    let [mut last_seen, key] = [0, 1].map(|axis| {
        graph.infer(graph.context().integer(64), |r#type| {
            ArangeOp::build(graph, r#type, shape, axis)
        })
    });
    if corner == CausalMask::BottomRight {
        let lead = dims::SubtractOp::build(graph, keys, queries).shape();
        last_seen = graph.apply(Add, [last_seen, as_tensor(lead, graph)]);
    }
    graph.apply(Greater, [key, last_seen])
}

/// The softmax of each row, or zeros if all of it is minus infinity. Any other row has a finite
/// maximum or a NaN, and so a total of at least 1, which makes both clamps idle.
fn weights<'a>(scores: Value<'a>, graph: &Graph<'a, '_>) -> Value<'a> {
    let least =
        if element_of(scores).scalar == ScalarType::F64 { f64::MIN } else { f32::MIN.into() };
    let top =
        graph.apply(Maximum, [graph.reduce(Max, scores, &[3], true), graph.scalar(scores, least)]);
    let weights = graph.apply(Exp, [graph.apply(Subtract, [scores, top])]);
    let total =
        graph.apply(Maximum, [graph.reduce(Sum, weights, &[3], true), graph.scalar(scores, 1.0)]);
    graph.apply(Multiply, [weights, graph.apply(Reciprocal, [total])])
}
