//! Ops that combine the elements along some axes.

use super::{Dim, Tensor, product};
use crate::element::I64;
use ferrolect_framework::prelude::*;

impl<'a> Tensor<'a> {
    fn reduced_shape(self, axes: &[usize], keeps_dims: bool) -> Vec<Dim<'a>> {
        let reduced = |(axis, extent)| {
            if axes.contains(&axis) { keeps_dims.then_some(Dim::Known(1)) } else { Some(extent) }
        };
        self.shape().into_iter().enumerate().filter_map(reduced).collect()
    }

    /// `op` is `graph.sum` or another of its family.
    pub fn reduce(self, op: &str, axes: &[usize], keeps_dims: bool) -> Result<Self> {
        if axes.is_empty() && op != "graph.variance" {
            return Ok(self);
        }
        let shape = self.reduced_shape(axes, keeps_dims);
        let reduced =
            self.op(op).axes(axes).flag("keepdims", keeps_dims).result(self.element(), &shape)?;
        // Exporters take products of shapes. `Dim` would saturate where larger integers wrap.
        reduced.holding(|| {
            let contents =
                self.contents().filter(|_| self.element() == I64 && product(&shape) == 1)?;
            let is_exact =
                |dim: &Dim| dim.known().is_none_or(|value| value.unsigned_abs() < 1 << 62);
            let (first, rest) = contents.split_first()?;
            let combined = rest.iter().try_fold(*first, |a, &b| match op {
                "graph.sum" => Some(a + b).filter(is_exact),
                "graph.prod" => Some(a * b).filter(is_exact),
                "graph.min" => Some(a.min(b)),
                "graph.max" => Some(a.max(b)),
                _ => None,
            });
            Some(vec![combined?])
        })
    }

    pub fn sum(self, axes: &[usize], keeps_dims: bool) -> Result<Self> {
        self.reduce("graph.sum", axes, keeps_dims)
    }

    pub fn mean(self, axes: &[usize], keeps_dims: bool) -> Result<Self> {
        self.reduce("graph.mean", axes, keeps_dims)
    }

    /// `op` is `graph.argmax` or `graph.argmin`.
    pub fn search(self, op: &str, axis: usize, keeps_dims: bool, takes_last: bool) -> Result<Self> {
        let op = self.op(op).axis(axis).flag("keepdims", keeps_dims);
        op.flag("select_last_index", takes_last)
            .result(I64, &self.reduced_shape(&[axis], keeps_dims))
    }

    /// `op` is `graph.cumsum` or `graph.cumprod`.
    pub fn scan(
        self,
        op: &str,
        axis: usize,
        is_exclusive: bool,
        is_reversed: bool,
    ) -> Result<Self> {
        let op = self.op(op).axis(axis).flag("exclusive", is_exclusive);
        op.flag("reverse", is_reversed).result_like(self)
    }

    /// The `k` largest or smallest along `axis` in order, and their indices.
    pub fn top(self, k: Dim<'a>, axis: usize, smallest: bool) -> Result<[Self; 2]> {
        let shape: Vec<_> = self.shape_with(axis, k).into_iter().map(Some).collect();
        let op = self.op("graph.topk").with_dims(&[k]).axis(axis).flag("smallest", smallest);
        let results = op.results(&[(self.element(), shape.clone()), (I64, shape)])?;
        Ok([results[0], results[1]])
    }

    /// `op` is `graph.softmax` or `graph.log_softmax`.
    pub fn probabilities(self, op: &str, axis: usize) -> Result<Self> {
        self.op(op).axis(axis).result_like(self)
    }
}
