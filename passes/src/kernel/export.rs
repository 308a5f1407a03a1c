//! Writes a [`Kernel`] back as a `linalg.generic`.

use super::{Id, Kernel, Node, REDUCED_LOOP, Reduction, members, stretch};
use crate::emit::{Emit, Index};
use crate::extents::Extents;
use ferrolect_framework::prelude::*;

/// The value of each node that has been built.
type Values<'a> = Vec<Option<Value<'a>>>;

impl<'a> Kernel<'a> {
    /// Builds the generic. Reads that follow the loops become its inputs; others stay in its body,
    /// where each reduction is a nest of `scf.for`. Some of the body's ops may be left unused.
    pub fn build(
        &self,
        rewriter: &Rewriter<'a>,
        builder: &Builder<'a>,
        outputs: &[Value<'a>],
        extents: &Extents<'a, '_>,
    ) -> Op<'a> {
        let (ids, inputs): (Vec<_>, Vec<_>) =
            (0..self.nodes.len()).filter_map(|id| Some((id, self.as_input(id, extents)?))).unzip();
        builder.generic(&inputs, outputs, |body, arguments| {
            let mut values = vec![None; self.nodes.len()];
            ids.iter().zip(arguments).for_each(|(&id, &argument)| values[id] = Some(argument));
            self.build_nodes(rewriter, body, &mut values, self.parallel_loops());
            self.results.iter().filter_map(|&result| values[result]).collect()
        })
    }

    /// Builds those of the first `values.len()` nodes that depend on no other loops than `entered`.
    fn build_nodes(
        &self,
        rewriter: &Rewriter<'a>,
        body: &Builder<'a>,
        values: &mut Values<'a>,
        entered: u64,
    ) {
        for id in (0..values.len()).filter(|&id| self.loops_of(id) & !entered == 0) {
            if values[id].is_some() {
                continue;
            }
            let node = &self.nodes[id];
            let operands: Vec<_> = node.operands().iter().filter_map(|&id| values[id]).collect();
            values[id] = Some(match *node {
                Node::Loop(axis) => body.loop_index(axis),
                Node::Constant(value) => {
                    body.op("arith.constant").attribute("value", value).value(self.type_of(id))
                }
                Node::Outer(value) => value,
                Node::Stretch(_, extent) => stretch(body, operands[0], extent),
                Node::Read(source, _) => {
                    body.read(source, &operands.into_iter().map(Index::Dynamic).collect::<Vec<_>>())
                }
                Node::Apply(op, _) => body.copy_with(op, &operands, &[self.type_of(id)]).result(0),
                Node::Reduce(reduction, [_, term]) => {
                    let is_invariant = |id| self.loops_of(id) & reduction.loops == 0;
                    let outer = (0..=term).map(|id| values[id].filter(|_| is_invariant(id)));
                    let inside = (outer.collect(), entered | reduction.loops);
                    self.build_loops(rewriter, body, reduction, inside, operands[0])
                }
            });
        }
    }

    /// Combines `partial` with the last of `values` in every iteration of a reduction's loops.
    fn build_loops(
        &self,
        rewriter: &Rewriter<'a>,
        builder: &Builder<'a>,
        reduction: Reduction<'a>,
        (mut values, entered): (Values<'a>, u64),
        partial: Value<'a>,
    ) -> Value<'a> {
        let Some(&axis) = members(reduction.loops).first() else {
            self.build_nodes(rewriter, builder, &mut values, entered);
            let term = values.pop().flatten().expect("all of the term's loops have been entered");
            return builder.binary(reduction.combine, partial, term);
        };
        let bounds = [Index::Static(0), self.extents[axis], Index::Static(1)];
        let result = builder.fold_loop(bounds, &[partial], |builder, index, partial| {
            for (value, node) in values.iter_mut().zip(&self.nodes) {
                if matches!(*node, Node::Loop(own) if own == axis) {
                    *value = index.as_value();
                }
            }
            let inner = Reduction { loops: reduction.loops & !(1 << axis), ..reduction };
            vec![self.build_loops(rewriter, builder, inner, (values, entered), partial[0])]
        })[0];
        let number = builder.context().integer(64).integer_attr(axis as i64);
        rewriter.set_attribute(result.definer().expect("it is a loop's"), REDUCED_LOOP, number);
        result
    }

    fn as_input(
        &self,
        id: Id,
        extents: &Extents<'a, '_>,
    ) -> Option<(Value<'a>, Vec<Option<usize>>)> {
        let Node::Read(source, ref indices) = self.nodes[id] else { return None };
        if self.reduces_rows() {
            return None;
        }
        let loops = indices.iter().zip(extents.of(source)).map(|(&index, extent)| {
            match self.nodes[index] {
                Node::Loop(axis) if axis < self.rank && self.extents[axis] == extent => {
                    Some(Some(axis))
                }
                _ => self.is_zero(index).then_some(None),
            }
        });
        Some((source, loops.collect::<Option<_>>()?))
    }
}
