//! The schedule for reductions that tables drive along a row, such as a resampling filter.
//!
//! Every row reads at the same offsets, so the lanes lie across the rows. A strip of them is
//! transposed first, which turns each gather into a plain load and each table entry into a scalar.
//! The results are transposed back a square at a time.

use super::flags::at_most;
use super::launch::{Launcher, stack_buffer};
use super::traffic::prefetch;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::Node;
use crate::kernel::fold::Fold;
use crate::kernel::nest::Nest;
use crate::kernel::scope::{Scope, divide};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// Transposing this many elements costs about as much as gathering one.
const ELEMENTS_PER_GATHER: i64 = 8;
const PREFETCH_BYTES: i64 = 192;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    /// The loop over rows. The parallel loops inside it make up a row.
    level: usize,
    /// The one read that differs from row to row.
    image: usize,
    lanes: usize,
}

/// Where a thread keeps its strip: element `i` of each row lies at `first + i * lanes`.
#[derive(Clone, Copy)]
struct Strip<'a> {
    buffer: Value<'a>,
    first: Index<'a>,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Option<Self> {
        let fold = Fold::only(nest)?;
        let columns = nest.indirect_loops().trailing_zeros() as usize;
        let level = columns.checked_sub(1).filter(|_| columns < nest.extents.len())?;
        let is_source = |&id: &usize| {
            matches!(nest.kernel.nodes[id], Node::Loop(_) | Node::Read(..))
                && nest.is_computed[id]
                && nest.loops_of(id) >> level & 1 == 1
        };
        let [node] = (0..nest.kernel.nodes.len()).filter(is_source).collect::<Vec<_>>()[..] else {
            return None;
        };
        let Node::Read(_, indices) = &nest.kernel.nodes[node] else { return None };
        // Then all that a row reads lies within its step.
        let split = indices.iter().rposition(|&index| nest.loops_of(index) >> level & 1 == 1)?;
        let (outer, inner) = (&indices[..split], &indices[split + 1..]);
        let (image, output) = (nest.access_of(node), nest.first_output);
        let terms = &nest.accesses[image].indirect;
        let reads_rows = matches!(nest.kernel.nodes[indices[split]], Node::Loop(_))
            && outer.iter().all(|&index| nest.loops_of(index) >> columns == 0)
            && inner.iter().all(|&index| nest.loops_of(index) & ((1 << columns) - 1) == 0)
            && !terms.is_empty()
            && terms.iter().all(|term| nest.loops_of(term.0) != 0);
        let [read, written] = [image, output].map(|access| nest.accesses[access].element_bytes());
        let lanes = architecture.vector_bytes() / read.max(written).max(4);
        let suits = reads_rows
            && nest.loops_of(fold.id) >> level & 3 == 3
            && nest.outputs().len() == 1
            && nest.is_dense_from(columns);
        suits.then_some(Self { nest, level, image, lanes })
    }

    /// The elements in a row of the image and in one of the result.
    fn lengths(&self, builder: &Builder<'a>) -> [Index<'a>; 2] {
        let step = self.nest.accesses[self.image].steps[self.level].value;
        [step, builder.product(&self.nest.extents[self.level + 1..])]
    }

    /// A flag for the calls that fill squares, and have too few channels to fill a vector with those.
    pub fn suits(&self, host: &Builder<'a>) -> Index<'a> {
        let (nest, lanes) = (self.nest, self.lanes as i64);
        let [source, length] = self.lengths(host);
        let gathered = host.multiply(length, host.product(&nest.reduced));
        let sides =
            [nest.extents[self.level], source, length].map(|side| at_most(host, lanes, side));
        host.product(&[
            host.product(&sides),
            at_most(host, host.product(&nest.extents[self.level + 2..]), lanes / 2),
            at_most(host, source, host.multiply(gathered, ELEMENTS_PER_GATHER)),
        ])
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let Self { nest, level, image, .. } = *self;
        let (lanes, rows, [source, length]) =
            (self.lanes as i64, nest.extents[level], self.lengths(host));
        let strips = host.divide_up(rows, lanes);
        let count = host.multiply(host.product(&nest.extents[..level]), strips);
        let work = host.product(&[length, lanes.into(), nest.terms_per_element().into()]);
        let grain = host.divide_up(nest.elements_per_grain(self.lanes), work);
        // A strip may be too long for a stack. Each range of work uses the place of its first unit.
        let size = host.multiply(source, lanes);
        let buffer = host
            .allocate(nest.accesses[image].buffer.ty().element(), &[host.multiply(count, size)]);
        launcher.launch(host, count, grain, &nest.written(), |builder, [begin, end]| {
            let strip = Strip { buffer, first: builder.multiply(begin, size) };
            let element = nest.accesses[nest.first_output].buffer.ty().element();
            let square =
                stack_buffer(launcher.rewriter, builder.block(), element, self.lanes.pow(2));
            let root = Scope::root(nest, builder);
            builder.for_loop([begin, end, 1.into()], |builder, unit| {
                let (outer, number) = divide(builder, unit, strips);
                let row =
                    builder.min(builder.multiply(number, lanes), builder.subtract(rows, lanes));
                let mut scope = root
                    .enter_all(builder, &Vec::from_iter(0..level), outer)
                    .advanced(builder, level, row);
                let first = std::mem::replace(&mut scope.offsets[image], Index::Static(0));
                self.for_squares(builder, source, |builder, column| {
                    self.prefetch(builder, image, builder.add(first, column));
                    let from = (nest.accesses[image].buffer, builder.add(first, column), source);
                    let place = builder.add(strip.first, builder.multiply(column, lanes));
                    self.transpose(builder, from, (buffer, place, lanes.into()));
                });
                self.for_squares(builder, length, |builder, column| {
                    self.compute(builder, &scope, strip, square, column)
                });
            });
        });
    }

    /// The last square moves back to end with the row.
    fn for_squares(
        &self,
        builder: &Builder<'a>,
        length: Index<'a>,
        body: impl FnOnce(&Builder<'a>, Index<'a>),
    ) {
        let last = builder.subtract(length, self.lanes as i64);
        builder.for_loop([0.into(), length, (self.lanes as i64).into()], |builder, column| {
            body(builder, builder.min(column, last))
        });
    }

    /// Asks for a square that lies some way along the rows, which are too many for the core to follow.
    fn prefetch(&self, builder: &Builder<'a>, access: usize, offset: Index<'a>) {
        let own = &self.nest.accesses[access];
        let ahead = builder.add(offset, PREFETCH_BYTES / own.element_bytes() as i64);
        for row in 0..self.lanes as i64 {
            let down = builder.multiply(own.steps[self.level].value, row);
            prefetch(builder, self.nest, access, builder.add(ahead, down), 1);
        }
    }

    /// Each side is a buffer, an offset and a stride.
    fn transpose(
        &self,
        builder: &Builder<'a>,
        from: (Value<'a>, Index<'a>, Index<'a>),
        to: (Value<'a>, Index<'a>, Index<'a>),
    ) {
        let offset = |first, stride, row| builder.add(first, builder.multiply(stride, row));
        let load = |row: i64| builder.load(from.0, offset(from.1, from.2, row), self.lanes);
        for (row, vector) in
            (0..).zip(builder.transpose((0..self.lanes as i64).map(load).collect()))
        {
            builder.store(vector, to.0, offset(to.1, to.2, row));
        }
    }

    /// Computes and stores the square of results that starts at column `first`.
    fn compute(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        strip: Strip<'a>,
        square: Value<'a>,
        first: Index<'a>,
    ) {
        let (nest, lanes) = (self.nest, Index::Static(self.lanes as i64));
        let output = &nest.accesses[nest.first_output];
        builder.repeat(lanes, |builder, column| {
            let (mut rest, mut indices) = (builder.add(first, column), Vec::new());
            for level in (self.level + 2..nest.extents.len()).rev() {
                let (outer, index) = divide(builder, rest, nest.extents[level]);
                indices.push(index);
                rest = outer;
            }
            let levels =
                (self.level + 1..).zip([rest].into_iter().chain(indices.into_iter().rev()));
            let scope = levels.fold(scope.clone(), |scope, (level, index)| {
                self.enter(builder, &scope, strip, level, index)
            });
            let value = builder.splat(scope.value(output.node), self.lanes);
            builder.store(value, square, builder.multiply(column, lanes));
        });
        let offset = builder.add(scope.offsets[nest.first_output], first);
        self.prefetch(builder, nest.first_output, offset);
        let rows = (output.buffer, offset, output.steps[self.level].value);
        self.transpose(builder, (square, 0.into(), lanes), rows);
    }

    /// Like [`Scope::enter`], but the image and all that follows from it are vectors.
    fn enter(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        strip: Strip<'a>,
        level: usize,
        index: Index<'a>,
    ) -> Scope<'a, 'n> {
        let mut scope = scope.advanced(builder, level, index);
        for id in scope.ready(scope.entered) {
            if id == self.nest.accesses[self.image].node {
                let offset = builder.multiply(scope.offsets[self.image], self.lanes as i64);
                let offset = builder.add(strip.first, offset);
                scope.values[id] = Some(builder.load(strip.buffer, offset, self.lanes));
            } else if let Node::Reduce(..) = self.nest.kernel.nodes[id] {
                let fold = Fold::of(self.nest, id);
                scope.values[id] = Some(fold.nest(
                    builder,
                    &scope.before(id),
                    &fold.levels,
                    builder.splat(scope.value(fold.first), self.lanes),
                    &|builder, scope, level, index| self.enter(builder, scope, strip, level, index),
                    &|builder, scope, partial| fold.step(builder, scope, partial),
                ));
            } else {
                scope.compute_scalar(builder, id, index);
            }
        }
        scope
    }
}
