//! Gathers and scatters, whose positions come from a tensor of indices.

use super::elementwise::element_of;
use super::rearrange::{self, Grid};
use super::{Combiner, GatherElementsOp, GatherNdOp, ScatterElementsOp, ScatterNdOp};
use super::{ScatterReduction, TakeOp, constant};
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimension};
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};
use std::ops::Range;

/// How a tensor of indices picks from the input.
#[derive(Clone, Copy)]
enum Style {
    Take { axis: i64 },
    Elements { axis: i64 },
    Tuples { batch_dims: i64 },
}

/// The elements of an input that a tensor of indices picks, laid out as a tensor.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    input: Value<'a>,
    /// The tensor of indices.
    pub indices: Value<'a>,
    style: Style,
}

impl<'a> Selection<'a> {
    /// Whether the last dimension of `indices` has one for each of [`Self::indexed`].
    pub fn has_tuples(self) -> bool {
        matches!(self.style, Style::Tuples { .. })
    }

    /// The extents of the input that indices choose along.
    pub fn indexed<'s, 'p>(
        self,
        checks: &Checks<'p>,
        shapes: &'s Shapes<'a, 'p>,
    ) -> Result<&'s [Expr<'p>]> {
        Ok(&shapes.of(self.input)[self.axes(checks, shapes)?])
    }

    /// Requires that indices from `least` to `greatest` lie within `extent`.
    pub fn require_inside<'p>(
        checks: &Checks<'p>,
        [least, greatest]: [Expr<'p>; 2],
        extent: Expr<'p>,
    ) {
        for (holds, index) in [(greatest.lt(extent), greatest), (least.ge(-extent), least)] {
            checks.require(holds, "index {} is out of range for an extent of {}", &[index, extent]);
        }
    }

    /// The least and the greatest index along each of `count` axes, if `indices` is this constant.
    pub fn limits(self, indices: Attr<'a>, count: usize) -> Option<Vec<[i64; 2]>> {
        let (stored, scalar) = (indices.as_elements()?.stored(), element_of(self.indices).scalar);
        let limits = |first: usize| {
            let own = stored.iter().skip(first % stored.len().max(1)).step_by(count);
            let own = own.map(|&bits| scalar.sign_extend(bits));
            [own.clone().min().unwrap_or(i64::MAX), own.max().unwrap_or(i64::MIN)]
        };
        Some((0..count).map(limits).collect())
    }

    fn axes<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Range<usize>> {
        let rank = shapes.of(self.input).len();
        let batch = match self.style {
            Style::Take { axis } | Style::Elements { axis } => {
                return dimension(axis, rank).map(|axis| axis..axis + 1);
            }
            Style::Tuples { batch_dims } => batch_dims,
        };
        let (indices, r#type) = (shapes.of(self.indices), self.indices.ty());
        ensure!(
            (0..indices.len() as i64).contains(&batch),
            "needs a dimension for tuples after {batch} batch dimensions in {type}"
        );
        let length = checks.known(indices[indices.len() - 1]);
        let length = length.ok_or_else(|| format!("needs a static last extent in {type}"))?;
        ensure!(
            length <= rank as i64 - batch,
            "has tuples of {length} indices after {batch} batch dimensions, for rank {rank}"
        );
        Ok(batch as usize..(batch + length) as usize)
    }

    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (input, indices) = (shapes.of(self.input), shapes.of(self.indices));
        let axes = self.axes(checks, shapes)?;
        let pairs = indices.iter().zip(input).enumerate();
        match self.style {
            Style::Take { .. } => Ok([&input[..axes.start], indices, &input[axes.end..]].concat()),
            Style::Elements { .. } => {
                let ranks = [indices.len(), input.len()];
                ensure!(
                    ranks[0] == ranks[1],
                    "has indices of rank {} for rank {}",
                    ranks[0],
                    ranks[1]
                );
                for (axis, (&own, &extent)) in pairs.filter(|pair| pair.0 != axes.start) {
                    let message = format!("has {{}} indices in dimension {axis}, of extent {{}}");
                    checks.require(own.le(extent), message, &[own, extent]);
                }
                Ok(indices.to_vec())
            }
            Style::Tuples { .. } => {
                for (_, (&own, &extent)) in pairs.take(axes.start) {
                    checks.require_equal(own, extent, "has indices for a batch of {}, not {}");
                }
                Ok([&indices[..indices.len() - 1], &input[axes.end..]].concat())
            }
        }
    }

    /// Where in the input the selection's element at `at` lies. `read` gives an index as an `i64`.
    pub fn source<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
        mut read: impl FnMut(&[Expr<'p>]) -> Expr<'p>,
    ) -> Result<Vec<Expr<'p>>> {
        let (axes, rank) = (self.axes(checks, shapes)?, shapes.of(self.indices).len());
        let (picked, rest): (Vec<_>, _) = match self.style {
            Style::Take { .. } => (vec![read(&at[axes.start..][..rank])], axes.start + rank),
            Style::Elements { .. } => (vec![read(at)], axes.end),
            Style::Tuples { .. } => {
                let place = |entry| [&at[..rank - 1], &[checks.constant(entry as i64)]].concat();
                ((0..axes.len()).map(|entry| read(&place(entry))).collect(), rank - 1)
            }
        };
        let picked = picked.into_iter().zip(&shapes.of(self.input)[axes.clone()]);
        let wrapped = picked.map(|(index, &extent)| index.lt(0).select(index + extent, index));
        Ok([&at[..axes.start], &wrapped.collect::<Vec<_>>(), &at[rest..]].concat())
    }
}

