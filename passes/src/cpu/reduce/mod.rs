//! Reductions other than products.
//!
//! Vectors lie either along the reduction, which ends in a scalar, or across it, where each lane
//! has a result of its own and the stream schedule runs the kernel. Either way, the order of the
//! terms does not depend on the number of threads.

mod along;
pub mod rows;
pub mod windows;

pub use along::Along;

use super::launch::Launcher;
use crate::emit::{Index, IndexOps};
use crate::kernel::fold::Fold;
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Scope, units_of};
use crate::kernel::split::Split;
use ferrolect_framework::prelude::*;
use std::ops::RangeInclusive;

/// The instructions that it takes to combine the lanes of a vector.
const NARROWING_COST: f64 = 10.0;

/// The merged loop of a reducing nest that vectors should lie along: its last parallel one, or the
/// last that it reduces.
pub fn vector_level(nest: &Nest, lanes: usize) -> usize {
    let across = nest.extents.len() - 1;
    let Some(along) = Fold::only(nest).and_then(|fold| fold.levels.last().copied()) else {
        return across;
    };
    let cost = |level: usize| {
        let read = |access: &Access| match access.steps[level].symbolic.as_static() {
            _ if access.indirect.iter().any(|term| nest.loops_of(term.0) >> level & 1 == 1) => {
                lanes
            }
            _ if access.origin.is_some() => 1,
            Some(step @ -4..=4) => step.unsigned_abs().max(1) as usize,
            _ => lanes,
        };
        let reads = nest.accesses[..nest.first_output].iter();
        let reads: usize =
            reads.filter(|own| nest.loops_of(own.node) >> along != 0).map(read).sum();
        let used =
            nest.extent(level).as_static().map_or(lanes, |extent| lanes.min(extent as usize));
        (1 + reads) as f64 / used as f64
    };
    let narrowing = NARROWING_COST / nest.terms_per_element() as f64;
    if cost(along) + narrowing < cost(across) { along } else { across }
}

/// How to cut a reduction that has too few results for threads to share, and many terms.
pub fn split(nest: &Nest, lanes: usize) -> Option<Split> {
    const TERMS_PER_PIECE: i64 = 16 << 10;
    const PIECES: RangeInclusive<i64> = 4..=64;
    let terms = Fold::only(nest)?.terms?;
    let results =
        nest.extents.iter().try_fold(1i64, |all, own| all.checked_mul(own.as_static()?))?;
    let is_across = vector_level(nest, lanes) < nest.extents.len();
    let units = if is_across { results / (4 * lanes as i64) } else { results };
    let pieces = (terms.saturating_mul(results) / TERMS_PER_PIECE).min(*PIECES.end());
    Split::new(nest, pieces).filter(|_| units < *PIECES.start() && PIECES.contains(&pieces))
}

/// Runs a nest one element at a time. Only its reductions are vector code.
pub fn launch_elements<'a>(
    nest: &Nest<'a>,
    along: Along,
    host: &Builder<'a>,
    launcher: &Launcher<'a, '_>,
) {
    let (units, count) = units_of(host, &nest.extents, Index::Static(1));
    let lanes = along.register_lanes;
    let terms = host.max(host.product(&nest.reduced), 2 * lanes as i64);
    let grain = host.divide_up(nest.elements_per_grain(lanes), terms);
    launcher.launch(host, count, grain, &nest.written(), |builder, range| {
        let root = Scope::reducing(nest, Some(&along), builder);
        root.walk(builder, 0, &units, range, &|builder, scope, _| scope.store_scalars(builder));
    });
}
