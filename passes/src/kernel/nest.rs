//! A kernel with flat addresses, and with neighbouring loops merged wherever the addresses allow.

use super::address::{Address, Stride};
use crate::buffers::Part;
use crate::emit::{Index, IndexOps};
use crate::extents::Extents;
use crate::kernel::{Id, Kernel, Node, allocation, members};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// A stride and its value.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    pub symbolic: Stride<'a>,
    pub value: Index<'a>,
}

impl Step<'_> {
    pub fn of(constant: i64) -> Self {
        Self { symbolic: Stride::ONE.times(&[constant.into()]), value: constant.into() }
    }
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
    /// For weights, which the schedule must lay out anew before the steps hold: where they lie now.
    pub origin: Option<Origin>,
}

impl Access<'_> {
    pub fn element_bytes(&self) -> usize {
        self.buffer.ty().element().bits().map_or(8, |bits| bits as usize / 8)
    }
}

/// The positions of a constant's elements.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub first: i64,
    /// For each merged loop, the extent and stride of each of its loops that moves the position.
    pub levels: Vec<Vec<(i64, i64)>>,
}

impl Origin {
    /// How far each iteration of some merged loops lies from the first element, in order.
    pub fn offsets(&self, levels: &[usize]) -> Vec<i64> {
        let loops = levels.iter().flat_map(|&level| &self.levels[level]);
        loops.fold(vec![0], |outer, &(extent, stride)| {
            let inner = |first| (0..extent).map(move |index| first + index * stride);
            outer.into_iter().flat_map(inner).collect()
        })
    }
}

pub struct Nest<'a> {
    pub kernel: Kernel<'a>,
    /// The merged parallel loops, outermost first. There is at least one.
    pub extents: Vec<Index<'a>>,
    /// The merged loops that only reductions run. Their levels follow those of the others.
    pub reduced: Vec<Index<'a>>,
    /// The reads, then the outputs.
    pub accesses: Vec<Access<'a>>,
    pub first_output: usize,
    /// Whether each node is computed. An index that only makes up an address is not.
    pub is_computed: Vec<bool>,
    /// The kernel's loops that each merged loop stands for.
    groups: Vec<u64>,
}

