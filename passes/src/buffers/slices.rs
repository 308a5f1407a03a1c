//! The `tensor` ops that read or write a slice or an element. Each checks its bounds.

use super::bufferize::{Bufferizer, buffer_type};
use super::{Part, to_storage};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, IndexOps};
use crate::extents::Extents;
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// The elements `offset + i * stride` of one dimension, for `i` below `size`.
#[derive(Clone, Copy)]
pub struct Range<'a> {
    pub offset: Index<'a>,
    pub size: Index<'a>,
    stride: Index<'a>,
}

impl<'a> Range<'a> {
    pub fn dense(offset: Index<'a>, size: Index<'a>) -> Self {
        Self { offset, size, stride: Index::Static(1) }
    }

    fn at(self, index: Index<'a>, builder: &Builder<'a>) -> Index<'a> {
        builder.add(self.offset, builder.multiply(index, self.stride))
    }
}

/// Upstream cannot lower a `memref.expand_shape` that makes several dynamic extents of one.
pub fn expand<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Value<'a> {
    let [extents] = Index::lists(op, 1, ["static_output_shape"]);
    let view = converter.reshape_buffer(converter.convert(op.operand(0)), &extents);
    converter.cast_shape(view, buffer_type(op.result(0).ty()))
}

/// The slice of `extract_slice` or `insert_slice`, and which of its dimensions `part` has. The
/// others have size 1.
fn slice<'a>(op: Op<'a>, first: usize, part: Type) -> (Vec<Range<'a>>, Vec<usize>) {
    let [offsets, sizes, strides] =
        Index::lists(op, first, ["static_offsets", "static_sizes", "static_strides"]);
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

/// Turns each `tensor.extract_slice` into a generic, which fusion can inline into its readers.
pub fn slices_to_generics<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    let extents = Extents::new(rewriter);
    for op in module.descendants().into_iter().filter(|op| op.name() == "tensor.extract_slice") {
        let (source, r#type, builder) = (op.operand(0), op.result(0).ty(), rewriter.before(op));
        let (ranges, kept) = slice(op, 1, r#type);
        op.blame(check_inside(op, &ranges, &extents.of(source), &builder, rewriter))?;
        let sizes: Vec<_> = kept.iter().map(|&axis| ranges[axis].size).collect();
        let part = builder.generic(&[], &[builder.empty(r#type.element(), &sizes)], |body, _| {
            let indices: Vec<_> =
                (0..kept.len()).map(|axis| body.loop_index(axis).into()).collect();
            vec![body.read(source, &locate(&ranges, &kept, &indices, body))]
        });
        rewriter.replace(op, &[builder.cast_shape(part.result(0), r#type)]);
    }
    Ok(())
}

impl<'a> Bufferizer<'a, '_> {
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
        check_inside(op, &ranges, &self.extents.of(whole), converter, self.rewriter)?;
        converter.write(to_storage(converter, op.operand(0)), whole, &indices);
        Ok(whole)
    }

    /// Returns the copy, if it is a generic.
    pub fn write_part(
        &self,
        op: Op<'a>,
        part: Value<'a>,
        whole: Value<'a>,
        (ranges, kept): (&[Range<'a>], &[usize]),
        builder: &Builder<'a>,
    ) -> Result<Option<Op<'a>>> {
        let (program, own) = (Program::new(), self.extents.of(part));
        let code = ShapeCode::new(&program, builder);
        for (&axis, &own) in kept.iter().zip(&own).filter(|&(&axis, &own)| ranges[axis].size != own)
        {
            let [own, size] = [own, ranges[axis].size].map(|extent| code.input(extent));
            code.checks.require(own.eq(size), "puts extent {} in a slice of {}", &[own, size]);
        }
        code.assert_all(op, self.rewriter)?;
        check_inside(op, ranges, &self.extents.of(whole), builder, self.rewriter)?;
        if ranges.iter().any(|range| range.stride != Index::Static(1)) || ranges.is_empty() {
            for_each_index(builder, &own, &[], &|body, indices| {
                body.write(body.read(part, indices), whole, &locate(ranges, kept, indices, body));
            });
            return Ok(None);
        }
        let offsets: Vec<_> = ranges.iter().map(|range| range.offset).collect();
        let mut sizes = vec![Index::Static(1); ranges.len()];
        kept.iter().zip(own).for_each(|(&axis, own)| sizes[axis] = own);
        let source = (part, kept.iter().copied().map(Some).collect());
        let place = Part::build(whole, &offsets, &sizes, builder);
        Ok(place.map(|place| builder.generic(&[source], &[place], |_, own| own.to_vec())))
    }
}

fn check_inside<'a>(
    op: Op<'a>,
    ranges: &[Range<'a>],
    extents: &[Index<'a>],
    builder: &Builder<'a>,
    rewriter: &Rewriter<'a>,
) -> Result {
    let program = Program::new();
    let code = ShapeCode::new(&program, builder);
    for (range, &extent) in ranges.iter().zip(extents) {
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
    code.assert_all(op, rewriter)
}
