//! Ops each of whose elements is one of the input's, and the folder that they share.

use super::constant;
use super::elementwise::element_of;
use crate::folding::Known;
use crate::{Checks, ShapeRule, Shapes, evaluate};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program, ScalarType};

/// Gives the element of an op's `indices` at a position, as an `i64`.
pub type ReadIndex<'r, 'p> = &'r mut dyn FnMut(&[Expr<'p>]) -> Expr<'p>;

/// An op that copies each element of its result from its first operand.
pub trait Rearrange<'a>: ShapeRule<'a> {
    /// Where the element at `at` comes from. The op's checks hold.
    fn source<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
        at: &[Expr<'p>],
        read: ReadIndex<'_, 'p>,
    ) -> Result<Vec<Expr<'p>>>;
}

/// The row-major offset of `position` in `shape`; negative if it lies outside.
fn offset<'p>(checks: &Checks<'p>, position: &[Expr<'p>], shape: &[Expr<'p>]) -> Expr<'p> {
    let start = (checks.constant(0), checks.constant(0).eq(0));
    let (offset, is_inside) =
        position.iter().zip(shape).fold(start, |so_far, (&index, &extent)| {
            (so_far.0 * extent + index, so_far.1 & index.ult(extent))
        });
    is_inside.select(offset, -1)
}

/// Folds a static op on a constant. Positions outside the input give `outside`, if there is one.
pub(super) fn fold<'a>(
    op: impl Rearrange<'a>,
    constants: Known<'a>,
    indices: Option<Value<'a>>,
    outside: Option<u64>,
) -> Option<Folded<'a>> {
    let (input, r#type) = (op.operand(0), op.result(0).ty());
    let shape = r#type.static_shape().filter(|_| constant::is_static(*op, constants))?;
    let program = Program::new();
    let checks = Checks::new(&program);
    let shapes = Shapes::known(*op, &checks)?;
    let at: Vec<_> = shape.iter().map(|&extent| checks.position(Some(extent))).collect();
    if indices.is_none() && input.ty() == r#type {
        let source = op.source(&checks, &shapes, &at, &mut |_| checks.constant(0)).ok()?;
        if source.into_iter().zip(&at).all(|(from, to)| checks.simplify(from).id() == to.id()) {
            return Some(input.into());
        }
    }
    let elements = constants.get(input)?.as_elements()?;
    if let Some(value) = elements.splat().filter(|&value| outside.is_none_or(|it| it == value)) {
        return Some(constant::folded(r#type, &[value]));
    }
    if !constant::is_worth_folding(*op, &[elements]) {
        return None;
    }
    let table = match indices {
        Some(indices) => constant::values(constants.get(indices)?.as_elements()?),
        None => Vec::new(),
    };
    let mut columns: Vec<_> = (0..shape.len()).map(|axis| constant::iota(&shape, axis)).collect();
    let offsets = |columns: &[Vec<u64>], position: &[Expr], tensor| {
        let position: Vec<_> = position.iter().map(|it| program.expr(it.id())).collect();
        let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        evaluate(offset(&checks, &position, shapes.of(tensor)), &columns)
    };
    let source = op.source(&checks, &shapes, &at, &mut |position| {
        let indices = indices.expect("only an op with indices reads them");
        let look_up =
            |offset| element_of(indices).scalar.sign_extend(table[offset as usize]) as u64;
        columns.push(offsets(&columns, position, indices).into_iter().map(look_up).collect());
        checks.unknown(ScalarType::I64)
    });
    let stored = elements.stored();
    let element = |offset: u64| match offset as i64 {
        ..0 => outside,
        _ => Some(stored[offset as usize % stored.len()]),
    };
    let values = offsets(&columns, &source.ok()?, input).into_iter().map(element);
    Some(constant::folded(r#type, &values.collect::<Option<Vec<_>>>()?))
}
