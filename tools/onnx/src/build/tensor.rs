//! A tensor value, and questions about its shape.

use super::{Dim, Graph, all_known, product};
use ferrolect_dialects::Element;
use ferrolect_framework::prelude::*;

#[derive(Clone, Copy)]
pub struct Tensor<'a> {
    pub graph: &'a Graph<'a>,
    pub value: Value<'a>,
}

/// An axis that may count from the end, as a position among `rank`.
pub fn resolve_axis(axis: i64, rank: usize) -> Result<usize> {
    let position = if axis < 0 { axis + rank as i64 } else { axis };
    ensure!((0..rank as i64).contains(&position), "there is no axis {axis} in rank {rank}");
    Ok(position as usize)
}

/// [`resolve_axis`] for each, none of which may repeat.
pub fn resolve_axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let mut resolved = Vec::new();
    for &axis in axes {
        let position = resolve_axis(axis, rank)?;
        ensure!(!resolved.contains(&position), "axis {axis} is named twice");
        resolved.push(position);
    }
    Ok(resolved)
}

impl<'a> Tensor<'a> {
    pub fn element(self) -> Element {
        Element::of(self.value.ty()).expect("only tensors of numbers are built")
    }

    pub fn shape(self) -> Vec<Dim<'a>> {
        self.graph.facts.borrow()[&self.value].shape.clone()
    }

    pub fn rank(self) -> usize {
        self.value.ty().rank().expect("only ranked tensors are built")
    }

    pub fn extent(self, axis: usize) -> Dim<'a> {
        self.shape()[axis]
    }

    pub fn count(self) -> Dim<'a> {
        product(&self.shape())
    }

    /// Its shape with another extent along `axis`.
    pub fn shape_with(self, axis: usize, extent: impl Into<Dim<'a>>) -> Vec<Dim<'a>> {
        let mut shape = self.shape();
        shape[axis] = extent.into();
        shape
    }

    /// Its shape, which must have rank `N`.
    pub fn extents<const N: usize>(self) -> Result<[Dim<'a>; N]> {
        let wrong = |shape| format!("a tensor of shape {shape:?} should have rank {N}").into();
        self.shape().try_into().map_err(wrong)
    }

    /// Its shape, which must have at least this rank.
    pub fn shape_from_rank(self, least: usize) -> Result<Vec<Dim<'a>>> {
        let shape = self.shape();
        ensure!(
            shape.len() >= least,
            "a tensor of shape {shape:?} should have rank {least} or more"
        );
        Ok(shape)
    }

    pub fn static_shape(self) -> Result<Vec<i64>> {
        all_known(&self.shape()).ok_or_else(|| self.too_dynamic())
    }

    pub fn static_extent(self, axis: usize) -> Result<i64> {
        self.extent(axis).known().ok_or_else(|| self.too_dynamic())
    }

    pub fn too_dynamic(self) -> Error {
        let shape = self.shape();
        format!("the shape {shape:?} must be known while compiling; pin inputs with --shape").into()
    }

    pub fn axis(self, axis: i64) -> Result<usize> {
        resolve_axis(axis, self.rank())
    }

    pub fn axes(self, axes: &[i64]) -> Result<Vec<usize>> {
        resolve_axes(axes, self.rank())
    }

    /// The listed axes, or else all.
    pub fn axes_or_all(self, axes: Option<&[i64]>) -> Result<Vec<usize>> {
        axes.map_or_else(|| Ok(self.axes_from(0)), |axes| self.axes(axes))
    }

    /// Its axes from `first` on.
    pub fn axes_from(self, first: usize) -> Vec<usize> {
        (first..self.rank()).collect()
    }
}
