//! Types.

use super::bridge::*;
use super::{Context, slice};
use melior::ir::TypeLike;
use mlir_sys::*;

handle! {
    /// Any type.
    Type(MlirType), mlirTypePrint
}

/// The size of one dimension; `None` when it is dynamic.
pub type Extent = Option<i64>;

/// How an integer type reads its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: each op decides.
    Signless,
    /// `si32`.
    Signed,
    /// `ui32`.
    Unsigned,
}

/// The floating-point types in common use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FloatKind {
    F16,
    Bf16,
    F32,
    F64,
}

const DYNAMIC: i64 = i64::MIN;

fn raw_extents(shape: &[Extent]) -> Vec<i64> {
    assert!(shape.iter().flatten().all(|&extent| extent >= 0), "a negative extent in {shape:?}");
    shape.iter().map(|extent| extent.unwrap_or(DYNAMIC)).collect()
}

impl<'a> From<melior::ir::Type<'a>> for Type<'a> {
    fn from(r#type: melior::ir::Type<'a>) -> Self {
        Self::wrap(r#type.to_raw())
    }
}

impl<'a> From<Type<'a>> for melior::ir::Type<'a> {
    fn from(r#type: Type<'a>) -> Self {
        ffi!(Self::from_raw(r#type.0))
    }
}

impl<'a> Context<'a> {
    /// Parses a type. Panics if the text is not one.
    pub fn parse_type(self, text: &str) -> Type<'a> {
        self.parse_attr(text).as_type().unwrap_or_else(|| panic!("`{text}` is not a type"))
    }

    /// A signless integer type.
    pub fn integer(self, bits: u32) -> Type<'a> {
        Type::wrap(ffi!(mlirIntegerTypeGet(self.to_raw(), bits)))
    }

    /// An unsigned integer type.
    pub fn unsigned(self, bits: u32) -> Type<'a> {
        Type::wrap(ffi!(mlirIntegerTypeUnsignedGet(self.to_raw(), bits)))
    }

    /// `index`.
    pub fn index(self) -> Type<'a> {
        Type::wrap(ffi!(mlirIndexTypeGet(self.to_raw())))
    }

    /// A floating-point type.
    pub fn float(self, kind: FloatKind) -> Type<'a> {
        let get = match kind {
            FloatKind::F16 => mlirF16TypeGet,
            FloatKind::Bf16 => mlirBF16TypeGet,
            FloatKind::F32 => mlirF32TypeGet,
            FloatKind::F64 => mlirF64TypeGet,
        };
        Type::wrap(ffi!(get(self.to_raw())))
    }

    /// `f32`.
    pub fn f32(self) -> Type<'a> {
        self.float(FloatKind::F32)
    }

    /// `f64`.
    pub fn f64(self) -> Type<'a> {
        self.float(FloatKind::F64)
    }

    /// A function type.
    pub fn function(self, inputs: &[Type<'a>], results: &[Type<'a>]) -> Type<'a> {
        let (count, result_count) = (inputs.len() as isize, results.len() as isize);
        Type::wrap(ffi!(mlirFunctionTypeGet(
            self.to_raw(),
            count,
            inputs.as_ptr().cast(),
            result_count,
            results.as_ptr().cast()
        )))
    }

    /// A tuple type.
    pub fn tuple(self, fields: &[Type<'a>]) -> Type<'a> {
        Type::wrap(ffi!(mlirTupleTypeGet(
            self.to_raw(),
            fields.len() as isize,
            fields.as_ptr().cast()
        )))
    }
}

impl<'a> Type<'a> {
    /// The context that owns it.
    pub fn context(self) -> Context<'a> {
        Context::wrap(ffi!(mlirTypeGetContext(self.0)))
    }

    /// The width and signedness of an integer type.
    pub fn as_integer(self) -> Option<(u32, Signedness)> {
        ffi!(mlirTypeIsAInteger(self.0)).then(|| {
            let signedness = if ffi!(mlirIntegerTypeIsSignless(self.0)) {
                Signedness::Signless
            } else if ffi!(mlirIntegerTypeIsUnsigned(self.0)) {
                Signedness::Unsigned
            } else {
                Signedness::Signed
            };
            (ffi!(mlirIntegerTypeGetWidth(self.0)), signedness)
        })
    }

    /// Which common floating-point type it is.
    pub fn as_float(self) -> Option<FloatKind> {
        let kinds: [(unsafe extern "C" fn(MlirType) -> bool, _); 4] = [
            (mlirTypeIsAF32, FloatKind::F32),
            (mlirTypeIsAF64, FloatKind::F64),
            (mlirTypeIsAF16, FloatKind::F16),
            (mlirTypeIsABF16, FloatKind::Bf16),
        ];
        kinds.into_iter().find_map(|(is, kind)| ffi!(is(self.0)).then_some(kind))
    }

    /// The width of an integer or floating-point type; 64 for `index`.
    pub fn bits(self) -> Option<u32> {
        let float = || ffi!(mlirTypeIsAFloat(self.0)).then(|| ffi!(mlirFloatTypeGetWidth(self.0)));
        self.as_integer().map(|(bits, _)| bits).or_else(float).or(self.is_index().then_some(64))
    }

    /// Whether it is `index`.
    pub fn is_index(self) -> bool {
        ffi!(mlirTypeIsAIndex(self.0))
    }

    /// Whether it is a tensor, ranked or not.
    pub fn is_tensor(self) -> bool {
        ffi!(mlirTypeIsATensor(self.0))
    }

    /// Whether it is a ranked memref.
    pub fn is_memref(self) -> bool {
        ffi!(mlirTypeIsAMemRef(self.0))
    }

    /// Whether it is a vector.
    pub fn is_vector(self) -> bool {
        ffi!(mlirTypeIsAVector(self.0))
    }

    /// The element type of a tensor, memref or vector; any other type is its own.
    pub fn element(self) -> Self {
        Self::wrap(ffi!(ferrolectElement(self.0)))
    }

    fn raw_shape(self) -> Option<&'a [i64]> {
        let mut extents = std::ptr::null();
        let rank = usize::try_from(ffi!(ferrolectShape(self.0, &mut extents))).ok()?;
        Some(ffi!(slice(extents, rank)))
    }

    /// The rank of a ranked tensor, memref or vector.
    pub fn rank(self) -> Option<usize> {
        self.raw_shape().map(<[i64]>::len)
    }

    /// The extents of a ranked tensor, memref or vector.
    pub fn shape(self) -> Option<Vec<Extent>> {
        let extents = self.raw_shape()?.iter();
        Some(extents.map(|&extent| (extent != DYNAMIC).then_some(extent)).collect())
    }

    /// Its extents, if all are static.
    pub fn static_shape(self) -> Option<Vec<i64>> {
        self.raw_shape().filter(|shape| !shape.contains(&DYNAMIC)).map(<[i64]>::to_vec)
    }

    /// The number of its elements, if that is static and does not overflow.
    pub fn element_count(self) -> Option<i64> {
        let shape = self.static_shape()?;
        if shape.contains(&0) { Some(0) } else { shape.into_iter().try_fold(1, i64::checked_mul) }
    }

    /// A ranked tensor of this element type.
    pub fn tensor(self, shape: &[Extent]) -> Self {
        let (extents, no_encoding) = (raw_extents(shape), ffi!(mlirAttributeGetNull()));
        Self::wrap(ffi!(mlirRankedTensorTypeGet(
            extents.len() as isize,
            extents.as_ptr(),
            self.0,
            no_encoding
        )))
    }

    /// An unranked tensor of this element type.
    pub fn unranked_tensor(self) -> Self {
        Self::wrap(ffi!(mlirUnrankedTensorTypeGet(self.0)))
    }

    /// A row-major memref of this element type.
    pub fn memref(self, shape: &[Extent]) -> Self {
        let (extents, default_space) = (raw_extents(shape), ffi!(mlirAttributeGetNull()));
        Self::wrap(ffi!(mlirMemRefTypeContiguousGet(
            self.0,
            extents.len() as isize,
            extents.as_ptr(),
            default_space
        )))
    }

    /// A one-dimensional vector of this element type.
    pub fn vector(self, lanes: usize) -> Self {
        assert!(lanes > 0, "a vector needs lanes");
        Self::wrap(ffi!(mlirVectorTypeGet(1, &(lanes as i64), self.0)))
    }

    /// The same kind of container holding `element`; `element` itself if this is no container.
    pub fn with_element(self, element: Self) -> Self {
        match self.shape() {
            Some(shape) if self.is_tensor() => element.tensor(&shape),
            Some(shape) if self.is_memref() => element.memref(&shape),
            Some(shape) => Self::wrap(ffi!(mlirVectorTypeGet(
                shape.len() as isize,
                raw_extents(&shape).as_ptr(),
                element.0
            ))),
            None if self.is_tensor() => element.unranked_tensor(),
            None => element,
        }
    }

    /// The inputs and results of a function type.
    pub fn as_function(self) -> Option<(Vec<Self>, Vec<Self>)> {
        ffi!(mlirTypeIsAFunction(self.0)).then(|| {
            (
                self.parts(mlirFunctionTypeGetNumInputs, mlirFunctionTypeGetInput),
                self.parts(mlirFunctionTypeGetNumResults, mlirFunctionTypeGetResult),
            )
        })
    }

    /// The fields of a tuple type.
    pub fn as_tuple(self) -> Option<Vec<Self>> {
        ffi!(mlirTypeIsATuple(self.0))
            .then(|| self.parts(mlirTupleTypeGetNumTypes, mlirTupleTypeGetType))
    }

    fn parts(
        self,
        count: unsafe extern "C" fn(MlirType) -> isize,
        get: unsafe extern "C" fn(MlirType, isize) -> MlirType,
    ) -> Vec<Self> {
        (0..ffi!(count(self.0))).map(|index| Self::wrap(ffi!(get(self.0, index)))).collect()
    }
}
