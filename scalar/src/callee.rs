//! Functions outside `arith` and `math` that an expression can call.

use crate::ScalarType;

/// An LLVM intrinsic or a library function. It must be pure and work lane by lane.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    /// The symbol, such as `llvm.fmuladd` or `expf`.
    pub name: String,
    /// Who defines the symbol.
    pub linkage: Linkage,
    /// The shapes that it accepts.
    pub lanes: Lanes,
}

impl Callee {
    /// An LLVM intrinsic.
    pub fn intrinsic(name: impl Into<String>, lanes: Lanes) -> Self {
        Self { name: name.into(), linkage: Linkage::Intrinsic, lanes }
    }

    /// A library function that takes vectors of `lanes` lanes, or scalars if that is 1.
    pub fn library(name: impl Into<String>, lanes: usize) -> Self {
        Self { name: name.into(), linkage: Linkage::Library, lanes: Lanes::Fixed(lanes) }
    }
}

/// Who defines a [`Callee`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// LLVM does.
    Intrinsic,
    /// A library does, so the module has to declare it.
    Library,
}

/// The shapes that a [`Callee`] accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// Scalars and vectors of every length.
    Any,
    /// Only this many lanes, where 1 means a scalar. The emitter splits or pads other shapes.
    Fixed(usize),
}

/// An operand of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallOperand<V> {
    /// One value per lane.
    Value(V),
    /// The bits of a constant that stays a scalar whatever the shape, such as a rounding mode.
    Immediate(ScalarType, u64),
}

impl<V> CallOperand<V> {
    /// The per-lane value, unless this is an immediate.
    pub fn value(self) -> Option<V> {
        match self {
            Self::Value(value) => Some(value),
            Self::Immediate(..) => None,
        }
    }

    pub(crate) fn map<W>(self, convert: impl FnOnce(V) -> W) -> CallOperand<W> {
        match self {
            Self::Value(value) => CallOperand::Value(convert(value)),
            Self::Immediate(ty, bits) => CallOperand::Immediate(ty, bits),
        }
    }
}
