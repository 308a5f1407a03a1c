//! The scalar ops of MLIR's `arith` and `math` dialects.

use std::fmt;

macro_rules! predicates {
    ($(#[$doc:meta])* $name:ident { $($variant:ident)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[expect(missing_docs, reason = "the names are MLIR's")]
        pub enum $name { $($variant),* }

        impl $name {
            /// Every predicate, in MLIR's order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The value of MLIR's `predicate` attribute.
            pub fn number(self) -> i64 {
                self as i64
            }

            /// The inverse of [`Self::number`].
            pub fn from_number(number: i64) -> Option<Self> {
                Self::ALL.get(usize::try_from(number).ok()?).copied()
            }
        }
    };
}

predicates! {
    /// A predicate of `arith.cmpf`. With a NaN, the `O` ones are false and the `U` ones true.
    FloatPredicate { False Oeq Ogt Oge Olt Ole One Ord Ueq Ugt Uge Ult Ule Une Uno True }
}

predicates! {
    /// A predicate of `arith.cmpi`.
    IntPredicate { Eq Ne Slt Sle Sgt Sge Ult Ule Ugt Uge }
}

macro_rules! ops {
    ($($variant:ident $name:literal $arity:literal,)*) => {
        /// An op of `arith` or `math`, with the meaning that MLIR gives it.
        ///
        /// Where MLIR's result is poison or undefined (a divisor of zero, a shift by the width, a
        /// float beyond the integer's range), the value is unspecified but nothing traps.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
            /// `arith.cmpf`
            CmpF(FloatPredicate),
            /// `arith.cmpi`
            CmpI(IntPredicate),
        }

        enum Index { $($variant,)* CmpF, CmpI }

        impl Op {
            /// Every op. Each comparison appears once, testing for equality.
            pub const ALL: &[Self] = &[
                $(Self::$variant,)*
                Self::CmpF(FloatPredicate::Oeq),
                Self::CmpI(IntPredicate::Eq),
            ];

            /// The name with its dialect, such as `arith.addf`.
            pub fn mlir_name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::CmpF(_) => "arith.cmpf",
                    Self::CmpI(_) => "arith.cmpi",
                }
            }

            /// The op of this name. Comparisons need the value of their `predicate` attribute.
            pub fn from_mlir_name(name: &str, predicate: Option<i64>) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    "arith.cmpf" => FloatPredicate::from_number(predicate?).map(Self::CmpF),
                    "arith.cmpi" => IntPredicate::from_number(predicate?).map(Self::CmpI),
                    _ => None,
                }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$variant => $arity,)*
                    Self::CmpF(_) | Self::CmpI(_) => 2,
                }
            }

            /// The position in [`Self::ALL`], whatever the predicate.
            pub(crate) fn index(self) -> usize {
                match self {
                    $(Self::$variant => Index::$variant as usize,)*
                    Self::CmpF(_) => Index::CmpF as usize,
                    Self::CmpI(_) => Index::CmpI as usize,
                }
            }
        }
    };
}

ops! {
    AddF "arith.addf" 2,
    SubF "arith.subf" 2,
    MulF "arith.mulf" 2,
    DivF "arith.divf" 2,
    RemF "arith.remf" 2,
    MaximumF "arith.maximumf" 2,
    MinimumF "arith.minimumf" 2,
    NegF "arith.negf" 1,
    AddI "arith.addi" 2,
    SubI "arith.subi" 2,
    MulI "arith.muli" 2,
    DivSI "arith.divsi" 2,
    DivUI "arith.divui" 2,
    RemSI "arith.remsi" 2,
    RemUI "arith.remui" 2,
    FloorDivSI "arith.floordivsi" 2,
    CeilDivSI "arith.ceildivsi" 2,
    MaxSI "arith.maxsi" 2,
    MaxUI "arith.maxui" 2,
    MinSI "arith.minsi" 2,
    MinUI "arith.minui" 2,
    AndI "arith.andi" 2,
    OrI "arith.ori" 2,
    XOrI "arith.xori" 2,
    ShLI "arith.shli" 2,
    ShRSI "arith.shrsi" 2,
    ShRUI "arith.shrui" 2,
    Select "arith.select" 3,
    Bitcast "arith.bitcast" 1,
    ExtF "arith.extf" 1,
    TruncF "arith.truncf" 1,
    ExtSI "arith.extsi" 1,
    ExtUI "arith.extui" 1,
    TruncI "arith.trunci" 1,
    SIToFP "arith.sitofp" 1,
    UIToFP "arith.uitofp" 1,
    FPToSI "arith.fptosi" 1,
    FPToUI "arith.fptoui" 1,
    Exp "math.exp" 1,
    Exp2 "math.exp2" 1,
    ExpM1 "math.expm1" 1,
    Log "math.log" 1,
    Log2 "math.log2" 1,
    Log10 "math.log10" 1,
    Log1p "math.log1p" 1,
    Sqrt "math.sqrt" 1,
    Rsqrt "math.rsqrt" 1,
    AbsF "math.absf" 1,
    Floor "math.floor" 1,
    Ceil "math.ceil" 1,
    Trunc "math.trunc" 1,
    Round "math.round" 1,
    RoundEven "math.roundeven" 1,
    Sin "math.sin" 1,
    Cos "math.cos" 1,
    Tan "math.tan" 1,
    Asin "math.asin" 1,
    Acos "math.acos" 1,
    Atan "math.atan" 1,
    Sinh "math.sinh" 1,
    Cosh "math.cosh" 1,
    Tanh "math.tanh" 1,
    Asinh "math.asinh" 1,
    Acosh "math.acosh" 1,
    Atanh "math.atanh" 1,
    Erf "math.erf" 1,
    IsNaN "math.isnan" 1,
    IsInf "math.isinf" 1,
    IsFinite "math.isfinite" 1,
    AbsI "math.absi" 1,
    CtPop "math.ctpop" 1,
    Ctlz "math.ctlz" 1,
    PowF "math.powf" 2,
    IPowI "math.ipowi" 2,
    Atan2 "math.atan2" 2,
    CopySign "math.copysign" 2,
    Fma "math.fma" 3,
}

impl Op {
    /// The value of a comparison's `predicate` attribute.
    pub fn predicate(self) -> Option<i64> {
        match self {
            Self::CmpF(predicate) => Some(predicate.number()),
            Self::CmpI(predicate) => Some(predicate.number()),
            _ => None,
        }
    }

    /// Whether the result type is free to choose rather than implied by the operands.
    pub fn is_cast(self) -> bool {
        use Op::*;
        matches!(
            self,
            Bitcast | ExtF | TruncF | ExtSI | ExtUI | TruncI | SIToFP | UIToFP | FPToSI | FPToUI
        )
    }

    /// Whether the result is an `i1` whatever the operands are.
    pub fn is_test(self) -> bool {
        matches!(self, Self::CmpF(_) | Self::CmpI(_) | Self::IsNaN | Self::IsInf | Self::IsFinite)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.mlir_name())
    }
}
