//! `graph.topk`: each row keeps its best `k` so far in order, and inserts the next element.
//!
//! Most elements of a long row lose to the last of those at once, so the usual cost is linear.

use crate::emit::{Emit, Emitter, Index, IndexOps};
use crate::to_linalg::site::{Site, Tensor};
use ferrolect_dialects::graph::{ElementwiseKind, TopkOp};
use ferrolect_dialects::{Element, dimension, pick, place, with_last};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{IntPredicate, Program, ScalarType};

pub fn topk<'a, 'p>(op: TopkOp<'a>, site: &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>> {
    let (tensor, builder) = (site.operand(op.input()), &site.builder);
    let (input, rank) = (site.lend(&tensor), tensor.extents.len());
    let axis = dimension(op.axis(), rank)?;
    let order = with_last(axis, rank);
    let (extents, k) =
        (site.indices(&pick(&input.extents, &order)), site.code.extent(site.result[axis]));
    // One more place takes the element that drops out.
    let mut places = site.result.clone();
    places[axis] = places[axis] + 1;
    let ranking = site.allocate(ScalarType::I64.into(), &places);

    builder.parallel_loops(&extents[..rank - 1], |builder, row| {
        let at = |index: Index<'a>| place(&[row, &[index]].concat(), &order);
        let (index_type, integer) = (op.context().index(), op.context().integer(64));
        builder.for_loop([0.into(), extents[rank - 1], 1.into()], |builder, next| {
            let element = builder.read(input.value, &at(next));
            let holder = |builder: &Builder<'a>, rank: Value<'a>| {
                builder.read(ranking.value, &at(builder.subtract(rank, 1)))
            };
            let moves_up = |builder: &Builder<'a>, rank: &[Value<'a>]| {
                let beats_holder = |builder: &Builder<'a>| {
                    let index = builder.resize_integer(holder(builder, rank[0]), index_type);
                    let mut pair = [element, builder.read(input.value, &at(index.into()))];
                    pair.rotate_left(op.smallest().into());
                    vec![is_above(builder, pair, input.element)]
                };
                let has_holder = builder.test(rank[0], IntPredicate::Sgt, 0);
                builder.branch(has_holder, &[has_holder.ty()], beats_holder, |_| vec![has_holder])
                    [0]
            };
            let last = builder.materialize(builder.min(next, k));
            let rank = builder.while_loop(&[last], moves_up, |builder, rank| {
                builder.write(holder(builder, rank[0]), ranking.value, &at(rank[0].into()));
                vec![builder.materialize(builder.subtract(rank[0], 1))]
            });
            let next = builder.resize_integer(builder.materialize(next), integer);
            builder.write(next, ranking.value, &at(rank[0].into()));
        });
    });

    let ranking = Tensor { value: builder.adopt_buffer(ranking.value), ..ranking };
    let values = site.compute(tensor.element, &site.result, |body| {
        let mut position = body.at.clone();
        position[axis] = body.read_index(&ranking, &body.at);
        body.read(&tensor, &position)
    });
    Ok(vec![
        values,
        site.compute(ranking.element, &site.result, |body| body.read(&ranking, &body.at)),
    ])
}

/// Whether the first is greater, where a NaN is greater than every number.
fn is_above<'a>(builder: &Builder<'a>, pair: [Value<'a>; 2], element: Element) -> Value<'a> {
    let (program, mut emitter) = (Program::new(), Emitter::new(*builder, None));
    let [a, b] = [0, 1].map(|position| program.argument(position, element.scalar));
    emitter.bind(a, pair[0]);
    emitter.bind(b, pair[1]);
    let is_greater = ElementwiseKind::Greater.apply(&[a, b], element, ScalarType::I1.into());
    emitter.emit(if element.is_float() {
        is_greater | a.is_nan() & !b.is_nan()
    } else {
        is_greater
    })
}
