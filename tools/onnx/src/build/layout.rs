//! Ops that rearrange, cut, join and repeat tensors.

use super::{Dim, Graph, Tensor, all_known, product};
use crate::element::I64;
use ferrolect_framework::prelude::*;

/// NumPy's `begin:end:step` along an axis.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub axis: usize,
    pub begin: Dim<'a>,
    pub end: Dim<'a>,
    pub step: Dim<'a>,
}

impl<'a> Span<'a> {
    /// The first index and the number of them, if the step is known.
    fn resolve(self, extent: Dim<'a>) -> Option<(Dim<'a>, Dim<'a>)> {
        let step = self.step.known().filter(|&step| step != 0)?;
        let shift = i64::from(step < 0);
        let [begin, end] = [self.begin, self.end].map(|index| {
            let from_start = index + index.is_negative() * extent;
            from_start.min(extent - shift).max(-shift)
        });
        let distance = if step < 0 { begin - end } else { end - begin };
        // No extent reaches this, and the sum in `div_ceil` cannot overflow with it.
        Some((begin, distance.max(0).div_ceil(step.saturating_abs().min(1 << 60))))
    }
}

impl<'a> Graph<'a> {
    pub fn concat(&'a self, parts: &[Tensor<'a>], axis: usize) -> Result<Tensor<'a>> {
        let [first, rest @ ..] = parts else { bail!("there is nothing to concatenate") };
        if rest.is_empty() {
            return Ok(*first);
        }
        let mut shape = first.shape();
        for part in rest {
            ensure!(
                part.rank() == shape.len(),
                "cannot join shapes {shape:?} and {:?}",
                part.shape()
            );
            for (index, (joined, extent)) in shape.iter_mut().zip(part.shape()).enumerate() {
                if index == axis {
                    *joined = *joined + extent;
                } else if joined.known().is_none() && extent.known().is_some() {
                    *joined = extent;
                }
            }
        }
        let op = self.op("graph.concat").with(parts.iter().copied()).axis(axis);
        op.result(first.element(), &shape)?.holding(|| {
            let contents = parts.iter().map(|part| part.contents()).collect::<Option<Vec<_>>>()?;
            let rows = product(&shape[..axis]).known()? as usize;
            let runs = (0..rows).flat_map(|row| {
                contents
                    .iter()
                    .flat_map(move |own| &own[row * own.len() / rows..][..own.len() / rows])
            });
            Some(runs.copied().collect())
        })
    }

    /// Joins tensors along a new axis.
    pub fn stack(&'a self, parts: &[Tensor<'a>], axis: usize) -> Result<Tensor<'a>> {
        let parts = parts.iter().map(|part| part.unsqueeze(&[axis]));
        self.concat(&parts.collect::<Result<Vec<_>>>()?, axis)
    }

    /// The i64 indices below `length`.
    pub fn arange(&'a self, length: Dim<'a>) -> Result<Tensor<'a>> {
        let indices = self.op("graph.arange").with_dims(&[length]).result(I64, &[length])?;
        indices.holding(|| Some((0..length.known()?).map(Dim::Known).collect()))
    }
}

impl<'a> Tensor<'a> {
    /// This tensor, with a check that it has these extents.
    pub fn with_shape(self, shape: &[Dim<'a>]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self);
        }
        let differ =
            |(own, asked): (Dim, &Dim)| own.known().zip(asked.known()).is_some_and(|(a, b)| a != b);
        ensure!(
            self.rank() == shape.len() && !self.shape().into_iter().zip(shape).any(differ),
            "a tensor of shape {:?} should have shape {shape:?}",
            self.shape()
        );
        for (axis, (own, &asked)) in self.shape().into_iter().zip(shape).enumerate() {
            let message = format!("extent {axis} of a tensor is {{}}, where {{}} is needed");
            self.graph.require_equal(own, asked, &message)?;
        }
        self.reshape(shape)
    }

    pub fn reshape(self, shape: &[Dim<'a>]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self);
        }
        let reshaped = self.op("graph.reshape").with_dims(shape).result(self.element(), shape)?;
        reshaped.holding(|| Some(self.contents()?.to_vec()))
    }

    pub fn flatten(self) -> Result<Self> {
        self.reshape(&[self.count()])
    }

