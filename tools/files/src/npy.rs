//! NumPy's `.npy` format. `npyz` handles the header; the data moves as raw bytes.

use std::io::{self, Write};

use ferrolect_runtime::{ElementType, Tensor, TensorType, TensorView};
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use crate::error::Cause;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's type strings, without the byte order. It has no bf16, which `ml_dtypes` saves as two
/// opaque bytes.
const TYPE_CODES: [(ElementType, &str); 13] = [
    (ElementType::I1, "b1"),
    (ElementType::I8, "i1"),
    (ElementType::I16, "i2"),
    (ElementType::I32, "i4"),
    (ElementType::I64, "i8"),
    (ElementType::U8, "u1"),
    (ElementType::U16, "u2"),
    (ElementType::U32, "u4"),
    (ElementType::U64, "u8"),
    (ElementType::F16, "f2"),
    (ElementType::BF16, "V2"),
    (ElementType::F32, "f4"),
    (ElementType::F64, "f8"),
];

pub(crate) fn decode(contents: &[u8]) -> Result<Tensor, Cause> {
    screen_header(contents)?;
    let mut data = contents;
    let header = NpyHeader::from_reader(&mut data).map_err(Cause::MalformedHeader)?;
    let (element_type, byte_order) = interpret(&header.dtype())?;
    let shape: Vec<_> = header.shape().iter().map(|&extent| extent as usize).collect();

    // Checked before allocating, since a damaged header can claim any size.
    let length = shape.iter().fold(element_type.size(), |n, &extent| n.saturating_mul(extent));
    let data = data.get(..length).ok_or_else(|| Cause::MissingData {
        tensor_type: TensorType::with_shape(element_type, &shape),
        present: data.len(),
    })?;

    let mut tensor = Tensor::zeros(element_type, &shape)?;
    let bytes = tensor.bytes_mut();
    match header.order() {
        Order::C => bytes.copy_from_slice(data),
        Order::Fortran => copy_to_row_major(data, bytes, &shape, element_type.size()),
    }
    if byte_order != Endianness::of_machine() && byte_order != Endianness::Irrelevant {
        bytes.chunks_exact_mut(element_type.size()).for_each(<[u8]>::reverse);
    }
    if element_type == ElementType::I1 {
        // NumPy takes any other byte than 0 as true; compiled code relies on 1.
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    Ok(tensor)
}

pub(crate) fn encode(tensor: TensorView<'_>, output: &mut dyn Write) -> io::Result<()> {
    let element_type = tensor.element_type();
    let (_, code) = TYPE_CODES.iter().find(|(t, _)| *t == element_type).expect("all are listed");
    let byte_order =
        if element_type.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let type_string = format!("{}{code}", byte_order.to_str()).parse().expect("a valid dtype");
    let shape: Vec<_> = tensor.shape().iter().map(|&extent| extent as u64).collect();
    let header = WriteOptions::new_header_only().dtype(DType::Plain(type_string)).shape(&shape);
    header.writer(output).write_header_only()?.write_all(tensor.bytes())
}

/// `npyz` allocates whatever length a header claims, and parses nested brackets recursively.
fn screen_header(contents: &[u8]) -> Result<(), Cause> {
    let (length, rest) = match contents[MAGIC.len()..] {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => return Err(Cause::Truncated),
    };
    let header = rest.get(..length as usize).ok_or(Cause::Truncated)?;
    // A plain array has two: the dictionary and the shape.
    let brackets = header.iter().filter(|byte| b"{([".contains(byte)).count();
    (brackets <= 2).ok_or(Cause::NotPlain)
}

fn interpret(dtype: &DType) -> Result<(ElementType, Endianness), Cause> {
    let DType::Plain(type_string) = dtype else { return Err(Cause::NotPlain) };
    let code = format!("{}{}", type_string.type_char().to_str(), type_string.size_field());
    match TYPE_CODES.iter().find(|(_, known)| *known == code) {
        Some(&(element_type, _)) => Ok((element_type, type_string.endianness())),
        None => Err(Cause::Dtype(dtype.descr())),
    }
}

fn copy_to_row_major(column_major: &[u8], row_major: &mut [u8], shape: &[usize], size: usize) {
    for (position, element) in column_major.chunks_exact(size).enumerate() {
        // Peels indices off `position`, first axis first, which is the order Horner's rule wants.
        let (_, target) = shape.iter().fold((position, 0), |(rest, target), &extent| {
            (rest / extent, target * extent + rest % extent)
        });
        row_major[target * size..][..size].copy_from_slice(element);
    }
}
