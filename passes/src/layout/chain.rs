//! Ops that pass elements along in their order, and so can change their loops together.

use super::rebuild::{Loops, Sources};
use super::view::{Views, reassociation};
use super::{long_axes, shape};
use crate::extents::Extents;
use crate::kernel::Generic;
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;

/// The most ops that change for one reshape or transposition, which keeps the pass linear.
pub const MAX_MEMBERS: usize = 64;

/// A generic, or else a view of the same elements.
pub struct Member<'a> {
    pub op: Op<'a>,
    pub generic: Option<Generic<'a>>,
}

impl<'a> Member<'a> {
    /// Whether its result has the elements of an operand, or some function of them, in their order.
    pub fn follows(&self, operand: usize) -> bool {
        let (input, long) = (self.op.operand(operand), long_axes(self.op.result(0)));
        let Some(generic) = &self.generic else { return long_axes(input).len() == long.len() };
        generic.initial.is_none()
            && generic.inputs.get(operand).is_some_and(|(_, loops)| {
                long_axes(input).into_iter().map(|axis| loops[axis]).eq(long.into_iter().map(Some))
            })
    }

    /// Adds its new result to `rebuilt`. Members differ in their dimensions of extent 1, so `loops`
    /// has groups for the others only.
    pub fn rebuild(
        &self,
        loops: &Loops<'a>,
        rebuilt: &mut Mapping<'a>,
        builder: &Builder<'a>,
        extents: &Extents<'a, '_>,
    ) {
        let result = self.op.result(0);
        let mut groups = vec![Vec::new(); shape(result).len()];
        for (axis, group) in long_axes(result).into_iter().zip(&loops.groups) {
            groups[axis].clone_from(group);
        }
        let own = Loops { extents: loops.extents.clone(), groups };
        let sources = Sources { views: &Views::default(), rebuilt };
        let new = match &self.generic {
            Some(generic) => own.rebuild(generic, &sources, builder, extents),
            None => rebuilt[&self.op.operand(0)],
        };
        rebuilt.insert(result, new);
    }
}

/// The dimensions on a reshape's longer side that each of `axes` on its shorter side stands for.
pub fn split_groups(reshape: Op, axes: &[usize]) -> Vec<Vec<usize>> {
    let groups = reassociation(reshape);
    axes.iter().map(|&axis| groups[axis].clone().collect()).collect()
}
