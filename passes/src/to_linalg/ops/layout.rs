//! Reshapes, slices, concatenation, padding and `arange`.

use crate::emit::Emit;
use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::dimension;
use ferrolect_dialects::graph::{
    ArangeOp, ConcatOp, PadMode, PadOp, Rearrange, ReshapeOp, UnitAxesOp, element_of,
};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

pub fn reshape<'a, 'p>(op: ReshapeOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let input = site.operand(op.input());
    // Beside a -1 no extent is 0.
    let infers = site.shapes.of(op.shape()).iter().any(|entry| site.proves(entry.eq(-1)));
    Ok(vec![if infers {
        site.view(&input, &site.result)?
    } else {
        site.reshape(&input, &site.result)?
    }])
}

pub fn unit_axes<'a, 'p>(op: UnitAxesOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let mut input = site.operand(op.input());
    let rank = input.extents.len();
    if site.result.len() < rank {
        for &axis in op.axes() {
            input.extents[dimension(axis, rank)?] = site.constant(1);
        }
    }
    Ok(vec![site.view(&input, &site.result)?])
}

pub fn rearrange<'a, 'p, View: Rearrange<'a>>(
    op: View,
    site: &Site<'a, 'p>,
) -> Result<Vec<Tensor<'a, 'p>>> {
    let input = site.operand(op.operand(0));
    let result = site.try_compute(input.element, &site.result, |body| {
        Ok(body.read(&input, &op.source(site.checks(), &site.shapes, &body.at)?))
    });
    Ok(vec![result?])
}

pub fn arange<'a, 'p>(op: ArangeOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let (axis, element) = (dimension(op.axis(), site.result.len())?, element_of(op.output()));
    Ok(vec![site.compute(element, &site.result, |body| op.element(body.element(body.at[axis])))])
}

pub fn concat<'a, 'p>(op: ConcatOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let (axis, element) = (dimension(op.axis(), site.result.len())?, element_of(op.output()));
    let mut parts: Vec<_> = op.inputs().into_iter().map(|input| site.operand(input)).collect();
    parts.retain(|part| !site.proves(part.extents[axis].eq(0)));
    let value = match &parts[..] {
        [] => site.empty(element, &site.result).value,
        [whole] => whole.value,
        _ => {
            (site.builder.op("tensor.concat").operands(parts.iter().map(|part| site.refined(part))))
                .attribute("dim", op.context().integer(64).integer_attr(axis as i64))
                .value(site.type_of(element, &site.result))
        }
    };
    Ok(vec![Tensor { value, extents: site.result.clone(), element }])
}

/// `input` with so many copies of `fill` before each dimension and after it.
pub fn padded<'a, 'p>(
    site: &Site<'a, 'p>,
    input: &Tensor<'a, 'p>,
    added: &[[Expr<'p>; 2]],
    fill: impl FnOnce() -> Value<'a>,
) -> Tensor<'a, 'p> {
    if added.iter().flatten().all(|amount| site.proves(amount.eq(0))) {
        return input.clone();
    }
    let grown = |(&extent, &[before, after]): (&Expr<'p>, &[Expr<'p>; 2])| {
        site.checks().simplify(extent + before + after)
    };
    let extents: Vec<_> = input.extents.iter().zip(added).map(grown).collect();
    let [before, after] =
        [0, 1].map(|side| added.iter().map(|own| site.code.extent(own[side])).collect::<Vec<_>>());
    let r#type = site.type_of(input.element, &extents);
    let value = site.builder.pad(site.refined(input), [&before, &after], fill(), r#type);
    Tensor { value, extents, element: input.element }
}

pub fn pad<'a, 'p>(op: PadOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    if op.mode() != PadMode::Constant {
        return rearrange(op, site);
    }
    let (input, margins) = (site.operand(op.input()), op.margins(&site.shapes)?);
    let (builder, element) = (&site.builder, input.element);
    let value = op.value().map(|value| site.operand(value).value);
    let bits = value.map_or(Some(0), |value| value.constant()?.as_bits());
    let fill = || match (bits, value) {
        (None, Some(value)) => builder.read(value, &[]),
        _ => builder.constant(element.signless(op.context()), bits.unwrap_or(0) as i64),
    };
    let kept: Vec<_> = margins.iter().map(|own| own.kept).collect();
    let cropped =
        match kept.iter().zip(&input.extents).all(|(kept, &all)| site.proves(kept.eq(all))) {
            true => input,
            false => site.compute(element, &kept, |body| {
                let position = body.at.iter().zip(&margins).map(|(&at, own)| at + own.skipped);
                body.read(&input, &position.collect::<Vec<_>>())
            }),
        };
    let added: Vec<_> = margins.iter().map(|own| own.added).collect();
    Ok(vec![Tensor { extents: site.result.clone(), ..padded(site, &cropped, &added, fill) }])
}
