//! Ops that sample an image at computed places.

use super::convolution::{biased, with_kernel};
use super::filter::Filter;
use super::prelude::*;
use super::window::{UP_TO_3D, Window, dimensions, spatial};

pub const OPERATORS: &[Operator] = &[
    single("AffineGrid", affine_grid).takes(&["align_corners"]),
    single("DeformConv", deformable_convolution)
        .takes(&["dilations", "group", "kernel_shape", "offset_group", "pads", "strides"])
        .only(UP_TO_3D),
    single("GridSample", grid_sample)
        .takes(&[
            "align_corners",
            "mode=nearest|linear|cubic|bilinear|bicubic",
            "padding_mode=zeros|border|reflection",
        ])
        .only(UP_TO_3D),
];

fn affine_grid<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (theta, size) = (node.input(0)?, node.input(1)?.dims()?);
    let ([batch, _, extents @ ..], 4 | 5) = (&size[..], size.len()) else {
        bail!("its size must have 4 or 5 entries");
    };
    let rank = extents.len() as i64;
    let wide = theta.with_shape(&[*batch, rank.into(), (rank + 1).into()])?.widened()?;
    let mut coordinates = vec![node.graph.full(wide.element(), extents, 1.0)?];
    for (axis, &extent) in extents.iter().enumerate() {
        let doubled = node.graph.arange(extent)?.mul(2.0)?.cast(wide.element())?;
        let fractions = match node.flag("align_corners") {
            true => doubled.div((extent - 1).max(1))?,
            false => doubled.add(1.0)?.div(extent)?,
        };
        coordinates
            .insert(0, fractions.sub(1.0)?.along(axis, extents.len())?.broadcast_to(extents)?);
    }
    let points = node.graph.stack(&coordinates, extents.len())?.as_matrix(extents.len())?;
    let grid = points.matmul(wide.transposed()?)?;
    grid.reshape(&[&[*batch], extents, &[rank.into()]].concat())?.cast(theta.element())
}

/// Folds places back and forth between `low` and `low + range`.
fn reflect<'a>(places: Tensor<'a>, low: f64, range: Dim<'a>) -> Result<Tensor<'a>> {
    let cycle = places.sub(low)?.zip(Kind::FloorMod, (range * 2).max(1))?;
    cycle.min(cycle.taken_from(range * 2)?)?.max(0.0)?.add(low)
}

/// One pixel along one axis for each point: its index, its weight, and whether it is to count.
type Tap<'a> = (Tensor<'a>, Option<Tensor<'a>>, Tensor<'a>);

/// The pixels around `places` along an axis, each after `bring_inside` has had its say.
fn taps<'a>(
    filter: Filter,
    places: Tensor<'a>,
    extent: Dim<'a>,
    bring_inside: impl Fn(Tensor<'a>) -> Result<Tensor<'a>>,
) -> Result<Vec<Tap<'a>>> {
    let tap = |pixels: Tensor<'a>, weights| {
        let pixels = bring_inside(pixels)?;
        let is_inside = pixels.ge(0.0)?.and(pixels.lt(extent)?)?;
        Ok((is_inside.select(pixels, 0.0)?.cast(I64)?, weights, is_inside))
    };
    if filter == Filter::Nearest {
        return Ok(vec![tap(places.map(Kind::Round)?, None)?]);
    }
    let neighbour = |step: i64| {
        let pixels = places.map(Kind::Floor)?.add(step as f64)?;
        tap(pixels, Some(filter.weights(pixels.sub(places)?)?))
    };
    (1 - filter.reach()..=filter.reach()).map(neighbour).collect()
}

