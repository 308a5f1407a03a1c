//! Builds `graph` ops whose result types are inferred.

use ferrolect_dialects::graph::{
    AstypeOp, ConstantOp, ElementwiseKind, ExpandDimsOp, PermuteDimsOp, ReduceKind, ReshapeOp,
    element_of,
};
use ferrolect_dialects::{dims, inferred_type};
use ferrolect_framework::prelude::*;
use std::ops::Deref;

/// A builder just before a composite op. Every operand that it is given is ranked.
pub struct Graph<'a, 'r> {
    builder: Builder<'a>,
    rewriter: &'r Rewriter<'a>,
}

impl<'a> Deref for Graph<'a, '_> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<'a, 'r> Graph<'a, 'r> {
    pub fn before(op: Op<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        Self { builder: rewriter.before(op), rewriter }
    }

    /// The result of the op that `build` makes from a result type. If its operands do not suit it,
    /// the verifier says so after the pass.
    pub fn infer<View: OpView<'a>>(
        &self,
        element: Type<'a>,
        build: impl FnOnce(Type<'a>) -> View,
    ) -> Value<'a> {
        self.refined(*build(element.element().unranked_tensor()))
    }

    fn refined(&self, op: Op<'a>) -> Value<'a> {
        if let Some(Ok(r#type)) = inferred_type(op) {
            self.rewriter.set_type(op.result(0), r#type);
        }
        op.result(0)
    }

    /// Gives a value that this has built, and that nothing uses yet, the composite op's type.
    pub fn as_declared(&self, value: Value<'a>, r#type: Type<'a>) -> Value<'a> {
        if value.ty().element() != r#type.element() {
            return AstypeOp::build(self, r#type, value).output();
        }
        self.rewriter.set_type(value, r#type);
        value
    }

    pub fn rank(&self, tensor: Value<'a>) -> usize {
        tensor.ty().rank().unwrap_or_default()
    }

    /// An elementwise op whose result has the element type of its last operand, or else `i1`.
    pub fn apply<const N: usize>(
        &self,
        kind: ElementwiseKind,
        operands: [Value<'a>; N],
    ) -> Value<'a> {
        let element = match kind.keeps_element_type() {
            true => operands[N - 1].ty().element(),
            false => self.context().integer(1),
        };
        self.refined(
            self.op(kind.name()).operands(operands).results([element.unranked_tensor()]).build(),
        )
    }

    pub fn reduce(
        &self,
        kind: ReduceKind,
        input: Value<'a>,
        axes: &[usize],
        keepdims: bool,
    ) -> Value<'a> {
        let op = (self.op(kind.name()).operands([input]))
            .attribute("axes", self.context().integers_attr(&signed(axes)))
            .optional_attribute("keepdims", keepdims.then(|| self.context().unit_attr()));
        self.refined(op.results([input.ty().element().unranked_tensor()]).build())
    }

    pub fn convert(&self, tensor: Value<'a>, element: Type<'a>) -> Value<'a> {
        self.infer(element, |r#type| AstypeOp::build(self, r#type, tensor))
    }

    /// In f32 if its floats are narrower.
    pub fn widen(&self, tensor: Value<'a>) -> Value<'a> {
        let wide = element_of(tensor).widened();
        if wide == element_of(tensor) {
            tensor
        } else {
            self.convert(tensor, wide.signless(self.context()))
        }
    }

    /// A float of rank 0 with the element type of `peer`.
    pub fn scalar(&self, peer: Value<'a>, value: f64) -> Value<'a> {
        let r#type = peer.ty().element().tensor(&[]);
        let bits = element_of(peer).scalar.encode(value);
        ConstantOp::build(self, r#type, r#type.attr_from_bits(bits)).output()
    }

    pub fn permute(&self, tensor: Value<'a>, axes: &[i64]) -> Value<'a> {
        self.infer(tensor.ty(), |r#type| PermuteDimsOp::build(self, r#type, tensor, Some(axes)))
    }

    /// Adds `count` dimensions of extent 1 at the end.
    pub fn append_units(&self, tensor: Value<'a>, count: usize) -> Value<'a> {
        let axes: Vec<_> = (-(count as i64)..0).collect();
        self.infer(tensor.ty(), |r#type| ExpandDimsOp::build(self, r#type, tensor, &axes))
    }

    /// To the shapes in `parts`, one after the other.
    pub fn reshape(&self, tensor: Value<'a>, parts: &[Value<'a>]) -> Value<'a> {
        let shape = dims::ConcatOp::build(self, parts).shape();
        // It stays ranked even if its size overflows, which the verifier then says.
        let r#type = tensor.ty().element().tensor(&vec![None; dims::known_entries(shape).len()]);
        self.refined(*ReshapeOp::build(self, r#type, tensor, shape))
    }

    pub fn shape(&self, entries: &[i64]) -> Value<'a> {
        dims::ConstOp::build(self, entries).shape()
    }

    /// Each extent of a tensor, as a shape of one entry.
    pub fn extents(&self, tensor: Value<'a>) -> Vec<Value<'a>> {
        let rank = self.rank(tensor) as i64;
        let all =
            dims::OfOp::build(self, dims::ShapeType::new(self.context(), rank).into(), tensor)
                .shape();
        (0..rank).map(|axis| dims::SliceOp::build(self, all, axis, axis + 1).shape()).collect()
    }
}

fn signed(axes: &[usize]) -> Vec<i64> {
    axes.iter().map(|&axis| axis as i64).collect()
}
