//! The lowering of `graph.call_kernel`: a `func.call` between `bufferization`'s two bridges.

use super::Legalizer;
use crate::checks::ShapeCode;
use crate::emit::{Emit, signature};
use ferrolect_dialects::graph::{CallKernelOp, broadcast};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;
use rustc_hash::FxHashMap;

/// A module's functions, by name.
pub struct Kernels<'a>(FxHashMap<&'a str, Op<'a>>);

impl<'a> Kernels<'a> {
    pub fn of(module: Op<'a>) -> Self {
        let ops = module.body().into_iter().flat_map(Block::ops);
        Self(ops.filter_map(|op| Some((op.symbol_name()?, op))).collect())
    }

    pub fn call(
        &self,
        op: CallKernelOp<'a>,
        legalizer: &Legalizer<'a, '_>,
        converter: &Converter<'a, '_>,
    ) -> Result<Vec<Value<'a>>> {
        let callee = self.0.get(op.callee()).ok_or("lies in a nested module")?;
        let inputs = op.inputs();
        let mut parameters = signature(*callee).0;
        let outputs = op.shaped_outputs().into_iter().zip(parameters.split_off(inputs.len()));

        // Casts are on tensors, where they are checked.
        let mut buffers = Vec::new();
        for (input, parameter) in inputs.iter().zip(parameters) {
            let tensor = converter.cast_shape(converter.convert(*input), tensor_of(parameter));
            buffers.push(converter.lend_buffer(tensor));
        }
        for ((output, shape), parameter) in outputs {
            let program = Program::new();
            let code = ShapeCode::new(&program, converter);
            let asked = code.inputs(&match shape {
                Some(shape) => legalizer.entries(shape, converter),
                None => legalizer.extents_of(output)?,
            });
            broadcast::require_stretches(&code.checks, &[], &asked);
            let declared = code.inputs(&code.result_extents(&asked, output.ty()));
            let extents = code.result_extents(&declared, parameter);
            code.assert_all(*op, legalizer.rewriter)?;
            let buffer = converter.allocate(parameter.element(), &extents);
            buffers.push(converter.cast_shape(buffer, parameter));
        }
        converter.call(op.callee(), &buffers, &[]);

        let result = |(buffer, output): (Value<'a>, Value<'a>)| {
            converter
                .cast_shape(converter.adopt_buffer(buffer), converter.convert_type(output.ty()))
        };
        Ok(buffers.split_off(inputs.len()).into_iter().zip(op.outputs()).map(result).collect())
    }
}

fn tensor_of(buffer: Type<'_>) -> Type<'_> {
    buffer.element().tensor(&buffer.shape().expect("a kernel takes ranked memrefs"))
}
