//! ONNX's element types.

use ferrolect_dialects::Element;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::ScalarType;

const fn signed(scalar: ScalarType) -> Element {
    Element { scalar, unsigned: false }
}

const fn unsigned(scalar: ScalarType) -> Element {
    Element { scalar, unsigned: true }
}

pub const BOOL: Element = unsigned(ScalarType::I1);
pub const U8: Element = unsigned(ScalarType::I8);
pub const I32: Element = signed(ScalarType::I32);
pub const I64: Element = signed(ScalarType::I64);
pub const F16: Element = signed(ScalarType::F16);
pub const F32: Element = signed(ScalarType::F32);
pub const F64: Element = signed(ScalarType::F64);

/// By their numbers in `TensorProto.DataType`.
const TYPES: [(&str, Option<Element>); 29] = [
    ("undefined", None),
    ("float", Some(F32)),
    ("uint8", Some(U8)),
    ("int8", Some(signed(ScalarType::I8))),
    ("uint16", Some(unsigned(ScalarType::I16))),
    ("int16", Some(signed(ScalarType::I16))),
    ("int32", Some(I32)),
    ("int64", Some(I64)),
    ("string", None),
    ("bool", Some(BOOL)),
    ("float16", Some(F16)),
    ("double", Some(F64)),
    ("uint32", Some(unsigned(ScalarType::I32))),
    ("uint64", Some(unsigned(ScalarType::I64))),
    ("complex64", None),
    ("complex128", None),
    ("bfloat16", Some(signed(ScalarType::BF16))),
    ("float8e4m3fn", None),
    ("float8e4m3fnuz", None),
    ("float8e5m2", None),
    ("float8e5m2fnuz", None),
    ("uint4", None),
    ("int4", None),
    ("float4e2m1", None),
    ("float8e8m0", None),
    ("uint2", None),
    ("int2", None),
    ("float6e2m3", None),
    ("float6e3m2", None),
];

/// The type with this number, or else what to call it.
pub fn lookup(number: i64) -> std::result::Result<Element, String> {
    match usize::try_from(number).ok().and_then(|number| TYPES.get(number)) {
        Some(&(name, element)) => element.ok_or_else(|| format!("element type {name}")),
        None => Err(format!("element type number {number}")),
    }
}

/// The type with this number.
pub fn from_number(number: impl Into<i64>) -> Result<Element> {
    lookup(number.into()).map_err(|name| format!("{name} is not supported").into())
}

/// What ONNX calls it.
pub fn name(element: Element) -> &'static str {
    TYPES.iter().find(|known| known.1 == Some(element)).unwrap_or(&TYPES[0]).0
}

pub fn to_type(element: Element, context: Context<'_>) -> Type<'_> {
    if element.unsigned && element != BOOL {
        context.unsigned(element.scalar.width())
    } else {
        element.signless(context)
    }
}

/// The bytes of one element in a file or in memory.
pub fn size(element: Element) -> usize {
    element.scalar.width().div_ceil(8) as usize
}

/// f32 for the 16-bit floats, in which a formula of several steps would lose too much.
pub fn widened(element: Element) -> Element {
    if element.is_float() && element != F64 { F32 } else { element }
}

/// The importer holds an element as an `i64`: an integer's value, or a float's bits.
pub fn from_bits(element: Element, bits: u64) -> i64 {
    if element.unsigned || element.is_float() {
        (bits & element.scalar.mask()) as i64
    } else {
        element.scalar.sign_extend(bits)
    }
}

/// The element nearest to `number`, held as by [`from_bits`].
pub fn encode(element: Element, number: f64) -> i64 {
    if element.is_float() {
        return element.scalar.encode(number) as i64;
    }
    let (least, greatest) = element.range();
    (number as i128).clamp(least, greatest) as i64
}

/// The inverse of [`encode`].
pub fn decode(element: Element, held: i64) -> f64 {
    match element {
        _ if element.is_float() => element.scalar.decode(held as u64),
        Element { unsigned: true, .. } => held as u64 as f64,
        _ => held as f64,
    }
}

/// Elements from their little-endian bytes, held as by [`from_bits`].
pub fn from_bytes(element: Element, bytes: &[u8]) -> Vec<i64> {
    let read = |bytes: &[u8]| {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        if element == BOOL { (bits != 0).into() } else { from_bits(element, bits) }
    };
    bytes.chunks_exact(size(element)).map(read).collect()
}
