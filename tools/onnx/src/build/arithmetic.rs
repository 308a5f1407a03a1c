//! Elementwise ops and matrix products, with NumPy's broadcasting.

use super::{Dim, Graph, Tensor, all_known, known};
use crate::element::{self, BOOL, I32, I64};
use ferrolect_dialects::graph::{ElementwiseKind, ElementwiseOp};
use ferrolect_dialects::{Element, evaluate};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// A tensor, or a number that takes the element type of the other operand.
pub trait Operand<'a>: Copy {
    fn like(self, other: Tensor<'a>) -> Result<Tensor<'a>>;
}

impl<'a> Operand<'a> for Tensor<'a> {
    fn like(self, _: Tensor<'a>) -> Result<Tensor<'a>> {
        Ok(self)
    }
}

impl<'a> Operand<'a> for f64 {
    fn like(self, other: Tensor<'a>) -> Result<Tensor<'a>> {
        other.graph.scalar(other.element(), self)
    }
}

impl<'a> Operand<'a> for Dim<'a> {
    fn like(self, other: Tensor<'a>) -> Result<Tensor<'a>> {
        other.graph.integer(self)?.cast(other.element())
    }
}

/// The shape that `shapes` broadcast to, with `None` where only a run can tell which it follows.
pub fn broadcast_shapes<'a>(shapes: &[Vec<Dim<'a>>]) -> Result<Vec<Option<Dim<'a>>>> {
    let rank = shapes.iter().map(Vec::len).max().unwrap_or_default();
    let mut joined = vec![Some(Dim::Known(1)); rank];
    for shape in shapes {
        for (joined, &extent) in joined.iter_mut().rev().zip(shape.iter().rev()) {
            *joined = match (*joined, extent) {
                (so_far, _) if extent == 1 || so_far == Some(extent) => so_far,
                (Some(Dim::Known(1)), _) => Some(extent),
                (Some(Dim::Known(_)), Dim::Known(_)) => bail!("cannot broadcast shapes {shapes:?}"),
                (Some(Dim::Known(_)), _) => *joined,
                (_, Dim::Known(_)) => Some(extent),
                _ => None,
            };
        }
    }
    Ok(joined)
}

impl<'a> Graph<'a> {
    fn elementwise(
        &'a self,
        kind: ElementwiseKind,
        operands: &[Tensor<'a>],
        result: Element,
    ) -> Result<Tensor<'a>> {
        let operands = operands.iter().map(|operand| operand.uncapped(operands));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let shapes: Vec<_> = operands.iter().map(|operand| operand.shape()).collect();
        let op = self.op(kind.name()).with(operands.iter().copied());
        let output = op.results(&[(result, broadcast_shapes(&shapes)?)])?[0];
        output.holding(|| fold(output, &operands))
    }
}

fn fold<'a>(output: Tensor<'a>, operands: &[Tensor<'a>]) -> Option<Vec<Dim<'a>>> {
    let op = output.value.definer()?.cast::<ElementwiseOp>()?;
    let readers = operands.iter().map(|operand| operand.reader()).collect::<Option<Vec<_>>>()?;
    let columns =
        readers.iter().map(|read| output.positions()?.map(|index| read(&index)).collect());
    let columns: Vec<Vec<Dim>> = columns.collect::<Option<_>>()?;
    let Some(held) = columns.iter().map(|column| all_known(column)).collect::<Option<Vec<_>>>()
    else {
        let is_whole =
            [I32, I64].contains(&op.element()) && [I32, I64, BOOL].contains(&output.element());
        let row = |row: usize| [0, 1, 2].map(|column| columns[column.min(columns.len() - 1)][row]);
        let folded = (0..columns[0].len())
            .map(|index| fold_symbols(op.kind(), row(index), output.element()));
        return is_whole.then(|| folded.collect()).flatten();
    };
    let (program, mut arguments, mut bits) = (Program::new(), Vec::new(), Vec::new());
    for (index, (operand, held)) in operands.iter().zip(held).enumerate() {
        let scalar = operand.element().scalar;
        arguments.push(program.argument(index, scalar));
        bits.push(held.into_iter().map(|held| held as u64 & scalar.mask()).collect::<Vec<_>>());
    }
    let results = evaluate(
        op.scalar_function(&arguments),
        &bits.iter().map(Vec::as_slice).collect::<Vec<_>>(),
    );
    let results = results.into_iter().map(|bits| element::from_bits(output.element(), bits));
    Some(known(&results.collect::<Vec<_>>()))
}

fn fold_symbols<'a>(
    kind: ElementwiseKind,
    [a, b, c]: [Dim<'a>; 3],
    result: Element,
) -> Option<Dim<'a>> {
    use ElementwiseKind::*;
    let at_least = |a: Dim<'a>, b: Dim<'a>| {
        if a.at_least(b) { Some(true) } else { b.at_least(a + 1).then_some(false) }
    };
    let equal = |a: Dim<'a>, b: Dim<'a>| {
        if a == b { Some(true) } else { (a.at_least(b + 1) || b.at_least(a + 1)).then_some(false) }
    };
    let truth = |holds: bool| Dim::Known(holds.into());
    Some(match kind {
        Add => a + b,
        Subtract => a - b,
        Multiply => a * b,
        Negative => -a,
        Abs => a.max(-a),
        Divide if a.at_least(0) && b.at_least(0) && b != 0 => a / b,
        Mod | FloorMod if (kind == FloorMod || a.at_least(0)) && b.at_least(1) => a % b,
        Minimum => a.min(b),
        Maximum => a.max(b),
        Astype
            if result == I64
                || result == I32 && a.known().is_none_or(|a| i32::try_from(a).is_ok()) =>
        {
            a
        }
        Where if a.known()? == 0 => c,
        Where => b,
        Equal => truth(equal(a, b)?),
        GreaterEqual => truth(at_least(a, b)?),
        LessEqual => truth(at_least(b, a)?),
        Less => truth(!at_least(a, b)?),
        Greater => truth(!at_least(b, a)?),
        _ => return None,
    })
}

