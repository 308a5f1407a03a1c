//! `convert-image-to-linalg`.

use super::{Legalizer, as_result, convert};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index};
use ferrolect_dialects::Element;
use ferrolect_dialects::image::{self, Axis, Blend, Geometry, ResizeOp};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Program, ScalarType};

/// Turns a resize into a table of indices and weights per axis, and a generic that reads them.
#[derive(Clone, Default)]
pub struct ConvertImage;

impl Pass for ConvertImage {
    const NAME: &str = "convert-image-to-linalg";
    const SUMMARY: &str = "Convert image ops to linalg on tensors";
    const DIALECTS: &[&str] = super::DIALECTS;

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let legalizer = &Legalizer::new(rewriter);
        convert(module, rewriter, image::DIALECT.name, |conversion| {
            conversion.pattern(|op, converter| resize(op, legalizer, converter))
        })
    }
}

fn resize<'a>(
    op: ResizeOp<'a>,
    legalizer: &Legalizer<'a, '_>,
    converter: &Converter<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let (program, blend) = (Program::new(), op.blend()?);
    let code = ShapeCode::new(&program, converter);
    let input_extents = code.inputs(&legalizer.extents_of(op.input())?);
    let [scale, offset, border] = [op.scale(), op.offset(), op.border()]
        .map(|shape| code.inputs(&legalizer.entries(shape, converter)));
    let geometry = Geometry::new(&code.checks, blend, &input_extents, &scale, &offset, &border);
    let extents = code.result_extents(&geometry.output, op.output().ty());
    code.assert_all(*op, legalizer.rewriter)?;

    let input = converter.convert(op.input());
    let output = converter.empty(converter.convert_type(op.output().ty()).element(), &extents);
    let tables = [1, 2].into_iter().zip(geometry.axes).flat_map(|(dimension, axis)| {
        tables(axis, blend, extents[dimension], &code, converter)
            .into_iter()
            .map(move |table| (table, vec![Some(dimension)]))
    });
    let generic = converter.generic(&tables.collect::<Vec<_>>(), &[output], |body, entries| {
        let (rows, columns) = entries.split_at(entries.len() / 2);
        let [batch, channel] = [0, 3].map(|dimension| Index::from(body.loop_index(dimension)));
        let sample = |y: usize, x: usize| {
            body.read(input, &[batch, rows[y].into(), columns[x].into(), channel])
        };
        if blend == Blend::Nearest {
            return vec![sample(0, 0)];
        }
        let mut emitter = code.emitter_in(body);
        let mut argument = |value: Value<'a>| {
            let argument = code
                .checks
                .unknown(Element::of(value.ty()).expect("ODS has checked the element type").scalar);
            emitter.bind(argument, value);
            argument
        };
        let samples = [0, 1].map(|y| [0, 1].map(|x| argument(sample(y, x))));
        let weights = [rows[2], columns[2]].map(argument);
        vec![emitter.emit_folded(blend.combine(samples, weights, geometry.axes.map(|axis| axis.n)))]
    });
    Ok(as_result(*op, generic.result(0), converter))
}

/// For each output index: the input index to copy, or the two to blend and the second one's weight.
fn tables<'a, 'p>(
    axis: Axis<'p>,
    blend: Blend,
    extent: Index<'a>,
    code: &ShapeCode<'a, 'p>,
    builder: &Builder<'a>,
) -> Vec<Value<'a>> {
    let context = builder.context();
    let position = code.checks.unknown(ScalarType::I64);
    let taps = axis.taps(blend, position);
    let weight_type = Element::from(blend.accumulator()).signless(context);
    let columns =
        [(taps.low, context.index()), (taps.high, context.index()), (taps.weight, weight_type)];
    let columns = &columns[..if blend == Blend::Nearest { 1 } else { 3 }];
    let outputs: Vec<_> =
        columns.iter().map(|&(_, r#type)| builder.empty(r#type, &[extent])).collect();
    let generic = builder.generic(&[], &outputs, |body, _| {
        let mut emitter = code.emitter_in(body);
        emitter.bind(position, body.resize_integer(body.loop_index(0), context.integer(64)));
        columns
            .iter()
            .map(|&(tap, r#type)| body.resize_integer(emitter.emit_folded(tap), r#type))
            .collect()
    });
    generic.results()
}
