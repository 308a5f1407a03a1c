//! A parallel `linalg.generic` as a graph of scalar operations, which fusion composes and the code
//! generators schedule.

mod cost;
mod export;
mod import;
pub mod nest;
mod outline;
pub mod scope;
mod tables;

pub use import::Generic;
pub use outline::Outliner;
pub use tables::{Tables, allocation};

use crate::emit::{Index, IndexOps};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// Marks the `arith.minui` that [`stretch`] builds.
const STRETCH: &str = "ferrolect.stretch";

/// A node's position. Operands come before their users.
pub type Id = usize;

/// One scalar of a kernel's body.
#[derive(Clone, Debug)]
pub enum Node<'a> {
    /// The index of a loop.
    Loop(usize),
    /// A number.
    Constant(Attr<'a>),
    /// A scalar that is defined outside the kernel.
    Outer(Value<'a>),
    /// An index into a dimension that is broadcast if its extent is 1, and else as long as it needs.
    Stretch(Id, Value<'a>),
    /// An element of a tensor or memref.
    Read(Value<'a>, Vec<Id>),
    /// An op like this one, on other operands.
    Apply(Op<'a>, Vec<Id>),
}

/// What makes two nodes equal: ops count by what they compute, not by which they are.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Loop(usize),
    Constant(Attr<'a>),
    Outer(Value<'a>),
    Stretch(Id, Value<'a>),
    Read(Value<'a>, Vec<Id>),
    Apply(&'a str, Attr<'a>, Type<'a>, Vec<Id>),
}

impl Node<'_> {
    /// The nodes that it takes.
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Loop(_) | Self::Constant(_) | Self::Outer(_) => &[],
            Self::Stretch(index, _) => std::slice::from_ref(index),
            Self::Read(_, operands) | Self::Apply(_, operands) => operands,
        }
    }

    /// The same node on other operands.
    pub fn map_operands(&self, mut map: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Stretch(index, extent) => Self::Stretch(map(*index), *extent),
            Self::Read(source, indices) => {
                Self::Read(*source, indices.iter().map(|&id| map(id)).collect())
            }
            Self::Apply(op, operands) => {
                Self::Apply(*op, operands.iter().map(|&id| map(id)).collect())
            }
            leaf => leaf.clone(),
        }
    }
}

/// Parallel loops, and the scalars that one iteration computes. Equal scalars are one node.
pub struct Kernel<'a> {
    context: Context<'a>,
    /// The loops' extents, outermost first.
    pub extents: Vec<Index<'a>>,
    /// The scalars.
    pub nodes: Vec<Node<'a>>,
    /// The one that each output gets.
    pub results: Vec<Id>,
    /// Dynamic extents that are taken to equal those of loops; see [`Self::unstretched`].
    pub assumed: Vec<(Value<'a>, Index<'a>)>,
    ids: FxHashMap<Key<'a>, Id>,
    loops: Vec<u64>,
}

impl<'a> Kernel<'a> {
    /// The most loops that a kernel can have, since sets of them are bit masks.
    pub const MAX_RANK: usize = 64;

    fn new(context: Context<'a>, extents: Vec<Index<'a>>) -> Self {
        Self {
            context,
            extents,
            nodes: Vec::new(),
            results: Vec::new(),
            assumed: Vec::new(),
            ids: FxHashMap::default(),
            loops: Vec::new(),
        }
    }

    /// The index 0.
    fn zero(&mut self) -> Id {
        self.add(Node::Constant(self.context.index().integer_attr(0)))
    }

    /// Finds or adds a node.
    pub fn add(&mut self, node: Node<'a>) -> Id {
        let key = match node {
            Node::Loop(axis) if self.extents[axis] == Index::Static(1) => return self.zero(),
            Node::Loop(axis) => Key::Loop(axis),
            Node::Constant(value) => Key::Constant(value),
            Node::Outer(value) => Key::Outer(value),
            Node::Stretch(index, extent) => match self.nodes[index] {
                // If the first stretch does anything, the extent that broadcasts to its own is 1 too.
                Node::Stretch(inner, _) => return self.add(Node::Stretch(inner, extent)),
                Node::Loop(axis) if self.extents[axis] == Index::Dynamic(extent) => return index,
                _ if self.is_zero(index) => return index,
                _ => Key::Stretch(index, extent),
            },
            Node::Read(source, ref indices) => Key::Read(source, indices.clone()),
            Node::Apply(op, ref operands) => {
                Key::Apply(op.name(), op.attributes(), op.result(0).ty(), operands.clone())
            }
        };
        *self.ids.entry(key).or_insert_with(|| {
            let own = if let Node::Loop(axis) = node { 1 << axis } else { 0 };
            self.loops.push(
                node.operands().iter().fold(own, |loops, &operand| loops | self.loops[operand]),
            );
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Whether a node is the integer 0.
    pub fn is_zero(&self, id: Id) -> bool {
        matches!(self.nodes[id], Node::Constant(value) if value.as_integer() == Some(0))
    }

    /// The loops on which a node depends, one bit each.
    pub fn loops_of(&self, id: Id) -> u64 {
        self.loops[id]
    }

    /// The loops that may run more than once.
    pub fn all_loops(&self) -> u64 {
        self.extents
            .iter()
            .enumerate()
            .filter(|(_, extent)| **extent != Index::Static(1))
            .map(|(axis, _)| 1 << axis)
            .sum()
    }

    /// The type of a node.
    pub fn type_of(&self, id: Id) -> Type<'a> {
        match &self.nodes[id] {
            Node::Loop(_) | Node::Stretch(..) => self.context.index(),
            Node::Constant(value) => value.value_type().expect("numbers have a type"),
            Node::Outer(value) => value.ty(),
            Node::Read(source, _) => source.ty().element(),
            Node::Apply(op, _) => op.result(0).ty(),
        }
    }

    /// This kernel for the calls in which no dynamic extent broadcasts, if any might.
    pub fn unstretched(&self) -> Option<Self> {
        let (mut replaced, mut assumed) = (FxHashMap::default(), Vec::new());
        for (id, node) in self.nodes.iter().enumerate() {
            if let Node::Stretch(index, extent) = *node
                && let Node::Loop(axis) = self.nodes[index]
            {
                replaced.insert(id, index);
                assumed.push((extent, self.extents[axis]));
            }
        }
        (!assumed.is_empty()).then(|| Self { assumed, ..self.compacted(&replaced) })
    }

    /// Only what the results need, with each node in `replaced` standing for another.
    pub fn compacted(&self, replaced: &FxHashMap<Id, Id>) -> Self {
        let mut compact = Self::new(self.context, self.extents.clone());
        let mut new_ids = vec![None; self.nodes.len()];
        let mut pending: Vec<_> = self.results.iter().rev().copied().collect();
        while let Some(&id) = pending.last() {
            let needs = replaced.get(&id).map_or(self.nodes[id].operands(), std::slice::from_ref);
            if let Some(&missing) = needs.iter().find(|&&need| new_ids[need].is_none()) {
                pending.push(missing);
                continue;
            }
            new_ids[id] = match replaced.get(&id) {
                Some(&other) => new_ids[other],
                None => Some(compact.add(
                    self.nodes[id].map_operands(|operand| new_ids[operand].expect("visited above")),
                )),
            };
            pending.pop();
        }
        compact.results = self.results.iter().filter_map(|&result| new_ids[result]).collect();
        compact
    }
}

/// `index` into a dimension of this dynamic extent, or 0 if the extent is 1 and so broadcasts.
pub fn stretch<'a>(builder: &Builder<'a>, index: Value<'a>, extent: Value<'a>) -> Value<'a> {
    let last = builder.materialize(builder.subtract(Index::Dynamic(extent), 1));
    builder
        .op("arith.minui")
        .operands([index, last])
        .attribute(STRETCH, builder.context().unit_attr())
        .value(index.ty())
}

/// The extent, if [`stretch`] built `op`.
fn stretched_extent(op: Op<'_>) -> Option<Value<'_>> {
    let last = (op.name() == "arith.minui" && op.attribute(STRETCH).is_some())
        .then(|| op.operand(1).defined_by("arith.subi"))??;
    (Index::from(last.operand(1)) == Index::Static(1)).then(|| last.operand(0))
}
