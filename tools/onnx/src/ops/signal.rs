//! Windows and Fourier transforms. A transform is a matrix product, and so takes quadratic time.

use super::prelude::*;
use std::f64::consts::TAU;

const WINDOW: &[&str] = &["output_datatype=TYPE", "periodic"];
const QUADRATIC: &str = "as a matrix product, not an FFT";

pub const OPERATORS: &[Operator] = &[
    single("BlackmanWindow", |node| cosine_window(node, &[0.42, -0.5, 0.08])).takes(WINDOW),
    single("DFT", fourier).takes(&["axis", "inverse", "onesided"]).only(QUADRATIC),
    single("HammingWindow", hamming).takes(&["alpha", "beta", "output_datatype=TYPE", "periodic"]),
    single("HannWindow", |node| cosine_window(node, &[0.5, -0.5])).takes(WINDOW),
    single("MelWeightMatrix", mel_weights).takes(&["output_datatype=TYPE"]),
    single("STFT", short_time_fourier).takes(&["onesided"]).only(QUADRATIC),
];

fn hamming<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (alpha, beta) = match node.opset {
        ..29 => (25.0 / 46.0, 21.0 / 46.0),
        _ => (node.float_or("alpha", 0.54), node.float_or("beta", 0.46)),
    };
    cosine_window(node, &[alpha, -beta])
}

/// The sum of `coefficients[k] * cos(k * angle)`.
fn cosine_window<'a>(node: &Node<'a>, coefficients: &[f64]) -> Result<Tensor<'a>> {
    let size = node.input(0)?.dim()?;
    let period = if node.flag_on("periodic") { size } else { size - 1 };
    let angles = node.graph.arange(size)?.cast(F64)?.mul(TAU)?.div(period)?;
    let mut sum = node.graph.scalar(F64, coefficients[0])?;
    for (k, &coefficient) in coefficients.iter().enumerate().skip(1) {
        sum = angles.mul(k as f64)?.map(Kind::Cos)?.mul(coefficient)?.add(sum)?;
    }
    sum.cast(node.element("output_datatype")?.unwrap_or(F32))
}

/// A triangle for each band, over the bins of a spectrum, with corners evenly spaced in mels.
fn mel_weights<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    const KNEE_HERTZ: f64 = 700.0;
    let (graph, bands, length) = (node.graph, node.input(0)?.dim()?, node.input(1)?.dim()?);
    let number = |index| node.input(index)?.reshape(&[])?.cast(F64);
    let pitch = |index| number(index)?.div(KNEE_HERTZ)?.map(Kind::Log1p);
    let (low, high) = (pitch(3)?, pitch(4)?);
    let pitches =
        graph.arange(bands + 2)?.cast(F64)?.mul(high.sub(low)?.div(bands + 2)?)?.add(low)?;
    let hertz = pitches.map(Kind::Expm1)?.mul(KNEE_HERTZ)?;
    let corners = hertz.mul(length + 1)?.zip(Kind::FloorDivide, number(2)?)?;
    let [left, centre, right] = [0, 1, 2].map(|first| corners.narrow(0, first, bands));
    let (left, centre, right) = (left?, centre?, right?);
    let bins = graph.arange(length / 2 + 1)?.cast(F64)?.along(0, 2)?;
    let (rising, falling) =
        (bins.sub(left)?.div(centre.sub(left)?)?, right.sub(bins)?.div(right.sub(centre)?)?);
    let weights =
        bins.lt(centre)?.select(rising, falling)?.max(0.0)?.masked(bins.eq(centre)?, 1.0)?;
    weights.cast(node.element("output_datatype")?.unwrap_or(F32))
}

/// For `[..., samples, 1 or 2]`: the sum of each sample times `exp(sign * 2 pi i * sample * bin /
/// period)`, as `[..., bins, 2]`.
fn transform<'a>(x: Tensor<'a>, period: Dim<'a>, bins: Dim<'a>, sign: f64) -> Result<Tensor<'a>> {
    let (graph, last) = (x.graph, x.rank() - 1);
    let turns = graph.arange(x.extent(last - 1))?.along(0, 2)?.mul(graph.arange(bins)?)?;
    let angles = turns.zip(Kind::Mod, period)?.cast(F64)?.mul(sign * TAU)?.div(period)?;
    let (cosines, sines) = (angles.map(Kind::Cos)?, angles.map(Kind::Sin)?);
    let mut rows = vec![graph.stack(&[cosines, sines], 2)?];
    match x.static_extent(last)? {
        1 => {}
        2 => rows.push(graph.stack(&[sines.map(Kind::Negative)?, cosines], 2)?),
        parts => bail!("a number has 1 or 2 parts, not {parts}"),
    }
    let products =
        x.as_matrix(last - 1)?.matmul(graph.stack(&rows, 1)?.as_matrix(2)?.cast(x.element())?)?;
    products.reshape(&[&x.shape()[..last - 1], &[bins, 2.into()]].concat())
}

fn fourier<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (input, is_inverse, is_onesided) =
        (node.input(0)?, node.flag("inverse"), node.flag("onesided"));
    let default = if node.opset < 20 { node.int("axis").unwrap_or(1) } else { -2 };
    let axis = input
        .axis(node.optional(2).map_or(Ok(default as f64), |axis| axis.number("axis"))? as i64)?;
    ensure!(axis + 1 < input.rank(), "the last axis holds the parts of numbers");
    let (extent, samples) = (input.extent(axis), input.rank() - 2);
    let natural = if is_inverse && is_onesided { (extent - 1) * 2 } else { extent };
    let length = node.optional(1).map_or(Ok(natural), Tensor::dim)?;
    let (x, half) = (input.cast(F64)?.move_axis(axis, samples)?, length / 2 + 1);
    let y = match (is_inverse, is_onesided) {
        (true, true) => {
            // Each bin stands for its mirror image too, unless it is its own.
            let x = x.narrow(samples, 0, extent.min(half))?;
            let is_own = x.indices_along(samples)?.mul(2.0)?.zip(Kind::Mod, length)?.eq(0.0)?;
            transform(is_own.select(x, x.mul(2.0)?)?, length, length, 1.0)?.narrow(
                samples + 1,
                0,
                1,
            )?
        }
        _ => {
            let (bins, sign) =
                (if is_onesided { half } else { length }, if is_inverse { 1.0 } else { -1.0 });
            transform(x.narrow(samples, 0, extent.min(length))?, length, bins, sign)?
        }
    };
    if is_inverse { y.div(length)? } else { y }.move_axis(samples, axis)?.cast(input.element())
}

fn short_time_fourier<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (graph, signal, step, window) =
        (node.graph, node.input(0)?, node.input(1)?.dim()?, node.optional(2));
    let [_, samples, _] = signal.extents()?;
    let length = node.optional(3).map_or(Ok(window.map_or(samples, Tensor::count)), Tensor::dim)?;
    ensure!(step.known().is_none_or(|step| step > 0), "its step must be positive");
    let starts = graph.arange((samples - length) / step + 1)?.mul(step)?.along(0, 2)?;
    let mut frames = signal.cast(F64)?.take(starts.add(graph.arange(length)?)?, 1)?;
    if let Some(window) = window {
        frames = frames.mul(window.with_shape(&[length])?.cast(F64)?.along(0, 2)?)?;
    }
    let bins = if node.flag_on("onesided") { length / 2 + 1 } else { length };
    transform(frames, length, bins, -1.0)?.cast(signal.element())
}
