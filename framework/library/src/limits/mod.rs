//! What an input may ask of MLIR, which itself recurses and allocates without a limit.

mod module;
mod text;

pub(crate) use module::check_module;
pub(crate) use text::check_text;

use std::fmt;

/// How deeply regions, attributes and types may nest. In text that is brackets, through aliases too.
pub const MAX_NESTING: usize = 500;
/// The dimensions of a tensor, memref or vector; NumPy allows as many.
pub const MAX_RANK: usize = 64;
/// The aliases within an alias, or the parts of an attribute or type, with repeats written out.
const MAX_PARTS: usize = 1_000_000;
const MAX_LANES: u64 = 1 << 20;
const MAX_INTEGER_BITS: u64 = 4096;
/// Enough to write any `f64` exactly.
const MAX_DIGITS: usize = 2000;
const MAX_OPERATORS: usize = 1000;
const MAX_RESULT_NUMBER: u64 = 1 << 16;

/// A limit that an input exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Brackets,
    Nesting,
    Parts,
    Rank,
    Elements,
    Lanes,
    IntegerBits,
    Digits,
    Operators,
    ResultNumber,
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Brackets => write!(f, "brackets nest more than {MAX_NESTING} deep"),
            Self::Nesting => {
                write!(f, "regions, attributes or types nest more than {MAX_NESTING} deep")
            }
            Self::Parts => write!(f, "an attribute or type expands to more than {MAX_PARTS} parts"),
            Self::Rank => write!(f, "a type has a rank of more than {MAX_RANK}"),
            Self::Elements => f.write_str("the size of a type overflows 64 bits"),
            Self::Lanes => write!(f, "a vector has more than {MAX_LANES} elements"),
            Self::IntegerBits => write!(f, "an integer type has more than {MAX_INTEGER_BITS} bits"),
            Self::Digits => write!(f, "a number has more than {MAX_DIGITS} digits"),
            Self::Operators => write!(f, "an expression has more than {MAX_OPERATORS} operators"),
            Self::ResultNumber => write!(f, "a result's number is more than {MAX_RESULT_NUMBER}"),
        }
    }
}

/// Extents of 0 count as 1, as dynamic ones must, since strides have to fit as well.
fn check_shape(extents: impl Iterator<Item = u64>, is_vector: bool) -> Result<(), Excess> {
    let mut count = 1u64;
    for (axis, extent) in extents.enumerate() {
        (axis < MAX_RANK).ok_or(Excess::Rank)?;
        count = count.saturating_mul(extent.max(1));
    }
    i64::try_from(count).is_ok().ok_or(Excess::Elements)?;
    (!is_vector || count <= MAX_LANES).ok_or(Excess::Lanes)
}

/// How large an attribute or type is once all that it refers to is written out.
#[derive(Clone, Copy, Default)]
struct Expansion {
    depth: usize,
    parts: usize,
}

impl Expansion {
    /// Takes in a part that lies `levels` deep.
    fn include(&mut self, part: Self, levels: usize) -> Result<(), Excess> {
        self.depth = self.depth.max(levels + part.depth);
        self.parts += 1 + part.parts;
        (self.depth <= MAX_NESTING).ok_or(Excess::Nesting)?;
        (self.parts <= MAX_PARTS).ok_or(Excess::Parts)
    }
}
