//! Writes a [`Kernel`] back as a `linalg.generic`.

use super::{Id, Kernel, Node, stretch};
use crate::emit::{Emit, Index};
use crate::extents::Extents;
use ferrolect_framework::prelude::*;

impl<'a> Kernel<'a> {
    /// Builds the generic. Reads that follow the loops become its inputs; others stay in its body.
    pub fn build(
        &self,
        builder: &Builder<'a>,
        outputs: &[Value<'a>],
        extents: &Extents<'a, '_>,
    ) -> Op<'a> {
        let (ids, inputs): (Vec<_>, Vec<_>) =
            (0..self.nodes.len()).filter_map(|id| Some((id, self.as_input(id, extents)?))).unzip();
        let mut is_needed = vec![false; self.nodes.len()];
        let in_body = self.nodes.iter().enumerate().filter(|(id, _)| !ids.contains(id));
        in_body
            .flat_map(|(_, node)| node.operands())
            .chain(&self.results)
            .for_each(|&id| is_needed[id] = true);
        builder.generic(&inputs, outputs, |body, arguments| {
            let mut values = vec![None; self.nodes.len()];
            ids.iter().zip(arguments).for_each(|(&id, &argument)| values[id] = Some(argument));
            for (id, node) in
                self.nodes.iter().enumerate().filter(|&(id, _)| is_needed[id] && !ids.contains(&id))
            {
                let operands: Vec<Value> =
                    node.operands().iter().filter_map(|&operand| values[operand]).collect();
                values[id] = Some(match *node {
                    Node::Loop(axis) => body.loop_index(axis),
                    Node::Constant(value) => {
                        body.op("arith.constant").attribute("value", value).value(self.type_of(id))
                    }
                    Node::Outer(value) => value,
                    Node::Stretch(_, extent) => stretch(body, operands[0], extent),
                    Node::Read(source, _) => body.read(
                        source,
                        &operands.into_iter().map(Index::Dynamic).collect::<Vec<_>>(),
                    ),
                    Node::Apply(op, _) => {
                        body.copy_with(op, &operands, &[self.type_of(id)]).result(0)
                    }
                });
            }
            self.results.iter().filter_map(|&result| values[result]).collect()
        })
    }

    fn as_input(
        &self,
        id: Id,
        extents: &Extents<'a, '_>,
    ) -> Option<(Value<'a>, Vec<Option<usize>>)> {
        let Node::Read(source, ref indices) = self.nodes[id] else { return None };
        let loops = indices.iter().zip(extents.of(source)).map(|(&index, extent)| {
            match self.nodes[index] {
                Node::Loop(axis) if self.extents[axis] == extent => Some(Some(axis)),
                _ => self.is_zero(index).then_some(None),
            }
        });
        Some((source, loops.collect::<Option<_>>()?))
    }
}
