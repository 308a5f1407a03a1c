//! Gathers, scatters and selections.

use super::prelude::*;

const REDUCTION: &str = "reduction=none|add|mul|max|min|mean";

pub const OPERATORS: &[Operator] = &[
    single("ArrayFeatureExtractor", extract_features).of_domain("ai.onnx.ml"),
    single("Compress", compress).takes(&["axis"]),
    single("Gather", gather).takes(&["axis"]),
    single("GatherElements", gather_elements).takes(&["axis"]),
    single("GatherND", gather_nd).takes(&["batch_dims"]),
    single("NonZero", non_zero),
    single("ReverseSequence", reverse_sequence).takes(&["batch_axis=0|1", "time_axis=0|1"]),
    single("Scatter", scatter_elements).takes(&["axis"]),
    single("ScatterElements", scatter_elements).takes(&["axis", REDUCTION]),
    single("ScatterND", scatter_nd).takes(&[REDUCTION]),
    single("TensorScatter", tensor_scatter).takes(&["axis", "mode=linear|circular"]),
];

fn gather<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, indices] = node.inputs()?;
    let axis = node.axis(x, 0)?;
    // A slice is a view, where a gather has to read and check its indices.
    match (indices.held().as_deref(), x.extent(axis).known()) {
        (Some(&[index]), Some(extent))
            if indices.rank() == 0 && (-extent..extent).contains(&index) =>
        {
            x.at(axis, index.rem_euclid(extent))
        }
        _ => x.take(indices, axis),
    }
}

fn extract_features<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, indices] = node.inputs()?;
    let x = if x.rank() == 1 { x.unsqueeze(&[0])? } else { x };
    x.take(indices.flatten()?, x.axis(-1)?)
}

fn gather_elements<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, indices] = node.inputs()?;
    x.gather_elements(indices, node.axis(x, 0)?)
}

fn gather_nd<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let ([x, indices], batch) = (node.inputs()?, node.int("batch_dims").unwrap_or(0));
    let last = indices.axis(-1)?;
    let indexed = batch.saturating_add(indices.static_extent(last)?);
    ensure!(
        (0..=x.rank() as i64).contains(&indexed),
        "it indexes {indexed} of {} dimensions",
        x.rank()
    );
    let shape = [&indices.shape()[..last], &x.shape()[indexed as usize..]].concat();
    x.op("graph.gather_nd").with([indices]).int("batch_dims", batch).result(x.element(), &shape)
}

/// `put` scatters updates into a tensor by a reduction that `graph` has.
fn scatter<'a>(
    node: &Node<'a>,
    put: impl Fn(Tensor<'a>, &str, Tensor<'a>) -> Result<Tensor<'a>>,
) -> Result<Tensor<'a>> {
    let (x, updates) = (node.input(0)?, node.input(2)?);
    match node.string("reduction").unwrap_or("none") {
        "none" => put(x, "update", updates),
        "mean" => {
            let (wide, quotient) = if x.element().is_float() {
                (F64, Kind::Divide)
            } else {
                (Element { unsigned: x.element().unsigned, ..I64 }, Kind::FloorDivide)
            };
            let ones = |like: Tensor<'a>| node.graph.full(wide, &like.shape(), 1.0);
            let sums = put(x.cast(wide)?, "add", updates.cast(wide)?)?;
            sums.zip(quotient, put(ones(x)?, "add", ones(updates)?)?)?.cast(x.element())
        }
        reduction => put(x, reduction, updates),
    }
}

fn scatter_elements<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    scatter(node, |x, how, updates| {
        x.scatter_elements(how, node.input(1)?, updates, node.axis(x, 0)?)
    })
}

fn scatter_nd<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    scatter(node, |x, how, updates| x.scatter_nd(how, node.input(1)?, updates))
}

fn tensor_scatter<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [cache, update] = node.inputs()?;
    let axis = node.axis(cache, -2)?;
    ensure!(
        axis > 0 && update.rank() == cache.rank(),
        "its update or its axis does not suit its cache"
    );
    let update = update.with_shape(&cache.shape_with(axis, update.extent(axis)))?;
    let starts = node.optional(2).map(|starts| starts.along(0, cache.rank())).transpose()?;
    let mut places = update.indices_along(axis)?.add_optional(starts)?;
    if node.string("mode") == Some("circular") {
        places = places.zip(Kind::FloorMod, cache.extent(axis))?;
    }
    cache.scatter_elements("update", places.broadcast_to(&update.shape())?, update, axis)
}

fn compress<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, kept) = (node.input(0)?, node.input(1)?.positions_of_true()?);
    match node.int("axis") {
        Some(axis) => x.take(kept, x.axis(axis)?),
        None => x.flatten()?.take(kept, 0),
    }
}

fn non_zero<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let (shape, flat) = (x.shape(), x.cast(BOOL)?.flatten()?.positions_of_true()?);
    let strides: Vec<_> = (0..shape.len()).map(|axis| product(&shape[axis + 1..])).collect();
    let column = |dims| node.graph.list(dims)?.unsqueeze(&[1]);
    flat.div(column(&strides)?)?.zip(Kind::Mod, column(&shape)?)
}

/// Reverses each sequence in `x`, whose first two axes are `time` and the batch, up to its length.
pub fn reverse_within<'a>(x: Tensor<'a>, lengths: Tensor<'a>, time: usize) -> Result<Tensor<'a>> {
    let shape = x.shape_from_rank(2)?;
    let lengths =
        lengths.with_shape(&[shape[1 - time]])?.cast(I64)?.along(1 - time, shape.len())?;
    let steps = x.indices_along(time)?;
    let sources = steps.lt(lengths)?.select(lengths.sub(steps)?.sub(1.0)?, steps)?;
    x.gather_elements(sources.broadcast_to(&shape)?, time)
}

fn reverse_sequence<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    ensure!(node.flag("time_axis") != node.flag_on("batch_axis"), "its two axes are the same");
    reverse_within(node.input(0)?, node.input(1)?, node.flag("time_axis").into())
}
