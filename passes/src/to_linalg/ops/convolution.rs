//! Convolutions. They are computed with the channels last, which is the order that they are quick
//! in, between two transpositions. Those cancel where one convolution feeds the next.

use super::layout::padded;
use crate::emit::Emit;
use crate::to_linalg::body::Body;
use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::graph::{Accumulation, Combiner, ConvOp, ConvTransposeOp, Placement};
use ferrolect_dialects::with_last;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

/// `input` with the padding of `placements` on the dimensions from `first` on, in which each element
/// has these bits.
pub fn pad_spatial<'a, 'p>(
    site: &Site<'a, 'p>,
    input: &Tensor<'a, 'p>,
    first: usize,
    placements: &[Placement],
    bits: u64,
) -> Tensor<'a, 'p> {
    let mut added = vec![[site.constant(0); 2]; input.extents.len()];
    for (added, own) in added[first..].iter_mut().zip(placements) {
        *added = [own.before, own.after].map(|amount| site.constant(amount));
    }
    let element = input.element.signless(site.builder.context());
    padded(site, input, &added, || site.builder.constant(element, bits as i64))
}

/// The place in the padded input of the element at `offsets` in the window for `output`.
pub fn window<'p>(
    placements: &[Placement],
    output: &[Expr<'p>],
    offsets: &[Expr<'p>],
) -> Vec<Expr<'p>> {
    let index =
        |(axis, own): (usize, &Placement)| output[axis] * own.stride + offsets[axis] * own.dilation;
    placements.iter().enumerate().map(index).collect()
}

/// The weight with a leading dimension for its groups, if there are several.
fn grouped<'a, 'p>(
    site: &Site<'a, 'p>,
    weight: Tensor<'a, 'p>,
    groups: i64,
) -> Result<Tensor<'a, 'p>> {
    if groups == 1 {
        return Ok(weight);
    }
    let leading = [site.constant(groups), weight.extents[0] / groups];
    site.view(&weight, &[&leading, &weight.extents[1..]].concat())
}

/// The input's channel for one within a group, if there are groups.
fn channel_of<'p>(group: &[Expr<'p>], group_size: Expr<'p>, channel: Expr<'p>) -> Expr<'p> {
    group.first().map_or(channel, |&group| group * group_size + channel)
}

fn channels_last<'a, 'p>(site: &Site<'a, 'p>, input: &Tensor<'a, 'p>) -> Tensor<'a, 'p> {
    site.transpose(input, &with_last(1, input.extents.len()))
}

/// The op's result, from sums whose filters are last.
fn channels_first<'a, 'p>(
    site: &Site<'a, 'p>,
    sums: Tensor<'a, 'p>,
    how: Accumulation,
) -> Result<Vec<Tensor<'a, 'p>>> {
    let last = site.result.len() - 1;
    let extents = [&site.result[..1], &site.result[2..], &site.result[1..2]].concat();
    let rounded = site.view(&site.convert(sums, how.element), &extents)?;
    Ok(vec![site.transpose(&rounded, &[0, last].into_iter().chain(1..last).collect::<Vec<_>>())])
}

pub fn convolve<'a, 'p>(op: ConvOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let (placements, groups) = (op.placements()?, op.groups());
    let (mut input, weight) = (site.operand(op.input()), site.operand(op.weight()));
    input.extents[0] = site.result[0];
    input.extents[1] = weight.extents[1] * groups;
    let how = Accumulation::new(Combiner::Add, input.element);
    let (channels, kernel) = (weight.extents[1], weight.extents[2..].to_vec());
    if groups > 1 && site.proves(channels.eq(1) & weight.extents[0].eq(groups)) {
        // Like a pool, a depthwise convolution is quick in whichever order its input lies.
        let input = pad_spatial(site, &input, 2, &placements, 0);
        let sums = site.reduce(how, [&site.result, &kernel], |body| {
            let (output, offsets) = body.at.split_at(site.result.len());
            let place = [&output[..2], &window(&placements, &output[2..], offsets)].concat();
            let tap = [&[output[1], site.constant(0)], offsets].concat();
            vec![body.read(&input, &place), body.read(&weight, &tap)]
        });
        return Ok(vec![site.convert(sums, how.element)]);
    }
    let input = pad_spatial(site, &channels_last(site, &input), 1, &placements, 0);
    let places = [&site.result[..1], &site.result[2..]].concat();
    let weight = grouped(site, weight, groups)?;
    let filters = &weight.extents[..weight.extents.len() - kernel.len() - 1];
    let loops = [[&places, filters].concat(), [&kernel[..], &[channels]].concat()];
    let sums = site.reduce(how, [&loops[0], &loops[1]], |body| {
        let (filter, rest) = body.at[places.len()..].split_at(filters.len());
        let (offsets, channel) = rest.split_at(kernel.len());
        let source = channel_of(&filter[..filter.len() - 1], channels, channel[0]);
        let place = window(&placements, &body.at[1..], offsets);
        vec![
            body.read(&input, &[&body.at[..1], &place, &[source]].concat()),
            body.read(&weight, &[filter, channel, offsets].concat()),
        ]
    });
    channels_first(site, sums, how)
}

