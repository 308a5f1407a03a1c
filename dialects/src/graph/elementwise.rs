//! The verifier, shape inference and folder that all elementwise ops share.

use super::{ElementwiseKind, ElementwiseOp, broadcast, constant, simplify};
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
        self.kind().apply(operands, self.element(), element_of(self.output()))
    }
}

pub(super) fn element_of(tensor: Value) -> Element {
    Element::of(tensor.ty()).expect("ODS has checked the element type")
}

impl<'a> InferShape<'a> for ElementwiseOp<'a> {
    fn infer_shape(self) -> Result<Option<Vec<Extent>>> {
        broadcast::infer(&self.operands())
    }
}

impl<'a> Verify<'a> for ElementwiseOp<'a> {
    fn verify(self) -> Result {
        let operands = self.data_operands();
        let (element, result) = (operands[0].ty().element(), self.output().ty().element());
        for other in operands[1..].iter().map(|operand| operand.ty().element()) {
            ensure!(other == element, "mixes {element} and {other}; convert one with graph.astype");
        }
        ensure!(
            result == element || !self.kind().keeps_element_type(),
            "result has element type {result}, but the operands give {element}"
        );
        self.refined_type().map(drop)
    }
}

impl<'a> Fold<'a> for ElementwiseOp<'a> {
    fn fold(self, constants: Constants<'a>) -> Option<Folded<'a>> {
        fold_constants(self, constants).or_else(|| simplify::simplify(self, constants))
    }
}

fn fold_constants<'a>(op: ElementwiseOp<'a>, constants: Constants<'a>) -> Option<Folded<'a>> {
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
