//! Convolutions and pools, for any number of spatial dimensions.

use super::{AdaptivePoolKind, AdaptivePoolOp, ConvKind, ConvOp, ConvTransposeKind};
use super::{ConvTransposeOp, PoolKind, PoolOp};
use crate::dims::ArithmeticKind;
use crate::{Checks, ShapeRule, Shapes};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

/// The greatest stride, padding, dilation or kernel extent, so that no product of two overflows.
const LIMIT: i64 = i32::MAX as i64;

/// How windows are placed along one spatial dimension.
#[derive(Clone, Copy)]
pub struct Placement {
    /// The distance between windows.
    pub stride: i64,
    /// The distance between the elements of a window.
    pub dilation: i64,
    /// The padding at the start.
    pub before: i64,
    /// The padding at the end.
    pub after: i64,
}

/// An attribute with `count` entries of at least `least`, which is also their default.
fn entries(name: &str, given: Option<&[i64]>, count: usize, least: i64) -> Result<Vec<i64>> {
    let Some(given) = given else { return Ok(vec![least; count]) };
    ensure!(
        given.len() == count && given.iter().all(|entry| (least..=LIMIT).contains(entry)),
        "{name} needs {count} entries from {least} to {LIMIT}, not {given:?}"
    );
    Ok(given.to_vec())
}

impl Placement {
    fn all(rank: usize, [strides, padding, dilation]: [Option<&[i64]>; 3]) -> Result<Vec<Self>> {
        let strides = entries("strides", strides, rank, 1)?;
        let padding = entries("padding", padding, 2 * rank, 0)?;
        let dilation = entries("dilation", dilation, rank, 1)?;
        let placement = |axis: usize| Self {
            stride: strides[axis],
            dilation: dilation[axis],
            before: padding[axis],
            after: padding[rank + axis],
        };
        Ok((0..rank).map(placement).collect())
    }

    /// From the first element of a window to just past its last.
    pub fn span(self, kernel: Expr<'_>) -> Expr<'_> {
        (kernel - 1) * self.dilation + 1
    }

    fn windows<'p>(
        self,
        checks: &Checks<'p>,
        extent: Expr<'p>,
        kernel: Expr<'p>,
        ceil: bool,
    ) -> Expr<'p> {
        let (padding, span) = (self.before + self.after, self.span(kernel));
        let overhang = if ceil { self.stride - 1 } else { 0 };
        // Constants first, so that a window that keeps the extent gives that very expression.
        let reach = extent + (-span + (padding + overhang + self.stride));
        let message = "cannot fit a window of {} in a padded extent of {}";
        checks.require(reach.ge(self.stride), message, &[span, extent + padding]);
        let count = reach / self.stride;
        let starts_inside = ((count - 1) * self.stride).lt(extent + self.before);
        if ceil { starts_inside.select(count, count - 1) } else { count }
    }
}

/// The spatial extents of a tensor that has two other dimensions first.
fn spatial<'s, 'a, 'p>(
    checks: &Checks<'p>,
    shapes: &'s Shapes<'a, 'p>,
    tensor: Value<'a>,
    rank: usize,
) -> Result<&'s [Expr<'p>]> {
    let extents = shapes.of(tensor);
    ensure!(extents.len() == rank + 2, "takes tensors of rank {}, not {}", rank + 2, tensor.ty());
    for &extent in &extents[2..] {
        checks.require(extent.gt(0), "has a spatial extent of 0", &[]);
    }
    Ok(&extents[2..])
}

/// The spatial extents of a convolution's input and weight, in pairs.
fn convolved<'a, 'p>(
    checks: &Checks<'p>,
    shapes: &Shapes<'a, 'p>,
    [input, weight]: [Value<'a>; 2],
    rank: usize,
    groups: i64,
) -> Result<Vec<(Expr<'p>, Expr<'p>)>> {
    ensure!((1..=LIMIT).contains(&groups), "needs 1 to {LIMIT} groups, not {groups}");
    let (extents, kernel) =
        (spatial(checks, shapes, input, rank)?, spatial(checks, shapes, weight, rank)?);
    for &extent in kernel {
        checks.require(
            extent.le(LIMIT),
            "has a kernel extent of {}, which is too large",
            &[extent],
        );
    }
    let rows = shapes.of(weight)[0];
    let message = format!("cannot divide the weight's first extent, {{}}, into {groups} groups");
    checks.require((rows % groups).eq(0), message, &[rows]);
    Ok(extents.iter().copied().zip(kernel.iter().copied()).collect())
}

const CHANNELS: &str = "has an input with {} channels, but a weight for {}";

impl ConvOp<'_> {
    /// The placement along each spatial dimension.
    pub fn placements(self) -> Result<Vec<Placement>> {
        let rank = match self.kind() {
            ConvKind::Conv1d => 1,
            ConvKind::Conv2d => 2,
            ConvKind::Conv3d => 3,
        };
        Placement::all(rank, [self.strides(), self.padding(), self.dilation()])
    }
}

