//! The ops of one block as a graph in which they can be grouped.

use super::dag::{Dag, Node};
use super::symbols::Functions;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub struct Dataflow<'a> {
    block: Block<'a>,
    /// The op of each node, in the block's order.
    pub ops: Vec<Op<'a>>,
    /// The node of each op.
    pub nodes: FxHashMap<Op<'a>, Node>,
    /// Has an edge for each value that an op or its regions use, and from one effect to the next.
    pub dag: Dag,
}

impl<'a> Dataflow<'a> {
    /// `None` if an op uses a later one, as it may in a graph region.
    pub fn of(block: Block<'a>, functions: &Functions<'a>) -> Option<Self> {
        let ops = block.ops();
        let nodes: FxHashMap<_, _> = ops.iter().copied().zip(0..).collect();
        let (mut edges, mut last_effect) = (Vec::new(), None);
        for (node, &op) in ops.iter().enumerate() {
            let parts = [vec![op], op.descendants()].concat();
            let producers =
                parts.iter().flat_map(|part| part.operands()).filter_map(Value::definer);
            edges.extend(producers.filter_map(|producer| Some((*nodes.get(&producer)?, node))));
            if parts.into_iter().any(|part| functions.has_effect(part)) {
                edges.extend(last_effect.replace(node).map(|earlier| (earlier, node)));
            }
        }
        let is_ordered = edges.iter().all(|(from, to)| from < to);
        is_ordered.then(|| Self { block, dag: Dag::new(ops.len(), edges), ops, nodes })
    }

    /// The node of an op of this block.
    pub fn node(&self, op: Op<'a>) -> Option<Node> {
        self.nodes.get(&op).copied()
    }

    /// Moves the ops of each group next to each other, and returns the groups in their new order.
    /// A group goes where its last op was, and only what depends on it is put off until after it.
    pub fn arrange(&self, rewriter: &Rewriter<'a>) -> Vec<Vec<Node>> {
        let mut members = vec![Vec::new(); self.ops.len()];
        (0..self.ops.len()).for_each(|node| members[self.dag.group(node)].push(node));
        let mut awaited: Vec<_> =
            (0..self.ops.len()).map(|group| self.dag.predecessors(group).len()).collect();
        let turn = |group: Node| members[group].last().map(|&last| Reverse((last, group)));
        let mut ready: BinaryHeap<_> =
            (0..self.ops.len()).filter(|&group| awaited[group] == 0).filter_map(turn).collect();
        let (mut groups, end) = (Vec::new(), rewriter.at_end(self.block));
        while let Some(Reverse((_, group))) = ready.pop() {
            members[group].iter().for_each(|&node| rewriter.move_to(self.ops[node], &end));
            groups.push(members[group].clone());
            for &successor in self.dag.successors(group) {
                awaited[successor] -= 1;
                ready.extend(turn(successor).filter(|_| awaited[successor] == 0));
            }
        }
        groups
    }
}