/// An op with a tensor of indices.
pub trait Select<'a>: ShapeRule<'a> {
    /// The elements of its input that it reads or writes.
    fn selection(self) -> Selection<'a>;
}

/// An op that combines its last operand with the selected elements of its first.
pub trait Scatter<'a>: Select<'a> {
    /// How it combines them; `None` if it replaces them.
    fn combiner(self) -> Option<Combiner>;
}

/// The values of a static op's indices, if they are constant and in range.
fn valid_indices<'a>(op: impl Select<'a>, constants: Known<'a>) -> Option<Elements<'a>> {
    let selection = op.selection();
    let indices =
        constants.get(selection.indices).filter(|_| constant::is_static(*op, constants))?;
    let program = Program::new();
    let checks = Checks::new(&program);
    let shapes = Shapes::known(*op, &checks)?;
    let indexed = selection.indexed(&checks, &shapes).ok()?;
    for (limits, &extent) in selection.limits(indices, indexed.len())?.into_iter().zip(indexed) {
        Selection::require_inside(&checks, limits.map(|limit| checks.constant(limit)), extent);
    }
    checks.undecided().ok().and(indices.as_elements())
}

/// The offset in the input of each element that valid `indices` select, which make a `selected`.
fn offsets<'a>(op: impl Select<'a>, indices: Elements, selected: Type) -> Option<Vec<u64>> {
    let (selection, program, values) = (op.selection(), Program::new(), constant::values(indices));
    let checks = Checks::new(&program);
    let shapes = Shapes::known(*op, &checks)?;
    let mut grid = Grid::new(&checks, &shapes, &selected.static_shape()?);
    let at = grid.at.clone();
    let source = selection
        .source(&checks, &shapes, &at, |position| grid.read(selection.indices, &values, position));
    Some(grid.offsets(selection.input, &source.ok()?))
}

fn fold_gather<'a>(op: impl Select<'a>, constants: Known<'a>) -> Option<Folded<'a>> {
    let indices = constants.get(op.operand(0)).and_then(|_| valid_indices(op, constants))?;
    rearrange::fold_copies(*op, constants, None, || offsets(op, indices, op.result(0).ty()))
}

