//! Makes a kernel from another, with other loops or indices.

use super::{Id, Kernel, Node};
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::prelude::*;

impl<'a> Kernel<'a> {
    /// Has `add` put each node into `target`, and returns what each became.
    pub fn copy_into(
        &self,
        target: &mut Self,
        mut add: impl FnMut(&mut Self, Node<'a>) -> Id,
    ) -> Vec<Id> {
        let mut ids = Vec::new();
        for node in &self.nodes {
            ids.push(add(target, node.map_operands(|operand| ids[operand])));
        }
        ids
    }

    /// An index that is known at `host`.
    pub fn index(&mut self, value: Index<'a>, host: &Builder<'a>) -> Id {
        let value = host.materialize(value);
        self.add(value.constant().map_or(Node::Outer(value), Node::Constant))
    }

    /// Arithmetic on two indices. A node needs an op to be like, which is left unused at `host`.
    pub fn apply(&mut self, name: &str, operands: [Id; 2], host: &Builder<'a>) -> Id {
        let model = host.binary(name, host.materialize(0), host.materialize(0));
        self.add(Node::Apply(model.definer().expect("it is an op's"), operands.to_vec()))
    }
}
