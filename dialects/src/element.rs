//! The element types of tensors.

use ferrolect_framework::ir::{Context, FloatKind, Signedness, Type};
use ferrolect_scalar::ScalarType;

const FLOATS: [(FloatKind, ScalarType); 4] = [
    (FloatKind::F16, ScalarType::F16),
    (FloatKind::Bf16, ScalarType::BF16),
    (FloatKind::F32, ScalarType::F32),
    (FloatKind::F64, ScalarType::F64),
];

/// A scalar type together with the signedness that `arith` leaves to its ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// The signless type.
    pub scalar: ScalarType,
    /// Whether integers are unsigned. True for `i1`.
    pub unsigned: bool,
}

impl Element {
    /// The element type of a tensor or vector, or a scalar type itself. `index` counts as `i64`.
    pub fn of(r#type: Type) -> Option<Self> {
        let element = r#type.element();
        if let Some(kind) = element.as_float() {
            return FLOATS.iter().find(|float| float.0 == kind).map(|float| float.1.into());
        }
        match element.as_integer().or(element.is_index().then_some((64, Signedness::Signless)))? {
            (bits, Signedness::Signless) => ScalarType::integer(bits).map(Self::from),
            (bits @ (8 | 16 | 32 | 64), Signedness::Unsigned) => {
                Some(Self { scalar: ScalarType::integer(bits)?, unsigned: true })
            }
            _ => None,
        }
    }

    /// The MLIR type that `arith` computes on: signless, if it is an integer.
    pub fn signless(self, context: Context<'_>) -> Type<'_> {
        match FLOATS.iter().find(|float| float.1 == self.scalar) {
            Some(float) => context.float(float.0),
            None => context.integer(self.scalar.width()),
        }
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        self.scalar.is_float()
    }

    /// The type that formulas and sums are computed in: f32 for a narrower float, else this.
    pub fn widened(self) -> Self {
        if self.is_float() && self.scalar.width() < 32 { ScalarType::F32.into() } else { self }
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let width = self.scalar.width();
        if self.unsigned {
            (0, (1 << width) - 1)
        } else {
            (-(1 << (width - 1)), (1 << (width - 1)) - 1)
        }
    }
}

impl From<ScalarType> for Element {
    fn from(scalar: ScalarType) -> Self {
        Self { scalar, unsigned: scalar == ScalarType::I1 }
    }
}