fn fold_scatter<'a>(op: impl Scatter<'a>, constants: Known<'a>) -> Option<Folded<'a>> {
    let (_, mut values) = constant::small_input(*op, constants)?;
    let updates = constants.get(op.operand(2))?.as_elements();
    let updates = updates.filter(|updates| constant::is_small(updates.ty()))?;
    let places = offsets(op, valid_indices(op, constants)?, updates.ty())?;
    let combine = op.combiner().map(|combiner| combiner.evaluator(element_of(op.result(0))));
    for (place, update) in places.into_iter().zip(constant::values(updates)) {
        let value = &mut values[place as usize];
        *value = combine.as_ref().map_or(update, |it| it.evaluate(&[&[*value], &[update]])[0]);
    }
    Some(constant::folded(op.result(0).ty(), &values))
}

macro_rules! selections {
    ($($op:ident: $style:expr,)*) => {$(
        impl<'a> Select<'a> for $op<'a> {
            fn selection(self) -> Selection<'a> {
                let style: fn(Self) -> Style = $style;
                Selection { input: self.input(), indices: self.indices(), style: style(self) }
            }
        }
    )*};
}

selections! {
    TakeOp: |op| Style::Take { axis: op.axis() },
    GatherElementsOp: |op| Style::Elements { axis: op.axis() },
    GatherNdOp: |op| Style::Tuples { batch_dims: op.batch_dims() },
    ScatterElementsOp: |op| Style::Elements { axis: op.axis() },
    ScatterNdOp: |_| Style::Tuples { batch_dims: 0 },
}

macro_rules! gathers {
    ($($op:ident),*) => {$(
        impl<'a> ShapeRule<'a> for $op<'a> {
            fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
                self.selection().extents(checks, shapes)
            }

            fn data(self) -> [Vec<Value<'a>>; 2] {
                [vec![self.input()], self.results()]
            }
        }

        impl<'a> Folder<'a> for $op<'a> {
            fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
                fold_gather(self, constants)
            }
        }
    )*};
}

gathers!(TakeOp, GatherElementsOp, GatherNdOp);

fn scatter_extents<'a, 'p>(
    selection: Selection<'a>,
    updates: Value<'a>,
    checks: &Checks<'p>,
    shapes: &Shapes<'a, 'p>,
) -> Result<Vec<Expr<'p>>> {
    let (given, picked) = (shapes.of(updates), selection.extents(checks, shapes)?);
    ensure!(
        given.len() == picked.len(),
        "needs updates of rank {}, not {}",
        picked.len(),
        given.len()
    );
    for (axis, (&given, picked)) in given.iter().zip(picked).enumerate() {
        let message = format!("has {{}} updates in dimension {axis}, where the indices pick {{}}");
        checks.require_equal(given, picked, message);
    }
    Ok(shapes.of(selection.input).to_vec())
}

macro_rules! scatters {
    ($($op:ident),*) => {$(
        impl<'a> ShapeRule<'a> for $op<'a> {
            fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
                scatter_extents(self.selection(), self.updates(), checks, shapes)
            }

            fn data(self) -> [Vec<Value<'a>>; 2] {
                [vec![self.input(), self.updates()], self.results()]
            }
        }

        impl<'a> Folder<'a> for $op<'a> {
            fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
                fold_scatter(self, constants)
            }
        }

        impl<'a> Scatter<'a> for $op<'a> {
            fn combiner(self) -> Option<Combiner> {
                match self.reduction() {
                    ScatterReduction::Update => None,
                    ScatterReduction::Add => Some(Combiner::Add),
                    ScatterReduction::Mul => Some(Combiner::Multiply),
                    ScatterReduction::Max => Some(Combiner::Maximum),
                    ScatterReduction::Min => Some(Combiner::Minimum),
                }
            }
        }
    )*};
}

scatters!(ScatterElementsOp, ScatterNdOp);
