//! `convert-graph-to-linalg`.

use super::map::{Generics, Operand};
use super::{ConvertDims, Legalizer, as_result, convert, convert_constant, kernel, ops};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index};
use crate::graph::Decompose;
use ferrolect_dialects::graph::{
    self, BroadcastToOp, ConstantOp, ElementwiseOp, PermuteDimsOp, broadcast,
};
use ferrolect_framework::conversion::{Conversion, Converter};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Arc;

/// Converts one op: builds its replacement and returns a value for each result.
pub type Legalization = Arc<
    dyn for<'a> Fn(Op<'a>, &Converter<'a, '_>, &Legalizer<'a, '_>) -> Result<Vec<Value<'a>>>
        + Send
        + Sync,
>;

/// Turns each `graph` op into `linalg.generic`s and views, with checks on its dynamic shapes before it.
#[derive(Clone, Default)]
pub struct ConvertGraph {
    custom: Vec<(&'static str, Legalization)>,
}

impl ConvertGraph {
    /// Converts ops with this name by `legalization`, whether they are ours or of another dialect.
    /// It may build `graph` ops, which are converted in turn.
    pub fn with_legalization(
        mut self,
        name: &'static str,
        legalization: impl for<'a> Fn(
            Op<'a>,
            &Converter<'a, '_>,
            &Legalizer<'a, '_>,
        ) -> Result<Vec<Value<'a>>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.custom.push((name, Arc::new(legalization)));
        self
    }
}

impl Pass for ConvertGraph {
    const NAME: &str = "convert-graph-to-linalg";
    const SUMMARY: &str = "Convert graph ops to linalg on tensors";
    const DIALECTS: &[&str] = super::DIALECTS;

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let keep = self.custom.iter().map(|custom| custom.0).collect();
        if (Decompose { keep }).decompose_all(module, rewriter)? {
            ConvertDims.run(module, rewriter)?;
        }
        let lowering = &Lowering {
            legalizer: Legalizer::new(rewriter),
            joins: RefCell::default(),
            generics: Generics::default(),
        };
        let kernels = &kernel::Kernels::of(module);
        convert(module, rewriter, graph::DIALECT.name, |conversion| {
            let builtin = ops::add_patterns(conversion, &lowering.legalizer)
                .pattern(|op: ConstantOp, converter| convert_constant(*op, converter))
                .pattern(|op, converter| lowering.elementwise(op, converter))
                .pattern(|op, converter| lowering.broadcast_to(op, converter))
                .pattern(|op, converter| lowering.permute(op, converter))
                .pattern(|op, converter| kernels.call(op, &lowering.legalizer, converter));
            self.custom.iter().fold(builtin, |conversion: Conversion, (name, legalization)| {
                conversion
                    .pattern_by_name(&[name], |op, converter| {
                        legalization(op, converter, &lowering.legalizer)
                    })
                    .also_illegal(name)
            })
        })
    }
}

struct Lowering<'a, 'r> {
    legalizer: Legalizer<'a, 'r>,
    /// What two dynamic extents broadcast to, once that has been checked in a block. Reusing the
    /// value lets later ops, and fusion, see that their extents are equal.
    joins: RefCell<FxHashMap<(Block<'a>, Index<'a>, Index<'a>), Index<'a>>>,
    generics: Generics<'a>,
}

impl<'a> Lowering<'a, '_> {
    fn operand(&self, value: Value<'a>, converter: &Converter<'a, '_>) -> Result<Operand<'a>> {
        Ok((converter.convert(value), self.legalizer.extents_of(value)?))
    }

    fn elementwise(
        &self,
        op: ElementwiseOp<'a>,
        converter: &Converter<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        if let Some(result) = self.generics.repeat(*op, converter) {
            return Ok(vec![result]);
        }
        let operands = op
            .operands()
            .into_iter()
            .map(|value| self.operand(value, converter))
            .collect::<Result<Vec<_>>>()?;
        let mut extents: Vec<Index> = Vec::new();
        for (_, own) in &operands {
            extents.splice(..0, vec![Index::Static(1); own.len().saturating_sub(extents.len())]);
            for (joined, &extent) in extents.iter_mut().rev().zip(own.iter().rev()) {
                *joined = self.join(*op, *joined, extent, converter)?;
            }
        }
        let declared = op.output().ty();
        if declared.shape() != Some(Index::shape(&extents)) {
            let program = Program::new();
            let code = ShapeCode::new(&program, converter);
            extents = code.result_extents(&code.inputs(&extents), declared);
            code.assert_all(*op, self.legalizer.rewriter)?;
        }
        Ok(self
            .generics
            .map(*op, &operands, &extents, converter, |elements| op.scalar_function(elements)))
    }

    fn join(
        &self,
        op: Op<'a>,
        a: Index<'a>,
        b: Index<'a>,
        builder: &Builder<'a>,
    ) -> Result<Index<'a>> {
        match (a, b) {
            (Index::Static(1), other) | (other, Index::Static(1)) => return Ok(other),
            _ if a == b => return Ok(a),
            _ => {}
        }
        if let Some(&joined) = self.joins.borrow().get(&(builder.block(), a, b)) {
            return Ok(joined);
        }
        let program = Program::new();
        let code = ShapeCode::new(&program, builder);
        let joined = code.extent(broadcast::join(&code.checks, code.input(a), code.input(b)));
        code.assert_all(op, self.legalizer.rewriter)?;
        let pairs =
            [(a, b), (a, joined), (b, joined)].into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        self.joins.borrow_mut().extend(pairs.map(|(a, b)| ((builder.block(), a, b), joined)));
        Ok(joined)
    }

    fn permute(
        &self,
        op: PermuteDimsOp<'a>,
        converter: &Converter<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        let (input, own) = self.operand(op.input(), converter)?;
        let permutation = op.permutation().expect("the input is ranked");
        let program = Program::new();
        let code = ShapeCode::new(&program, converter);
        let permuted: Vec<_> = permutation.iter().map(|&axis| code.input(own[axis])).collect();
        let extents = code.result_extents(&permuted, op.output().ty());
        code.assert_all(*op, self.legalizer.rewriter)?;

        let loops = (0..own.len()).map(|axis| permutation.iter().position(|&from| from == axis));
        let output = converter.empty(input.ty().element(), &extents);
        let generic =
            converter.generic(&[(input, loops.collect())], &[output], |_, read| read.into());
        Ok(as_result(*op, generic.result(0), converter))
    }

    fn broadcast_to(
        &self,
        op: BroadcastToOp<'a>,
        converter: &Converter<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        let input = self.operand(op.input(), converter)?;
        let program = Program::new();
        let code = ShapeCode::new(&program, converter);
        let asked = code.entries(&self.legalizer.entries(op.shape(), converter));
        broadcast::require_stretches(&code.checks, &code.inputs(&input.1), &asked);
        let extents = code.result_extents(&asked, op.output().ty());
        code.assert_all(*op, self.legalizer.rewriter)?;
        Ok(self.generics.map(*op, &[input], &extents, converter, |elements| elements[0]))
    }
}