/// Multiplies each input position by the whole kernel, and then adds up what lands on each output
/// position. So nothing is multiplied by the zeros between strides.
pub fn transposed<'a, 'p>(
    op: ConvTransposeOp<'a>,
    site: &Site<'a, 'p>,
) -> Result<Vec<Tensor<'a, 'p>>> {
    let (placements, groups) = (op.placements()?, op.groups());
    let (mut input, weight) = (site.operand(op.input()), site.operand(op.weight()));
    input.extents[1] = weight.extents[0];
    let how = Accumulation::new(Combiner::Add, input.element);
    let (filters, kernel) = (weight.extents[1], weight.extents[2..].to_vec());
    let weight = grouped(site, weight, groups)?;
    let (group, channels) =
        weight.extents[..weight.extents.len() - kernel.len() - 1].split_at(usize::from(groups > 1));
    let input = channels_last(site, &input);
    let places = input.extents[..=kernel.len()].to_vec();
    let products =
        site.reduce(how, [&[&places, group, &kernel, &[filters]].concat(), channels], |body| {
            let (place, rest) = body.at.split_at(places.len());
            let (group, rest) = rest.split_at(group.len());
            let (offsets, &[filter, channel]) = rest.split_at(kernel.len()) else { unreachable!() };
            let source = [place, &[channel_of(group, channels[0], channel)]].concat();
            vec![
                body.read(&input, &source),
                body.read(&weight, &[group, &[channel, filter], offsets].concat()),
            ]
        });

    // Without dilation only every `stride`th tap can land on a given output.
    let steps: Vec<_> =
        placements.iter().map(|own| if own.dilation == 1 { own.stride } else { 1 }).collect();
    let taps: Vec<_> =
        kernel.iter().zip(&steps).map(|(&size, &step)| (size + (step - 1)) / step).collect();
    let outputs = [&site.result[..1], &site.result[2..], &site.result[1..2]].concat();
    let term = |body: &Body<'a, 'p, '_>, taps: &[Expr<'p>]| {
        let (mut lands, mut sources, mut offsets) =
            (site.constant(0).eq(0), vec![body.at[0]], Vec::new());
        for (axis, own) in placements.iter().enumerate() {
            let (output, extent) = (body.at[1 + axis] + own.before, places[1 + axis]);
            let mut offset = output.rem_unsigned(steps[axis]) + taps[axis] * steps[axis];
            let mut source = output.div_unsigned(own.stride) - taps[axis];
            if own.dilation > 1 {
                let start = output - offset * own.dilation;
                lands = lands & (start % own.stride).eq(0);
                source = start / own.stride;
            }
            let tiles =
                own.dilation == 1 && own.after >= 0 && site.proves(kernel[axis].eq(own.stride));
            if !tiles {
                lands = lands & offset.lt(kernel[axis]) & source.ge(0) & source.lt(extent);
                (offset, source) = (offset.min(kernel[axis] - 1), source.min(extent - 1).max(0));
            }
            sources.push(source);
            offsets.push(offset);
        }
        let (filter, size) = (body.at[outputs.len() - 1], filters.max(1));
        let (group, filter) = match groups {
            1 => (Vec::new(), filter),
            _ => (vec![filter.div_unsigned(size)], filter.rem_unsigned(size)),
        };
        body.element(lands)
            .select(body.read(&products, &[sources, group, offsets, vec![filter]].concat()), 0)
    };
    let sums = if taps.iter().all(|count| site.proves(count.eq(1))) {
        site.compute(how.total, &outputs, |body| term(body, &vec![site.constant(0); taps.len()]))
    } else {
        let add = Accumulation::new(Combiner::Add, how.total);
        site.reduce(add, [&outputs, &taps], |body| vec![term(body, &body.at[outputs.len()..])])
    };
    channels_first(site, sums, how)
}
