//! Where a convolution's or a pooling's windows lie.

use super::prelude::*;

pub const AUTO_PAD: &str = "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER";

/// Each field has an entry for every spatial dimension.
#[derive(Clone)]
pub struct Window<'a> {
    pub kernel: Vec<Dim<'a>>,
    pub strides: Vec<i64>,
    pub dilations: Vec<i64>,
    pub before: Vec<Dim<'a>>,
    pub after: Vec<Dim<'a>>,
    pub is_ceil: bool,
}

/// An attribute with `count` entries of at least `least`, which is also their default.
pub fn entries(node: &Node, name: &str, count: usize, least: i64) -> Result<Vec<i64>> {
    let Some(values) = node.ints(name) else { return Ok(vec![least; count]) };
    ensure!(
        values.len() == count && values.iter().all(|value| (least..1 << 31).contains(value)),
        "its attribute '{name}' is {values:?}, but must be {count} numbers from {least} to 2^31"
    );
    Ok(values.into())
}

/// The spatial extents of `[batch, channels, spatial...]`.
pub fn spatial(x: Tensor<'_>) -> Result<Vec<Dim<'_>>> {
    Ok(x.shape_from_rank(3)?.split_off(2))
}

/// The restriction of the ops that ask for [`dimensions`].
pub const UP_TO_3D: &str = "up to 3 spatial dimensions";

/// The number of spatial dimensions, for an op that cannot have more than three.
pub fn dimensions(x: Tensor) -> Result<usize> {
    let count = spatial(x)?.len();
    ensure!(count <= 3, "more than 3 spatial dimensions are not supported");
    Ok(count)
}

impl<'a> Window<'a> {
    /// What the attributes say, leaving `auto_pad` aside.
    pub fn explicit(node: &Node<'a>, kernel: Vec<Dim<'a>>) -> Result<Self> {
        let rank = kernel.len();
        let mut before = known(&entries(node, "pads", 2 * rank, 0)?);
        if node.string("auto_pad") == Some("VALID") {
            before.fill(0.into());
        }
        Ok(Self {
            kernel,
            strides: entries(node, "strides", rank, 1)?,
            dilations: entries(node, "dilations", rank, 1)?,
            after: before.split_off(rank),
            before,
            is_ceil: node.flag("ceil_mode")
                && matches!(node.string("auto_pad"), None | Some("NOTSET")),
        })
    }

    pub fn over(node: &Node<'a>, input: &[Dim<'a>], kernel: Vec<Dim<'a>>) -> Result<Self> {
        ensure!(
            kernel.len() == input.len(),
            "a kernel of {kernel:?} does not suit extents {input:?}"
        );
        let mut window = Self::explicit(node, kernel)?;
        for (axis, &extent) in input.iter().enumerate().filter(|_| is_same(node)) {
            let stride = window.strides[axis];
            let total = (extent.div_ceil(stride) - 1) * stride + window.span(axis) - extent;
            window.share_padding(node, axis, total.max(0));
        }
        Ok(window)
    }

    /// Only `SAME_UPPER` puts the odd one at the end.
    pub fn share_padding(&mut self, node: &Node, axis: usize, total: Dim<'a>) {
        let is_upper = node.string("auto_pad") == Some("SAME_UPPER");
        self.before[axis] = if is_upper { total / 2 } else { total - total / 2 };
        self.after[axis] = total - self.before[axis];
    }

    /// How far a dilated window reaches.
    pub fn span(&self, axis: usize) -> Dim<'a> {
        (self.kernel[axis] - 1) * self.dilations[axis] + 1
    }

    /// The number of windows along each dimension.
    pub fn counts(&self, input: &[Dim<'a>]) -> Vec<Dim<'a>> {
        let count = |(axis, &extent): (usize, &Dim<'a>)| {
            let (stride, start) = (self.strides[axis], extent + self.before[axis]);
            let slack = start + self.after[axis] - self.span(axis);
            if !self.is_ceil {
                return slack / stride + 1;
            }
            let last = slack.div_ceil(stride);
            last + (last * stride - start).is_negative()
        };
        input.iter().enumerate().map(count).collect()
    }

    /// The extents that `counts` windows cover, less the padding.
    pub fn coverage(&self, counts: &[Dim<'a>]) -> Vec<Dim<'a>> {
        let extent = |(axis, &count): (usize, &Dim<'a>)| {
            (count - 1) * self.strides[axis] + self.span(axis)
                - self.before[axis]
                - self.after[axis]
        };
        counts.iter().enumerate().map(extent).collect()
    }

    /// Lengthens the padding at the end, so that no window runs past it.
    pub fn pad_to_cover(&mut self, input: &[Dim<'a>]) {
        for (axis, covered) in self.coverage(&self.counts(input)).into_iter().enumerate() {
            self.after[axis] = (covered + self.after[axis] - input[axis]).max(0);
        }
        self.is_ceil = false;
    }

    /// The padding as an attribute, if it can be one.
    pub fn static_padding(&self) -> Option<Vec<i64>> {
        all_known(&[&self.before[..], &self.after].concat())
            .filter(|pads| pads.iter().all(|&pad| pad >= 0))
    }

    /// Adds `sign` times the padding to `x`.
    pub fn pad(&self, x: Tensor<'a>, sign: i64, number: f64) -> Result<Tensor<'a>> {
        let [before, after] = [&self.before, &self.after].map(|own| {
            [0.into(); 2].into_iter().chain(own.iter().map(|&pad| pad * sign)).collect::<Vec<_>>()
        });
        x.pad("constant", &before, &after, Some(x.graph.scalar(x.element(), number)?))
    }

    /// Starts a `graph` op on `x`. Padding that depends on its extents is done first, with `fill`.
    pub fn op<'n>(
        &self,
        name: &'n str,
        x: Tensor<'a>,
        fill: f64,
    ) -> Result<crate::build::NewOp<'a, 'n>> {
        let op = match self.static_padding() {
            Some(padding) => x.op(name).ints("padding", &padding),
            None => self.pad(x, 1, fill)?.op(name),
        };
        Ok(op.ints("strides", &self.strides).ints("dilation", &self.dilations))
    }

    /// `[batch, channels, windows..., elements]`: what each window holds, with `fill` outside `x`.
    pub fn patches(&self, x: Tensor<'a>, fill: f64) -> Result<Tensor<'a>> {
        let (graph, input) = (x.graph, spatial(x)?);
        let (counts, mut covering) = (self.counts(&input), self.clone());
        covering.pad_to_cover(&input);
        let mut patches = covering.pad(x, 1, fill)?;
        for axis in 0..input.len() {
            let starts =
                graph.arange(counts[axis])?.mul(Dim::Known(self.strides[axis]))?.along(0, 2)?;
            let offsets = graph.arange(self.kernel[axis])?.mul(Dim::Known(self.dilations[axis]))?;
            let taken = patches.take(starts.add(offsets)?, 2 + axis)?;
            patches = taken.move_axis(3 + axis, taken.rank() - 1)?;
        }
        patches.reshape(&[&x.shape()[..2], &counts, &[product(&self.kernel)]].concat())
    }

    /// [`Self::patches`] of one plane's row-major positions, with -1 outside it.
    pub fn positions(&self, node: &Node<'a>, extents: &[Dim<'a>]) -> Result<Tensor<'a>> {
        let plane =
            node.graph.arange(product(extents))?.reshape(&[&[1.into(); 2], extents].concat())?;
        self.patches(plane, -1.0)
    }
}

pub fn is_same(node: &Node) -> bool {
    matches!(node.string("auto_pad"), Some("SAME_UPPER" | "SAME_LOWER"))
}
