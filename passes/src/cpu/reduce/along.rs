//! Reduces to a scalar, with vectors that lie along the reduction's own last loop.

use super::fold::Fold;
use crate::cpu::lanes::Lanes;
use crate::cpu::launch::stack_buffer;
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::kernel::scope::{Reducer, Scope};
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Sge;

/// The registers that a reduction is spread over, to hide the latency of combining.
const REGISTERS: usize = 4;
/// A term of this many instructions is kept for the rest of its row, rather than computed again.
const KEPT_COST: usize = 5;
const MAX_KEPT_ELEMENTS: i64 = 8192;

pub struct Along<'a, 'r> {
    pub rewriter: &'r Rewriter<'a>,
    pub register_lanes: usize,
}

impl<'a> Reducer<'a> for Along<'a, '_> {
    fn reduce(&self, builder: &Builder<'a>, scope: &mut Scope<'a, '_>, id: Id) -> Value<'a> {
        let fold = Fold::of(scope.nest, id).on_keys();
        let first = scope.value(fold.first);
        fold.value(builder, self.run(builder, scope, &fold, fold.key(builder, first)), first.ty())
    }
}

impl<'a> Along<'a, '_> {
    fn run(
        &self,
        builder: &Builder<'a>,
        scope: &mut Scope<'a, '_>,
        fold: &Fold<'a>,
        first: Value<'a>,
    ) -> Value<'a> {
        let inside = scope.before(fold.id);
        let Some(&level) = fold.levels.last() else { return fold.step(builder, scope, first) };
        let extent = scope.nest.extent(level);
        let kept = worth_keeping(scope, fold).map(|(id, length)| {
            (
                id,
                stack_buffer(self.rewriter, builder.block(), scope.nest.kernel.type_of(id), length),
            )
        });
        kept.into_iter().for_each(|(id, buffer)| scope.keep(id, buffer));
        let length = match extent.as_static() {
            Some(0) => return first,
            Some(extent) => (1 << extent.ilog2()).min(REGISTERS * self.register_lanes),
            None => 2 * self.register_lanes,
        };
        let row = Row { fold, level, length, register_lanes: self.register_lanes, kept };
        let in_vectors = |builder: &Builder<'a>| {
            let start = fold.neutral(builder, builder.splat(first, length));
            let outer = &fold.levels[..fold.levels.len() - 1];
            let lanes =
                fold.nest(builder, &inside, outer, start, &enter, &|builder, scope, partial| {
                    row.run(builder, scope, partial, outer.is_empty())
                });
            vec![fold.combine(builder, first, builder.lane(narrow(builder, fold, lanes, 1), 0))]
        };
        if extent.as_static().is_some() {
            return in_vectors(builder)[0];
        }
        builder.branch(
            builder.test(extent, Sge, length as i64),
            &[first.ty()],
            in_vectors,
            |builder| {
                let step = |builder: &Builder<'a>, scope: &Scope<'a, '_>, sum| {
                    fold.step(builder, scope, sum)
                };
                vec![fold.nest(builder, &inside, &fold.levels, first, &enter, &step)]
            },
        )[0]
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
    kept: Option<(Id, Value<'a>)>,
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
            if let Some((id, buffer)) = self.kept {
                builder.store(scope.value(id), buffer, start);
            }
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

/// The term or one of its factors, if the row needs it again, and the row's length.
fn worth_keeping(scope: &Scope, fold: &Fold) -> Option<(Id, usize)> {
    let (nest, nodes) = (scope.nest, &scope.nest.kernel.nodes);
    let level = nest.extents.len() - 1;
    let length = nest.extents[level].as_static().filter(|&length| length <= MAX_KEPT_ELEMENTS)?;
    let is_needed_again = |id: Id| {
        let users = nodes.iter().enumerate().filter(|(_, node)| node.operands().contains(&id));
        users.into_iter().any(|(user, _)| user > fold.id) || nest.kernel.results.contains(&id)
    };
    let cost = |id: Id| {
        let mut is_needed = vec![false; id + 1];
        is_needed[id] = true;
        let mut cost = 0;
        for id in (0..=id).rev() {
            if is_needed[id] && scope.values[id].is_none() && scope.kept(id).is_none() {
                cost += nodes[id].cost() + usize::from(matches!(nodes[id], Node::Read(..)));
                nodes[id].operands().iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        cost
    };
    let mut candidates = [fold.term].into_iter().chain(fold.factors.into_iter().flatten());
    let is_worthy = |&id: &Id| {
        nest.kernel.type_of(id).as_float().is_some() && is_needed_again(id) && cost(id) >= KEPT_COST
    };
    Some((candidates.find(is_worthy).filter(|_| fold.levels == [level])?, length as usize))
}
