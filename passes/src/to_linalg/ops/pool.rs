//! Pools, as reductions in the op's own order of dimensions.

use super::convolution::{pad_spatial, window};
use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::graph::{
    Accumulation, AdaptivePoolOp, Combiner, Placement, PoolOp, convert,
};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

/// Divides each sum by the product of what `count` gives for its index along each spatial dimension.
fn means<'a, 'p>(
    site: &Site<'a, 'p>,
    how: Accumulation,
    sums: &Tensor<'a, 'p>,
    count: impl Fn(usize, Expr<'p>) -> Expr<'p>,
) -> Tensor<'a, 'p> {
    site.compute(how.element, &sums.extents, |body| {
        let counts = body.at[2..].iter().enumerate().map(|(axis, &index)| count(axis, index));
        let counts = counts.map(|count| body.element(count).convert(how.total.scalar));
        let count = counts.reduce(|a, b| a * b).expect("there is a spatial dimension");
        convert(body.read(sums, &body.at) / count, how.total, how.element)
    })
}

pub fn pool<'a, 'p>(op: PoolOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let (input, placements) = (site.operand(op.input()), op.placements()?);
    let combiner = if op.averages() { Combiner::Add } else { Combiner::Maximum };
    let how = Accumulation::new(combiner, input.element);
    let sizes: Vec<_> = op.pool_size().iter().map(|&size| site.constant(size)).collect();
    let overhang = |axis: usize| {
        let own: Placement = placements[axis];
        let end = (site.result[2 + axis] - 1) * own.stride + own.span(sizes[axis]) - own.before;
        let known = site.checks().known(end - input.extents[2 + axis]);
        known.map_or(own.after + own.stride - 1, |after| after.max(0))
    };
    let reach = |(axis, &own): (usize, &Placement)| match op.ceil_mode() {
        true => Placement { after: overhang(axis), ..own },
        false => own,
    };
    let reaches: Vec<_> = placements.iter().enumerate().map(reach).collect();
    let padded = pad_spatial(site, &input, 2, &reaches, combiner.identity(input.element));
    let totals =
        site.reduce(how, [&site.result, &sizes], |body| {
            let (output, offsets) = body.at.split_at(site.result.len());
            vec![body.read(
                &padded,
                &[&output[..2], &window(&placements, &output[2..], offsets)].concat(),
            )]
        });
    if !op.averages() {
        return Ok(vec![site.convert(totals, input.element)]);
    }
    Ok(vec![means(site, how, &totals, |axis, index| {
        let (own, size) = (placements[axis], sizes[axis]);
        let (skipped, extra) =
            if op.count_include_pad() { (0, own.after) } else { (own.before, 0) };
        // How many of the window's elements lie before a place in the padded input.
        let before = |place: Expr<'p>| {
            ((place - index * own.stride).max(0) + (own.dilation - 1))
                .div_unsigned(own.dilation)
                .min(size)
        };
        match skipped == 0 && extra >= reaches[axis].after {
            true => size,
            false => {
                before(input.extents[2 + axis] + (own.before + extra))
                    - before(site.constant(skipped))
            }
        }
    })])
}

pub fn adaptive<'a, 'p>(
    op: AdaptivePoolOp<'a>,
    site: &Site<'a, 'p>,
) -> Result<Vec<Tensor<'a, 'p>>> {
    let input = site.operand(op.input());
    let how = Accumulation::new(Combiner::Add, input.element);
    let (extents, sizes) = (&input.extents[2..], op.output_size());
    let is_even = |axis: usize| site.proves((extents[axis] % sizes[axis]).eq(0));
    // The start and the length of a window.
    let bounds = |axis: usize, index: Expr<'p>| {
        let (extent, size) = (extents[axis], sizes[axis]);
        if is_even(axis) {
            return (index * (extent / size), extent / size);
        }
        let start = (index * extent).div_unsigned(size);
        (start, ((index + 1) * extent - 1).div_unsigned(size) + 1 - start)
    };
    let longest = |axis: usize| extents[axis] / sizes[axis] + if is_even(axis) { 0 } else { 2 };
    let sums = site.reduce(
        how,
        [&site.result, &(0..sizes.len()).map(longest).collect::<Vec<_>>()],
        |body| {
            let (output, offsets) = body.at.split_at(site.result.len());
            let (mut position, mut is_inside) = (output.to_vec(), site.constant(0).eq(0));
            for (axis, &offset) in offsets.iter().enumerate() {
                let (start, length) = bounds(axis, output[2 + axis]);
                position[2 + axis] =
                    start + if is_even(axis) { offset } else { offset.min(length - 1) };
                is_inside = if is_even(axis) { is_inside } else { is_inside & offset.lt(length) };
            }
            vec![body.element(is_inside).select(body.read(&input, &position), 0)]
        },
    );
    Ok(vec![means(site, how, &sums, |axis, index| bounds(axis, index).1)])
}
