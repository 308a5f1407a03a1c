//! Reductions over small windows that overlap or share weights: pools and depthwise convolutions.
//!
//! A few neighbouring windows are written out side by side, so that what they have in common is
//! loaded once. Vectors lie along the last loop, which may be the channels or a row of pixels.

use crate::cpu::lanes::Lanes;
use crate::cpu::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::fold::Fold;
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Scope, units_of};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

const NEIGHBOURS: i64 = 4;
/// The stream schedule packs shorter rows several to a vector.
const MIN_COLUMNS: i64 = 6;
/// A window with more terms has a loop, and one with more than the second is no window.
const UNROLLED_TERMS: i64 = 25;
const MAX_TERMS: i64 = 256;
/// Each term is written out many times.
const MAX_TERM_COST: usize = 8;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    fold: Fold<'a>,
    /// The loop along which windows are neighbours, and the last one.
    levels: [usize; 2],
    lanes: Lanes,
    register_lanes: usize,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Option<Self> {
        let (fold, last) = (Fold::only(nest)?.on_keys(), nest.extents.len() - 1);
        let level = last.checked_sub(1)?;
        let slides = |read: &Access| {
            let step = &read.steps[level].symbolic;
            let is_stride = |&inner: &usize| {
                let own = &read.steps[inner].symbolic;
                (1..nest.extent(inner).as_static().unwrap_or(0))
                    .any(|stride| *step == own.times(&[stride.into()]))
            };
            step.as_static() != Some(0) && fold.levels.iter().any(is_stride)
        };
        let in_terms = |&id: &usize| nest.loops_of(id) >> nest.extents.len() != 0;
        let cost: usize =
            (0..fold.id).filter(in_terms).map(|id| nest.kernel.nodes[id].cost()).sum();
        let register_lanes = architecture.vector_bytes() / nest.widest_data_bytes();
        let wide = (register_lanes * architecture.vector_registers() / 16) as i64;
        let count = match nest.extents[last].as_static() {
            Some(columns) if columns < MIN_COLUMNS => return None,
            // The last vector overlaps the one before, which must not waste much.
            Some(columns) if columns >= wide && 8 * (-columns).rem_euclid(wide) <= columns => wide,
            Some(columns) => 1 << columns.min(register_lanes as i64).ilog2(),
            None => register_lanes as i64,
        };
        let suits = fold.terms.is_some_and(|terms| (2..=MAX_TERMS).contains(&terms))
            && nest.loops_of(fold.id) >> level == 0b11
            && cost <= MAX_TERM_COST
            && nest.accesses[..nest.first_output].iter().any(slides);
        let lanes = Lanes::along(last, count as usize);
        suits.then_some(Self { nest, fold, levels: [level, last], lanes, register_lanes })
    }

    /// Calls whose extents turn out too short take the other way.
    pub fn launch(
        &self,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
        otherwise: impl FnOnce(&Builder<'a>),
    ) {
        let Self { nest, levels: [level, last], lanes, .. } = *self;
        let (length, columns) = (nest.extents[level], nest.extents[last]);
        let spare = [(length, NEIGHBOURS), (columns, lanes.count as i64)]
            .map(|(extent, needed)| host.subtract(extent, needed));
        let side_by_side = |host: &Builder<'a>| {
            let groups = host.divide_up(length, NEIGHBOURS);
            let (units, count) = units_of(host, &nest.extents[..level], groups);
            let work = host.multiply(columns, nest.terms_per_element() + NEIGHBOURS);
            let grain = host.divide_up(nest.elements_per_grain(self.register_lanes), work);
            launcher.launch(host, count, grain, &nest.written(), |builder, range| {
                let root = Scope::root(nest, builder);
                root.walk(builder, 0, &units, range, &|builder, scope, [begin, end]| {
                    builder.for_loop([begin, end, 1.into()], |builder, group| {
                        let first = builder.moved_back(
                            builder.multiply(group, NEIGHBOURS),
                            NEIGHBOURS,
                            length,
                        );
                        let steps = [0.into(), columns, (lanes.count as i64).into()];
                        builder.for_loop(steps, |builder, column| {
                            self.compute(
                                builder,
                                scope,
                                [first, builder.moved_back(column, lanes.count as i64, columns)],
                            );
                        });
                    });
                });
            });
        };
        host.if_at_least(host.min(spare[0], spare[1]), 0, side_by_side, otherwise);
    }

    fn compute(
        &self,
        builder: &Builder<'a>,
        outer: &Scope<'a, '_>,
        [first, column]: [Index<'a>; 2],
    ) {
        let Self { ref fold, levels: [level, _], lanes, .. } = *self;
        let rows: Vec<_> = (0..NEIGHBOURS)
            .map(|own| outer.enter(builder, level, builder.add(first, own)))
            .collect();
        let inside: Vec<_> =
            rows.iter().map(|row| lanes.enter(builder, &row.before(fold.id), column)).collect();
        let start = |scope: &Scope<'a, '_>| {
            fold.key(builder, builder.splat(scope.value(fold.first), lanes.count))
        };
        let totals =
            self.reduce(builder, &inside, &fold.levels, inside.iter().map(start).collect());
        let r#type = self.nest.kernel.type_of(fold.id).vector(lanes.count);
        for (row, total) in rows.iter().zip(totals) {
            let total = fold.value(builder, total, r#type);
            lanes.store(builder, &lanes.enter_reduced(builder, row, column, &|_, _| total));
        }
    }

    /// Carries each window's partial result through the loops `levels`.
    fn reduce(
        &self,
        builder: &Builder<'a>,
        scopes: &[Scope<'a, '_>],
        levels: &[usize],
        partials: Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let Some((&level, inner)) = levels.split_first() else {
            let step = |(scope, partial)| self.fold.step(builder, scope, partial);
            return scopes.iter().zip(partials).map(step).collect();
        };
        let step = |builder: &Builder<'a>, index, partials| {
            let enter = |scope| self.lanes.enter_inner(builder, scope, level, index);
            self.reduce(builder, &scopes.iter().map(enter).collect::<Vec<_>>(), inner, partials)
        };
        let extent = |&level: &usize| self.nest.extent(level).as_static().expect("terms are known");
        if levels.iter().map(extent).product::<i64>() <= UNROLLED_TERMS {
            return (0..extent(&level))
                .fold(partials, |all, index| step(builder, index.into(), all));
        }
        let all = [0, extent(&level), 1].map(Index::Static);
        builder.fold_loop(all, &partials, |builder, index, all| step(builder, index, all.to_vec()))
    }
}
