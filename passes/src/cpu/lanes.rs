//! Computes a block of iterations as vectors.
//!
//! The vectors are several registers wide. LLVM splits them, which unrolls the loop and interleaves
//! the copies, while MLIR and LLVM's IR passes see the body only once.

use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::fold::Fold;
use crate::kernel::scope::Scope;
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;

/// A read whose lanes span more than this many times their number is gathered, not shuffled.
pub const MAX_SPREAD: i64 = 4;

/// A block of iterations of the innermost loop, or of the two innermost.
#[derive(Clone, Copy)]
pub struct Block {
    /// The loop that is cut into blocks.
    pub level: usize,
    /// Its iterations in a block.
    pub length: usize,
    /// The extent of the loop inside it, if each block holds all of that loop too.
    pub packed: Option<usize>,
}

impl Block {
    pub fn elements(self) -> usize {
        self.length * self.packed.unwrap_or(1)
    }

    /// Vectors that cover the block, the last perhaps overlapping the one before. Their lengths are
    /// powers of two, since LLVM takes any other vector apart wherever it crosses a branch.
    pub fn vectors(self) -> Vec<Lanes> {
        let (mut vectors, mut first, elements) = (Vec::new(), 0, self.elements());
        while first < elements {
            let rest = elements - first;
            let wastes_little = rest.next_power_of_two() <= elements
                && 4 * rest > 3 * rest.next_power_of_two()
                || first > 0 && rest < 8;
            let count = if wastes_little { rest.next_power_of_two() } else { 1 << rest.ilog2() };
            vectors.push(Lanes { block: self, first: first.min(elements - count), count });
            first += count;
        }
        vectors
    }
}

/// Consecutive elements of a block, computed as one vector.
#[derive(Clone, Copy)]
pub struct Lanes {
    block: Block,
    pub first: usize,
    pub count: usize,
}

/// Gives the vector of a reduction, in a scope that has all that it needs from outside its loops.
pub type Reduce<'a, 'n, 'f> = &'f dyn Fn(&Scope<'a, 'n>, Id) -> Value<'a>;

impl Lanes {
    /// One vector along a loop.
    pub fn along(level: usize, count: usize) -> Self {
        Self { block: Block { level, length: count, packed: None }, first: 0, count }
    }

    /// Each lane's offset from the start of the block, given how far the two loops move it.
    fn offsets(self, steps: [i64; 2]) -> Vec<i64> {
        let inner = self.block.packed.unwrap_or(1) as i64;
        (self.first as i64..)
            .take(self.count)
            .map(|lane| lane / inner * steps[0] + lane % inner * steps[1])
            .collect()
    }

    /// Computes what is the same in every block, before the loop over blocks.
    pub fn hoist<'a, 'n>(self, builder: &Builder<'a>, scope: &Scope<'a, 'n>) -> Scope<'a, 'n> {
        let mut scope = scope.clone();
        if self.block.packed.is_some() {
            scope.entered |= 2 << self.block.level;
            self.compute_ready(builder, &mut scope, Index::Static(0), &|scope, id| {
                self.reduce(builder, scope, id)
            });
        }
        scope
    }

    /// Computes the block that starts at `start`.
    pub fn enter<'a, 'n>(
        self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        start: Index<'a>,
    ) -> Scope<'a, 'n> {
        self.enter_reduced(builder, scope, start, &|scope, id| self.reduce(builder, scope, id))
    }

    /// Like [`Self::enter`], for a schedule that has its own way to the reduction.
    pub fn enter_reduced<'a, 'n>(
        self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        start: Index<'a>,
        reduce: Reduce<'a, 'n, '_>,
    ) -> Scope<'a, 'n> {
        let mut scope = scope.advanced(builder, self.block.level, start);
        self.compute_ready(builder, &mut scope, start, reduce);
        scope
    }

    /// The scope inside a reduction's loop, at `index`.
    pub fn enter_inner<'a, 'n>(
        self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 'n>,
        level: usize,
        index: Index<'a>,
    ) -> Scope<'a, 'n> {
        let mut scope = scope.advanced(builder, level, index);
        self.compute_ready(builder, &mut scope, index, &|scope, id| {
            self.reduce(builder, scope, id)
        });
        scope
    }

