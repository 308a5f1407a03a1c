//! Convolutions.

use super::prelude::*;
use super::window::{AUTO_PAD, UP_TO_3D, Window, dimensions, entries, is_same, spatial};

pub const CONVOLUTION: &[&str] =
    &[AUTO_PAD, "dilations", "group", "kernel_shape", "pads", "strides"];
const TRANSPOSED: &[&str] = &[
    AUTO_PAD,
    "dilations",
    "group",
    "kernel_shape",
    "output_padding",
    "output_shape",
    "pads",
    "strides",
];

pub const OPERATORS: &[Operator] = &[
    several("CausalConvWithState", causal).takes(&["activation=none|silu|swish", "dilation"]),
    single("Col2Im", columns_to_image).takes(&["dilations", "pads", "strides"]),
    single("Conv", |node| {
        biased(convolve(node, node.input(0)?, node.input(1)?)?, node.optional(2))
    })
    .takes(CONVOLUTION)
    .only(UP_TO_3D),
    single("ConvTranspose", transposed).takes(TRANSPOSED).only(UP_TO_3D),
];

/// Adds a number to each channel.
pub fn biased<'a>(x: Tensor<'a>, bias: Option<Tensor<'a>>) -> Result<Tensor<'a>> {
    let column = |bias: Tensor<'a>| bias.with_shape(&[x.extent(1)])?.along(1, x.rank());
    x.add_optional(bias.map(column).transpose()?)
}

/// The weight, with the extents that `kernel_shape` states.
pub fn with_kernel<'a>(node: &Node<'a>, weight: Tensor<'a>) -> Result<Tensor<'a>> {
    let Some(kernel) = node.ints("kernel_shape") else { return Ok(weight) };
    weight.with_shape(&[&weight.shape_from_rank(3)?[..2], &known(kernel)].concat())
}

pub fn convolve<'a>(node: &Node<'a>, x: Tensor<'a>, weight: Tensor<'a>) -> Result<Tensor<'a>> {
    let (input, weight) = (spatial(x)?, with_kernel(node, weight)?);
    let window = Window::over(node, &input, spatial(weight)?)?;
    let shape = [vec![x.extent(0), weight.extent(0)], window.counts(&input)].concat();
    let name = format!("graph.conv{}d", dimensions(x)?);
    let op = window.op(&name, x, 0.0)?.with([weight]).int("groups", node.int("group").unwrap_or(1));
    op.result(x.element(), &shape)
}

fn transposed<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, weight) = (node.input(0)?, with_kernel(node, node.input(1)?)?);
    let (input, groups) = (spatial(x)?, node.int("group").unwrap_or(1));
    ensure!(weight.rank() == x.rank(), "its weight has another rank than its input");
    let (rank, mut window) = (dimensions(x)?, Window::explicit(node, spatial(weight)?)?);
    let extra = entries(node, "output_padding", rank, 0)?;
    let extents = |window: &Window<'a>| -> Vec<_> {
        window
            .coverage(&input)
            .into_iter()
            .zip(&extra)
            .map(|(extent, &extra)| extent + extra)
            .collect()
    };
    let uncropped = |window: &Window<'a>, axis| {
        extents(window)[axis] + window.before[axis] + window.after[axis]
    };
    // Some exporters put the batch and the channels first.
    let asked = node.ints("output_shape").map(|shape| &shape[shape.len().saturating_sub(rank)..]);
    ensure!(asked.is_none_or(|asked| asked.len() == rank), "its output_shape is too short");
    for axis in (0..rank).filter(|_| asked.is_some() || is_same(node)) {
        let wanted = asked.map_or(input[axis] * window.strides[axis], |asked| asked[axis].into());
        let total = uncropped(&window, axis) - wanted;
        window.share_padding(node, axis, total.max(0));
        // What is missing is added at the end.
        window.after[axis] = total - window.before[axis];
    }
    let padding = window.static_padding();
    let computed = match padding {
        Some(_) => extents(&window),
        None => (0..rank).map(|axis| uncropped(&window, axis)).collect(),
    };
    let y = (x.op(&format!("graph.conv{rank}d_transpose")).with([weight]).int("groups", groups))
        .ints("strides", &window.strides)
        .ints("dilation", &window.dilations)
        .ints("padding", padding.as_ref().unwrap_or(&vec![0; 2 * rank]))
        .ints("output_padding", &extra)
        .result(x.element(), &[vec![x.extent(0), weight.extent(1) * groups], computed].concat())?;
    biased(if padding.is_some() { y } else { window.pad(y, -1, 0.0)? }, node.optional(2))
}

fn causal<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let ([x, weight], dilation) = (node.inputs()?, node.int("dilation").unwrap_or(1));
    let ([batch, channels, length], [_, _, kernel]) = (x.extents()?, weight.extents()?);
    let history = (kernel - 1) * dilation;
    let joined = match node.optional(3) {
        Some(past) => node.graph.concat(&[past.with_shape(&[batch, channels, history])?, x], 2)?,
        None => x.pad_axis(2, history, 0.into(), 0.0)?,
    };
    let state = joined.narrow(2, length, history)?;
    if length == 0 {
        node.optional(2);
        return Ok(vec![x, state]);
    }
    let wide = joined.widened()?;
    let op = wide.op("graph.conv1d").with([weight.widened()?]).ints("dilation", &[dilation]);
    let sums = op.int("groups", x.static_extent(1)?).result(wide.element(), &x.shape())?;
    let y = biased(sums, node.optional(2).map(Tensor::widened).transpose()?)?;
    let is_plain = matches!(node.string("activation"), None | Some("none"));
    Ok(vec![if is_plain { y } else { y.map(Kind::Silu)? }.cast(x.element())?, state])
}

fn columns_to_image<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, image, block) = (node.input(0)?, node.input(1)?.dims()?, node.input(2)?.dims()?);
    let ([batch, depth, _], window) = (x.extents()?, Window::over(node, &image, block)?);
    let (elements, blocks) = (product(&window.kernel), product(&window.counts(&image)));
    let places =
        window.positions(node, &image)?.reshape(&[blocks, elements])?.transposed()?.flatten()?;
    let updates = x.reshape(&[batch, depth / elements, elements * blocks])?;
    // The padding's position, -1, is a spare element at the end.
    let zeros = node.graph.full(x.element(), &updates.shape_with(2, product(&image) + 1), 0.0)?;
    let sums = zeros.scatter_elements("add", places.broadcast_to(&updates.shape())?, updates, 2)?;
    sums.narrow(2, 0, product(&image))?.reshape(&[vec![batch, depth / elements], image].concat())
}
