//! Ops that rearrange, cut, join and repeat tensors.

use super::prelude::*;
use crate::build::{Span, broadcast_shapes, resolve_axes};

const BLOCKS: &[&str] = &["blocksize", "mode=DCR|CRD"];

pub const OPERATORS: &[Operator] = &[
    single("CenterCropPad", center_crop_pad).takes(&["axes"]),
    single("Concat", concat).takes(&["axis"]),
    single("DepthToSpace", depth_to_space).takes(BLOCKS),
    single("Expand", expand),
    single("Flatten", flatten).takes(&["axis"]),
    single("Pad", pad).takes(&["mode=constant|reflect|edge|wrap", "pads", "value"]),
    single("Reshape", reshape).takes(&["allowzero"]),
    single("Slice", slice).takes(&["starts", "ends", "axes"]),
    single("SpaceToDepth", space_to_depth).takes(BLOCKS),
    several("Split", split).takes(&["axis", "split", "num_outputs"]),
    single("Squeeze", squeeze).takes(&["axes"]),
    single("Tile", |node| node.input(0)?.tile(&node.input(1)?.dims()?)),
    single("Transpose", transpose).takes(&["perm"]),
    single("Unsqueeze", unsqueeze).takes(&["axes"]),
];

fn concat<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    node.graph.concat(&node.inputs_from(0)?, node.input(0)?.axis(node.required("axis")?)?)
}

fn flatten<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, axis) = (node.input(0)?, node.int("axis").unwrap_or(1));
    x.as_matrix(if axis == x.rank() as i64 { x.rank() } else { x.axis(axis)? })
}

fn transpose<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    x.permute(
        &node
            .ints("perm")
            .map_or_else(|| Ok((0..x.rank()).rev().collect()), |axes| x.axes(axes))?,
    )
}

fn squeeze<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    if let Some(axes) = node.ints_from("axes", 1)? {
        return x.squeeze(&x.axes(&axes)?);
    }
    let shape = x.static_shape()?;
    x.squeeze(&(0..shape.len()).filter(|&axis| shape[axis] == 1).collect::<Vec<_>>())
}

fn unsqueeze<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, axes) = (node.input(0)?, node.ints_from("axes", 1)?.ok_or_else(|| missing("axes"))?);
    x.unsqueeze(&resolve_axes(&axes, x.rank() + axes.len())?)
}

fn reshape<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, mut shape) = (node.input(0)?, node.input(1)?.dims()?);
    if !node.flag("allowzero") {
        ensure!(
            !shape.iter().skip(x.rank()).any(|&entry| entry == 0),
            "a 0 in {shape:?} has no extent to copy"
        );
        for (entry, own) in shape.iter_mut().zip(x.shape()) {
            // An entry that comes from extents is taken at its word, so as to stay equal to them.
            if *entry == 0 || !entry.at_least(0) && entry.known().is_none() {
                *entry = *entry + entry.is_zero() * own;
            }
        }
    }
    if shape.iter().any(|entry| entry.known().is_none() && !entry.at_least(0)) {
        let extents = shape.iter().map(|&entry| entry.at_least(0).then_some(entry)).collect();
        return Ok(x.op("graph.reshape").with_dims(&shape).results(&[(x.element(), extents)])?[0]);
    }
    if let Some(open) = shape.iter().position(|&entry| entry == -1) {
        let others = product(&shape[..open]) * product(&shape[open + 1..]);
        let fits = others.at_least(0)
            && others != 0
            && (x.count() % others).known().is_none_or(|left| left == 0);
        ensure!(fits, "cannot reshape {:?} to {shape:?}", x.shape());
        shape[open] = x.count() / others;
    }
    x.reshape(&shape)
}

fn expand<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, mut asked) = (node.input(0)?, node.input(1)?.dims()?);
    asked.splice(..0, vec![Dim::Known(1); x.rank().saturating_sub(asked.len())]);
    let joined = broadcast_shapes(&[x.shape(), asked.clone()])?;
    for ((asked, joined), own) in
        asked.iter_mut().zip(joined).rev().zip(x.shape().into_iter().rev())
    {
        // Where a run might ask for something else, `broadcast_to` has to see what that is.
        let in_a_run = || *asked + (*asked - 1).is_zero() * (own - *asked);
        *asked = joined.filter(|&joined| joined == *asked || *asked == 1).unwrap_or_else(in_a_run);
    }
    x.broadcast_to(&asked)
}

