//! Ops on the boxes that object detectors find.

use super::prelude::*;

pub const OPERATORS: &[Operator] = &[
    single("NonMaxSuppression", suppress).takes(&["center_point_box=0|1"]),
    single("RoiAlign", align).takes(&[
        "coordinate_transformation_mode=half_pixel|output_half_pixel",
        "mode=avg|max",
        "output_height",
        "output_width",
        "sampling_ratio",
        "spatial_scale",
    ]),
];

/// The low and high ends of the boxes along one of two axes, each as `[batch, classes, boxes]`.
fn ends<'a>(
    node: &Node<'a>,
    boxes: Tensor<'a>,
    axis: i64,
    shape: &[Dim<'a>],
) -> Result<[Tensor<'a>; 2]> {
    let part = |index: i64| boxes.at(2, index)?.unsqueeze(&[1])?.broadcast_to(shape);
    let (a, b) = (part(axis)?, part(axis + 2)?);
    if node.flag("center_point_box") {
        return Ok([a.sub(b.mul(0.5)?)?, a.add(b.mul(0.5)?)?]);
    }
    Ok([a.min(b)?, a.max(b)?])
}

/// Each round picks the best box that is left of every class, and drops those that overlap it.
fn suppress<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let ([boxes, scores], graph) = (node.inputs()?, node.graph);
    let shape @ [batch, classes, count] = scores.extents()?;
    let boxes = boxes.with_shape(&[batch, count, 4.into()])?;
    let option = |index| {
        node.optional(index).filter(|own| own.count() != 0).map(|own| own.reshape(&[])).transpose()
    };
    let limit = option(2)?.map_or(Ok(0.into()), Tensor::measure)?.min(count);
    let tolerated = option(3)?.map_or_else(|| graph.scalar(boxes.element(), 0.0), Ok)?;
    let candidates = option(4)?.map_or_else(|| scores.eq(scores), |least| scores.gt(least))?;
    if count == 0 {
        return graph.full(I64, &known(&[0, 3]), 0.0);
    }
    let [[top, bottom], [left, right]] =
        [ends(node, boxes, 0, &shape)?, ends(node, boxes, 1, &shape)?];
    let areas = bottom.sub(top)?.mul(right.sub(left)?)?;

    let all = graph.repeat(limit, None, &[candidates], |_, states| {
        let is_left = states[0];
        let highest = is_left.select(scores, f64::NEG_INFINITY)?.reduce("graph.max", &[2], true)?;
        let best = is_left.and(scores.eq(highest)?)?.search("graph.argmax", 2, true, false)?;
        let of_best = |all: Tensor<'a>| all.gather_elements(best, 2);
        let overlap = |low: Tensor<'a>, high: Tensor<'a>| {
            high.min(of_best(high)?)?.sub(low.max(of_best(low)?)?)?.max(0.0)
        };
        let shared = overlap(top, bottom)?.mul(overlap(left, right)?)?;
        let ratios = shared.div(areas.add(of_best(areas)?)?.sub(shared)?)?;
        let is_dropped =
            shared.gt(0.0)?.and(ratios.gt(tolerated)?)?.or(scores.indices_along(2)?.eq(best)?)?;
        let rest = is_left.masked(is_dropped, 0.0)?;
        let picked = of_best(is_left)?.select(best, -1.0)?.squeeze(&[2])?;
        let proceeds = Some(rest.reduce("graph.max", &[0, 1, 2], false)?);
        Ok(Round { proceeds, ..Round::new(vec![rest], vec![picked]) })
    })?;
    let picked = all.outputs[0].move_axis(0, 2)?;
    let (rounds, picked) = (picked.extent(2), picked.flatten()?);
    let places = picked.ge(0.0)?.positions_of_true()?;
    let groups = places.div(rounds)?;
    graph
        .stack(&[groups.div(classes)?, groups.zip(Kind::Mod, classes)?, picked.take(places, 0)?], 1)
}

/// Where the bins of all regions are sampled along one axis. Each is `[regions, bins, samples]`.
struct Samples<'a> {
    /// The two neighbouring pixels, with their weights.
    taps: [(Tensor<'a>, Tensor<'a>); 2],
    /// Regions with fewer samples than the largest leave the rest out.
    is_used: Tensor<'a>,
}