impl<'a> ShapeRule<'a> for ConvOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (placements, operands) = (self.placements()?, [self.input(), self.weight()]);
        let pairs = convolved(checks, shapes, operands, placements.len(), self.groups())?;
        let [input, weight] = operands.map(|operand| shapes.of(operand));
        let channels =
            ArithmeticKind::Multiply.apply(checks, weight[1], checks.constant(self.groups()));
        checks.require_equal(input[1], channels, CHANNELS);
        let windows = (placements.into_iter().zip(pairs))
            .map(|(placement, (extent, kernel))| placement.windows(checks, extent, kernel, false));
        Ok([input[0], weight[0]].into_iter().chain(windows).collect())
    }
}

impl ConvTransposeOp<'_> {
    /// The placement along each spatial dimension of the convolution that this is the transpose of.
    /// The output's padding is taken off `after`, which may therefore be negative.
    pub fn placements(self) -> Result<Vec<Placement>> {
        let rank = match self.kind() {
            ConvTransposeKind::Conv1dTranspose => 1,
            ConvTransposeKind::Conv2dTranspose => 2,
            ConvTransposeKind::Conv3dTranspose => 3,
        };
        let placements = Placement::all(rank, [self.strides(), self.padding(), self.dilation()])?;
        let extra = entries("output_padding", self.output_padding(), rank, 0)?;
        let lengthen =
            |(own, extra): (Placement, i64)| Placement { after: own.after - extra, ..own };
        Ok(placements.into_iter().zip(extra).map(lengthen).collect())
    }
}

impl<'a> ShapeRule<'a> for ConvTransposeOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (placements, operands) = (self.placements()?, [self.input(), self.weight()]);
        let pairs = convolved(checks, shapes, operands, placements.len(), self.groups())?;
        let [input, weight] = operands.map(|operand| shapes.of(operand));
        checks.require_equal(input[1], weight[0], CHANNELS);
        let times = |extent, factor| {
            ArithmeticKind::Multiply.apply(checks, extent, checks.constant(factor))
        };
        let extent = |(own, (extent, kernel)): (Placement, (Expr<'p>, Expr<'p>))| {
            let rest = own.span(kernel) - (own.stride + own.before + own.after);
            let extent = ArithmeticKind::Add.apply(checks, times(extent, own.stride), rest);
            checks.require_extent(extent);
            extent
        };
        let leading = [input[0], times(weight[1], self.groups())];
        Ok(leading.into_iter().chain(placements.into_iter().zip(pairs).map(extent)).collect())
    }
}

impl PoolOp<'_> {
    /// Whether it takes the mean rather than the largest.
    pub fn averages(self) -> bool {
        matches!(self.kind(), PoolKind::AvgPool1d | PoolKind::AvgPool2d | PoolKind::AvgPool3d)
    }

    /// The placement along each spatial dimension.
    pub fn placements(self) -> Result<Vec<Placement>> {
        let rank = match self.kind() {
            PoolKind::MaxPool1d | PoolKind::AvgPool1d => 1,
            PoolKind::MaxPool2d | PoolKind::AvgPool2d => 2,
            PoolKind::MaxPool3d | PoolKind::AvgPool3d => 3,
        };
        entries("pool_size", Some(self.pool_size()), rank, 1)?;
        Placement::all(rank, [self.strides(), self.padding(), self.dilation()])
    }
}

impl<'a> ShapeRule<'a> for PoolOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let placements = self.placements()?;
        let extents = spatial(checks, shapes, self.input(), placements.len())?;
        let windows =
            placements.iter().zip(extents).zip(self.pool_size()).map(|((own, &extent), &size)| {
                own.windows(checks, extent, checks.constant(size), self.ceil_mode())
            });
        Ok(shapes.of(self.input())[..2].iter().copied().chain(windows).collect())
    }
}

impl<'a> ShapeRule<'a> for AdaptivePoolOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let rank = match self.kind() {
            AdaptivePoolKind::AdaptiveAvgPool1d => 1,
            AdaptivePoolKind::AdaptiveAvgPool2d => 2,
            AdaptivePoolKind::AdaptiveAvgPool3d => 3,
        };
        let sizes = entries("output_size", Some(self.output_size()), rank, 1)?;
        let mut extents = shapes.of(self.input()).to_vec();
        for (axis, &extent) in spatial(checks, shapes, self.input(), rank)?.iter().enumerate() {
            extents[2 + axis] = checks.constant(sizes[axis]);
            // The bounds of the windows are computed from this product.
            ArithmeticKind::Multiply.apply(checks, extent, extents[2 + axis]);
        }
        Ok(extents)
    }
}
