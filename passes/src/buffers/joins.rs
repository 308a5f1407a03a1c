//! `tensor.concat` and `tensor.pad`: a new buffer, into whose parts the operands are copied.

use super::bufferize::{Bufferizer, buffer_type};
use super::elide::ELIDABLE;
use super::slices::Range;
use super::{Part, storage_type, to_storage};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

impl<'a> Bufferizer<'a, '_> {
    pub fn concat(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let axis = op.attribute("dim").and_then(Attr::as_integer).ok_or("has no dim")? as usize;
        let parts: Vec<_> = op.operands().into_iter().map(|part| converter.convert(part)).collect();
        let lengths: Vec<_> = parts.iter().map(|&part| self.extents.of(part)[axis]).collect();
        let mut sizes = self.extents.of(parts[0]);
        sizes[axis] = lengths.iter().fold(0.into(), |sum, &length| converter.add(sum, length));
        let whole = self.allocate_result(op, &sizes, converter)?;
        let mut ranges: Vec<_> = sizes.iter().map(|&size| Range::dense(0.into(), size)).collect();
        for (part, length) in parts.into_iter().zip(lengths) {
            ranges[axis].size = length;
            self.join(op, part, whole, &ranges, self.extents.of(whole) == sizes, converter)?;
            ranges[axis].offset = converter.add(ranges[axis].offset, length);
        }
        Ok(converter.cast_shape(whole, buffer_type(op.result(0).ty())))
    }

    pub fn pad(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let (part, border) = (converter.convert(op.operand(0)), op.body().ok_or("has no body")?);
        let [low, high] = Index::lists(op, 1, ["static_low", "static_high"]);
        let (own, program) = (self.extents.of(part), Program::new());
        let code = ShapeCode::new(&program, converter);
        for amount in code.inputs(&[&low[..], &high].concat()) {
            code.checks.require(amount.ge(0), "pads by {}", &[amount]);
        }
        code.assert_all(op, self.rewriter)?;
        let ends: Vec<_> =
            low.iter().zip(&own).map(|(&low, &own)| converter.add(low, own)).collect();
        let sizes: Vec<_> =
            ends.iter().zip(&high).map(|(&end, &it)| converter.add(end, it)).collect();
        let whole = self.allocate_result(op, &sizes, converter)?;
        let ranges: Vec<_> =
            low.iter().zip(&own).map(|(&at, &own)| Range::dense(at, own)).collect();
        let is_static = low.iter().chain(&high).all(|amount| amount.as_static().is_some());
        let extents = self.extents.of(whole);
        self.join(op, part, whole, &ranges, is_static && extents == sizes, converter)?;

        // The two sides of each dimension, without what those of the dimensions before it cover.
        let (mut offsets, mut sizes) = (vec![Index::Static(0); own.len()], extents);
        for axis in 0..own.len() {
            let sides = [(Index::Static(0), low[axis]), (ends[axis], high[axis])];
            for alike in sides.chunk_by(|before, after| before.1 == after.1) {
                sizes[axis] = alike[0].1;
                let place =
                    |side: &(_, _)| [&offsets[..axis], &[side.0], &offsets[axis + 1..]].concat();
                fill(whole, alike.iter().map(place).collect(), &sizes, border, converter);
            }
            (offsets[axis], sizes[axis]) = (low[axis], own[axis]);
        }
        Ok(converter.cast_shape(whole, buffer_type(op.result(0).ty())))
    }

    /// `is_exact` says that `whole` has been made to hold `ranges`, whatever the checks find.
    fn join(
        &self,
        op: Op<'a>,
        part: Value<'a>,
        whole: Value<'a>,
        ranges: &[Range<'a>],
        is_exact: bool,
        builder: &Builder<'a>,
    ) -> Result {
        let axes: Vec<_> = (0..ranges.len()).collect();
        let fits = ranges.iter().map(|range| range.size).eq(self.extents.of(part));
        let copy = self.write_part(op, part, whole, (ranges, &axes), builder)?;
        if let Some(copy) = copy.filter(|_| is_exact && fits) {
            self.rewriter.set_attribute(copy, ELIDABLE, builder.context().unit_attr());
        }
        Ok(())
    }

    fn allocate_result(
        &self,
        op: Op<'a>,
        sizes: &[Index<'a>],
        builder: &Builder<'a>,
    ) -> Result<Value<'a>> {
        let (program, r#type) = (Program::new(), op.result(0).ty());
        let code = ShapeCode::new(&program, builder);
        let sizes = code.inputs(sizes);
        ferrolect_dialects::graph::broadcast::require_stretches(&code.checks, &[], &sizes);
        let extents = code.result_extents(&sizes, r#type);
        code.assert_all(op, self.rewriter)?;
        Ok(builder.allocate(storage_type(r#type.element()), &extents))
    }
}

/// One generic that gives the part at each of `places` what a pad's `border` computes.
fn fill<'a>(
    whole: Value<'a>,
    places: Vec<Vec<Index<'a>>>,
    sizes: &[Index<'a>],
    border: Block<'a>,
    builder: &Builder<'a>,
) {
    let parts = places.iter().map(|place| Part::build(whole, place, sizes, builder));
    let Some(parts) = parts.collect::<Option<Vec<_>>>() else { return };
    builder.generic(&[], &parts, |body, _| {
        let element = |place: &Vec<Index<'a>>| {
            let index = |(axis, &offset)| body.materialize(body.add(body.loop_index(axis), offset));
            let indices: Vec<_> = place.iter().enumerate().map(index).collect();
            to_storage(body, body.inline(border, &indices)[0])
        };
        places.iter().map(element).collect()
    });
}