    /// A matrix with the dimensions before `axis` as its rows.
    pub fn as_matrix(self, axis: usize) -> Result<Self> {
        let shape = self.shape();
        self.reshape(&[product(&shape[..axis]), product(&shape[axis..])])
    }

    /// This vector, laid along `axis` of a tensor of `rank` for broadcasting.
    pub fn along(self, axis: usize, rank: usize) -> Result<Self> {
        let mut shape = vec![Dim::Known(1); rank - axis];
        shape[0] = self.count();
        self.reshape(&shape)
    }

    /// Inserts dimensions of extent 1, at these positions of the result.
    pub fn unsqueeze(self, axes: &[usize]) -> Result<Self> {
        let (mut shape, mut sorted) = (self.shape(), axes.to_vec());
        sorted.sort_unstable();
        for axis in sorted {
            ensure!(axis <= shape.len(), "there is no axis {axis} in rank {}", shape.len() + 1);
            shape.insert(axis, Dim::Known(1));
        }
        self.with_unit_axes("graph.expand_dims", axes, &shape)
    }

    pub fn squeeze(self, axes: &[usize]) -> Result<Self> {
        let kept = self.shape().into_iter().enumerate().filter(|(axis, _)| !axes.contains(axis));
        self.with_unit_axes(
            "graph.squeeze",
            axes,
            &kept.map(|(_, extent)| extent).collect::<Vec<_>>(),
        )
    }

