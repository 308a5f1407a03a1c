//! Poolings.

use super::prelude::*;
use super::window::{AUTO_PAD, UP_TO_3D, Window, dimensions, entries, spatial};

pub const OPERATORS: &[Operator] = &[
    single("AveragePool", average)
        .takes(&[
            AUTO_PAD,
            "ceil_mode",
            "count_include_pad",
            "dilations",
            "kernel_shape",
            "pads",
            "strides",
        ])
        .only(UP_TO_3D),
    single("GlobalAveragePool", |node| global(node.input(0)?, "graph.mean")),
    single("GlobalLpPool", |node| norm(node, |powers| global(powers, "graph.sum"))).takes(&["p"]),
    single("GlobalMaxPool", |node| global(node.input(0)?, "graph.max")),
    single("LpPool", lp_pool).takes(&[
        AUTO_PAD,
        "ceil_mode",
        "dilations",
        "kernel_shape",
        "p",
        "pads",
        "strides",
    ]),
    several("MaxPool", maximum)
        .takes(&[
            AUTO_PAD,
            "ceil_mode",
            "dilations",
            "kernel_shape",
            "pads",
            "storage_order=0|1",
            "strides",
        ])
        .only(UP_TO_3D),
    single("MaxUnpool", unpool).takes(&["kernel_shape", "pads", "strides"]),
];

fn global<'a>(x: Tensor<'a>, op: &str) -> Result<Tensor<'a>> {
    x.reduce(op, &x.axes_from(2), true)
}

fn kernel(node: &Node, x: Tensor) -> Result<Vec<i64>> {
    node.ints("kernel_shape").ok_or_else(|| missing("kernel_shape"))?;
    entries(node, "kernel_shape", spatial(x)?.len(), 1)
}

fn window<'a>(node: &Node<'a>, x: Tensor<'a>) -> Result<Window<'a>> {
    let input = spatial(x)?;
    let mut window = Window::over(node, &input, known(&kernel(node, x)?))?;
    // ONNX's tests count what a dilated window overhangs as padding. PyTorch's exports, which have
    // no dilation, rely on its not being counted.
    let is_dilated = window.dilations.iter().any(|&dilation| dilation > 1);
    if window.is_ceil && is_dilated && node.flag("count_include_pad") {
        window.pad_to_cover(&input);
    }
    Ok(window)
}

fn pool<'a>(node: &Node<'a>, kind: &str, x: Tensor<'a>, fill: f64) -> Result<Tensor<'a>> {
    let (input, window) = (spatial(x)?, window(node, x)?);
    let name = format!("graph.{kind}_pool{}d", dimensions(x)?);
    (window.op(&name, x, fill)?.ints("pool_size", &kernel(node, x)?))
        .flag("ceil_mode", window.is_ceil)
        .flag("count_include_pad", node.flag("count_include_pad"))
        .result(x.element(), &[&x.shape()[..2], &window.counts(&input)].concat())
}

fn average<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let means = pool(node, "avg", x, 0.0)?;
    if window(node, x)?.static_padding().is_some() || node.flag("count_include_pad") {
        return Ok(means);
    }
    // Padding that was added beforehand has been counted.
    let ones = node.graph.full(x.element(), &[vec![1.into(); 2], spatial(x)?].concat(), 1.0)?;
    means.div(pool(node, "avg", ones, 0.0)?)
}

/// The `p`-norm, given what adds up the powers.
fn norm<'a>(
    node: &Node<'a>,
    add_up: impl Fn(Tensor<'a>) -> Result<Tensor<'a>>,
) -> Result<Tensor<'a>> {
    let (x, p) = (node.input(0)?, node.int("p").unwrap_or(2) as f64);
    ensure!(p > 0.0 && x.element().is_float(), "it needs floats and a positive p");
    let sums = add_up(x.widened()?.map(Kind::Abs)?.zip(Kind::Power, p)?)?;
    sums.zip(Kind::Power, p.recip())?.cast(x.element())
}

fn lp_pool<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    norm(node, |powers| window(node, powers)?.patches(powers, 0.0)?.sum(&[powers.rank()], false))
}

fn maximum<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let x = node.input(0)?;
    let y = pool(node, "max", x, f64::NEG_INFINITY)?;
    if !node.wants(1) {
        return Ok(vec![y]);
    }
    let (graph, input, window, last) = (node.graph, spatial(x)?, window(node, x)?, x.rank());
    let (values, positions) = (window.patches(x, 0.0)?, window.positions(node, &input)?);
    let is_largest = values.eq(y.unsqueeze(&[last])?)?.or(values.map(Kind::IsNan)?)?;
    let candidates = is_largest.and(positions.ge(0.0)?)?.select(positions, f64::INFINITY)?;
    let mut first = candidates.reduce("graph.min", &[last], false)?;
    if node.flag("storage_order") {
        let reversed: Vec<_> = input.iter().copied().rev().collect();
        let column_major = graph.arange(product(&input))?.reshape(&reversed)?;
        let order: Vec<_> = (0..input.len()).rev().collect();
        first = column_major.permute(&order)?.flatten()?.take(first, 0)?;
    }
    let planes = x.indices_along(0)?.mul(x.extent(1))?.add(x.indices_along(1)?)?;
    Ok(vec![y, planes.mul(product(&input))?.add(first)?])
}

fn unpool<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, indices] = node.inputs()?;
    let covered = window(node, x)?.coverage(&spatial(x)?);
    let shape =
        node.optional(2).map_or_else(|| Ok([&x.shape()[..2], &covered].concat()), Tensor::dims)?;
    let (zeros, indices) =
        (node.graph.full(x.element(), &[product(&shape)], 0.0)?, indices.with_shape(&x.shape())?);
    zeros.scatter_elements("update", indices.flatten()?, x.flatten()?, 0)?.reshape(&shape)
}