/// `[batch, channels, points]`, from the taps along each spatial axis, which are `[batch, 1, points]`.
fn sample<'a>(x: Tensor<'a>, axes: &[Vec<Tap<'a>>]) -> Result<Tensor<'a>> {
    dimensions(x)?;
    // Every combination of one tap from each axis.
    let mut corners = vec![(x.graph.scalar(I64, 0.0)?, Vec::new(), x.graph.scalar(BOOL, 1.0)?)];
    for (taps, extent) in axes.iter().zip(spatial(x)?) {
        for (offsets, weights, counts) in std::mem::take(&mut corners) {
            for &(indices, weight, is_inside) in taps {
                let weights = weights.iter().copied().chain(weight).collect();
                corners.push((offsets.mul(extent)?.add(indices)?, weights, counts.and(is_inside)?));
            }
        }
    }
    let (planes, mut sum) = (x.reshape(&[x.extent(0), x.extent(1), product(&spatial(x)?)])?, None);
    for (offsets, weights, counts) in corners {
        let pixels = planes
            .gather_elements(offsets.broadcast_to(&offsets.shape_with(1, x.extent(1)))?, 2)?;
        sum = Some(
            counts
                .select(weights.into_iter().try_fold(pixels, Tensor::mul)?, 0.0)?
                .add_optional(sum)?,
        );
    }
    Ok(sum.expect("every filter has a tap"))
}

fn grid_sample<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, grid] = node.inputs()?;
    let (input, output) = (spatial(x)?, grid.shape());
    ensure!(output.len() == x.rank(), "its grid has another rank than its input");
    let filter = Filter::named(node.string("mode").unwrap_or("linear"), -0.75);
    let (batch, output, rank) = (x.extent(0), &output[1..=input.len()], input.len() as i64);
    let working = if x.element() == F64 || grid.element() == F64 { F64 } else { F32 };
    let points = grid.cast(working)?.reshape(&[batch, 1.into(), product(output), rank.into()])?;
    let along = |(axis, extent): (i64, Dim<'a>)| {
        let (low, range) =
            if node.flag("align_corners") { (0.0, extent - 1) } else { (-0.5, extent) };
        let bring_inside = |places: Tensor<'a>| match node.string("padding_mode") {
            Some("reflection") => reflect(places, low, range)?.clip(0.0, extent - 1),
            Some("border") => places.clip(0.0, extent - 1),
            _ => Ok(places),
        };
        // The grid lists the last axis first.
        let places = points.at(3, rank - 1 - axis)?.add(1.0)?.mul(range)?.mul(0.5)?.add(low)?;
        let places = if let Filter::Cubic(_) = filter { places } else { bring_inside(places)? };
        taps(filter, places, extent, bring_inside)
    };
    let axes = (0..).zip(input).map(along).collect::<Result<Vec<_>>>()?;
    let y = sample(if filter == Filter::Nearest { x } else { x.cast(working)? }, &axes)?;
    y.reshape(&[&[batch, x.extent(1)], output].concat())?.cast(x.element())
}

/// Samples every element of every window, and multiplies those columns by the weight.
fn deformable_convolution<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let ([x, weight, offsets], graph) = (node.inputs()?, node.graph);
    let (input, weight) = (spatial(x)?, with_kernel(node, weight)?);
    let window = Window::over(node, &input, spatial(weight)?)?;
    let (batch, channels, filters, counts) =
        (x.extent(0), x.extent(1), weight.extent(0), window.counts(&input));
    let (rank, elements, windows) = (input.len(), product(&window.kernel), product(&counts));
    let [groups, fields] =
        ["group", "offset_group"].map(|name| Dim::Known(node.int(name).unwrap_or(1)));
    let per_element = |all: Tensor<'a>, parts: i64| {
        let all = all.with_shape(&[&[batch, fields * elements * parts], &counts[..]].concat())?;
        all.widened()?.reshape(&[batch * fields, elements, parts.into(), windows])
    };
    let (offsets, points) =
        (per_element(offsets, rank as i64)?, [batch * fields, 1.into(), elements * windows]);
    let along = |(axis, &extent): (usize, &Dim<'a>)| {
        let steps = |length, step: i64, axis| {
            graph.arange(length)?.mul(Dim::Known(step))?.along(axis, 2 * rank)
        };
        let within =
            steps(window.kernel[axis], window.dilations[axis], axis)?.sub(window.before[axis])?;
        let regular = within.add(steps(counts[axis], window.strides[axis], rank + axis)?)?;
        let regular =
            regular.broadcast_to(&[&window.kernel[..], &counts].concat())?.as_matrix(rank)?;
        let places = offsets.at(2, axis as i64)?.add(regular.cast(offsets.element())?)?;
        taps(Filter::Linear, places.reshape(&points)?, extent, Ok)
    };
    let axes = input.iter().enumerate().map(along).collect::<Result<Vec<_>>>()?;
    let planes =
        x.widened()?.reshape(&[&[batch * fields, channels / fields], &input[..]].concat())?;
    let mut columns = sample(planes, &axes)?;
    if let Some(mask) = node.optional(4) {
        columns = columns.mul(per_element(mask, 1)?.reshape(&points)?)?;
    }
    let depth = channels / groups * elements;
    let rows = weight.reshape(&[groups, filters / groups, depth])?.widened()?;
    let y = rows.matmul(columns.reshape(&[batch, groups, depth, windows])?)?;
    biased(
        y.reshape(&[vec![batch, filters], counts].concat())?.cast(x.element())?,
        node.optional(3),
    )
}
