//! Reductions, searches and scans.

use super::prelude::*;

const REDUCE: &[&str] = &["axes", "keepdims", "noop_with_empty_axes"];
const SEARCH: &[&str] = &["axis", "keepdims", "select_last_index"];
const SCAN: &[&str] = &["exclusive", "reverse"];

pub const OPERATORS: &[Operator] = &[
    single("ArgMax", |node| search(node, "graph.argmax")).takes(SEARCH),
    single("ArgMin", |node| search(node, "graph.argmin")).takes(SEARCH),
    single("CumProd", |node| scan(node, "graph.cumprod")).takes(SCAN),
    single("CumSum", |node| scan(node, "graph.cumsum")).takes(SCAN),
    single("LogCumSumExp", log_cum_sum_exp).takes(&["axis"]).only("along a static extent"),
    single("ReduceL1", |node| summed(node, Some(Kind::Abs), None)).takes(REDUCE),
    single("ReduceL2", |node| summed(node, Some(Kind::Square), Some(Kind::Sqrt))).takes(REDUCE),
    single("ReduceLogSum", |node| summed(node, None, Some(Kind::Log))).takes(REDUCE),
    single("ReduceLogSumExp", log_sum_exp).takes(REDUCE),
    single("ReduceMax", |node| reduce(node, "graph.max")).takes(REDUCE),
    single("ReduceMean", |node| reduce(node, "graph.mean")).takes(REDUCE),
    single("ReduceMin", |node| reduce(node, "graph.min")).takes(REDUCE),
    single("ReduceProd", |node| reduce(node, "graph.prod")).takes(REDUCE),
    single("ReduceSum", |node| reduce(node, "graph.sum")).takes(REDUCE),
    single("ReduceSumSquare", |node| summed(node, Some(Kind::Square), None)).takes(REDUCE),
];

/// The input, the axes and whether they are kept.
fn arguments<'a>(node: &Node<'a>) -> Result<(Tensor<'a>, Vec<usize>, bool)> {
    let (x, axes) = (node.input(0)?, node.ints_from("axes", 1)?.unwrap_or_default());
    let takes_all = axes.is_empty() && !node.flag("noop_with_empty_axes");
    Ok((x, if takes_all { x.axes_from(0) } else { x.axes(&axes)? }, node.flag_on("keepdims")))
}

fn reduce<'a>(node: &Node<'a>, op: &str) -> Result<Tensor<'a>> {
    let (x, axes, keeps_dims) = arguments(node)?;
    x.reduce(op, &axes, keeps_dims)
}

fn as_float(x: Tensor<'_>) -> Result<Tensor<'_>> {
    if x.element().is_float() { x.widened() } else { x.cast(F64) }
}

/// `after(sum(before(x)))`.
fn summed<'a>(node: &Node<'a>, before: Option<Kind>, after: Option<Kind>) -> Result<Tensor<'a>> {
    let (x, axes, keeps_dims) = arguments(node)?;
    let wide = if after.is_some() { as_float(x) } else { x.widened() }?;
    let sum = before.into_iter().try_fold(wide, Tensor::map)?.sum(&axes, keeps_dims)?;
    after.into_iter().try_fold(sum, Tensor::map)?.cast(x.element())
}

fn log_sum_exp<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (input, axes, keeps_dims) = arguments(node)?;
    let x = as_float(input)?;
    let largest = x.reduce("graph.max", &axes, true)?;
    let shift = largest.map(Kind::IsFinite)?.select(largest, 0.0)?;
    let result = x.sub(shift)?.map(Kind::Exp)?.sum(&axes, true)?.map(Kind::Log)?.add(shift)?;
    result.squeeze(if keeps_dims { &[] } else { &axes })?.cast(input.element())
}

fn search<'a>(node: &Node<'a>, op: &str) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    x.search(op, node.axis(x, 0)?, node.flag_on("keepdims"), node.flag("select_last_index"))
}

fn scan<'a>(node: &Node<'a>, op: &str) -> Result<Tensor<'a>> {
    let (x, axis) = (node.input(0)?, node.input(1)?.number("axis")?);
    x.scan(op, x.axis(axis as i64)?, node.flag("exclusive"), node.flag("reverse"))
}

/// Each round doubles how far back the sums reach. No one shift would suit every prefix.
fn log_cum_sum_exp<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let (axis, mut sums, mut reach) = (node.axis(x, 0)?, x.widened()?, 1);
    while reach < x.static_extent(axis)? {
        let earlier = sums.pad_axis(axis, reach.into(), (-reach).into(), f64::NEG_INFINITY)?;
        (sums, reach) = (sums.zip(Kind::LogAddExp, earlier)?, 2 * reach);
    }
    sums.cast(x.element())
}