fn slice<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let starts = node.dims_from("starts", 1)?.ok_or_else(|| missing("starts"))?;
    let ends = node.dims_from("ends", 2)?.ok_or_else(|| missing("ends"))?;
    let axes =
        x.axes(&node.ints_from("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect()))?;
    let steps = node.optional(4).map_or_else(|| Ok(vec![1.into(); starts.len()]), Tensor::dims)?;
    ensure!(
        [starts.len(), ends.len(), steps.len()] == [axes.len(); 3],
        "its starts, ends, axes and steps differ in length"
    );
    let span = |(index, axis): (usize, usize)| {
        let (begin, end, step, extent) = (starts[index], ends[index], steps[index], x.extent(axis));
        // Exporters write any large number for an open end.
        let is_open = extent.known().is_none() && end.at_least(i64::from(i32::MAX));
        // Unlike in NumPy, a start before the first element stands for the first element.
        let begin = if step.at_least(1) || begin.at_least(-1) { begin } else { begin.max(-extent) };
        Span { axis, begin, end: if is_open { i64::MAX.into() } else { end }, step }
    };
    x.slice(&axes.into_iter().enumerate().map(span).collect::<Vec<_>>())
}

fn split<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (x, count) = (node.input(0)?, node.proto.outputs.len() as i64);
    ensure!(
        count > 0 && node.int("num_outputs").is_none_or(|own| own == count),
        "it has {count} outputs"
    );
    let axis = node.axis(x, 0)?;
    let sizes =
        node.dims_from("split", 1)?.filter(|sizes| !sizes.is_empty()).unwrap_or_else(|| {
            let (extent, part) = (x.extent(axis), x.extent(axis).div_ceil(count));
            let size =
                |index| if node.opset < 18 { part } else { part.min(extent - part * index).max(0) };
            (0..count).map(size).collect()
        });
    ensure!(sizes.len() as i64 == count, "it has {} sizes for {count} outputs", sizes.len());
    x.split(axis, &sizes)
}

fn pad<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, pads) = (node.input(0)?, node.dims_from("pads", 1)?.ok_or_else(|| missing("pads"))?);
    let axes = x.axes_or_all(node.ints_from("axes", 3)?.as_deref())?;
    ensure!(pads.len() == 2 * axes.len(), "it has {} pads for {} axes", pads.len(), axes.len());
    let [before, after] = [0, axes.len()].map(|first| {
        let mut amounts = vec![Dim::Known(0); x.rank()];
        axes.iter().zip(&pads[first..]).for_each(|(&axis, &amount)| amounts[axis] = amount);
        amounts
    });
    let mode = node.string("mode").unwrap_or("constant");
    let value = match node.optional(2).filter(|value| value.count() != 0) {
        Some(value) => value.reshape(&[])?,
        None => node.graph.scalar(x.element(), node.float_or("value", 0.0))?,
    };
    let is_used_up = |&axis: &usize| {
        Dim::Known(-1).at_least(x.extent(axis) + before[axis].min(0) + after[axis].min(0))
    };
    if mode == "constant" && axes.iter().any(is_used_up) {
        // One end crops into what the other adds, so nothing of `x` is left.
        return value.broadcast_to(&x.padded_shape(&before, &after));
    }
    x.pad(mode, &before, &after, (mode == "constant").then_some(value))
}

fn center_crop_pad<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, sizes) = (node.input(0)?, node.input(1)?.dims()?);
    let axes = x.axes_or_all(node.ints("axes"))?;
    ensure!(sizes.len() == axes.len(), "it has {} sizes for {} axes", sizes.len(), axes.len());
    axes.into_iter().zip(sizes).try_fold(x, |x, (axis, size)| {
        let growth = size - x.extent(axis);
        let before = growth.max(0) / 2 - (-growth).max(0) / 2;
        x.pad_axis(axis, before, growth - before, 0.0)
    })
}

fn depth_to_space<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, block) = (node.input(0)?, Dim::Known(node.positive("blocksize")?));
    let [batch, channels, height, width] = x.extents()?;
    let depth = channels / (block * block);
    let blocks = if node.string("mode") == Some("CRD") {
        x.reshape(&[batch, depth, block, block, height, width])?.permute(&[0, 1, 4, 2, 5, 3])?
    } else {
        x.reshape(&[batch, block, block, depth, height, width])?.permute(&[0, 3, 4, 1, 5, 2])?
    };
    blocks.reshape(&[batch, depth, height * block, width * block])
}

fn space_to_depth<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, block) = (node.input(0)?, Dim::Known(node.positive("blocksize")?));
    let [batch, channels, height, width] = x.extents()?;
    let blocks = x.reshape(&[batch, channels, height / block, block, width / block, block])?;
    let order =
        if node.string("mode") == Some("CRD") { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
    blocks.permute(&order)?.reshape(&[
        batch,
        channels * block * block,
        height / block,
        width / block,
    ])
}
