//! Cuts the loops of a product's sum into slabs, whose part of a panel stays in the cache.

use crate::cpu::product::Tile;
use crate::cpu::product::blocks::even_share;
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::nest::Nest;
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;

/// How the sum's loops are cut. A slab is one iteration of the `outer` ones, `length` of `level`,
/// and all of the `inner` ones, which have `inner_steps`.
pub struct Slabs<'n> {
    pub outer: &'n [usize],
    pub level: usize,
    pub length: i64,
    pub inner: &'n [usize],
    pub inner_steps: i64,
}

impl<'n> Slabs<'n> {
    pub fn new<'a>(
        nest: &Nest<'a>,
        levels: &'n [usize],
        max_steps: i64,
        host: &Builder<'a>,
    ) -> Self {
        let (mut cut, mut inner_steps) = (levels.len() - 1, 1);
        while let Some(extent) = nest.extent(levels[cut]).as_static()
            && cut > 0
            && extent <= max_steps / inner_steps
        {
            (cut, inner_steps) = (cut - 1, inner_steps * extent);
        }
        let limit = max_steps / inner_steps;
        let length = even_share(host, nest.extent(levels[cut]), limit).as_static().unwrap_or(limit);
        Self {
            outer: &levels[..cut],
            level: levels[cut],
            length,
            inner: &levels[cut + 1..],
            inner_steps,
        }
    }

    pub fn steps(&self) -> i64 {
        self.length * self.inner_steps
    }

    /// Runs a slab's loops, with `scopes` entered into each.
    pub fn run<'a, 's>(
        &self,
        builder: &Builder<'a>,
        tile: Tile<'a>,
        slab: &Slab<'a, 's>,
        scopes: &[Scope<'a, 's>],
        carried: &[Value<'a>],
        body: &Step<'a, 's, '_>,
    ) -> Vec<Value<'a>> {
        let scopes: Vec<_> =
            scopes.iter().map(|scope| scope.enter_all(builder, self.outer, slab.outer)).collect();
        let inner = self
            .inner
            .iter()
            .map(|&level| (level, Index::Static(0), slab.scope.nest.extent(level)));
        let loops: Vec<_> =
            [(self.level, slab.start, slab.count)].into_iter().chain(inner).collect();
        run_steps(builder, tile, &loops, (&scopes, Index::Static(0)), carried, body)
    }
}

/// One slab of one block.
pub struct Slab<'a, 's> {
    /// It has entered the batch, and computes nothing that needs the sum.
    pub scope: Scope<'a, 's>,
    /// The iteration of the outer loops, and the first and the number of those of the cut one.
    pub outer: Index<'a>,
    pub start: Index<'a>,
    pub count: Index<'a>,
}

/// Gets the scopes, the number of the step, whether it should prefetch, and what is carried.
type Step<'a, 's, 'f> =
    dyn Fn(&Builder<'a>, &[Scope<'a, 's>], Index<'a>, bool, &[Value<'a>]) -> Vec<Value<'a>> + 'f;

/// Each of `loops` is a level, its first iteration and their number.
fn run_steps<'a, 's>(
    builder: &Builder<'a>,
    tile: Tile<'a>,
    loops: &[(usize, Index<'a>, Index<'a>)],
    (scopes, step): (&[Scope<'a, 's>], Index<'a>),
    carried: &[Value<'a>],
    body: &Step<'a, 's, '_>,
) -> Vec<Value<'a>> {
    let (&(level, start, count), inner) = loops.split_first().expect("a sum has a loop");
    let iteration =
        |builder: &Builder<'a>, index: Index<'a>, leads: bool, carried: &[Value<'a>]| {
            let (step, index) =
                (builder.add(builder.multiply(step, count), index), builder.add(start, index));
            let scopes: Vec<_> =
                scopes.iter().map(|scope| scope.enter(builder, level, index)).collect();
            match inner {
                [] => body(builder, &scopes, step, leads, carried),
                _ => run_steps(builder, tile, inner, (&scopes, step), carried, body),
            }
        };
    if inner.is_empty() && !carried.is_empty() {
        return tile.for_steps(builder, count, carried, iteration);
    }
    builder.fold_loop([0.into(), count, 1.into()], carried, |builder, index, carried| {
        iteration(builder, index, true, carried)
    })
}
