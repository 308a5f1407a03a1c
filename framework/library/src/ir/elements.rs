//! Dense elements, read and written as bit patterns so that no value is ever converted.

use super::bridge::*;
use super::{Attr, Type, slice};
use mlir_sys::*;

/// A `dense<…>` attribute of integers or floats at most 64 bits wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Elements<'a>(Attr<'a>);

fn width(number: Type) -> u32 {
    let bits = number.bits().filter(|&bits| bits <= 64);
    bits.unwrap_or_else(|| panic!("{number} is not a number of at most 64 bits"))
}

/// Bytes per stored element; `None` for `i1`, which MLIR packs into bits.
fn stride(element: Type) -> Option<usize> {
    let bits = width(element);
    (bits > 1).then_some(bits.div_ceil(8) as usize)
}

impl<'a> Attr<'a> {
    /// This attribute as dense elements.
    pub fn as_elements(self) -> Option<Elements<'a>> {
        let element = self.value_type()?.element();
        let fits = element.bits().is_some_and(|bits| (1..=64).contains(&bits));
        (fits && ffi!(mlirAttributeIsADenseElements(self.to_raw()))).then_some(Elements(self))
    }

    /// The bit pattern of a number, or of the one value in splat elements.
    pub fn as_bits(self) -> Option<u64> {
        if let Some(elements) = self.as_elements() {
            return elements.splat();
        }
        let mut bits = 0;
        ffi!(ferrolectNumberBits(self.to_raw(), &mut bits)).then_some(bits)
    }
}

impl<'a> Type<'a> {
    /// The number of this type with the given bit pattern; a splat of it for a tensor or vector.
    pub fn attr_from_bits(self, bits: u64) -> Attr<'a> {
        if self.rank().is_some() {
            return Elements::new(self, &[bits]).into();
        }
        Attr::wrap(ffi!(ferrolectNumber(self.to_raw(), width(self), bits)))
    }
}

impl<'a> Elements<'a> {
    /// Elements of a static tensor or vector type: one value for a splat, or all in row-major order.
    pub fn new(r#type: Type<'a>, values: &[u64]) -> Self {
        assert!(r#type.static_shape().is_some(), "{type} has no static shape");
        let count = r#type.element_count();
        assert!(
            values.len() == 1 || count == Some(values.len() as i64),
            "{} values for {type}",
            values.len()
        );
        let values = if count == Some(0) { &[] } else { values };
        let bytes: Vec<u8> = match (stride(r#type.element()), values) {
            (Some(stride), _) => {
                let mask = u64::MAX >> (64 - r#type.element().bits().unwrap_or(64));
                values
                    .iter()
                    .flat_map(|value| (value & mask).to_le_bytes().into_iter().take(stride))
                    .collect()
            }
            (None, [first, rest @ ..]) if rest.iter().all(|value| value & 1 == first & 1) => {
                vec![0xff * (first & 1) as u8]
            }
            (None, _) => values
                .chunks(8)
                .map(|byte| byte.iter().rev().fold(0, |packed, bit| packed << 1 | (bit & 1) as u8))
                .collect(),
        };
        Self(Attr::wrap(ffi!(mlirDenseElementsAttrRawBufferGet(
            r#type.to_raw(),
            bytes.len(),
            bytes.as_ptr().cast()
        ))))
    }

    /// Its tensor or vector type.
    pub fn ty(self) -> Type<'a> {
        self.0.value_type().expect("elements have a type")
    }

    /// The one value of a splat.
    pub fn splat(self) -> Option<u64> {
        let is_splat = ffi!(mlirDenseElementsAttrIsSplat(self.0.to_raw()))
            && self.ty().element_count() != Some(0);
        is_splat.then(|| self.stored()[0])
    }

    /// The values as they are stored: one for a splat, else all in row-major order.
    pub fn stored(self) -> Vec<u64> {
        let count = match self.ty().element_count() {
            Some(0) => 0,
            Some(count) if !ffi!(mlirDenseElementsAttrIsSplat(self.0.to_raw())) => count as usize,
            _ => 1,
        };
        let data = ffi!(mlirDenseElementsAttrGetRawData(self.0.to_raw())).cast::<u8>();
        let Some(stride) = stride(self.ty().element()) else {
            let bytes = ffi!(slice(data, count.div_ceil(8)));
            return (0..count)
                .map(|index| u64::from(bytes[index / 8] >> (index % 8) & 1))
                .collect();
        };
        let elements = ffi!(slice(data, count * stride)).chunks(stride);
        elements
            .map(|bytes| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
            .collect()
    }

    /// The same bit patterns as another type with as many elements.
    pub fn with_type(self, r#type: Type<'a>) -> Self {
        if r#type == self.ty() { self } else { Self::new(r#type, &self.stored()) }
    }
}

impl<'a> From<Elements<'a>> for Attr<'a> {
    fn from(elements: Elements<'a>) -> Self {
        elements.0
    }
}