    /// Stores the results of a scope that has entered every loop.
    pub fn store<'a>(self, builder: &Builder<'a>, scope: &Scope<'a, '_>) {
        for output in scope.nest.outputs() {
            let access = &scope.nest.accesses[output];
            let place = builder.add(scope.offsets[output], self.first as i64);
            builder.store(
                builder.splat(scope.value(access.node), self.count),
                access.buffer,
                place,
            );
        }
    }

    /// A reduction in which each lane has a result of its own.
    fn reduce<'a, 'n>(self, builder: &Builder<'a>, scope: &Scope<'a, 'n>, id: Id) -> Value<'a> {
        let fold = Fold::of(scope.nest, id);
        let enter = |builder: &Builder<'a>, scope: &Scope<'a, 'n>, level, index| {
            self.enter_inner(builder, scope, level, index)
        };
        let first = builder.splat(scope.value(fold.first), self.count);
        fold.nest(
            builder,
            &scope.before(id),
            &fold.levels,
            first,
            &enter,
            &|builder, scope, partial| fold.step(builder, scope, partial),
        )
    }

    /// Computes what has become ready on entering a loop at `start`.
    fn compute_ready<'a, 'n>(
        self,
        builder: &Builder<'a>,
        scope: &mut Scope<'a, 'n>,
        start: Index<'a>,
        reduce: Reduce<'a, 'n, '_>,
    ) {
        let index = builder.context().index();
        let own_loops = if self.block.packed.is_some() { 3 } else { 1 } << self.block.level;
        for id in scope.ready(scope.entered) {
            if scope.nest.loops_of(id) & own_loops == 0 {
                scope.compute_scalar(builder, id, start);
                continue;
            }
            scope.values[id] = Some(match scope.nest.kernel.nodes[id] {
                _ if let Some((buffer, row)) = scope.kept(id) => {
                    let place = builder.add(builder.add(row, start), self.first as i64);
                    builder.load(buffer, place, self.count)
                }
                Node::Loop(_) if scope.nest.loops_of(id) == 1 << self.block.level => builder
                    .binary(
                        "arith.addi",
                        builder.splat(builder.materialize(start), self.count),
                        builder.integers(index, &self.offsets([1, 0])),
                    ),
                Node::Loop(_) => builder.integers(index, &self.offsets([0, 1])),
                Node::Read(..) => self.read(builder, scope, id),
                Node::Reduce(..) => reduce(scope, id),
                _ => scope.compute(builder, id, &scope.operands(id)),
            });
        }
    }

    fn read<'a>(self, builder: &Builder<'a>, scope: &Scope<'a, '_>, id: Id) -> Value<'a> {
        let position = scope.nest.access_of(id);
        let (access, offset) = (&scope.nest.accesses[position], scope.offsets[position]);
        let steps =
            &access.steps[self.block.level..][..1 + usize::from(self.block.packed.is_some())];
        let varying: Vec<_> =
            access.indirect.iter().filter(|term| scope.value(term.0).ty().is_vector()).collect();
        if let [rows, planes] = steps
            && varying.is_empty()
            && rows.symbolic.as_static() == Some(1)
            && !(planes.symbolic.is_constant_or_zero() && planes.symbolic.constant.abs() <= 1)
        {
            return self.interleave(builder, access.buffer, offset, planes.value);
        }
        if varying.is_empty() && steps.iter().all(|step| step.symbolic.is_constant_or_zero()) {
            let steps: Vec<_> =
                steps.iter().map(|step| (step.symbolic.constant, step.value)).collect();
            return self.read_linear(builder, access.buffer, offset, &steps, [0, 0]);
        }
        let index = builder.context().index();
        let along_loops = steps
            .iter()
            .zip([[1, 0], [0, 1]])
            .map(|(step, unit)| (builder.integers(index, &self.offsets(unit)), step.value));
        let terms = along_loops
            .chain(varying.into_iter().map(|(id, step)| (scope.value(*id), step.value)))
            .filter(|term| term.1 != Index::Static(0));
        let scaled = terms.map(|(indices, step)| {
            builder.binary(
                "arith.muli",
                indices,
                builder.splat(builder.materialize(step), self.count),
            )
        });
        let offsets = scaled.reduce(|sum, term| builder.binary("arith.addi", sum, term));
        match offsets {
            Some(offsets) => gather(builder, access.buffer, offset, offsets),
            // Only an empty tensor has strides of 0.
            None => builder.splat(builder.read(access.buffer, &[offset]), self.count),
        }
    }

    /// A read of short rows whose elements each lie in a plane of their own, as the channels of an
    /// image that is being made channels-last do.
    fn interleave<'a>(
        self,
        builder: &Builder<'a>,
        buffer: Value<'a>,
        offset: Index<'a>,
        stride: Index<'a>,
    ) -> Value<'a> {
        let Block { length, packed, .. } = self.block;
        let load = |plane: usize| {
            builder.load(
                buffer,
                builder.add(offset, builder.multiply(stride, plane as i64)),
                length,
            )
        };
        let planes = builder.concatenate(&(0..packed.unwrap_or(1)).map(load).collect::<Vec<_>>());
        builder.shuffle(planes, planes, self.offsets([1, length as i64]))
    }

    /// A read whose `steps` are each a constant, or at run time either that constant or 0.
    fn read_linear<'a>(
        self,
        builder: &Builder<'a>,
        buffer: Value<'a>,
        offset: Index<'a>,
        steps: &[(i64, Index<'a>)],
        settled: [i64; 2],
    ) -> Value<'a> {
        let Some((&(constant, value), outer)) = steps.split_last() else {
            return read_at(builder, buffer, offset, self.offsets(settled));
        };
        let with = |builder: &Builder<'a>, step| {
            let mut settled = settled;
            settled[outer.len()] = step;
            self.read_linear(builder, buffer, offset, outer, settled)
        };
        if value.as_static().is_some() {
            return with(builder, constant);
        }
        let r#type = buffer.ty().element().vector(self.count);
        builder.branch(
            builder.test(value, IntPredicate::Ne, 0),
            &[r#type],
            |builder| vec![with(builder, constant)],
            |builder| vec![with(builder, 0)],
        )[0]
    }
}

