//! The lowerings of `graph.matmul` and `graph.permute_dims`.

use super::{Legalizer, as_result};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, parallel};
use crate::kernel::stretch;
use ferrolect_dialects::graph::{Loop, MatmulOp, PermuteDimsOp, Product};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// A tensor, and the loop that indexes each of its dimensions or `None` for index 0.
type Indexed<'a> = (Value<'a>, Vec<Option<Loop>>);

pub fn permute<'a>(
    op: PermuteDimsOp<'a>,
    legalizer: &Legalizer<'a, '_>,
    converter: &Converter<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let (input, own) = (converter.convert(op.input()), legalizer.extents_of(op.input())?);
    let permutation = op.permutation().expect("the input is ranked");
    let program = Program::new();
    let code = ShapeCode::new(&program, converter);
    let permuted: Vec<_> = permutation.iter().map(|&axis| code.input(own[axis])).collect();
    let extents = code.result_extents(&permuted, op.output().ty());
    code.assert_all(*op, legalizer.rewriter)?;

    let loops = (0..own.len()).map(|axis| permutation.iter().position(|&from| from == axis));
    let output = converter.empty(input.ty().element(), &extents);
    let generic = converter.generic(&[(input, loops.collect())], &[output], |_, read| read.into());
    Ok(as_result(*op, generic.result(0), converter))
}

pub fn matmul<'a>(
    op: MatmulOp<'a>,
    legalizer: &Legalizer<'a, '_>,
    converter: &Converter<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let own = [legalizer.extents_of(op.lhs())?, legalizer.extents_of(op.rhs())?];
    let program = Program::new();
    let code = ShapeCode::new(&program, converter);
    let product = Product::new(&code.checks, &code.inputs(&own[0]), &code.inputs(&own[1]));
    let extents = code.result_extents(product.result(), op.output().ty());
    code.assert_all(*op, legalizer.rewriter)?;

    let operands = [0, 1].map(|side| {
        let tensor = converter.convert(op.operand(side));
        broadcast_batch(tensor, &own[side], &product.loops[side], &extents, converter)
    });
    let element = operands[0].0.ty().element();
    let is_narrow = element.as_float().is_some() && element.bits() < Some(32);
    let sum_type = if is_narrow { converter.context().f32() } else { element };
    let zeros = converter.generic(&[], &[converter.empty(sum_type, &extents)], |body, _| {
        vec![body.constant(sum_type, 0)]
    });
    let mut sums = add_products(&operands, zeros.result(0), converter);
    if is_narrow {
        let (loops, output) = ((0..extents.len()).map(Some), converter.empty(element, &extents));
        let rounded = converter.generic(&[(sums, loops.collect())], &[output], |body, sum| {
            vec![body.value("arith.truncf", sum, element)]
        });
        sums = rounded.result(0);
    }
    Ok(as_result(*op, sums, converter))
}

/// An indexing map cannot say that a dynamic extent may turn out to be 1, so an operand with such
/// a batch dimension is first copied to the result's batch.
fn broadcast_batch<'a>(
    tensor: Value<'a>,
    own: &[Index<'a>],
    loops: &[Loop],
    result: &[Index<'a>],
    builder: &Builder<'a>,
) -> Indexed<'a> {
    let is_broadcast = |axis: usize| axis + 2 < own.len() && own[axis] != result[loops[axis]];
    let is_stretched = |axis: usize| is_broadcast(axis) && own[axis].as_static().is_none();
    let is_repeated = |axis: usize| is_broadcast(axis) && own[axis] == Index::Static(1);
    let axes = 0..own.len();
    let indexing = axes.clone().map(|axis| (!is_repeated(axis)).then(|| loops[axis])).collect();
    if !axes.clone().any(is_stretched) {
        return (tensor, indexing);
    }
    let extent = |axis: usize| if is_stretched(axis) { result[loops[axis]] } else { own[axis] };
    let extents: Vec<_> = axes.clone().map(extent).collect();
    let output = builder.empty(tensor.ty().element(), &extents);
    let copy = builder.generic(&[], &[output], |body, _| {
        let index = |axis: usize| match own[axis] {
            Index::Dynamic(own) if is_stretched(axis) => stretch(body, body.loop_index(axis), own),
            _ => body.loop_index(axis),
        };
        vec![body.read(tensor, &axes.map(index).map(Index::from).collect::<Vec<_>>())]
    });
    (copy.result(0), indexing)
}

/// A generic with a parallel loop for each dimension of `initial`, and a last one that sums.
fn add_products<'a>(
    operands: &[Indexed<'a>; 2],
    initial: Value<'a>,
    builder: &Builder<'a>,
) -> Value<'a> {
    let (context, sum_type) = (builder.context(), initial.ty().element());
    let rank = initial.ty().rank().expect("it was made from extents");
    let maps = [&operands[0].1, &operands[1].1, &(0..rank).map(Some).collect()]
        .map(|loops| context.projection_attr(rank + 1, loops));
    let mut iterators = vec![parallel(context); rank];
    iterators.push(context.parse_attr("#linalg.iterator_type<reduction>"));
    let inputs = [operands[0].0, operands[1].0];
    let generic = (builder.op("linalg.generic").operand_groups(&[&inputs, &[initial]]))
        .attribute("indexing_maps", context.array_attr(&maps))
        .attribute("iterator_types", context.array_attr(&iterators))
        .results([initial.ty()])
        .regions(1)
        .build();

    let element = inputs[0].ty().element();
    let body = builder.add_block(generic.region(0), &[element, element, sum_type]);
    let [lhs, rhs, sum] = [0, 1, 2].map(|index| match body.block().argument(index) {
        argument if argument.ty() == sum_type => argument,
        narrow => body.value("arith.extf", &[narrow], sum_type),
    });
    let is_float = sum_type.as_float().is_some();
    let (multiply, add) =
        if is_float { ("arith.mulf", "arith.addf") } else { ("arith.muli", "arith.addi") };
    let sum = body.binary(add, sum, body.binary(multiply, lhs, rhs));
    body.op("linalg.yield").operands([sum]).build();
    generic.result(0)
}
