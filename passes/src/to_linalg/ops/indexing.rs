//! Gathers and scatters. Their indices are checked first, so no kernel reaches out of bounds.

use crate::emit::{Emit, Index};
use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::graph::{Accumulation, Combiner, Scatter, Select, Selection};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, ScalarType};

/// Checks every index, and gives the least if that is known.
fn check_indices<'a, 'p>(selection: Selection<'a>, site: &Site<'a, 'p>) -> Result<Option<i64>> {
    let indexed = selection.indexed(site.checks(), &site.shapes)?;
    let indices = site.operand(selection.indices);
    let known = indices.value.constant().and_then(|it| selection.limits(it, indexed.len()));
    let limits: Vec<_> = match &known {
        Some(limits) => limits.iter().map(|own| own.map(|limit| site.constant(limit))).collect(),
        None => {
            let (all, tuple) = indices
                .extents
                .split_at(indices.extents.len() - usize::from(selection.has_tuples()));
            let found = [Combiner::Minimum, Combiner::Maximum].map(|combiner| {
                let how = Accumulation {
                    combiner,
                    element: indices.element,
                    total: ScalarType::I64.into(),
                };
                site.reduce(how, [tuple, all], |body| {
                    let (entry, rest) = body.at.split_at(tuple.len());
                    vec![body.read(&indices, &[rest, entry].concat())]
                })
            });
            let limits = |entry: usize| {
                let position = vec![Index::Static(entry as i64); tuple.len()];
                found.each_ref().map(|all| site.code.input(site.builder.read(all.value, &position)))
            };
            (0..indexed.len()).map(limits).collect()
        }
    };
    for (limits, &extent) in limits.into_iter().zip(indexed) {
        Selection::require_inside(site.checks(), limits, extent);
    }
    site.assert_checks()?;
    Ok(known.and_then(|limits| limits.into_iter().map(|own| own[0]).min()))
}

pub fn gather<'a, 'p, View: Select<'a>>(
    op: View,
    site: &Site<'a, 'p>,
) -> Result<Vec<Tensor<'a, 'p>>> {
    let selection = op.selection();
    let least = check_indices(selection, site)?;
    let (input, indices) = (site.operand(op.operand(0)), site.operand(selection.indices));
    if site.result.iter().any(|extent| site.proves(extent.eq(0))) {
        return Ok(vec![site.empty(input.element, &site.result)]);
    }
    let result = site.try_compute(input.element, &site.result, |body| {
        let read = |position: &[Expr<'p>]| {
            let index = body.read_index(&indices, position);
            site.checks().assume(index, least.unwrap_or(i64::MIN), i64::MAX);
            index
        };
        Ok(body.read(&input, &selection.source(site.checks(), &site.shapes, &body.at, read)?))
    });
    Ok(vec![result?])
}

pub fn scatter<'a, 'p, View: Scatter<'a>>(
    op: View,
    site: &Site<'a, 'p>,
) -> Result<Vec<Tensor<'a, 'p>>> {
    let selection = op.selection();
    check_indices(selection, site)?;
    let [indices, updates] =
        [selection.indices, op.operand(2)].map(|it| site.lend(&site.operand(it)));
    let result = site.update(&site.operand(op.operand(0)), &updates.extents, 0, |body, output| {
        let read = |position: &[Expr<'p>]| body.read_index(&indices, position);
        let position = selection.source(site.checks(), &site.shapes, &body.at, read)?;
        let update = body.read(&updates, &body.at);
        let combine =
            |how: Combiner| how.apply(body.read(output, &position), update, output.element);
        let element = op.combiner().map_or(update, combine);
        Ok((position, element))
    });
    Ok(vec![result?])
}
