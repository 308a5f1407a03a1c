//! A kernel with flat addresses, and with neighbouring loops merged wherever the addresses allow.

use crate::emit::{Index, IndexOps};
use crate::extents::Extents;
use crate::kernel::{Id, Kernel, Node, allocation};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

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
    const ONE: Self = Self { constant: 1, extents: Vec::new(), stretches: None };

    fn times(&self, extents: &[Index<'a>]) -> Self {
        let mut product = self.clone();
        for extent in extents {
            match *extent {
                Index::Static(extent) => product.constant = product.constant.wrapping_mul(extent),
                Index::Dynamic(extent) => product.extents.push(extent),
            }
        }
        if product.constant == 0 { Self::ZERO } else { product }
    }

    /// Whether it is [`Self::constant`], or else 0, whatever the dynamic extents are.
    pub fn is_constant_or_zero(&self) -> bool {
        self.extents.is_empty()
    }

    fn materialize(&self, builder: &Builder<'a>) -> Index<'a> {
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

/// A stride and its value.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    pub symbolic: Stride<'a>,
    pub value: Index<'a>,
}

impl PartialEq for Step<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.symbolic == other.symbolic
    }
}

/// Where in a flat buffer an iteration reads or writes.
pub struct Access<'a> {
    /// The buffer as one dimension.
    pub buffer: Value<'a>,
    pub size: Index<'a>,
    /// The node that it loads, or that it stores.
    pub node: Id,
    /// How far each loop moves it.
    pub steps: Vec<Step<'a>>,
    /// How far each computed index moves it.
    pub indirect: Vec<(Id, Step<'a>)>,
}

pub struct Nest<'a> {
    pub kernel: Kernel<'a>,
    /// The merged loops, outermost first. There is at least one.
    pub extents: Vec<Index<'a>>,
    /// The reads, then the outputs.
    pub accesses: Vec<Access<'a>>,
    pub first_output: usize,
    /// Whether each node is computed. An index that only makes up an address is not.
    pub is_computed: Vec<bool>,
    /// The kernel's loops that each merged loop stands for.
    groups: Vec<u64>,
}

/// An address before the loops are merged.
struct Address<'a> {
    source: Value<'a>,
    shape: Vec<Index<'a>>,
    node: Id,
    strides: Vec<Stride<'a>>,
    indirect: Vec<(Id, Stride<'a>)>,
}

impl<'a> Nest<'a> {
    /// Whether a kernel reads only row-major buffers, and writes only others that are fresh.
    ///
    /// Schedules compute some elements twice, which is only right if nothing they read is written.
    pub fn suits(kernel: &Kernel<'a>, outputs: &[Value<'a>]) -> bool {
        let source =
            |node: &Node<'a>| if let Node::Read(source, _) = node { Some(*source) } else { None };
        let sources: Vec<_> = kernel.nodes.iter().filter_map(source).collect();
        let is_fresh = |output: &Value<'a>| {
            allocation(*output)
                .is_some_and(|own| sources.iter().all(|&source| allocation(source) != Some(own)))
        };
        outputs.iter().all(is_fresh)
            && sources.iter().chain(outputs).all(|buffer| is_row_major(buffer.ty()))
    }

    /// Strides and flat views are built at `host`, outside the kernel.
    pub fn new(
        mut kernel: Kernel<'a>,
        outputs: &[Value<'a>],
        extents: &Extents<'a, '_>,
        host: &Builder<'a>,
    ) -> Self {
        let identity: Vec<_> =
            (0..kernel.extents.len()).map(|axis| kernel.add(Node::Loop(axis))).collect();
        let reads = kernel.nodes.iter().enumerate().filter_map(|(id, node)| match node {
            Node::Read(source, indices) => {
                let assumed = |own: Index<'a>| {
                    kernel
                        .assumed
                        .iter()
                        .find(|equal| own == Index::Dynamic(equal.0))
                        .map_or(own, |equal| equal.1)
                };
                Some(address(
                    &kernel,
                    *source,
                    extents.of(*source).into_iter().map(assumed).collect(),
                    indices,
                    id,
                ))
            }
            _ => None,
        });
        let mut addresses: Vec<_> = reads.collect();
        let first_output = addresses.len();
        addresses.extend(outputs.iter().zip(&kernel.results).map(|(&output, &id)| {
            // A sum's output lacks the last loop.
            let rank = output.ty().rank().unwrap_or(0);
            address(&kernel, output, kernel.extents[..rank].to_vec(), &identity[..rank], id)
        }));

        let mut is_computed = vec![false; kernel.nodes.len()];
        let indirect = addresses.iter().flat_map(|address| &address.indirect).map(|term| term.0);
        indirect.chain(kernel.results.iter().copied()).for_each(|id| is_computed[id] = true);
        for (id, node) in kernel.nodes.iter().enumerate().rev() {
            if is_computed[id] && !matches!(node, Node::Read(..)) {
                node.operands().iter().for_each(|&operand| is_computed[operand] = true);
            }
        }

        let groups = merge_loops(&kernel, &addresses, |axis| is_computed[identity[axis]]);
        let step = |stride: &Stride<'a>| Step {
            value: stride.materialize(host),
            symbolic: stride.clone(),
        };
        let mut flat = FxHashMap::default();
        let accesses = addresses.iter().map(|address| {
            let (buffer, size) = *flat.entry(address.source).or_insert_with(|| {
                let size = host.product(&address.shape);
                (flatten(address.source, size, host), size)
            });
            Access {
                buffer,
                size,
                node: address.node,
                steps: groups
                    .iter()
                    .map(|group| {
                        step(group.last().map_or(&Stride::ONE, |&axis| &address.strides[axis]))
                    })
                    .collect(),
                indirect: address.indirect.iter().map(|(id, stride)| (*id, step(stride))).collect(),
            }
        });
        Self {
            extents: groups
                .iter()
                .map(|group| {
                    host.product(
                        &group.iter().map(|&axis| kernel.extents[axis]).collect::<Vec<_>>(),
                    )
                })
                .collect(),
            accesses: accesses.collect(),
            groups: groups.iter().map(|group| group.iter().map(|axis| 1 << axis).sum()).collect(),
            kernel,
            first_output,
            is_computed,
        }
    }

    /// The merged loops on which a node depends, one bit each.
    pub fn loops_of(&self, id: Id) -> u64 {
        let own = self.kernel.loops_of(id);
        self.groups
            .iter()
            .enumerate()
            .filter(|(_, group)| *group & own != 0)
            .map(|(level, _)| 1 << level)
            .sum()
    }

    /// The merged loops on which any computed index depends.
    pub fn indirect_loops(&self) -> u64 {
        self.accesses
            .iter()
            .flat_map(|access| &access.indirect)
            .fold(0, |loops, term| loops | self.loops_of(term.0))
    }

    /// The access of a `Read` node.
    pub fn access_of(&self, id: Id) -> usize {
        self.accesses[..self.first_output]
            .iter()
            .position(|access| access.node == id)
            .expect("every read has an access")
    }

    pub fn outputs(&self) -> std::ops::Range<usize> {
        self.first_output..self.accesses.len()
    }

    /// The bytes in the widest element among the nodes that `counts`, as the registers hold it.
    pub fn widest_bytes(&self, counts: impl Fn(Id) -> bool) -> usize {
        let bytes = |id: Id| {
            let r#type = self.kernel.type_of(id);
            let is_widened = r#type.as_float().is_some() && self.kernel.nodes[id].cost() > 0;
            (r#type.bits().unwrap_or(64).div_ceil(8).next_power_of_two() as usize)
                .max(if is_widened { 4 } else { 1 })
        };
        (0..self.is_computed.len())
            .filter(|&id| self.is_computed[id] && counts(id) || self.kernel.results.contains(&id))
            .map(bytes)
            .max()
            .unwrap_or(1)
    }

    /// How many elements take about two microseconds, with this many in a register.
    pub fn elements_per_grain(&self, lanes: usize) -> i64 {
        const INSTRUCTIONS_PER_GRAIN: usize = 18_000;
        const INSTRUCTIONS_PER_ACCESS: usize = 7;
        (INSTRUCTIONS_PER_GRAIN * lanes
            / (self.kernel.cost() + INSTRUCTIONS_PER_ACCESS * self.accesses.len()))
        .max(1) as i64
    }
}

