//! Reductions, `argmax` and `argmin`, and scans.

use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::graph::{
    Accumulation, Combiner, ReduceKind, ReduceOp, ScanOp, SearchOp, convert,
};
use ferrolect_dialects::{dimension, pick, place, with_last};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::ScalarType;

/// Combines `input` along the dimensions that come after the first `kept` of `order`.
fn along<'a, 'p>(
    site: &Site<'a, 'p>,
    how: Accumulation,
    input: &Tensor<'a, 'p>,
    order: &[usize],
    kept: usize,
) -> Tensor<'a, 'p> {
    let extents = pick(&input.extents, order);
    site.reduce(how, extents.split_at(kept).into(), |body| {
        vec![body.read(input, &place(&body.at, order))]
    })
}

pub fn reduce<'a, 'p>(op: ReduceOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let (input, how) =
        (site.operand(op.input()), op.accumulation().ok_or("has not been decomposed")?);
    let (kept, combined) = op.loops(input.extents.len())?;
    if combined.is_empty() {
        return Ok(vec![input]);
    }
    let mut result = along(site, how, &input, &[&kept[..], &combined].concat(), kept.len());
    if op.kind() == ReduceKind::Mean || how.total != how.element {
        let count =
            combined.iter().fold(site.constant(1), |count, &axis| count * input.extents[axis]);
        result = site.compute(how.element, &result.extents, |body| {
            let count = if op.kind() == ReduceKind::Mean { body.element(count) } else { count };
            op.finish(how, body.read(&result, &body.at), count)
        });
    }
    Ok(vec![site.view(&result, &site.result)?])
}

pub fn search<'a, 'p>(op: SearchOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let input = site.operand(op.input());
    let kept = input.extents.len() - 1;
    let order = with_last(dimension(op.axis(), kept + 1)?, kept + 1);
    let best = along(site, op.accumulation(), &input, &order, kept);

    let combiner = if op.select_last_index() { Combiner::Maximum } else { Combiner::Minimum };
    let how = Accumulation::new(combiner, ScalarType::I64.into());
    let found = site.reduce(how, pick(&input.extents, &order).split_at(kept).into(), |body| {
        let element = body.read(&input, &place(&body.at, &order));
        let is_best = op.is_best(element, body.read(&best, &body.at[..kept]));
        let none = site.literal(how.total, how.combiner.identity(how.total));
        vec![is_best.select(body.element(body.at[kept]), none)]
    });
    Ok(vec![site.view(&found, &site.result)?])
}

pub fn scan<'a, 'p>(op: ScanOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let input = site.operand(op.input());
    let rank = input.extents.len();
    let axis = dimension(op.axis(), rank)?;
    let (Accumulation { combiner, total, .. }, last) = (op.accumulation(), input.extents[axis] - 1);
    let (first, forward) = if op.reverse() { (last, -1) } else { (site.constant(0), 1) };
    let terms = site.compute(total, &input.extents, |body| {
        let mut position = body.at.clone();
        if op.exclusive() {
            position[axis] = (position[axis] - forward).min(last).max(0);
        }
        let term = convert(body.read(&input, &position), input.element, total);
        let identity = site.literal(total, combiner.identity(total));
        if op.exclusive() {
            body.element(body.at[axis].eq(first)).select(identity, term)
        } else {
            term
        }
    });
    let order = with_last(axis, rank);
    let mut loops = pick(&input.extents, &order);
    loops[rank - 1] = last.max(0);
    let totals = site.update(&terms, &loops, rank - 1, |body, totals| {
        let mut position = place(&body.at, &order);
        position[axis] = position[axis] * forward + first;
        let so_far = body.read(totals, &position);
        position[axis] = position[axis] + forward;
        let element = combiner.apply(so_far, body.read(totals, &position), total);
        Ok((position, element))
    })?;
    Ok(vec![site.convert(totals, input.element)])
}
