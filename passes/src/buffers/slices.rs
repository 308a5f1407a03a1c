//! The `tensor` ops that read or write a part of a tensor. Each copies, and checks its bounds.

use super::bufferize::{Bufferizer, buffer_type};
use super::{storage_type, to_storage};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// Stands in a `static_…` attribute for the next of the op's `index` operands.
const DYNAMIC: i64 = i64::MIN;

/// The elements `offset + i * stride` of one dimension, for `i` below `size`.
#[derive(Clone, Copy)]
struct Range<'a> {
    offset: Index<'a>,
    size: Index<'a>,
    stride: Index<'a>,
}

impl<'a> Range<'a> {
    fn dense(offset: Index<'a>, size: Index<'a>) -> Self {
        Self { offset, size, stride: Index::Static(1) }
    }

    fn at(self, index: Index<'a>, builder: &Builder<'a>) -> Index<'a> {
        builder.add(self.offset, builder.multiply(index, self.stride))
    }
}

/// The lists that an op spells partly in attributes and partly in its operands from `first` on.
fn mixed<'a, const N: usize>(op: Op<'a>, first: usize, names: [&str; N]) -> [Vec<Index<'a>>; N] {
    let mut operands = op.operands().into_iter().skip(first);
    names.map(|name| {
        let entry = |&entry: &i64| match entry {
            DYNAMIC => operands.next().expect("the op has been verified").into(),
            _ => Index::Static(entry),
        };
        op.attribute(name)
            .and_then(Attr::as_integers)
            .unwrap_or_default()
            .iter()
            .map(entry)
            .collect()
    })
}

/// Upstream cannot lower a `memref.expand_shape` that makes several dynamic extents of one.
pub fn expand<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Value<'a> {
    let [extents] = mixed(op, 1, ["static_output_shape"]);
    let view = converter.reshape_buffer(converter.convert(op.operand(0)), &extents);
    converter.cast_shape(view, buffer_type(op.result(0).ty()))
}

/// The slice of `extract_slice` or `insert_slice`, and which of its dimensions `part` has. The
/// others have size 1.
fn slice<'a>(op: Op<'a>, first: usize, part: Type) -> (Vec<Range<'a>>, Vec<usize>) {
    let [offsets, sizes, strides] =
        mixed(op, first, ["static_offsets", "static_sizes", "static_strides"]);
    let range =
        |axis: usize| Range { offset: offsets[axis], size: sizes[axis], stride: strides[axis] };
    let declared = op.attribute("static_sizes").and_then(Attr::as_integers).unwrap_or_default();
    let mut own = part.shape().unwrap_or_default().into_iter().peekable();
    let is_kept =
        |&axis: &usize| own.next_if(|own| declared[axis] != 1 || *own == Some(1)).is_some();
    ((0..sizes.len()).map(range).collect(), (0..sizes.len()).filter(is_kept).collect())
}

/// Where the element of a part at `indices` lies in the whole.
fn locate<'a>(
    ranges: &[Range<'a>],
    kept: &[usize],
    indices: &[Index<'a>],
    builder: &Builder<'a>,
) -> Vec<Index<'a>> {
    let mut place: Vec<_> = ranges.iter().map(|range| range.offset).collect();
    for (&axis, &index) in kept.iter().zip(indices) {
        place[axis] = ranges[axis].at(index, builder);
    }
    place
}

fn loop_indices<'a>(rank: usize, body: &Builder<'a>) -> Vec<Index<'a>> {
    (0..rank).map(|axis| body.loop_index(axis).into()).collect()
}

/// Runs `body` in a loop for each of `extents`, inside the loops whose indices are `outer`.
fn for_each_index<'a>(
    builder: &Builder<'a>,
    extents: &[Index<'a>],
    outer: &[Index<'a>],
    body: &dyn Fn(&Builder<'a>, &[Index<'a>]),
) {
    let Some((&extent, rest)) = extents.split_first() else { return body(builder, outer) };
    builder.for_loop([0.into(), extent, 1.into()], |builder, index| {
        for_each_index(builder, rest, &[outer, &[index]].concat(), body);
    });
}

