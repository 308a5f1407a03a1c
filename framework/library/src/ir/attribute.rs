//! Attributes.

use super::bridge::*;
use super::{Context, Signedness, Type, bytes, scope, slice, string_ref};
use melior::ir::AttributeLike;
use mlir_sys::*;

handle! {
    /// Any attribute.
    Attr(MlirAttribute), mlirAttributePrint
}

impl<'a> From<melior::ir::Attribute<'a>> for Attr<'a> {
    fn from(attribute: melior::ir::Attribute<'a>) -> Self {
        Self::wrap(attribute.to_raw())
    }
}

impl<'a> From<Attr<'a>> for melior::ir::Attribute<'a> {
    fn from(attribute: Attr<'a>) -> Self {
        ffi!(Self::from_raw(attribute.0))
    }
}

impl<'a> From<Type<'a>> for Attr<'a> {
    fn from(r#type: Type<'a>) -> Self {
        Self::wrap(ffi!(mlirTypeAttrGet(r#type.to_raw())))
    }
}

impl<'a> Context<'a> {
    /// Parses an attribute. Panics if the text is not one.
    pub fn parse_attr(self, text: &str) -> Attr<'a> {
        scope::parse_once(self, text, || {
            let parsed = ffi!(mlirAttributeParseGet(self.to_raw(), string_ref(text)));
            Attr::wrap_nullable(parsed).unwrap_or_else(|| panic!("cannot parse `{text}`"))
        })
    }

    /// `unit`.
    pub fn unit_attr(self) -> Attr<'a> {
        Attr::wrap(ffi!(mlirUnitAttrGet(self.to_raw())))
    }

    /// `true` or `false`.
    pub fn bool_attr(self, value: bool) -> Attr<'a> {
        Attr::wrap(ffi!(mlirBoolAttrGet(self.to_raw(), value.into())))
    }

    /// A string.
    pub fn string_attr(self, text: &str) -> Attr<'a> {
        Attr::wrap(ffi!(mlirStringAttrGet(self.to_raw(), string_ref(text))))
    }

    /// `@name`.
    pub fn symbol_attr(self, name: &str) -> Attr<'a> {
        Attr::wrap(ffi!(mlirFlatSymbolRefAttrGet(self.to_raw(), string_ref(name))))
    }

    /// `[a, b]`.
    pub fn array_attr(self, items: &[Attr<'a>]) -> Attr<'a> {
        Attr::wrap(ffi!(mlirArrayAttrGet(
            self.to_raw(),
            items.len() as isize,
            items.as_ptr().cast()
        )))
    }

    /// `array<i64: …>`.
    pub fn integers_attr(self, values: &[i64]) -> Attr<'a> {
        Attr::wrap(ffi!(mlirDenseI64ArrayGet(
            self.to_raw(),
            values.len() as isize,
            values.as_ptr()
        )))
    }

    /// `array<i32: …>`, as `operandSegmentSizes` takes it.
    pub fn segment_sizes_attr(self, sizes: &[usize]) -> Attr<'a> {
        let sizes: Vec<_> = sizes.iter().map(|&size| size as i32).collect();
        Attr::wrap(ffi!(mlirDenseI32ArrayGet(self.to_raw(), sizes.len() as isize, sizes.as_ptr())))
    }

    /// `{name = value}`.
    pub fn dictionary_attr(self, entries: &[(&str, Attr<'a>)]) -> Attr<'a> {
        let entries: Vec<_> = entries.iter().map(|&(name, value)| value.named(name)).collect();
        Attr::wrap(ffi!(mlirDictionaryAttrGet(
            self.to_raw(),
            entries.len() as isize,
            entries.as_ptr()
        )))
    }

    /// An affine map from `rank` dimensions, each result being one of them or else the constant 0.
    pub fn projection_attr(self, rank: usize, results: &[Option<usize>]) -> Attr<'a> {
        let expression = |result: &Option<usize>| match *result {
            Some(axis) => ffi!(mlirAffineDimExprGet(
                self.to_raw(),
                super::checked_index(axis, rank, "dimension")
            )),
            None => ffi!(mlirAffineConstantExprGet(self.to_raw(), 0)),
        };
        let mut results: Vec<_> = results.iter().map(expression).collect();
        let map = ffi!(mlirAffineMapGet(
            self.to_raw(),
            rank as isize,
            0,
            results.len() as isize,
            results.as_mut_ptr()
        ));
        Attr::wrap(ffi!(mlirAffineMapAttrGet(map)))
    }
}

impl<'a> Type<'a> {
    /// An integer of this integer or index type, truncated to its width.
    pub fn integer_attr(self, value: i64) -> Attr<'a> {
        assert!(self.as_integer().is_some() || self.is_index(), "{self} is not an integer type");
        let unused = 64u32.saturating_sub(self.bits().unwrap_or(64)).min(63);
        let is_unsigned = matches!(self.as_integer(), Some((_, Signedness::Unsigned)));
        let value = if is_unsigned {
            ((value << unused) as u64 >> unused) as i64
        } else {
            value << unused >> unused
        };
        Attr::wrap(ffi!(mlirIntegerAttrGet(self.to_raw(), value)))
    }

    /// A number of this floating-point type, rounded to nearest.
    pub fn float_attr(self, value: f64) -> Attr<'a> {
        assert!(ffi!(mlirTypeIsAFloat(self.to_raw())), "{self} is not a floating-point type");
        Attr::wrap(ffi!(mlirFloatAttrDoubleGet(self.context().to_raw(), self.to_raw(), value)))
    }
}

