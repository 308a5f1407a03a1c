//! Where a kernel reads or writes a buffer, as a stride for each of its loops.

use super::{Id, Kernel, Node};
use crate::emit::{Index, IndexOps};
use ferrolect_framework::prelude::*;

/// A product that is kept symbolic, so that equal dynamic strides are seen to be equal.
#[derive(Clone, Debug)]
pub struct Stride<'a> {
    pub constant: i64,
    extents: Vec<Value<'a>>,
    /// The extent of a dimension that broadcasts if it is 1, which makes the stride 0.
    stretches: Option<Value<'a>>,
}

impl<'a> Stride<'a> {
    const ZERO: Self = Self { constant: 0, extents: Vec::new(), stretches: None };
    pub const ONE: Self = Self { constant: 1, extents: Vec::new(), stretches: None };

    pub fn times(&self, extents: &[Index<'a>]) -> Self {
        let mut product = self.clone();
        for extent in extents {
            match *extent {
                Index::Static(extent) => product.constant = product.constant.wrapping_mul(extent),
                Index::Dynamic(extent) => product.extents.push(extent),
            }
        }
        if product.constant == 0 { Self::ZERO } else { product }
    }

    /// Its value, if no dynamic extent has a part in it.
    pub fn as_static(&self) -> Option<i64> {
        (self.extents.is_empty() && self.stretches.is_none()).then_some(self.constant)
    }

    /// Whether it is [`Self::constant`], or else 0, whatever the dynamic extents are.
    pub fn is_constant_or_zero(&self) -> bool {
        self.extents.is_empty()
    }

    pub fn materialize(&self, builder: &Builder<'a>) -> Index<'a> {
        let switch = self
            .stretches
            .map(|extent| builder.min(builder.subtract(Index::Dynamic(extent), 1), 1));
        let factors = self.extents.iter().map(|&extent| Index::Dynamic(extent)).chain(switch);
        builder
            .product(&[Index::Static(self.constant)].into_iter().chain(factors).collect::<Vec<_>>())
    }
}

impl PartialEq for Stride<'_> {
    fn eq(&self, other: &Self) -> bool {
        let count =
            |stride: &Self, extent| stride.extents.iter().filter(|&&own| own == extent).count();
        (self.constant, self.stretches, self.extents.len())
            == (other.constant, other.stretches, other.extents.len())
            && self.extents.iter().all(|&extent| count(self, extent) == count(other, extent))
    }
}

/// An address before the loops are merged.
pub struct Address<'a> {
    pub source: Value<'a>,
    pub shape: Vec<Index<'a>>,
    /// The node that it loads, or that it stores.
    pub node: Id,
    pub strides: Vec<Stride<'a>>,
    /// What is left of the indices: constants, and whatever is not linear in the loops.
    pub indirect: Vec<(Id, Stride<'a>)>,
}

impl<'a> Address<'a> {
    pub fn new(
        kernel: &Kernel<'a>,
        source: Value<'a>,
        shape: Vec<Index<'a>>,
        indices: &[Id],
        node: Id,
    ) -> Self {
        let strides = vec![Stride::ZERO; kernel.extents.len()];
        let mut address = Self { source, shape, node, strides, indirect: Vec::new() };
        for (dimension, &index) in indices.iter().enumerate() {
            let mut stride = Stride::ONE.times(&address.shape[dimension + 1..]);
            match kernel.nodes[index] {
                Node::Stretch(inner, extent) => {
                    stride.stretches = Some(extent);
                    address.add(kernel, inner, stride);
                }
                _ => match linear_terms(kernel, index, &stride, MAX_INDEX_DEPTH) {
                    Some(terms) => {
                        terms.into_iter().for_each(|(id, own)| address.add(kernel, id, own))
                    }
                    None => address.add(kernel, index, stride),
                },
            }
        }
        address
    }

    fn add(&mut self, kernel: &Kernel, id: Id, stride: Stride<'a>) {
        match kernel.nodes[id] {
            _ if kernel.is_zero(id) => {}
            Node::Loop(axis) if self.strides[axis] == Stride::ZERO => self.strides[axis] = stride,
            _ => self.indirect.push((id, stride)),
        }
    }

    pub fn moves_with(&self, axis: usize) -> bool {
        self.strides[axis] != Stride::ZERO
    }
}

/// How deep an index is searched, which bounds the terms of one that uses a sum many times.
const MAX_INDEX_DEPTH: usize = 8;

/// `index * stride` as a sum of loops and invariants, each with its stride, if it is one.
fn linear_terms<'a>(
    kernel: &Kernel<'a>,
    index: Id,
    stride: &Stride<'a>,
    depth: usize,
) -> Option<Vec<(Id, Stride<'a>)>> {
    if kernel.loops_of(index) == 0 || matches!(kernel.nodes[index], Node::Loop(_)) {
        return Some(vec![(index, stride.clone())]);
    }
    let Node::Apply(op, ref operands) = kernel.nodes[index] else { return None };
    let (&[lhs, rhs], depth) = (&operands[..], depth.checked_sub(1)?) else { return None };
    let scaled = |id, factor| linear_terms(kernel, id, &stride.times(&[factor]), depth);
    let factor = |id: Id| match kernel.nodes[id] {
        Node::Constant(value) => value.as_integer().map(Index::Static),
        Node::Outer(value) => Some(Index::Dynamic(value)),
        _ => None,
    };
    match op.name() {
        "arith.addi" => Some([scaled(lhs, 1.into())?, scaled(rhs, 1.into())?].concat()),
        "arith.subi" => Some([scaled(lhs, 1.into())?, scaled(rhs, (-1).into())?].concat()),
        "arith.muli" => {
            factor(rhs).map_or_else(|| scaled(rhs, factor(lhs)?), |own| scaled(lhs, own))
        }
        _ => None,
    }
}
