//! Scalar types and the encoding of their values.

use std::fmt;

/// The type of one lane. Integers are signless, as in MLIR's `arith`.
///
/// A value of any type travels as its bits, zero-extended to a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are MLIR's")]
pub enum ScalarType {
    I1,
    I8,
    I16,
    I32,
    I48,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

impl ScalarType {
    /// Every type.
    pub const ALL: [Self; 10] = {
        use ScalarType::*;
        [I1, I8, I16, I32, I48, I64, F16, BF16, F32, F64]
    };

    /// The width in bits.
    pub const fn width(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I48 => 48,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// The integer type of the given width, if there is one.
    pub fn integer(width: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| !ty.is_float() && ty.width() == width)
    }

    /// The integer type of the same width.
    pub const fn as_integer(self) -> Self {
        match self {
            Self::F16 | Self::BF16 => Self::I16,
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            integer => integer,
        }
    }

    /// The value with every bit set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    /// Reads `bits` as a two's complement integer of this width.
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.width();
        (bits << unused) as i64 >> unused
    }

    /// The number of stored significand bits. Panics on an integer type.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::BF16 => 7,
            Self::F32 => 23,
            Self::F64 => 52,
            integer => panic!("{integer} is not a floating-point type"),
        }
    }

    /// The exponent bias, which is also the largest finite exponent. Panics on an integer type.
    pub fn exponent_bias(self) -> i32 {
        (1 << (self.width() - self.fraction_bits() - 2)) - 1
    }

    /// The bits of the float nearest to `value`, ties to even. Panics on an integer type.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => u64::from(value.is_sign_negative()) << 15 | self.encode_narrow(value.abs()),
        }
    }

    /// The exact value of the float with these bits. Panics on an integer type.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ if bits & 0x8000 != 0 => -self.decode_narrow(bits & 0x7fff),
            _ => self.decode_narrow(bits),
        }
    }

    pub(crate) fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    pub(crate) fn infinity_bits(self) -> u64 {
        (2 * self.exponent_bias() as u64 + 1) << self.fraction_bits()
    }

    fn encode_narrow(self, magnitude: f64) -> u64 {
        let (fraction_bits, bias) = (self.fraction_bits(), self.exponent_bias());
        if magnitude.is_nan() {
            return self.infinity_bits() | 1 << (fraction_bits - 1);
        }
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(1 - bias);
        if exponent > bias {
            return self.infinity_bits();
        }
        // The leading one, and any carry out of rounding, add themselves to the exponent field.
        let significand = magnitude * power_of_two(fraction_bits as i32 - exponent);
        (((exponent + bias - 1) as u64) << fraction_bits) + significand.round_ties_even() as u64
    }

    fn decode_narrow(self, bits: u64) -> f64 {
        let fraction_bits = self.fraction_bits();
        if bits >= self.infinity_bits() {
            return if bits == self.infinity_bits() { f64::INFINITY } else { f64::NAN };
        }
        let field = (bits >> fraction_bits).max(1);
        let significand = bits - ((field - 1) << fraction_bits);
        significand as f64
            * power_of_two(field as i32 - self.exponent_bias() - fraction_bits as i32)
    }
}

/// `2^exponent`, for the exponent of a normal `f64`.
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BF16 => f.write_str("bf16"),
            _ => write!(f, "{}{}", if self.is_float() { 'f' } else { 'i' }, self.width()),
        }
    }
}
