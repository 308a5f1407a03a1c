//! Where a thread is in a loop nest: at one index of some loops, and spread over lanes in others.
//!
//! Loops may be entered in any order. Each node is computed as soon as its loops have been, so what
//! is entered first is shared by all that follows.

use super::lanes::{Lanes, load_wide, store_wide};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::fold::Fold;
use crate::kernel::nest::Nest;
use crate::kernel::scope::{Reducer, Scope, divide};
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use std::rc::Rc;

#[derive(Clone)]
pub struct Cursor<'a, 'n> {
    pub scope: Scope<'a, 'n>,
    spread: Option<Rc<Spread<'a>>>,
    /// If it only loads for now: the nodes that this takes.
    loading: Option<Rc<[bool]>>,
}

struct Spread<'a> {
    lanes: Lanes<'a>,
    start: Index<'a>,
    /// For each lane, its index in each of the lanes' loops.
    indices: Vec<Vec<Index<'a>>>,
}

/// Has one thread combine all the terms of a reduction.
pub struct Alone;

impl<'a> Reducer<'a> for Alone {
    fn reduce(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>, id: Id) -> Value<'a> {
        Cursor::from(scope.clone()).fold(builder, id)
    }
}

impl<'a, 'n> From<Scope<'a, 'n>> for Cursor<'a, 'n> {
    fn from(scope: Scope<'a, 'n>) -> Self {
        Self { scope, spread: None, loading: None }
    }
}

impl<'a, 'n> Cursor<'a, 'n> {
    /// Outside all loops, for a thread that reduces on its own.
    pub fn root(nest: &'n Nest<'a>, builder: &Builder<'a>) -> Self {
        Scope::reducing(nest, Some(&Alone), builder).into()
    }

    /// This cursor for computing only the nodes before `horizon`.
    pub fn before(&self, horizon: Id) -> Self {
        self.with(self.scope.before(horizon))
    }

    /// This cursor for computing only reads, until it is [`Self::settled`]. Several can then have
    /// their loads under way at once, though no load is moved ahead of a function's branches.
    pub fn loading(&self) -> Self {
        let nodes = &self.scope.nest.kernel.nodes;
        let mut is_needed = vec![false; nodes.len()];
        for (id, node) in nodes.iter().enumerate().rev() {
            is_needed[id] |= matches!(node, Node::Loop(_) | Node::Read(..));
            if is_needed[id] {
                node.operands().iter().for_each(|&operand| is_needed[operand] = true);
            }
        }
        Self { loading: Some(is_needed.into()), ..self.clone() }
    }

    /// With all that [`Self::loading`] put off.
    pub fn settled(self, builder: &Builder<'a>) -> Self {
        // Only a loop's own node takes the index, and none was put off.
        Self { loading: None, ..self }.computed(builder, Index::Static(0))
    }

    fn with(&self, scope: Scope<'a, 'n>) -> Self {
        Self { scope, spread: self.spread.clone(), loading: self.loading.clone() }
    }

    pub fn enter(&self, builder: &Builder<'a>, level: usize, index: Index<'a>) -> Self {
        self.with(self.scope.advanced(builder, level, index)).computed(builder, index)
    }

    /// Inside the loops `levels`, at their iteration number `flat`.
    pub fn enter_all(&self, builder: &Builder<'a>, levels: &[usize], flat: Index<'a>) -> Self {
        let extents: Vec<_> = levels.iter().map(|&level| self.scope.nest.extent(level)).collect();
        let indices = levels.iter().zip(coordinates(builder, flat, &extents));
        indices.fold(self.clone(), |cursor, (&level, index)| cursor.enter(builder, level, index))
    }

    /// Like [`Self::enter_all`], with `lanes` along the last of `levels` from `flat` on.
    pub fn spread(
        &self,
        builder: &Builder<'a>,
        levels: &[usize],
        lanes: &Lanes<'a>,
        flat: Index<'a>,
    ) -> Self {
        if lanes.count == 1 {
            return self.enter_all(builder, levels, flat);
        }
        let (outer, inner) = levels.split_at(levels.len() - lanes.levels.len());
        let extents: Vec<_> = inner.iter().map(|&level| self.scope.nest.extent(level)).collect();
        let (row, start) = match outer {
            [] => (Index::Static(0), flat),
            _ => divide(builder, flat, builder.product(&extents)),
        };
        let mut scope = self.enter_all(builder, outer, row).scope;
        scope.entered |= lanes.loops();
        let indices = (0..lanes.count)
            .map(|lane| coordinates(builder, builder.add(start, lane), &extents))
            .collect();
        let spread = Some(Rc::new(Spread { lanes: lanes.clone(), start, indices }));
        Self { scope, spread, loading: self.loading.clone() }.computed(builder, start)
    }

    /// With the nodes that have become ready on entering a loop at `index`.
    fn computed(mut self, builder: &Builder<'a>, index: Index<'a>) -> Self {
        let nest = self.scope.nest;
        let mut ready = self.scope.ready(self.scope.entered);
        ready.retain(|&id| self.loading.as_ref().is_none_or(|is_needed| is_needed[id]));
        for id in ready {
            let Some(spread) = self.spread.as_ref().filter(|own| own.lanes.vary(nest, id)) else {
                self.scope.compute_scalar(builder, id, index);
                continue;
            };
            self.scope.values[id] = Some(match nest.kernel.nodes[id] {
                Node::Loop(_) => {
                    let own = nest.loops_of(id).ilog2() as usize - spread.lanes.levels.start;
                    let indices = spread.indices.iter().map(|lane| builder.materialize(lane[own]));
                    builder.join_lanes(&indices.collect::<Vec<_>>())
                }
                Node::Read(..) => self.load(builder, spread, nest.access_of(id)),
                Node::Reduce(..) => self.fold(builder, id),
                _ => self.scope.compute(builder, id, &self.scope.operands(id)),
            });
        }
        self
    }