impl<'a> Attr<'a> {
    /// The context that owns it.
    pub fn context(self) -> Context<'a> {
        Context::wrap(ffi!(mlirAttributeGetContext(self.0)))
    }

    /// The type of an attribute that has one, such as a number or dense elements.
    pub fn value_type(self) -> Option<Type<'a>> {
        let r#type = Type::wrap(ffi!(mlirAttributeGetType(self.0)));
        (!ffi!(mlirTypeIsANone(r#type.to_raw()))).then_some(r#type)
    }

    /// The value of `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        ffi!(mlirAttributeIsABool(self.0)).then(|| ffi!(mlirBoolAttrGetValue(self.0)))
    }

    /// The value of an integer of at most 64 bits, sign-extended unless its type is unsigned.
    pub fn as_integer(self) -> Option<i64> {
        let r#type = self
            .value_type()
            .filter(|r#type| ffi!(mlirAttributeIsAInteger(self.0)) && r#type.bits() <= Some(64))?;
        Some(match r#type.as_integer() {
            Some((_, Signedness::Unsigned)) => ffi!(mlirIntegerAttrGetValueUInt(self.0)) as i64,
            Some((_, Signedness::Signed)) => ffi!(mlirIntegerAttrGetValueSInt(self.0)),
            _ => ffi!(mlirIntegerAttrGetValueInt(self.0)),
        })
    }

    /// The value of a floating-point number.
    pub fn as_float(self) -> Option<f64> {
        ffi!(mlirAttributeIsAFloat(self.0)).then(|| ffi!(mlirFloatAttrGetValueDouble(self.0)))
    }

    /// The text of a string, if it is UTF-8.
    pub fn as_str(self) -> Option<&'a str> {
        str::from_utf8(
            ffi!(mlirAttributeIsAString(self.0))
                .then(|| ffi!(bytes(mlirStringAttrGetValue(self.0))))?,
        )
        .ok()
    }

    /// The name in `@name`, if it is UTF-8.
    pub fn as_symbol(self) -> Option<&'a str> {
        let is_symbol = ffi!(mlirAttributeIsAFlatSymbolRef(self.0));
        str::from_utf8(is_symbol.then(|| ffi!(bytes(mlirFlatSymbolRefAttrGetValue(self.0))))?).ok()
    }

    /// The type that a type attribute holds.
    pub fn as_type(self) -> Option<Type<'a>> {
        ffi!(mlirAttributeIsAType(self.0)).then(|| Type::wrap(ffi!(mlirTypeAttrGetValue(self.0))))
    }

    /// The items of `[a, b]`.
    pub fn as_array(self) -> Option<Vec<Self>> {
        let count = ffi!(mlirAttributeIsAArray(self.0))
            .then(|| ffi!(mlirArrayAttrGetNumElements(self.0)))?;
        Some(
            (0..count)
                .map(|index| Self::wrap(ffi!(mlirArrayAttrGetElement(self.0, index))))
                .collect(),
        )
    }

    /// The values of `array<i64: …>`.
    pub fn as_integers(self) -> Option<&'a [i64]> {
        let count = ffi!(mlirAttributeIsADenseI64Array(self.0))
            .then(|| ffi!(mlirDenseArrayGetNumElements(self.0)))?;
        Some(ffi!(slice(ferrolectDenseArrayData(self.0), count as usize)))
    }

    /// The values of `array<i32: …>`, as `operandSegmentSizes` holds them.
    pub fn as_segment_sizes(self) -> Option<Vec<usize>> {
        let count = ffi!(mlirAttributeIsADenseI32Array(self.0))
            .then(|| ffi!(mlirDenseArrayGetNumElements(self.0)))?;
        (0..count)
            .map(|index| ffi!(mlirDenseI32ArrayGetElement(self.0, index)).try_into().ok())
            .collect()
    }

    /// The entries of a dictionary.
    pub fn as_dictionary(self) -> Option<Vec<(&'a str, Self)>> {
        let count = ffi!(mlirAttributeIsADictionary(self.0))
            .then(|| ffi!(mlirDictionaryAttrGetNumElements(self.0)))?;
        (0..count)
            .map(|index| Self::from_named(ffi!(mlirDictionaryAttrGetElement(self.0, index))))
            .collect()
    }

    /// One entry of a dictionary.
    pub fn get(self, name: &str) -> Option<Self> {
        let is_dictionary = ffi!(mlirAttributeIsADictionary(self.0));
        Self::wrap_nullable(
            is_dictionary
                .then(|| ffi!(mlirDictionaryAttrGetElementByName(self.0, string_ref(name))))?,
        )
    }

    /// The inverse of [`Context::projection_attr`]: the rank, and each result's dimension.
    pub fn as_projection(self) -> Option<(usize, Vec<Option<usize>>)> {
        let map = ffi!(mlirAttributeIsAAffineMap(self.0))
            .then(|| ffi!(mlirAffineMapAttrGetValue(self.0)))?;
        let results = (0..ffi!(mlirAffineMapGetNumResults(map))).map(|index| {
            let result = ffi!(mlirAffineMapGetResult(map, index));
            if ffi!(mlirAffineExprIsADim(result)) {
                return Some(Some(ffi!(mlirAffineDimExprGetPosition(result)) as usize));
            }
            ffi!(mlirAffineExprIsAConstant(result) && mlirAffineConstantExprGetValue(result) == 0)
                .then_some(None)
        });
        Some((ffi!(mlirAffineMapGetNumDims(map)) as usize, results.collect::<Option<_>>()?))
    }

    /// The attributes and types that lie directly inside it, or inside the type that it holds.
    pub(crate) fn parts(self) -> Vec<Self> {
        Self::wrap(ffi!(ferrolectParts(self.0))).as_array().unwrap_or_default()
    }

    pub(super) fn named(self, name: &str) -> MlirNamedAttribute {
        MlirNamedAttribute {
            name: ffi!(mlirIdentifierGet(self.context().to_raw(), string_ref(name))),
            attribute: self.0,
        }
    }

    pub(super) fn from_named(named: MlirNamedAttribute) -> Option<(&'a str, Self)> {
        Some((
            str::from_utf8(ffi!(bytes(mlirIdentifierStr(named.name)))).ok()?,
            Self::wrap(named.attribute),
        ))
    }
}