fn address<'a>(
    kernel: &Kernel<'a>,
    source: Value<'a>,
    shape: Vec<Index<'a>>,
    indices: &[Id],
    node: Id,
) -> Address<'a> {
    let (mut strides, mut indirect) = (vec![Stride::ZERO; kernel.extents.len()], Vec::new());
    for (dimension, &index) in
        indices.iter().enumerate().filter(|&(_, &index)| !kernel.is_zero(index))
    {
        let mut stride = Stride::ONE.times(&shape[dimension + 1..]);
        let mut index = index;
        if let Node::Stretch(inner, extent) = kernel.nodes[index] {
            (index, stride.stretches) = (inner, Some(extent));
        }
        match kernel.nodes[index] {
            Node::Loop(axis) if strides[axis] == Stride::ZERO => strides[axis] = stride,
            _ => indirect.push((index, stride)),
        }
    }
    Address { source, shape, node, strides, indirect }
}

/// Groups the loops that run more than once. A loop joins the one outside it when every address
/// moves on from the end of the inner just as it does within it.
fn merge_loops(
    kernel: &Kernel,
    addresses: &[Address],
    is_named: impl Fn(usize) -> bool,
) -> Vec<Vec<usize>> {
    let axes: Vec<_> =
        (0..kernel.extents.len()).filter(|&axis| kernel.all_loops() >> axis & 1 == 1).collect();
    let merges = |&outer: &usize, &inner: &usize| {
        let continues = |address: &Address| {
            address.strides[outer] == address.strides[inner].times(&kernel.extents[inner..=inner])
        };
        !is_named(outer) && !is_named(inner) && addresses.iter().all(continues)
    };
    let groups: Vec<_> = axes.chunk_by(merges).map(<[_]>::to_vec).collect();
    if groups.is_empty() { vec![Vec::new()] } else { groups }
}

fn flatten<'a>(buffer: Value<'a>, size: Index<'a>, host: &Builder<'a>) -> Value<'a> {
    let context = host.context();
    (host.op("memref.reinterpret_cast").operand_groups(&[
        &[buffer],
        &[],
        &[host.materialize(size)],
        &[],
    ]))
    .attribute("static_offsets", context.integers_attr(&[0]))
    .attribute("static_sizes", context.integers_attr(&[i64::MIN]))
    .attribute("static_strides", context.integers_attr(&[1]))
    .value(buffer.ty().element().memref(&[None]))
}

fn is_row_major(buffer: Type) -> bool {
    buffer.shape().is_some_and(|shape| {
        buffer == crate::buffers::storage_type(buffer.element()).memref(&shape)
    })
}
