//! The verifier, shape inference and folder that all elementwise ops share.

use super::{ElementwiseKind, ElementwiseOp, EluOp, LeakyreluOp, broadcast, constant, simplify};
use crate::folding::{Folder, Known};
use crate::rule::require_one_element_type;
use crate::{Element, InferShape, evaluate};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};

impl<'a> ElementwiseOp<'a> {
    /// The operands that share the op's element type: all but `where`'s condition.
    fn data_operands(self) -> Vec<Value<'a>> {
        self.operands().split_off(usize::from(self.kind() == ElementwiseKind::Where))
    }

    /// The element type that the op computes on.
    pub fn element(self) -> Element {
        element_of(self.operand(self.operand_count() - 1))
    }

    /// One element of the result, given one of each operand.
    pub fn scalar_function<'p>(self, operands: &[Expr<'p>]) -> Expr<'p> {
        let alpha = self.cast().map(EluOp::alpha).or_else(|| self.cast().map(LeakyreluOp::alpha));
        let alpha =
            alpha.map(|it| operands[0].program().float(self.element().widened().scalar, it));
        let operands: Vec<_> = operands.iter().copied().chain(alpha).collect();
        self.kind().apply(&operands, self.element(), element_of(self.output()))
    }
}

/// The element type of an operand or result of a `graph` op.
pub fn element_of(tensor: Value) -> Element {
    Element::of(tensor.ty()).expect("ODS has checked the element type")
}

impl<'a> InferShape<'a> for ElementwiseOp<'a> {
    fn infer_shape(self) -> Result<Option<Vec<Extent>>> {
        broadcast::infer(&self.operands())
    }
}

impl<'a> Verify<'a> for ElementwiseOp<'a> {
    fn verify(self) -> Result {
        let results = if self.kind().keeps_element_type() { self.results() } else { Vec::new() };
        require_one_element_type(&self.data_operands(), &results)?;
        self.refined_type().map(drop)
    }
}

impl<'a> Folder<'a> for ElementwiseOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        fold_constants(self, constants).or_else(|| simplify::simplify(self, constants))
    }
}

fn fold_constants<'a>(op: ElementwiseOp<'a>, constants: Known<'a>) -> Option<Folded<'a>> {
    let (operands, r#type) = (op.operands(), op.output().ty());
    let values = operands
        .iter()
        .map(|&operand| constants.get(operand)?.as_elements())
        .collect::<Option<Vec<_>>>()?;
    let shape = r#type.static_shape()?;
    let are_splats = values.iter().all(|value| value.splat().is_some());
    if !are_splats && !constant::is_worth_folding(*op, &values) {
        return None;
    }
    let columns: Vec<_> = values
        .iter()
        .map(|&value| constant::broadcast_values(value, if are_splats { &[] } else { &shape }))
        .collect();
    let program = Program::new();
    let arguments: Vec<_> = operands
        .iter()
        .enumerate()
        .map(|(index, &operand)| program.argument(index, element_of(operand).scalar))
        .collect();
    let results = evaluate(
        op.scalar_function(&arguments),
        &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
    );
    Some(constant::folded(r#type, &results))
}
