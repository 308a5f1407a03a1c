//! An op that is being lowered, once the checks of its shape rule are in place.

use super::Legalizer;
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index};
use ferrolect_dialects::graph::element_of;
use ferrolect_dialects::{Checks, Element, ShapeRule, Shapes};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};

/// The ops whose results' extents are not among their operands.
const NAMELESS: [&str; 5] = [
    "bufferization.to_tensor",
    "tensor.collapse_shape",
    "tensor.concat",
    "tensor.expand_shape",
    "tensor.pad",
];

/// A signless tensor or memref, with what its type does not say.
#[derive(Clone)]
pub struct Tensor<'a, 'p> {
    pub value: Value<'a>,
    pub extents: Vec<Expr<'p>>,
    pub element: Element,
}

/// What the lowering of an op with a [`ShapeRule`] works with.
pub struct Site<'a, 'p> {
    pub builder: Builder<'a>,
    pub code: ShapeCode<'a, 'p>,
    pub shapes: Shapes<'a, 'p>,
    /// The extents of the op's first result.
    pub result: Vec<Expr<'p>>,
    op: Op<'a>,
    converter: &'p Converter<'a, 'p>,
    rewriter: &'p Rewriter<'a>,
}

/// Lowers an op to one tensor for each of its results.
pub type Lower<'a, View> = for<'p> fn(View, &Site<'a, 'p>) -> Result<Vec<Tensor<'a, 'p>>>;

impl<'a> Legalizer<'a, '_> {
    /// Emits the checks of `op`, and then what `lower` builds.
    pub(super) fn lower<View: ShapeRule<'a>>(
        &self,
        op: View,
        converter: &Converter<'a, '_>,
        lower: Lower<'a, View>,
    ) -> Result<Vec<Value<'a>>> {
        let program = Program::new();
        let code = ShapeCode::new(&program, converter);
        let shapes = Shapes::new(*op, |operand| {
            Ok(match operand.ty().is_tensor() {
                true => code.extents(&self.extents_of(operand)?),
                false => code.entries(&self.entries(operand, converter)),
            })
        })?;
        let computed = op.all_extents(&code.checks, &shapes)?.into_iter().zip(op.results());
        let mut results: Vec<_> =
            computed.map(|(extents, result)| code.as_declared(&extents, result.ty())).collect();
        let (result, rewriter) = (results.swap_remove(0), self.rewriter);
        let site =
            Site { builder: **converter, code, shapes, result, op: *op, converter, rewriter };
        site.assert_checks()?;
        let results = lower(op, &site)?.into_iter().zip(op.results()).map(|(tensor, result)| {
            if tensor.value.definer().is_some_and(|built| NAMELESS.contains(&built.name())) {
                self.remember(tensor.value, site.indices(&tensor.extents));
            }
            converter.cast_shape(tensor.value, converter.convert_type(result.ty()))
        });
        Ok(results.collect())
    }
}

impl<'a, 'p> Site<'a, 'p> {
    pub fn checks(&self) -> &Checks<'p> {
        &self.code.checks
    }

    /// Emits the checks that have been added since the last time.
    pub fn assert_checks(&self) -> Result {
        self.code.assert_all(self.op, self.rewriter)
    }

    pub fn constant(&self, value: i64) -> Expr<'p> {
        self.checks().constant(value)
    }

    /// Whether the `i1` `condition` is known to hold.
    pub fn proves(&self, condition: Expr<'p>) -> bool {
        self.checks().known(condition).is_some_and(|holds| holds != 0)
    }

    /// One of the op's tensor operands.
    pub fn operand(&self, operand: Value<'a>) -> Tensor<'a, 'p> {
        Tensor {
            value: self.converter.convert(operand),
            extents: self.shapes.of(operand).to_vec(),
            element: element_of(operand),
        }
    }

    pub fn indices(&self, extents: &[Expr<'p>]) -> Vec<Index<'a>> {
        extents.iter().map(|&extent| self.code.extent(extent)).collect()
    }

    /// The most static tensor type with these extents.
    pub fn type_of(&self, element: Element, extents: &[Expr<'p>]) -> Type<'a> {
        let shape: Vec<_> = extents.iter().map(|&extent| self.checks().known(extent)).collect();
        element.signless(self.builder.context()).tensor(&shape)
    }

    /// The tensor's value, cast to say all that is known of its extents.
    pub fn refined(&self, tensor: &Tensor<'a, 'p>) -> Value<'a> {
        self.builder.cast_shape(tensor.value, self.type_of(tensor.element, &tensor.extents))
    }

    /// `tensor.empty`.
    pub fn empty(&self, element: Element, extents: &[Expr<'p>]) -> Tensor<'a, 'p> {
        let signless = element.signless(self.builder.context());
        let value = self.builder.empty(signless, &self.indices(extents));
        Tensor { value, extents: extents.to_vec(), element }
    }
}
