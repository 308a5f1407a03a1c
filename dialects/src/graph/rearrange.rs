//! Ops each of whose elements is one of the input's, and the folder that they share.

use super::constant;
use super::elementwise::element_of;
use crate::folding::Known;
use crate::{Checks, ShapeRule, Shapes, evaluate};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program, ScalarType};

/// An op that copies each element of its result from its first operand.
pub trait Rearrange<'a>: ShapeRule<'a> {
    /// Where the element at `at` comes from. The op's checks hold.
    fn source<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
    ) -> Result<Vec<Expr<'p>>>;
}

/// Evaluates positions in the operands of a static op, at every position of some shape.
pub(super) struct Grid<'a, 'p> {
    checks: &'p Checks<'p>,
    shapes: &'p Shapes<'a, 'p>,
    pub at: Vec<Expr<'p>>,
    /// The values of each argument of the program, in row-major order.
    columns: Vec<Vec<u64>>,
}

impl<'a, 'p> Grid<'a, 'p> {
    pub fn new(checks: &'p Checks<'p>, shapes: &'p Shapes<'a, 'p>, shape: &[i64]) -> Self {
        let at = shape.iter().map(|&extent| checks.position(Some(extent))).collect();
        let columns = (0..shape.len()).map(|axis| constant::iota(shape, axis)).collect();
        Self { checks, shapes, at, columns }
    }

    /// The row-major offsets of `position` in `tensor`; negative where it lies outside.
    pub fn offsets(&self, tensor: Value<'a>, position: &[Expr<'p>]) -> Vec<u64> {
        let zero = self.checks.constant(0);
        let (mut offset, mut is_inside) = (zero, zero.eq(0));
        for (&index, &extent) in position.iter().zip(self.shapes.of(tensor)) {
            (offset, is_inside) = (offset * extent + index, is_inside & index.ult(extent));
        }
        let columns: Vec<_> = self.columns.iter().map(Vec::as_slice).collect();
        evaluate(is_inside.select(offset, -1), &columns)
    }

    /// The element at `position` of a tensor of signed integers with these values, as an `i64`.
    pub fn read(&mut self, tensor: Value<'a>, values: &[u64], position: &[Expr<'p>]) -> Expr<'p> {
        let look_up = |at: u64| element_of(tensor).scalar.sign_extend(values[at as usize]) as u64;
        self.columns.push(self.offsets(tensor, position).into_iter().map(look_up).collect());
        self.checks.unknown(ScalarType::I64)
    }
}

/// Folds a static op. Positions outside the input give `outside`, if there is one.
pub(super) fn fold<'a>(
    op: impl Rearrange<'a>,
    constants: Known<'a>,
    outside: Option<u64>,
) -> Option<Folded<'a>> {
    let (input, r#type) = (op.operand(0), op.result(0).ty());
    let shape = r#type.static_shape().filter(|_| constant::is_static(*op, constants))?;
    if input.ty() == r#type && moves_nothing(op, &shape)? {
        return Some(input.into());
    }
    fold_copies(*op, constants, outside, || {
        let program = Program::new();
        let checks = Checks::new(&program);
        let shapes = Shapes::known(*op, &checks)?;
        let grid = Grid::new(&checks, &shapes, &shape);
        Some(grid.offsets(input, &op.source(&checks, &shapes, &grid.at).ok()?))
    })
}

fn moves_nothing<'a>(op: impl Rearrange<'a>, shape: &[i64]) -> Option<bool> {
    let program = Program::new();
    let checks = Checks::new(&program);
    let at: Vec<_> = shape.iter().map(|&extent| checks.position(Some(extent))).collect();
    let source = op.source(&checks, &Shapes::known(*op, &checks)?, &at).ok()?;
    Some(source.into_iter().zip(&at).all(|(from, to)| checks.simplify(from).id() == to.id()))
}

/// Folds a static op whose result has the elements of its first operand at `offsets`.
pub(super) fn fold_copies<'a>(
    op: Op<'a>,
    constants: Known<'a>,
    outside: Option<u64>,
    offsets: impl FnOnce() -> Option<Vec<u64>>,
) -> Option<Folded<'a>> {
    let (elements, r#type) = (constants.get(op.operand(0))?.as_elements()?, op.result(0).ty());
    if let Some(value) = elements.splat().filter(|&value| outside.is_none_or(|it| it == value)) {
        return Some(constant::folded(r#type, &[value]));
    }
    let stored = constant::is_worth_folding(op, &[elements]).then(|| elements.stored())?;
    let element = |offset: u64| match offset as i64 {
        ..0 => outside,
        _ => Some(stored[offset as usize % stored.len()]),
    };
    let values: Option<Vec<_>> = offsets()?.into_iter().map(element).collect();
    Some(constant::folded(r#type, &values?))
}
