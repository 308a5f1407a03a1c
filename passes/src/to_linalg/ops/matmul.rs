//! `graph.matmul`.

use crate::emit::{Emit, Index};
use crate::kernel::stretch;
use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::graph::{Accumulation, Combiner, Loop, MatmulOp};
use ferrolect_framework::prelude::*;

pub fn multiply<'a, 'p>(op: MatmulOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let product = op.product(site.checks(), &site.shapes)?;
    let extents = [&site.result[..], &product.extents[site.result.len()..]].concat();
    let operands = [0, 1].map(|side| {
        let (mut tensor, loops) = (site.operand(op.operand(side)), &product.loops[side]);
        let batch = loops.len().saturating_sub(2);
        (batch..loops.len()).for_each(|axis| tensor.extents[axis] = extents[loops[axis]]);
        stretch_batch(tensor, &loops[..batch], site)
    });
    let how = Accumulation::new(Combiner::Add, operands[0].element);
    let sums = site.reduce(how, [&site.result, &extents[site.result.len()..]], |body| {
        let factor = |(tensor, loops): (&Tensor<'a, 'p>, &Vec<Loop>)| {
            let index = |(&axis, &extent): (&Loop, _)| match site.proves(extents[axis].eq(extent)) {
                true => body.at[axis],
                false => site.constant(0),
            };
            body.read(tensor, &loops.iter().zip(&tensor.extents).map(index).collect::<Vec<_>>())
        };
        operands.iter().zip(&product.loops).map(factor).collect()
    });
    Ok(vec![site.convert(sums, how.element)])
}

/// An indexing map cannot say that a dynamic extent may turn out to be 1, so an operand with such
/// a batch dimension is first copied to the result's batch.
fn stretch_batch<'a, 'p>(
    tensor: Tensor<'a, 'p>,
    batch: &[Loop],
    site: &Site<'a, 'p>,
) -> Tensor<'a, 'p> {
    let (own, mut extents) = (site.indices(&tensor.extents), tensor.extents.clone());
    for (axis, &along) in batch.iter().enumerate().filter(|it| own[it.0].as_static().is_none()) {
        extents[axis] = site.result[along];
    }
    let stretched = site.indices(&extents);
    if stretched == own {
        return tensor;
    }
    let output = site.empty(tensor.element, &extents);
    let copy =
        site.builder.generic(&[], &[output.value], |body, _| {
            let index = |axis: usize| match own[axis] {
                Index::Dynamic(extent) if own[axis] != stretched[axis] => {
                    stretch(body, body.loop_index(axis), extent)
                }
                _ => body.loop_index(axis),
            };
            vec![body.read(
                tensor.value,
                &(0..own.len()).map(index).map(Index::from).collect::<Vec<_>>(),
            )]
        });
    Tensor { value: copy.result(0), ..output }
}