impl<'a> Nest<'a> {
    /// Whether a kernel reads only row-major buffers, and writes only others that are fresh.
    ///
    /// Schedules compute some elements twice, which is only right if nothing they read is written.
    pub fn suits(kernel: &Kernel<'a>, outputs: &[Value<'a>]) -> bool {
        let is_whole = |buffer: &Value| Part::of(*buffer).is_none();
        Self::suits_parts(kernel, outputs) && kernel.sources().iter().chain(outputs).all(is_whole)
    }

    /// Like [`Self::suits`], but each buffer may also be a [`Part`] of one.
    pub fn suits_parts(kernel: &Kernel<'a>, outputs: &[Value<'a>]) -> bool {
        let sources = kernel.sources();
        let is_fresh = |output: &Value<'a>| {
            let is_read = |own| sources.iter().any(|&source| allocation(source) == Some(own));
            Part::of(*output).is_some() || allocation(*output).is_some_and(|own| !is_read(own))
        };
        let is_plain = |buffer: &Value| is_row_major(buffer.ty()) || Part::of(*buffer).is_some();
        outputs.iter().all(is_fresh) && sources.iter().chain(outputs).all(is_plain)
    }

    /// Strides and flat views are built at `host`, outside the kernel.
    ///
    /// Loops merge however the buffers that `is_constant` lie, if a reduction runs over them. See
    /// [`Access::origin`].
    pub fn with_weights(
        mut kernel: Kernel<'a>,
        outputs: &[Value<'a>],
        extents: &Extents<'a, '_>,
        host: &Builder<'a>,
        is_constant: impl Fn(Value<'a>) -> bool,
    ) -> Self {
        let identity: Vec<_> =
            (0..kernel.extents.len()).map(|axis| kernel.add(Node::Loop(axis))).collect();
        let reads = kernel.nodes.iter().enumerate().filter_map(|(id, node)| match node {
            Node::Read(source, indices) => Some((*source, indices.clone(), id)),
            _ => None,
        });
        let mut places: Vec<_> = reads.collect();
        let first_output = places.len();
        let stores = outputs.iter().zip(&kernel.results);
        places.extend(stores.map(|(&output, &id)| (output, identity[..kernel.rank].to_vec(), id)));
        let addresses = places.into_iter().enumerate().map(|(position, (buffer, indices, id))| {
            if let Some(part) = Part::of(buffer) {
                let shape = extents.of(part.whole);
                // Not a constant, so that parts which differ only in their place share a kernel.
                let first = kernel.add(Node::Outer(part.first(&shape, host)));
                let mut address = Address::new(&kernel, part.whole, shape, &indices, id);
                address.indirect.push((first, Stride::ONE));
                return address;
            }
            let assumed = |own: Index<'a>| {
                let equal = kernel.assumed.iter().find(|equal| own == Index::Dynamic(equal.0));
                equal.map_or(own, |equal| equal.1)
            };
            let shape = if position < first_output {
                extents.of(buffer).into_iter().map(assumed).collect()
            } else {
                kernel.extents[..kernel.rank].to_vec()
            };
            Address::new(&kernel, buffer, shape, &indices, id)
        });
        let addresses: Vec<_> = addresses.collect();
        let weights: Vec<_> = (addresses.iter())
            .map(|address| first_weight(&kernel, address).filter(|_| is_constant(address.source)))
            .collect();

        let mut is_computed = vec![false; kernel.nodes.len()];
        let indirect = addresses.iter().flat_map(|address| &address.indirect).map(|term| term.0);
        indirect.chain(kernel.results.iter().copied()).for_each(|id| is_computed[id] = true);
        for (id, node) in kernel.nodes.iter().enumerate().rev() {
            if is_computed[id] && !matches!(node, Node::Read(..)) {
                node.operands().iter().for_each(|&operand| is_computed[operand] = true);
            }
        }

        let merges = |&outer: &usize, &inner: &usize| {
            let continues = |(address, weights): (&Address, &Option<i64>)| match weights {
                Some(_) => address.moves_with(outer) == address.moves_with(inner),
                None => {
                    address.strides[outer] == address.strides[inner].times(&[kernel.extents[inner]])
                }
            };
            let is_split = |loops: u64| loops >> outer & 1 != loops >> inner & 1;
            !is_computed[identity[outer]]
                && !is_computed[identity[inner]]
                && !kernel.reductions().any(|(_, reduction)| is_split(reduction.loops))
                && addresses.iter().zip(&weights).all(continues)
        };
        let group = |loops| members(loops).chunk_by(merges).map(<[_]>::to_vec).collect::<Vec<_>>();
        let mut groups = group(kernel.parallel_loops());
        groups.resize(groups.len().max(1), Vec::new());
        let rank = groups.len();
        groups.extend(group(kernel.all_loops() & !kernel.parallel_loops()));
        let step = |stride: &Stride<'a>| Step {
            value: stride.materialize(host),
            symbolic: stride.clone(),
        };
        let mut flat = FxHashMap::default();
        let accesses = addresses.iter().zip(&weights).map(|(address, weights)| {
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
                origin: weights.map(|first| {
                    let moves = |&axis: &usize| {
                        let stride = address.strides[axis].constant;
                        kernel.extents[axis].as_static().filter(|_| stride != 0).zip(Some(stride))
                    };
                    let levels =
                        groups.iter().map(|group| group.iter().filter_map(moves).collect());
                    Origin { first, levels: levels.collect() }
                }),
            }
        });
        let extent = |group: &Vec<usize>| {
            host.product(&group.iter().map(|&axis| kernel.extents[axis]).collect::<Vec<_>>())
        };
        Self {
            extents: groups[..rank].iter().map(extent).collect(),
            reduced: groups[rank..].iter().map(extent).collect(),
            accesses: accesses.collect(),
            groups: groups.iter().map(|group| group.iter().map(|axis| 1 << axis).sum()).collect(),
            kernel,
            first_output,
            is_computed,
        }
    }

    /// The extent of any merged loop.
    pub fn extent(&self, level: usize) -> Index<'a> {
        *self.extents.get(level).unwrap_or_else(|| &self.reduced[level - self.extents.len()])
    }

    /// The merged loops on which a node depends, one bit each.
    pub fn loops_of(&self, id: Id) -> u64 {
        self.merged(self.kernel.loops_of(id))
    }

    /// The merged loops that stand for some of the kernel's own.
    pub fn merged(&self, own: u64) -> u64 {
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

    /// The access of a node, if it is a `Read`.
    pub fn read_of(&self, id: Id) -> Option<usize> {
        matches!(self.kernel.nodes[id], Node::Read(..)).then(|| self.access_of(id))
    }

    pub fn outputs(&self) -> std::ops::Range<usize> {
        self.first_output..self.accesses.len()
    }

    /// The reads and outputs that meet new elements in every parallel iteration, and consecutive
    /// ones along the last loop.
    pub fn dense_accesses(&self) -> impl Iterator<Item = usize> {
        let rank = self.extents.len();
        (0..self.accesses.len()).filter(move |&position| {
            let access = &self.accesses[position];
            (position >= self.first_output || self.loops_of(access.node) + 1 == 1 << rank)
                && access.steps[rank - 1].symbolic.as_static() == Some(1)
        })
    }

    pub fn written(&self) -> Vec<Value<'a>> {
        self.outputs().map(|output| self.accesses[output].buffer).collect()
    }

    /// The outermost parallel loop that a reduction runs, if any does.
    pub fn row_level(&self) -> Option<usize> {
        let reduced =
            self.kernel.reductions().fold(0, |all, (_, own)| all | self.merged(own.loops));
        Some(reduced.trailing_zeros() as usize).filter(|&level| level < self.extents.len())
    }

    /// Whether the outputs have no gaps within the parallel loops from `level` on.
    pub fn is_dense_from(&self, level: usize) -> bool {
        let last = self.extents.len() - 1;
        self.accesses[self.outputs()].iter().all(|output| {
            let continues = |outer: usize| {
                let group = members(self.groups[outer + 1]);
                let inner: Vec<_> =
                    group.into_iter().map(|axis| self.kernel.extents[axis]).collect();
                output.steps[outer].symbolic == output.steps[outer + 1].symbolic.times(&inner)
            };
            output.steps[last].symbolic == Stride::ONE && (level..last).all(continues)
        })
    }

    /// How many terms each element reduces, with dynamic extents guessed.
    pub fn terms_per_element(&self) -> i64 {
        const TYPICAL_EXTENT: i64 = 64;
        let extents =
            self.reduced.iter().map(|extent| extent.as_static().unwrap_or(TYPICAL_EXTENT));
        extents.fold(1, i64::saturating_mul).max(1)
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

    /// [`Self::widest_bytes`] among all that varies, apart from indices.
    pub fn widest_data_bytes(&self) -> usize {
        self.widest_bytes(|id| self.loops_of(id) != 0 && !self.kernel.type_of(id).is_index())
    }

    /// How many elements, or terms of a reduction, take about two microseconds, with this many in a register.
    pub fn elements_per_grain(&self, lanes: usize) -> i64 {
        const INSTRUCTIONS_PER_GRAIN: usize = 18_000;
        const INSTRUCTIONS_PER_ACCESS: usize = 7;
        (INSTRUCTIONS_PER_GRAIN * lanes
            / (self.kernel.cost() + INSTRUCTIONS_PER_ACCESS * self.accesses.len()))
        .max(1) as i64
    }
}

