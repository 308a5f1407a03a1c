//! Cuts a reduction with few results and many terms into pieces, so that threads can share it.
//!
//! One kernel reduces each piece, with the pieces as a new parallel loop. A second combines their
//! results with the terms that were left over, and computes the epilogue. Nothing is atomic, so the
//! order of the terms is the same in every call.

use crate::buffers::storage_type;
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::fold::Fold;
use crate::kernel::nest::Nest;
use crate::kernel::{Kernel, Node, Reduction, members};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// A piece's length is a multiple of this, which keeps wide loads aligned and tiles full.
const GRAIN: i64 = 16;
const DYNAMIC_LENGTH: i64 = 1024;

#[derive(Clone, Copy)]
pub struct Split {
    /// The kernel's loop that is cut, and its iterations in a piece.
    axis: usize,
    length: i64,
}

/// What a [`Split`] makes of a kernel.
pub struct Halves<'a> {
    pub pieces: Kernel<'a>,
    /// What the first kernel writes and the second reads.
    pub partial: Value<'a>,
    pub total: Kernel<'a>,
}

impl Split {
    /// Cuts the longest loop of a nest's one reduction into at most `pieces`, evenly if it can.
    pub fn new(nest: &Nest, pieces: i64) -> Option<Self> {
        let kernel = &nest.kernel;
        let r#type = kernel.type_of(Fold::only(nest)?.id);
        if pieces < 2 || kernel.extents.len() == Kernel::MAX_RANK || storage_type(r#type) != r#type
        {
            return None;
        }
        let axes = members(kernel.reductions().next()?.1.loops).into_iter().rev();
        let axis = axes.max_by_key(|&axis| kernel.extents[axis].as_static().unwrap_or(i64::MAX))?;
        let Some(extent) = kernel.extents[axis].as_static() else {
            return Some(Self { axis, length: DYNAMIC_LENGTH });
        };
        let least = ((extent - 1) / pieces / GRAIN + 1) * GRAIN;
        let mut lengths = (0..=(least / GRAIN).min(256)).map(|more| least + more * GRAIN);
        let length = lengths.find(|own| extent % own == 0).unwrap_or(least);
        (extent / length > 1).then_some(Self { axis, length })
    }

    /// The number of pieces, if they are known to leave nothing over.
    pub fn even_pieces(self, kernel: &Kernel) -> Option<i64> {
        let extent = kernel.extents[self.axis].as_static()?;
        (extent % self.length == 0).then_some(extent / self.length)
    }

    pub fn apply<'a>(self, nest: &Nest<'a>, host: &Builder<'a>) -> Halves<'a> {
        let (kernel, fold) = (&nest.kernel, Fold::only(nest).expect("it was there to be split"));
        let count = host.divide(kernel.extents[self.axis], self.length);
        let shape = [&[count], &kernel.extents[..kernel.rank]].concat();
        let partial = host.allocate(kernel.type_of(fold.id), &shape);
        let pieces = self.pieces(kernel, &fold, count, host);
        Halves { pieces, partial, total: self.total(kernel, partial, count, host) }
    }

    fn pieces<'a>(
        self,
        kernel: &Kernel<'a>,
        fold: &Fold<'a>,
        count: Index<'a>,
        host: &Builder<'a>,
    ) -> Kernel<'a> {
        let mut pieces = Kernel::new(host.context(), [&[count], &kernel.extents[..]].concat());
        (pieces.rank, pieces.extents[self.axis + 1]) = (kernel.rank + 1, self.length.into());
        // A sum's first value must count only once. That of a maximum is its own neutral one.
        let any = host.constant(kernel.type_of(fold.id), 0);
        let neutral =
            Some(fold.neutral(host, any)).filter(|&own| own != any).and_then(Value::constant);
        let ids = kernel.copy_into(&mut pieces, |pieces, node| match node {
            Node::Loop(axis) if axis == self.axis => {
                let operands = [pieces.add(Node::Loop(0)), pieces.index(self.length.into(), host)];
                let start = pieces.apply("arith.muli", operands, host);
                let operands = [start, pieces.add(Node::Loop(axis + 1))];
                pieces.apply("arith.addi", operands, host)
            }
            Node::Loop(axis) => pieces.add(Node::Loop(axis + 1)),
            Node::Reduce(reduction, [first, term]) => {
                let first = neutral.map_or(first, |own| pieces.add(Node::Constant(own)));
                let reduction = Reduction { loops: reduction.loops << 1, ..reduction };
                pieces.add(Node::Reduce(reduction, [first, term]))
            }
            node => pieces.add(node),
        });
        pieces.results = vec![ids[fold.id]];
        pieces.compacted(&FxHashMap::default())
    }

    fn total<'a>(
        self,
        kernel: &Kernel<'a>,
        partial: Value<'a>,
        count: Index<'a>,
        host: &Builder<'a>,
    ) -> Kernel<'a> {
        let done = host.multiply(count, self.length);
        let rest = host.subtract(kernel.extents[self.axis], done);
        let mut total = Kernel::new(host.context(), kernel.extents.clone());
        (total.rank, total.extents[self.axis]) = (kernel.rank, rest);
        if rest == Index::Static(0) {
            total.extents[kernel.rank..].fill(Index::Static(1));
        }
        let piece = total.add_loops(&[count])[0];
        let ids = kernel.copy_into(&mut total, |total, node| match node {
            Node::Loop(axis) if axis == self.axis => {
                let operands = [total.index(done, host), total.add(node)];
                total.apply("arith.addi", operands, host)
            }
            Node::Reduce(reduction, [mut first, term]) => {
                if rest != Index::Static(0) {
                    let loops = reduction.loops & total.all_loops();
                    first =
                        total.add(Node::Reduce(Reduction { loops, ..reduction }, [first, term]));
                }
                let axes = [piece].into_iter().chain(0..kernel.rank);
                let indices = axes.map(|axis| total.add(Node::Loop(axis))).collect();
                let term = total.add(Node::Read(partial, indices));
                total.add(Node::Reduce(Reduction { loops: 1 << piece, ..reduction }, [first, term]))
            }
            node => total.add(node),
        });
        total.results = kernel.results.iter().map(|&result| ids[result]).collect();
        total.compacted(&FxHashMap::default())
    }
}