impl<'a> Bufferizer<'a, '_> {
    pub fn extract_slice(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let (source, r#type) = (converter.convert(op.operand(0)), buffer_type(op.result(0).ty()));
        let (ranges, kept) = slice(op, 1, r#type);
        self.check_inside(op, &ranges, source, converter)?;
        let sizes: Vec<_> = kept.iter().map(|&axis| ranges[axis].size).collect();
        let part = converter.allocate(r#type.element(), &sizes);
        converter.generic(&[], &[part], |body, _| {
            vec![body.read(source, &locate(&ranges, &kept, &loop_indices(kept.len(), body), body))]
        });
        Ok(converter.cast_shape(part, r#type))
    }

    pub fn insert_slice(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let (part, whole) = (converter.convert(op.operand(0)), self.writable(op, 1, converter));
        let (ranges, kept) = slice(op, 2, part.ty());
        self.write_part(op, part, whole, (&ranges, &kept), converter)?;
        Ok(whole)
    }

    pub fn insert(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let whole = self.writable(op, 1, converter);
        let indices: Vec<_> = op.operands()[2..].iter().map(|&index| Index::from(index)).collect();
        let ranges: Vec<_> = indices.iter().map(|&index| Range::dense(index, 1.into())).collect();
        self.check_inside(op, &ranges, whole, converter)?;
        converter.write(to_storage(converter, op.operand(0)), whole, &indices);
        Ok(whole)
    }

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
            self.write_part(
                op,
                part,
                whole,
                (&ranges, &Vec::from_iter(0..sizes.len())),
                converter,
            )?;
            ranges[axis].offset = converter.add(ranges[axis].offset, length);
        }
        Ok(converter.cast_shape(whole, buffer_type(op.result(0).ty())))
    }

    pub fn pad(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let (part, border) = (converter.convert(op.operand(0)), op.body().ok_or("has no body")?);
        let ([low, high], own) =
            (mixed(op, 1, ["static_low", "static_high"]), self.extents.of(part));
        let axes: Vec<_> = (0..own.len()).collect();
        let size = |&axis: &usize| converter.add(converter.add(low[axis], own[axis]), high[axis]);
        let whole =
            self.allocate_result(op, &axes.iter().map(size).collect::<Vec<_>>(), converter)?;
        converter.generic(&[], &[whole], |body, _| {
            let indices: Vec<_> = axes.iter().map(|&axis| body.loop_index(axis)).collect();
            vec![to_storage(body, body.inline(border, &indices)[0])]
        });
        let ranges: Vec<_> = axes.iter().map(|&axis| Range::dense(low[axis], own[axis])).collect();
        self.write_part(op, part, whole, (&ranges, &axes), converter)?;
        Ok(converter.cast_shape(whole, buffer_type(op.result(0).ty())))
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

    fn write_part(
        &self,
        op: Op<'a>,
        part: Value<'a>,
        whole: Value<'a>,
        (ranges, kept): (&[Range<'a>], &[usize]),
        builder: &Builder<'a>,
    ) -> Result {
        let (program, own) = (Program::new(), self.extents.of(part));
        let code = ShapeCode::new(&program, builder);
        for (&axis, &own) in kept.iter().zip(&own).filter(|&(&axis, &own)| ranges[axis].size != own)
        {
            let [own, size] = [own, ranges[axis].size].map(|extent| code.input(extent));
            code.checks.require(own.eq(size), "puts extent {} in a slice of {}", &[own, size]);
        }
        code.assert_all(op, self.rewriter)?;
        self.check_inside(op, ranges, whole, builder)?;
        for_each_index(builder, &own, &[], &|body, indices| {
            body.write(body.read(part, indices), whole, &locate(ranges, kept, indices, body));
        });
        Ok(())
    }

    fn check_inside(
        &self,
        op: Op<'a>,
        ranges: &[Range<'a>],
        whole: Value<'a>,
        builder: &Builder<'a>,
    ) -> Result {
        let program = Program::new();
        let code = ShapeCode::new(&program, builder);
        for (range, extent) in ranges.iter().zip(self.extents.of(whole)) {
            let [offset, size, stride, extent] =
                [range.offset, range.size, range.stride, extent].map(|index| code.input(index));
            // Dividing, since a product could overflow.
            let room = stride.lt(0).select(offset, extent - 1 - offset);
            let ends_inside =
                stride.eq(0) | (size - 1).ule(room.div_unsigned(stride.abs().max_unsigned(1)));
            code.checks.require(
                size.eq(0) | size.gt(0) & offset.ult(extent) & ends_inside,
                "takes {} elements from {} in steps of {}, out of {}",
                &[size, offset, stride, extent],
            );
        }
        code.assert_all(op, self.rewriter)
    }
}