macro_rules! binary_methods {
    ($($method:ident $kind:ident),*) => {$(
        pub fn $method(self, other: impl Operand<'a>) -> Result<Self> {
            self.zip(ElementwiseKind::$kind, other)
        }
    )*};
}

impl<'a> Tensor<'a> {
    /// A table sliced to a sequence's length has `min(length, rows)` rows. That broadcasts with
    /// `length` only if it equals it, and saying so keeps the extents of what follows equal.
    fn uncapped(self, operands: &[Self]) -> Result<Self> {
        let mut shape = self.shape();
        for other in operands {
            for (own, other) in shape.iter_mut().rev().zip(other.shape().into_iter().rev()) {
                *own = if own.caps(other) { other } else { *own };
            }
        }
        self.with_shape(&shape)
    }

    fn result_of(self, kind: ElementwiseKind) -> Element {
        if kind.keeps_element_type() { self.element() } else { BOOL }
    }

    pub fn map(self, kind: ElementwiseKind) -> Result<Self> {
        self.graph.elementwise(kind, &[self], self.result_of(kind))
    }

    pub fn zip(self, kind: ElementwiseKind, other: impl Operand<'a>) -> Result<Self> {
        self.graph.elementwise(kind, &[self, other.like(self)?], self.result_of(kind))
    }

    binary_methods!(add Add, sub Subtract, mul Multiply, div Divide, max Maximum, min Minimum);
    binary_methods!(eq Equal, lt Less, le LessEqual, gt Greater, ge GreaterEqual);
    binary_methods!(and LogicalAnd, or LogicalOr);

    /// `number - self`.
    pub fn taken_from(self, number: impl Operand<'a>) -> Result<Self> {
        number.like(self)?.sub(self)
    }

    /// The product with a factor that is usually 1.
    pub fn scaled(self, factor: f64) -> Result<Self> {
        if factor == 1.0 { Ok(self) } else { self.mul(factor) }
    }

    /// The sum with a term that may be absent.
    pub fn add_optional(self, term: Option<Self>) -> Result<Self> {
        term.map_or(Ok(self), |term| self.add(term))
    }

    pub fn clip(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Result<Self> {
        let operands = [self, low.like(self)?, high.like(self)?];
        self.graph.elementwise(ElementwiseKind::Clip, &operands, self.element())
    }

    /// `chosen` where this holds, else `otherwise`.
    pub fn select(self, chosen: Self, otherwise: impl Operand<'a>) -> Result<Self> {
        let operands = [self, chosen, otherwise.like(chosen)?];
        self.graph.elementwise(ElementwiseKind::Where, &operands, chosen.element())
    }

    /// `replacement` where `condition` holds, else this.
    pub fn masked(self, condition: Self, replacement: impl Operand<'a>) -> Result<Self> {
        condition.select(replacement.like(self)?, self)
    }

    pub fn cast(self, element: Element) -> Result<Self> {
        if element == self.element() {
            return Ok(self);
        }
        self.graph.elementwise(ElementwiseKind::Astype, &[self], element)
    }

    /// It in f32, if it is a 16-bit float.
    pub fn widened(self) -> Result<Self> {
        self.cast(element::widened(self.element()))
    }

    pub fn matmul(self, other: Self) -> Result<Self> {
        let (left, right) = (self.shape_from_rank(1)?, other.shape_from_rank(1)?);
        let batch = |shape: &[Dim<'a>]| shape[..shape.len().saturating_sub(2)].to_vec();
        let mut shape = broadcast_shapes(&[batch(&left), batch(&right)])?;
        shape.extend(left.iter().rev().nth(1).map(|&rows| Some(rows)));
        shape.extend((right.len() > 1).then(|| right.last().copied()));
        Ok(self.op("graph.matmul").with([other]).results(&[(self.element(), shape)])?[0])
    }
}