    /// A node, with a value for each lane if there are lanes.
    pub fn value(&self, builder: &Builder<'a>, id: Id) -> Value<'a> {
        let value = self.scope.value(id);
        self.spread.as_ref().map_or(value, |own| builder.splat(value, own.indices.len()))
    }

    /// Runs a reduction's loops in this thread.
    fn fold(&self, builder: &Builder<'a>, id: Id) -> Value<'a> {
        let fold = Fold::of(self.scope.nest, id);
        fold.nest(
            builder,
            &self.scope.before(id),
            &fold.levels,
            self.value(builder, fold.first),
            &|builder, scope, level, index| {
                self.with(scope.clone()).enter(builder, level, index).settled(builder).scope
            },
            &|builder, scope, partial| fold.step(builder, scope, partial),
        )
    }

    fn load(&self, builder: &Builder<'a>, spread: &Spread<'a>, access: usize) -> Value<'a> {
        let buffer = self.scope.nest.accesses[access].buffer;
        if spread.lanes.is_wide[access] {
            let offset = builder.add(self.scope.offsets[access], spread.start);
            return load_wide(builder, buffer, offset, spread.lanes.count);
        }
        let read = |lane| builder.read(buffer, &[self.offset(builder, spread, access, lane)]);
        builder.join_lanes(&(0..spread.indices.len()).map(read).collect::<Vec<_>>())
    }

    /// Stores the results, once every parallel loop has been entered.
    pub fn store(&self, builder: &Builder<'a>) {
        let nest = self.scope.nest;
        let Some(spread) = &self.spread else { return self.scope.store_scalars(builder) };
        for output in nest.outputs() {
            let access = &nest.accesses[output];
            let vector = self.value(builder, access.node);
            if spread.lanes.is_wide[output] {
                let offset = builder.add(self.scope.offsets[output], spread.start);
                store_wide(builder, vector, access.buffer, offset);
                continue;
            }
            for lane in 0..spread.indices.len() {
                let offset = self.offset(builder, spread, output, lane);
                builder.store(builder.lane(vector, lane), access.buffer, offset);
            }
        }
    }

    /// Where one lane of an access lies.
    fn offset(
        &self,
        builder: &Builder<'a>,
        spread: &Spread<'a>,
        position: usize,
        lane: usize,
    ) -> Index<'a> {
        let (nest, lanes) = (self.scope.nest, &spread.lanes);
        let access = &nest.accesses[position];
        let computed = (access.indirect.iter().filter(|term| lanes.vary(nest, term.0)))
            .map(|(id, step)| (Index::Dynamic(builder.lane(self.scope.value(*id), lane)), step));
        let linear = spread.indices[lane].iter().copied().zip(&access.steps[lanes.levels.clone()]);
        linear.chain(computed).fold(self.scope.offsets[position], |offset, (index, step)| {
            builder.add(offset, builder.multiply(index, step.value))
        })
    }
}

/// The index in each loop at iteration number `flat`.
pub fn coordinates<'a>(
    builder: &Builder<'a>,
    mut flat: Index<'a>,
    extents: &[Index<'a>],
) -> Vec<Index<'a>> {
    let mut indices = vec![flat; extents.len()];
    for level in (1..extents.len()).rev() {
        (flat, indices[level]) = divide(builder, flat, extents[level]);
        indices[0] = flat;
    }
    indices
}

/// The iterations of some merged loops together.
pub fn iterations<'a>(builder: &Builder<'a>, nest: &Nest<'a>, levels: &[usize]) -> Index<'a> {
    builder.product(&levels.iter().map(|&level| nest.extent(level)).collect::<Vec<_>>())
}

/// The same, if it is known now.
pub fn known_iterations(nest: &Nest, levels: &[usize]) -> Option<i64> {
    levels
        .iter()
        .try_fold(1i64, |all, &level| Some(all.saturating_mul(nest.extent(level).as_static()?)))
}

/// An index that may lie past the end of its loop. A thread with such an index works on the last
/// elements again rather than branch, so that its loads can all be under way at once.
#[derive(Clone, Copy)]
pub struct Bounded<'a> {
    pub index: Index<'a>,
    /// Whether it was inside, unless it always is.
    pub is_inside: Option<Value<'a>>,
}

impl<'a> Bounded<'a> {
    /// `count` elements from `index` on, in a loop of `extent` that is covered in whole `tile`s.
    pub fn new(
        builder: &Builder<'a>,
        (index, count): (Index<'a>, i64),
        (extent, tile): (Index<'a>, i64),
    ) -> Self {
        if extent.as_static().is_some_and(|extent| extent % tile == 0) {
            return Self { index, is_inside: None };
        }
        let last = builder.subtract(extent, count);
        Self {
            index: builder.apply("arith.minui", index, last, i64::min),
            is_inside: Some(builder.test(index, ferrolect_scalar::IntPredicate::Ult, extent)),
        }
    }

    pub fn select(self, builder: &Builder<'a>, inside: Value<'a>, outside: Value<'a>) -> Value<'a> {
        self.is_inside.map_or(inside, |condition| builder.select(condition, inside, outside))
    }

    pub fn when_inside(self, builder: &Builder<'a>, body: impl FnOnce(&Builder<'a>)) {
        match self.is_inside {
            Some(condition) => builder.when(condition, body),
            None => body(builder),
        }
    }
}