fn read_at<'a>(
    builder: &Builder<'a>,
    buffer: Value<'a>,
    base: Index<'a>,
    offsets: Vec<i64>,
) -> Value<'a> {
    let lowest = offsets.iter().copied().min().unwrap_or(0);
    let (base, offsets): (_, Vec<_>) =
        (builder.add(base, lowest), offsets.into_iter().map(|offset| offset - lowest).collect());
    let span = offsets.iter().max().map_or(1, |last| last + 1);
    if span == 1 {
        builder.splat(builder.read(buffer, &[base]), offsets.len())
    } else if span <= MAX_SPREAD * offsets.len() as i64 {
        // LLVM loads a vector whose length is no power of two in many pieces, so two overlap.
        let half = 1 << span.ilog2();
        let [front, back] = [0, span - half]
            .map(|start| builder.load(buffer, builder.add(base, start), half as usize));
        let place = |offset: i64| if offset < half { offset } else { offset + 2 * half - span };
        builder.shuffle(front, back, offsets.into_iter().map(place))
    } else {
        gather(builder, buffer, base, builder.integers(builder.context().index(), &offsets))
    }
}

fn gather<'a>(
    builder: &Builder<'a>,
    buffer: Value<'a>,
    base: Index<'a>,
    offsets: Value<'a>,
) -> Value<'a> {
    let r#type = offsets.ty().with_element(buffer.ty().element());
    let all = builder.constant(r#type.with_element(builder.context().integer(1)), 1);
    builder.value(
        "vector.gather",
        &[buffer, builder.materialize(base), offsets, all, builder.constant(r#type, 0)],
        r#type,
    )
}