/// Where a read starts, if a reduction runs over it in a pattern that is known now, and takes no
/// more elements than the buffer has.
fn first_weight(kernel: &Kernel, address: &Address) -> Option<i64> {
    let moved: Vec<_> =
        (0..kernel.extents.len()).filter(|&axis| address.moves_with(axis)).collect();
    let count = moved.iter().try_fold(1i64, |count, &axis| {
        address.strides[axis].as_static().and(count.checked_mul(kernel.extents[axis].as_static()?))
    })?;
    let first = address.indirect.iter().try_fold(0, |first, (id, stride)| {
        let Node::Constant(index) = kernel.nodes[*id] else { return None };
        index.as_integer()?.checked_mul(stride.as_static()?)?.checked_add(first)
    })?;
    let size = address.source.ty().element_count()?;
    let reach = |sign: i64| {
        let span = |&axis: &usize| {
            let last = kernel.extents[axis].as_static().unwrap_or(1) - 1;
            i128::from(last)
                * i128::from((address.strides[axis].constant.saturating_mul(sign)).max(0))
        };
        i128::from(first) + i128::from(sign) * moved.iter().map(span).sum::<i128>()
    };
    let is_inside = (1..=size).contains(&count) && reach(-1) >= 0 && reach(1) < size.into();
    (is_inside && moved.last() >= Some(&kernel.rank)).then_some(first)
}

/// A row-major buffer as one dimension.
pub fn flatten<'a>(buffer: Value<'a>, size: Index<'a>, host: &Builder<'a>) -> Value<'a> {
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
