//! `convert-dims-to-tensor`.

use super::{Legalizer, convert};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_dialects::dims::{
    self, ArithmeticKind, ArithmeticOp, ConcatOp, ConstOp, FromTensorOp, OfOp, SliceOp, ToTensorOp,
};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// Turns shapes into `tensor<Nxi64>`, and their arithmetic into checked scalar code.
#[derive(Clone, Default)]
pub struct ConvertDims;

impl Pass for ConvertDims {
    const NAME: &str = "convert-dims-to-tensor";
    const SUMMARY: &str = "Convert dims ops to tensor and arith ops";
    const DIALECTS: &[&str] = super::DIALECTS;

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let legalizer = &Legalizer::new(rewriter);
        convert(module, rewriter, dims::DIALECT.name, |conversion| {
            conversion
                .pattern(|op: ConstOp, converter| {
                    Ok(shape(
                        &op.values().iter().map(|&entry| entry.into()).collect::<Vec<_>>(),
                        converter,
                    ))
                })
                .pattern(|op: OfOp, converter| {
                    Ok(shape(&legalizer.extents_of(op.tensor())?, converter))
                })
                .pattern(|op: FromTensorOp, converter| Ok(from_tensor(op, converter)))
                .pattern(|op: ToTensorOp, converter| Ok(vec![converter.convert(op.shape())]))
                .pattern(|op: ConcatOp, converter| {
                    let entries =
                        op.parts().into_iter().flat_map(|part| legalizer.entries(part, converter));
                    Ok(shape(&entries.collect::<Vec<_>>(), converter))
                })
                .pattern(|op: SliceOp, converter| {
                    Ok(shape(
                        &legalizer.entries(op.source(), converter)
                            [op.start() as usize..op.end() as usize],
                        converter,
                    ))
                })
                .pattern(|op, converter| arithmetic(op, legalizer, converter))
        })
    }
}

fn shape<'a>(entries: &[Index<'a>], builder: &Builder<'a>) -> Vec<Value<'a>> {
    let integer = builder.context().integer(64);
    let r#type = integer.tensor(&[Some(entries.len() as i64)]);
    if let Some(known) =
        entries.iter().map(|entry| Some(entry.as_static()? as u64)).collect::<Option<Vec<_>>>()
    {
        return vec![
            builder
                .op("arith.constant")
                .attribute("value", Elements::new(r#type, &known))
                .value(r#type),
        ];
    }
    let element = |&entry: &Index<'a>| match entry {
        Index::Static(value) => builder.constant(integer, value),
        Index::Dynamic(value) => builder.resize_integer(value, integer),
    };
    vec![builder.value(
        "tensor.from_elements",
        &entries.iter().map(element).collect::<Vec<_>>(),
        r#type,
    )]
}

fn from_tensor<'a>(op: FromTensorOp<'a>, builder: &Builder<'a>) -> Vec<Value<'a>> {
    let (tensor, integer) = (op.tensor(), builder.context().integer(64));
    if tensor.ty().element() == integer {
        return vec![tensor];
    }
    let widened = |index| {
        builder
            .value("arith.extsi", &[builder.read(tensor, &[Index::Static(index)])], integer)
            .into()
    };
    shape(&(0..tensor.ty().element_count().unwrap_or(0)).map(widened).collect::<Vec<_>>(), builder)
}

fn arithmetic<'a>(
    op: ArithmeticOp<'a>,
    legalizer: &Legalizer<'a, '_>,
    converter: &Converter<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let program = Program::new();
    let code = ShapeCode::new(&program, converter);
    let [lhs, rhs] =
        [op.lhs(), op.rhs()].map(|operand| code.entries(&legalizer.entries(operand, converter)));
    let results: Vec<_> =
        lhs.iter().zip(&rhs).map(|(&lhs, &rhs)| op.kind().apply(&code.checks, lhs, rhs)).collect();
    code.assert_all(*op, legalizer.rewriter)?;
    let entry = |(index, &result): (usize, _)| {
        let is_natural = [&lhs, &rhs].map(|own| code.checks.known(own[index].lt(0)) == Some(0));
        let stays_natural = op.kind() != ArithmeticKind::Subtract && is_natural == [true; 2];
        match code.checks.known(result) {
            Some(known) => Index::Static(known),
            // The maximum changes nothing, but tells the next pass that this is no reshape's -1.
            None if stays_natural => converter.max(code.extent(result), 0),
            None => code.integer(result).into(),
        }
    };
    Ok(shape(&results.iter().enumerate().map(entry).collect::<Vec<_>>(), converter))
}
