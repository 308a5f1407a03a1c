//! Reduces to a scalar, with vectors that lie along the reduction's own last loop.

use crate::cpu::lanes::Lanes;
use crate::cpu::stream::registers_per_block;
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::kernel::Id;
use crate::kernel::fold::Fold;
use crate::kernel::scope::{Reducer, Scope};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Sge;

/// The registers that a reduction is spread over, to hide the latency of combining.
const REGISTERS: usize = 4;

/// Sees each vector of terms: its scope, its first index and its lanes.
type Visit<'a, 'f> = &'f dyn Fn(&Builder<'a>, &Scope<'a, '_>, Index<'a>, usize);

pub struct Along {
    pub register_lanes: usize,
    pub architecture: Architecture,
}

impl<'a> Reducer<'a> for Along {
    fn reduce(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>, id: Id) -> Value<'a> {
        let (fold, inside) = (Fold::of(scope.nest, id), scope.before(id));
        let first = scope.value(fold.first);
        let Some(&level) = fold.levels.last() else { return fold.step(builder, scope, first) };
        let in_vectors =
            |builder: &Builder<'a>| self.long_row(builder, &inside, id, &|_, _, _, _| {});
        let in_scalars = |builder: &Builder<'a>| {
            let step =
                |builder: &Builder<'a>, scope: &Scope<'a, '_>, sum| fold.step(builder, scope, sum);
            vec![fold.nest(builder, &inside, &fold.levels, first, &enter, &step)]
        };
        match scope.nest.extent(level) {
            Index::Static(0) => first,
            Index::Static(_) => in_vectors(builder),
            extent => {
                let is_long = builder.test(
                    extent,
                    Sge,
                    Self::vector_length(extent, self.register_lanes) as i64,
                );
                builder.branch(
                    is_long,
                    &[first.ty()],
                    |builder| vec![in_vectors(builder)],
                    in_scalars,
                )[0]
            }
        }
    }
}

impl Along {
    /// The most lanes of the partial result for a last loop of this extent.
    pub fn vector_length(extent: Index, register_lanes: usize) -> usize {
        let fitting = |extent: i64| (1 << extent.max(1).ilog2()).min(REGISTERS * register_lanes);
        extent.as_static().map_or(2 * register_lanes, fitting)
    }

    /// The reduction `id`, whose last loop has at least [`Self::vector_length`] iterations.
    pub fn long_row<'a>(
        &self,
        builder: &Builder<'a>,
        inside: &Scope<'a, '_>,
        id: Id,
        visit: Visit<'a, '_>,
    ) -> Value<'a> {
        let fold = &Fold::of(inside.nest, id).on_keys();
        let (&level, outer) = fold.levels.split_last().expect("it has a loop");
        let nest = inside.nest;
        let in_terms = |&own: &Id| nest.loops_of(own) >> level & 1 == 1;
        let cost = (0..id).filter(in_terms).map(|own| nest.kernel.nodes[own].cost()).sum();
        let widest = registers_per_block(cost, self.architecture) * self.register_lanes;
        let length = Self::vector_length(nest.extent(level), self.register_lanes).min(widest);
        let row = Row { fold, level, length, register_lanes: self.register_lanes, visit };
        let first = fold.key(builder, inside.value(fold.first));
        let start = fold.neutral(builder, builder.splat(first, length));
        let lanes = fold.nest(builder, inside, outer, start, &enter, &|builder, scope, partial| {
            row.run(builder, scope, partial, outer.is_empty())
        });
        let total = fold.combine(builder, first, builder.lane(narrow(builder, fold, lanes, 1), 0));
        fold.value(builder, total, inside.nest.kernel.type_of(id))
    }
}

fn enter<'a, 'n>(
    builder: &Builder<'a>,
    scope: &Scope<'a, 'n>,
    level: usize,
    index: Index<'a>,
) -> Scope<'a, 'n> {
    scope.enter(builder, level, index)
}

/// The last loop of a reduction. It is at least as long as the partial result.
struct Row<'a, 'f> {
    fold: &'f Fold<'a>,
    level: usize,
    length: usize,
    register_lanes: usize,
    visit: Visit<'a, 'f>,
}

impl<'a> Row<'a, '_> {
    fn run(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        partial: Value<'a>,
        may_narrow: bool,
    ) -> Value<'a> {
        let (extent, length) = (scope.nest.extent(self.level), self.length as i64);
        let step = |builder: &Builder<'a>, start, partial: Value<'a>| {
            let count = lanes_of(partial.ty()).expect("it is a vector");
            let scope = Lanes::along(self.level, count).enter(builder, scope, start);
            (self.visit)(builder, &scope, start, count);
            self.fold.step(builder, &scope, partial)
        };
        let rest = builder.mask(extent, length - 1);
        let partial =
            self.fold.repeat(builder, builder.subtract(extent, rest), length, partial, &step);
        let count = match rest.as_static() {
            Some(0) => return partial,
            Some(rest) if may_narrow => {
                (rest as usize).next_power_of_two().max(self.register_lanes)
            }
            _ => self.length,
        };
        // The last vector moves back to end with the row, and its first lanes count for nothing.
        let count = count.min(self.length);
        let (partial, word) =
            (narrow(builder, self.fold, partial, count), builder.context().integer(32));
        let from_end = builder.integers(word, &(1..=count as i64).rev().collect::<Vec<_>>());
        let rest = builder.splat(builder.resize_integer(builder.materialize(rest), word), count);
        let all = step(builder, builder.subtract(extent, count as i64), partial);
        builder.select(builder.compare(Sge, rest, from_end), all, partial)
    }
}

/// Combines a vector's halves until `lanes` are left.
fn narrow<'a>(
    builder: &Builder<'a>,
    fold: &Fold<'a>,
    mut vector: Value<'a>,
    lanes: usize,
) -> Value<'a> {
    while let Some(half) = lanes_of(vector.ty()).map(|all| all / 2).filter(|&half| half >= lanes) {
        vector = fold.combine(
            builder,
            builder.slice(vector, 0, half),
            builder.slice(vector, half, half),
        );
    }
    vector
}
