//! A `linalg.generic` as a graph of scalar operations, which fusion composes and the code
//! generators schedule.

mod address;
mod cost;
mod deferred;
mod derive;
mod export;
pub mod fold;
mod import;
pub mod loops;
pub mod nest;
mod outline;
pub mod scope;
pub mod split;
mod tables;
mod views;
pub mod weights;

pub use deferred::DeferredWeights;
pub use import::Generic;
pub use outline::Outliner;
pub use tables::{Tables, allocation, viewed_buffer};
pub use views::{is_same_elements, kept_dimensions, through_views};

use crate::emit::{Index, IndexOps};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// Marks the `arith.minui` that [`stretch`] builds.
const STRETCH: &str = "ferrolect.stretch";

/// On an `scf.for` in a generic's body: the number of the kernel's loop that it reduces.
const REDUCED_LOOP: &str = "ferrolect.reduces";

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
    /// A first value, combined in any order with a term for each iteration of some loops.
    Reduce(Reduction<'a>, [Id; 2]),
}

/// How a [`Node::Reduce`] combines its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction<'a> {
    /// The name of an `arith` op.
    pub combine: &'a str,
    /// Its loops, one bit each. They may be the last of the parallel ones, as in a softmax: the
    /// reduction then runs them on its own first, so that its terms are nodes of the row too.
    pub loops: u64,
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
    Reduce(Reduction<'a>, [Id; 2]),
}

impl Node<'_> {
    /// The nodes that it takes.
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Loop(_) | Self::Constant(_) | Self::Outer(_) => &[],
            Self::Stretch(index, _) => std::slice::from_ref(index),
            Self::Read(_, operands) | Self::Apply(_, operands) => operands,
            Self::Reduce(_, operands) => operands,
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
            Self::Reduce(reduction, operands) => Self::Reduce(*reduction, operands.map(map)),
            leaf => leaf.clone(),
        }
    }
}

/// Loops, and the scalars that one iteration computes. Equal scalars are one node.
pub struct Kernel<'a> {
    context: Context<'a>,
    /// The loops' extents, outermost first.
    pub extents: Vec<Index<'a>>,
    /// How many of the loops are parallel. Only reductions run the others.
    pub rank: usize,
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

    /// Parallel loops, and no nodes yet.
    pub fn new(context: Context<'a>, extents: Vec<Index<'a>>) -> Self {
        Self {
            context,
            rank: extents.len(),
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
            Node::Reduce(reduction, operands) => Key::Reduce(reduction, operands),
        };
        *self.ids.entry(key).or_insert_with(|| {
            let used = node.operands().iter().fold(0, |used, &operand| used | self.loops[operand]);
            self.loops.push(match node {
                Node::Loop(axis) => 1 << axis,
                Node::Reduce(reduction, _) => used & !reduction.loops,
                _ => used,
            });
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

    /// The parallel ones among [`Self::all_loops`].
    pub fn parallel_loops(&self) -> u64 {
        self.all_loops() & !u64::MAX.unbounded_shl(self.rank as u32)
    }

    /// The loops in each of whose iterations a node is needed: the parallel ones, and those of the
    /// reductions that it is a part of.
    pub fn loops_around(&self, id: Id) -> u64 {
        let own =
            self.reductions().map(|(_, own)| own.loops).filter(|own| own & self.loops[id] != 0);
        own.fold(self.parallel_loops(), |all, own| all | own)
    }

    /// What each [`Node::Read`] reads.
    pub fn sources(&self) -> Vec<Value<'a>> {
        let source =
            |node: &Node<'a>| if let Node::Read(source, _) = node { Some(*source) } else { None };
        self.nodes.iter().filter_map(source).collect()
    }

    /// Whether a node is a read, or is computed from one.
    pub fn follows_read(&self, id: Id) -> bool {
        let mut follows = Vec::with_capacity(id + 1);
        for node in &self.nodes[..=id] {
            follows.push(
                matches!(node, Node::Read(..)) || node.operands().iter().any(|&own| follows[own]),
            );
        }
        follows[id]
    }

    /// Each [`Node::Reduce`].
    pub fn reductions(&self) -> impl Iterator<Item = (Id, Reduction<'a>)> {
        self.nodes.iter().enumerate().filter_map(|(id, node)| match node {
            Node::Reduce(reduction, _) => Some((id, *reduction)),
            _ => None,
        })
    }

    /// Whether a reduction runs some of the parallel loops.
    pub fn reduces_rows(&self) -> bool {
        self.reductions().any(|(_, reduction)| reduction.loops & self.parallel_loops() != 0)
    }

    /// Adds loops for a reduction to run, and returns their numbers.
    pub fn add_loops(&mut self, extents: &[Index<'a>]) -> Vec<usize> {
        self.extents.extend(extents);
        (self.extents.len() - extents.len()..self.extents.len()).collect()
    }

    /// The type of a node.
    pub fn type_of(&self, id: Id) -> Type<'a> {
        match &self.nodes[id] {
            Node::Loop(_) | Node::Stretch(..) => self.context.index(),
            Node::Constant(value) => value.value_type().expect("numbers have a type"),
            Node::Outer(value) => value.ty(),
            Node::Read(source, _) => source.ty().element(),
            Node::Apply(op, _) => op.result(0).ty(),
            Node::Reduce(_, [first, _]) => self.type_of(*first),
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
        let mut compact = Self { rank: self.rank, ..Self::new(self.context, self.extents.clone()) };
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

/// The loops in a set of them, outermost first.
pub fn members(loops: u64) -> Vec<usize> {
    (0..Kernel::MAX_RANK).filter(|axis| loops >> axis & 1 == 1).collect()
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
