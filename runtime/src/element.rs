//! The types of a tensor's elements.

use std::fmt;

/// The type of a tensor's elements. Displays as MLIR spells it, and is numbered as in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are named after the types")]
pub enum ElementType {
    /// A boolean, stored as a byte that is 0 or 1.
    I1 = 1,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

impl ElementType {
    pub(crate) const ALL: [Self; 13] = {
        use ElementType::*;
        [I1, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64]
    };

    /// The size of one element in bytes, which is also its alignment.
    pub const fn size(self) -> usize {
        match self {
            Self::I1 | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The Python expression for the matching NumPy dtype.
    pub(crate) const fn numpy_dtype(self) -> &'static str {
        match self {
            Self::I1 => "numpy.bool_",
            Self::I8 => "numpy.int8",
            Self::I16 => "numpy.int16",
            Self::I32 => "numpy.int32",
            Self::I64 => "numpy.int64",
            Self::U8 => "numpy.uint8",
            Self::U16 => "numpy.uint16",
            Self::U32 => "numpy.uint32",
            Self::U64 => "numpy.uint64",
            Self::F16 => "numpy.float16",
            Self::BF16 => "ml_dtypes.bfloat16",
            Self::F32 => "numpy.float32",
            Self::F64 => "numpy.float64",
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::I1 => "i1",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "ui8",
            Self::U16 => "ui16",
            Self::U32 => "ui32",
            Self::U64 => "ui64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// A Rust type with the layout of an [`ElementType`]. `i1` has none: it is accessed as bytes.
pub trait Element: bytemuck::Pod {
    /// The element type that `Self` represents.
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($rust:ty => $variant:ident),*) => {
        $(impl Element for $rust {
            const TYPE: ElementType = ElementType::$variant;
        })*
    };
}

elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64);
elements!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);
elements!(f32 => F32, f64 => F64);
#[cfg(feature = "half")]
elements!(half::f16 => F16, half::bf16 => BF16);
