//! Builds one op, and has its own verifier judge it.

use super::{Dim, Graph, Tensor};
use crate::element;
use ferrolect_dialects::Element;
use ferrolect_framework::MAX_RANK;
use ferrolect_framework::ir::OpBuilder;
use ferrolect_framework::prelude::*;

/// Far more than memory holds, and small enough that no size in bytes overflows.
const MAX_ELEMENTS: i64 = 1 << 48;

/// Refuses extents that no tensor can have.
pub fn check_shape(shape: &[Extent]) -> Result {
    ensure!(shape.len() <= MAX_RANK, "rank {} is above the limit of {MAX_RANK}", shape.len());
    let mut count = 1i64;
    for &extent in shape.iter().flatten() {
        ensure!(extent >= 0, "a tensor cannot have an extent of {extent}");
        count = count.saturating_mul(extent.max(1));
    }
    ensure!(count <= MAX_ELEMENTS, "a tensor cannot have more than 2^48 elements");
    Ok(())
}

/// An op under construction.
#[must_use]
pub struct NewOp<'a, 'n> {
    graph: &'a Graph<'a>,
    builder: OpBuilder<'a, 'n>,
}

impl<'a> Graph<'a> {
    pub fn op<'n>(&'a self, name: &'n str) -> NewOp<'a, 'n> {
        NewOp { graph: self, builder: self.builder().op(name) }
    }

    pub(super) fn tensor_type(&self, element: Element, shape: &[Extent]) -> Result<Type<'a>> {
        check_shape(shape)?;
        Ok(element::to_type(element, self.context()).tensor(shape))
    }

    pub(super) fn loose_type(&self, element: Element, shape: &[Option<Dim>]) -> Result<Type<'a>> {
        let extents: Vec<_> = shape.iter().map(|extent| extent.and_then(Dim::known)).collect();
        self.tensor_type(element, &extents)
    }
}

impl<'a> Tensor<'a> {
    /// An op whose first operand this is.
    pub fn op<'n>(self, name: &'n str) -> NewOp<'a, 'n> {
        self.graph.op(name).with([self])
    }
}

impl<'a> NewOp<'a, '_> {
    pub fn with(self, operands: impl IntoIterator<Item = Tensor<'a>>) -> Self {
        let values = operands.into_iter().map(|tensor| tensor.value);
        Self { builder: self.builder.operands(values), ..self }
    }

    /// Adds a `!dims.shape` operand.
    pub fn with_dims(self, dims: &[Dim<'a>]) -> Self {
        Self { builder: self.builder.operands([self.graph.shape_value(dims)]), ..self }
    }

    fn attribute(self, name: &str, value: impl FnOnce(Context<'a>) -> Attr<'a>) -> Self {
        Self { builder: self.builder.attribute(name, value(self.graph.context())), ..self }
    }

    pub fn int(self, name: &str, value: i64) -> Self {
        self.attribute(name, |context| context.integer(64).integer_attr(value))
    }

    pub fn axis(self, axis: usize) -> Self {
        self.int("axis", axis as i64)
    }

    pub fn ints(self, name: &str, values: &[i64]) -> Self {
        self.attribute(name, |context| context.integers_attr(values))
    }

    pub fn axes(self, axes: &[usize]) -> Self {
        self.ints("axes", &axes.iter().map(|&axis| axis as i64).collect::<Vec<_>>())
    }

    pub fn float(self, name: &str, value: f64) -> Self {
        self.attribute(name, |context| context.f64().float_attr(value))
    }

    pub fn flag(self, name: &str, is_set: bool) -> Self {
        if is_set { self.attribute(name, Context::unit_attr) } else { self }
    }

    /// Adds an attribute in MLIR's syntax, which must not come from the model.
    pub fn parsed(self, name: &str, text: &str) -> Self {
        self.attribute(name, |context| context.parse_attr(text))
    }

    /// Builds it with several results, in whose shapes `None` is an extent that only the op knows.
    pub fn results(self, results: &[(Element, Vec<Option<Dim<'a>>>)]) -> Result<Vec<Tensor<'a>>> {
        let types = results.iter().map(|(element, shape)| self.graph.loose_type(*element, shape));
        let op = self.builder.results(types.collect::<Result<Vec<_>>>()?).build();
        op.verify().map_err(|_| self.graph.complaint.take())?;
        Ok(self.graph.record_all(op.results(), results.iter().map(|(_, shape)| shape.clone())))
    }

    pub fn result(self, element: Element, shape: &[Dim<'a>]) -> Result<Tensor<'a>> {
        Ok(self.results(&[(element, shape.iter().copied().map(Some).collect())])?[0])
    }

    /// Builds it with a result like `other`.
    pub fn result_like(self, other: Tensor<'a>) -> Result<Tensor<'a>> {
        self.result(other.element(), &other.shape())
    }
}