    fn with_unit_axes(self, op: &str, axes: &[usize], shape: &[Dim<'a>]) -> Result<Self> {
        if axes.is_empty() {
            return Ok(self);
        }
        let result = self.op(op).axes(axes).result(self.element(), shape)?;
        result.holding(|| Some(self.contents()?.to_vec()))
    }

    pub fn permute(self, axes: &[usize]) -> Result<Self> {
        let own = self.shape();
        ensure!(axes.len() == own.len(), "cannot order the axes of shape {own:?} as {axes:?}");
        if axes.is_sorted() {
            return Ok(self);
        }
        let shape: Vec<_> = axes.iter().map(|&axis| own[axis]).collect();
        let permuted = self.op("graph.permute_dims").axes(axes).result(self.element(), &shape)?;
        permuted.holding_from(self, |index| {
            let mut source = index.clone();
            axes.iter().zip(index).for_each(|(&axis, at)| source[axis] = at);
            Some(source)
        })
    }

    /// Swaps its last two dimensions.
    pub fn transposed(self) -> Result<Self> {
        let rank = self.shape_from_rank(2)?.len();
        self.move_axis(rank - 1, rank - 2)
    }

    pub fn move_axis(self, from: usize, to: usize) -> Result<Self> {
        let mut axes = self.axes_from(0);
        axes.remove(from);
        axes.insert(to, from);
        self.permute(&axes)
    }

    pub fn broadcast_to(self, shape: &[Dim<'a>]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self);
        }
        let op = self.op("graph.broadcast_to").with_dims(shape);
        op.result(self.element(), shape)?.holding_from(self, Some)
    }

    /// Each slice along `axis` that many times in a row.
    pub fn repeat(self, axis: usize, times: Dim<'a>) -> Result<Self> {
        if times == 1 {
            return Ok(self);
        }
        let spread = self.unsqueeze(&[axis + 1])?;
        let repeated = spread.broadcast_to(&spread.shape_with(axis + 1, times))?;
        repeated.reshape(&self.shape_with(axis, self.extent(axis) * times))
    }

    pub fn slice(self, spans: &[Span<'a>]) -> Result<Self> {
        let own = self.shape();
        let mut shape: Vec<_> = own.iter().copied().map(Some).collect();
        let resolved: Vec<_> = spans.iter().map(|span| span.resolve(own[span.axis])).collect();
        for (span, resolved) in spans.iter().zip(&resolved) {
            shape[span.axis] = resolved.map(|(_, length)| length);
        }
        if spans.iter().all(|span| span.step == 1 && shape[span.axis] == Some(own[span.axis])) {
            return Ok(self);
        }
        let each = |part: fn(&Span<'a>) -> Dim<'a>| spans.iter().map(part).collect::<Vec<_>>();
        let sliced = (self.op("graph.strided_slice"))
            .with_dims(&each(|span| span.begin))
            .with_dims(&each(|span| span.end))
            .with_dims(&each(|span| span.step))
            .axes(&spans.iter().map(|span| span.axis).collect::<Vec<_>>())
            .results(&[(self.element(), shape)])?[0];
        sliced.holding_from(self, |mut index| {
            for (span, resolved) in spans.iter().zip(&resolved) {
                index[span.axis] =
                    resolved.as_ref()?.0.known()? + index[span.axis] * span.step.known()?;
            }
            Some(index)
        })
    }

    /// `length` slices along `axis` from `start` on, all of which must exist.
    pub fn narrow(
        self,
        axis: usize,
        start: impl Into<Dim<'a>>,
        length: impl Into<Dim<'a>>,
    ) -> Result<Self> {
        let (begin, length) = (start.into(), length.into());
        if let Some(rows) = (axis == 0).then(|| self.stored_rows(begin, length)).flatten() {
            return rows;
        }
        let span = Span { axis, begin, end: begin + length, step: 1.into() };
        self.slice(&[span])?.with_shape(&self.shape_with(axis, length))
    }

    /// Parts of these sizes along `axis`, which must add up to its extent.
    pub fn split(self, axis: usize, sizes: &[Dim<'a>]) -> Result<Vec<Self>> {
        let total = sizes.iter().fold(Dim::Known(0), |total, &size| total + size);
        let (whole, mut end) = (self.with_shape(&self.shape_with(axis, total))?, Dim::Known(0));
        let part = |&size: &Dim<'a>| {
            end = end + size;
            whole.narrow(axis, end - size, size)
        };
        sizes.iter().map(part).collect()
    }

    /// One slice along `axis`, without that dimension.
    pub fn at(self, axis: usize, index: impl Into<Dim<'a>>) -> Result<Self> {
        self.narrow(axis, index, 1)?.squeeze(&[axis])
    }

    pub fn flip(self, axis: usize) -> Result<Self> {
        self.op("graph.flip").axes(&[axis]).result_like(self)
    }

    pub fn padded_shape(self, before: &[Dim<'a>], after: &[Dim<'a>]) -> Vec<Dim<'a>> {
        let padded = |(axis, extent): (usize, Dim<'a>)| extent + before[axis] + after[axis];
        self.shape().into_iter().enumerate().map(padded).collect()
    }

    /// Pads each dimension, as `graph.pad` does in `mode`.
    pub fn pad(
        self,
        mode: &str,
        before: &[Dim<'a>],
        after: &[Dim<'a>],
        value: Option<Self>,
    ) -> Result<Self> {
        if before.iter().chain(after).all(|&amount| amount == 0) {
            return Ok(self);
        }
        let shape = self.padded_shape(before, after);
        let op = self.op("graph.pad").with_dims(before).with_dims(after).with(value);
        op.parsed("mode", &format!("#graph<pad_mode {mode}>")).result(self.element(), &shape)
    }

    /// Pads one dimension with a number.
    pub fn pad_axis(
        self,
        axis: usize,
        before: Dim<'a>,
        after: Dim<'a>,
        number: f64,
    ) -> Result<Self> {
        let [before, after] = [before, after].map(|amount| {
            let mut amounts = vec![Dim::Known(0); self.rank()];
            amounts[axis] = amount;
            amounts
        });
        self.pad("constant", &before, &after, Some(self.graph.scalar(self.element(), number)?))
    }

    pub fn tile(self, repeats: &[Dim<'a>]) -> Result<Self> {
        let own = self.shape();
        ensure!(
            repeats.len() == own.len(),
            "it has {} repeats for rank {}",
            repeats.len(),
            own.len()
        );
        let shape: Vec<_> =
            own.iter().zip(repeats).map(|(&extent, &times)| extent * times).collect();
        let tiled = self.op("graph.tile").with_dims(repeats).result(self.element(), &shape)?;
        tiled.holding_from(self, |index| {
            Some(index.into_iter().zip(all_known(&own)?).map(|(at, extent)| at % extent).collect())
        })
    }

    /// The indices along one of its axes, laid out to broadcast against it.
    pub fn indices_along(self, axis: usize) -> Result<Self> {
        self.graph.arange(self.extent(axis))?.along(axis, self.rank())
    }
}
