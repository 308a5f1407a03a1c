//! A tensor as another one whose dimensions are in another order.

use super::{long_axes, pick, shape};
use crate::emit::{Emit, Index, ReshapeOps};
use crate::extents::Extents;
use crate::kernel::Generic;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub type Views<'a> = FxHashMap<Value<'a>, View<'a>>;

#[derive(Clone)]
pub struct View<'a> {
    pub source: Value<'a>,
    /// The source's dimension for each of the view's own. Both leave out those of extent 1.
    pub axes: Vec<Option<usize>>,
}

/// A quick test that no transposition or `tensor.expand_shape` fails.
pub fn may_rearrange(op: Op) -> bool {
    match op.name() {
        "linalg.generic" => op.operand_count() == 2 && op.result_count() == 1 && copies(op),
        name => name == "tensor.expand_shape",
    }
}

fn copies(generic: Op) -> bool {
    let yielded = |body: Block| Some(body.terminator()?.operands() == [body.argument(0)]);
    generic.body().and_then(yielded) == Some(true)
}

/// For each dimension on a reshape's shorter side, those that it stands for on the other.
pub fn reassociation(reshape: Op) -> Vec<Range<usize>> {
    let groups = reshape.attribute("reassociation").and_then(Attr::as_array).unwrap_or_default();
    runs(groups.into_iter().map(|group| group.as_array().map_or(0, |axes| axes.len())))
}

fn runs(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
    lengths.scan(0, next).collect()
}

impl<'a> View<'a> {
    pub fn identity(source: Value<'a>) -> Self {
        let axes = shape(source).into_iter().enumerate();
        let axes = axes.map(|(axis, extent)| (extent != Some(1)).then_some(axis)).collect();
        Self { source, axes }
    }

    /// The result of a generic that only copies each element of a tensor once.
    pub fn of_copy(generic: &Generic<'a>) -> Option<Self> {
        let ([(source, loops)], &[output]) = (&generic.inputs[..], &generic.outputs[..]) else {
            return None;
        };
        let mut axes = vec![None; output.ty().rank()?];
        for axis in long_axes(*source) {
            if axes.get_mut(loops[axis]?)?.replace(axis).is_some() {
                return None;
            }
        }
        let is_whole = long_axes(output).into_iter().all(|axis| axes[axis].is_some());
        (is_whole && source.ty().is_tensor() && output.ty().is_tensor() && copies(generic.op))
            .then_some(Self { source: *source, axes })
    }

    /// The view whose dimensions are these of this one.
    pub fn select(&self, axes: impl IntoIterator<Item = Option<usize>>) -> Self {
        let axes = axes.into_iter().map(|axis| self.axes[axis?]).collect();
        Self { source: self.source, axes }
    }

    pub fn is_transposed(&self) -> bool {
        !self.axes.iter().flatten().is_sorted()
    }

    /// Whether elements that are neighbours in the view lie apart in memory.
    pub fn is_strided(&self) -> bool {
        self.axes.iter().flatten().next_back() != self.axes.iter().flatten().max()
    }

    /// Its dimensions as they lie in the source. Those of extent 1 go where the source has such.
    pub fn order(&self) -> Vec<usize> {
        let shape = shape(self.source);
        let mut units = (0..shape.len()).filter(|&axis| shape[axis] == Some(1));
        let place = |last: &mut usize, axis: &Option<usize>| {
            *last = axis.or_else(|| units.next()).unwrap_or(*last);
            Some(*last)
        };
        let places: Vec<_> = self.axes.iter().scan(0, place).collect();
        let mut order: Vec<_> = (0..places.len()).collect();
        order.sort_by_key(|&axis| places[axis]);
        order
    }

    /// Where in the source the element at `position` lies; `None` stands for index 0.
    pub fn locate<T: Copy>(&self, position: &[Option<T>]) -> Vec<Option<T>> {
        let mut place = vec![None; shape(self.source).len()];
        for (axis, &index) in self.axes.iter().zip(position) {
            axis.iter().for_each(|&axis| place[axis] = index);
        }
        place
    }

    fn extents(&self, extents: &Extents<'a, '_>) -> Vec<Index<'a>> {
        let own = extents.of(self.source);
        self.axes.iter().map(|axis| axis.map_or(Index::Static(1), |axis| own[axis])).collect()
    }

    /// A tensor of this type with its elements: the source itself, or else a transposition of it.
    pub fn build(
        &self,
        r#type: Type<'a>,
        builder: &Builder<'a>,
        extents: &Extents<'a, '_>,
    ) -> Value<'a> {
        if self.axes == Self::identity(self.source).axes {
            return builder.cast_shape(self.source, r#type);
        }
        let output = builder.empty(r#type.element(), &self.extents(extents));
        let loops = self.locate(&(0..self.axes.len()).map(Some).collect::<Vec<_>>());
        let copy = builder.generic(&[(self.source, loops)], &[output], |_, own| own.to_vec());
        builder.cast_shape(copy.result(0), r#type)
    }

    /// This view after `tensor.expand_shape`, of a source that is expanded likewise.
    pub fn expanded(&self, op: Op<'a>, builder: &Builder<'a>, extents: &Extents<'a, '_>) -> Self {
        let wanted = extents.of(op.result(0));
        let mut parts = vec![Vec::new(); shape(self.source).len()];
        for (axis, group) in self.axes.iter().zip(reassociation(op)) {
            let long = group.filter(|&own| wanted[own] != Index::Static(1));
            axis.iter().for_each(|&axis| parts[axis] = long.clone().collect());
        }
        let groups = runs(parts.iter().map(|own| own.len().max(1)));
        let (mut axes, mut sizes) = (vec![None; wanted.len()], Vec::new());
        for (part, group) in parts.iter().zip(&groups) {
            part.iter().zip(group.clone()).for_each(|(&own, axis)| axes[own] = Some(axis));
            sizes.extend(if part.is_empty() {
                vec![Index::Static(1)]
            } else {
                pick(&wanted, part)
            });
        }
        Self { source: builder.expand(self.source, &groups, &sizes), axes }
    }

    /// The same for `tensor.collapse_shape`, if what it merges lies together in the source too.
    pub fn collapsed(&self, op: Op<'a>, builder: &Builder<'a>) -> Option<Self> {
        let (long, rank) = (long_axes(self.source), shape(self.source).len());
        let (mut is_merged, mut firsts) = (vec![false; rank], Vec::new());
        for group in reassociation(op) {
            let axes: Vec<_> = self.axes[group].iter().flatten().copied().collect();
            if let Some((&first, &last)) = axes.first().zip(axes.last()) {
                if !long.iter().filter(|&axis| (first..=last).contains(axis)).eq(&axes) {
                    return None;
                }
                is_merged[first + 1..=last].fill(true);
            }
            firsts.push(axes.first().copied());
        }
        let groups = runs(is_merged.chunk_by(|_, &is_merged| is_merged).map(<[_]>::len));
        let group_of = |axis: usize| groups.iter().position(|group| group.contains(&axis));
        let axes = firsts.into_iter().map(|first| group_of(first?)).collect();
        Some(Self { source: builder.collapse(self.source, &groups), axes })
    }
}