fn samples<'a>(
    node: &Node<'a>,
    regions: Tensor<'a>,
    axis: i64,
    bins: i64,
    extent: Dim<'a>,
) -> Result<Samples<'a>> {
    let mode = node.string("coordinate_transformation_mode");
    let is_centred = mode.map_or(node.opset >= 16, |mode| mode == "half_pixel");
    let corner = |index: i64| {
        let scaled = regions.at(1, index)?.along(0, 3)?.mul(node.float_or("spatial_scale", 1.0))?;
        scaled.sub(if is_centred { 0.5 } else { 0.0 })
    };
    let (start, size) = (corner(axis)?, corner(axis + 2)?.sub(corner(axis)?)?);
    let bin = if is_centred { size } else { size.max(1.0)? }.div(bins as f64)?;
    let counts = match node.int("sampling_ratio").filter(|&ratio| ratio > 0) {
        Some(ratio) => node.graph.scalar(bin.element(), ratio as f64)?,
        None => bin.map(Kind::Ceil)?,
    };
    let most = counts.reduce("graph.max", &counts.axes_from(0), false)?.measure()?.max(1);
    let steps = node.graph.arange(most)?.cast(bin.element())?;
    let starts =
        node.graph.arange(bins.into())?.cast(bin.element())?.along(0, 2)?.mul(bin)?.add(start)?;
    let places = steps.add(0.5)?.mul(bin)?.div(counts.max(1.0)?)?.add(starts)?;
    let (is_near, inside) =
        (places.ge(-1.0)?.and(places.le(extent)?)?, places.clip(0.0, extent - 1)?);
    let (low, fraction) = (inside.cast(I64)?, inside.sub(inside.map(Kind::Floor)?)?);
    let taps = [
        (low, is_near.select(fraction.taken_from(1.0)?, 0.0)?),
        (low.add(1.0)?.min(extent - 1)?, is_near.select(fraction, 0.0)?),
    ];
    Ok(Samples { taps, is_used: steps.lt(counts)?.broadcast_to(&places.shape())? })
}

fn align<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, regions, images] = node.inputs()?;
    let ([batch, channels, height, width], [count]) = (x.extents()?, images.extents()?);
    ensure!(x.element().is_float(), "its input must be floats");
    let regions = regions.with_shape(&[count, 4.into()])?.widened()?;
    let rows = samples(node, regions, 1, node.int("output_height").unwrap_or(1), height)?;
    let columns = samples(node, regions, 0, node.int("output_width").unwrap_or(1), width)?;

    // All that follows is `[regions, row bins, samples, column bins, samples, channels]`.
    let (down, across) =
        (|own: Tensor<'a>| own.unsqueeze(&[3, 4, 5]), |own: Tensor<'a>| own.unsqueeze(&[1, 2, 5]));
    let pixels = x.widened()?.move_axis(1, 3)?.reshape(&[batch * height * width, channels])?;
    let (firsts, takes_max) =
        (images.cast(I64)?.mul(height)?.along(0, 6)?, node.string("mode") == Some("max"));
    let mut combined: Option<Tensor> = None;
    for ((y, row_weights), (x, column_weights)) in
        rows.taps.into_iter().flat_map(|row| columns.taps.map(|column| (row, column)))
    {
        let places = firsts.add(down(y)?)?.mul(width)?.add(across(x)?)?.squeeze(&[5])?;
        let term = pixels.take(places, 0)?.mul(down(row_weights)?.mul(across(column_weights)?)?)?;
        let kind = if takes_max { Kind::Maximum } else { Kind::Add };
        combined = Some(combined.map_or(Ok(term), |combined| combined.zip(kind, term))?);
    }
    let (values, is_used) = (
        combined.expect("there are four corners"),
        down(rows.is_used)?.and(across(columns.is_used)?)?,
    );
    let counts = is_used.cast(values.element())?.sum(&[2, 4], false)?;
    let pooled = match takes_max {
        true => is_used.select(values, f64::NEG_INFINITY)?.reduce("graph.max", &[2, 4], false)?,
        false => is_used.select(values, 0.0)?.sum(&[2, 4], false)?.div(counts)?,
    };
    pooled.masked(counts.eq(0.0)?, 0.0)?.move_axis(3, 1)?.cast(x.element())
}
