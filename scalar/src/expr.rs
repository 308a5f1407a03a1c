//! The handle through which formulas are written.

use std::{fmt, ops};

use crate::{FloatPredicate, IntPredicate, Node, NodeId, Op, Program, ScalarType};

/// A value in a [`Program`].
///
/// Operators and methods pick the float or the integer op by type, and read integers as signed
/// unless their name says otherwise. Each builds one op, so `a * b + c` rounds twice.
#[derive(Clone, Copy)]
pub struct Expr<'p> {
    program: &'p Program,
    id: NodeId,
    ty: ScalarType,
}

/// An expression, or a literal that takes its type from the expression beside it.
pub trait Operand<'p>: Copy {
    /// This operand as an expression to be combined with `peer`.
    fn beside(self, peer: Expr<'p>) -> Expr<'p>;
}

impl<'p> Operand<'p> for Expr<'p> {
    fn beside(self, _: Expr<'p>) -> Expr<'p> {
        self
    }
}

impl<'p> Operand<'p> for f64 {
    fn beside(self, peer: Expr<'p>) -> Expr<'p> {
        peer.program.float(peer.ty, self)
    }
}

impl<'p> Operand<'p> for i64 {
    fn beside(self, peer: Expr<'p>) -> Expr<'p> {
        peer.program.integer(peer.ty, self)
    }
}

impl<'p> Expr<'p> {
    pub(crate) fn new(program: &'p Program, id: NodeId, ty: ScalarType) -> Self {
        Self { program, id, ty }
    }

    /// The program that owns this expression.
    pub fn program(self) -> &'p Program {
        self.program
    }

    /// The identity of this expression within its program.
    pub fn id(self) -> NodeId {
        self.id
    }

    /// The type of the value.
    pub fn ty(self) -> ScalarType {
        self.ty
    }

    /// What computes the value.
    pub fn node(self) -> Node {
        self.program.node(self.id)
    }

    /// The bits of a constant.
    pub fn as_constant(self) -> Option<u64> {
        match self.node() {
            Node::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of a float constant.
    pub fn as_float(self) -> Option<f64> {
        self.as_constant().filter(|_| self.ty.is_float()).map(|bits| self.ty.decode(bits))
    }

    /// A constant of the same type as this expression.
    pub fn literal(self, value: impl Operand<'p>) -> Self {
        value.beside(self)
    }

    /// Applies an op of one operand, other than a cast.
    pub fn unary(self, op: Op) -> Self {
        self.program.apply(op, &[self], self.result_type(op))
    }

    /// Applies an op of two operands.
    pub fn binary(self, op: Op, rhs: impl Operand<'p>) -> Self {
        self.program.apply(op, &[self, rhs.beside(self)], self.result_type(op))
    }

    /// Applies the cast `op`, or nothing if the type is `ty` already.
    pub fn cast(self, op: Op, ty: ScalarType) -> Self {
        if ty == self.ty { self } else { self.program.apply(op, &[self], ty) }
    }

    /// The same bits as another type.
    pub fn bitcast(self, ty: ScalarType) -> Self {
        self.cast(Op::Bitcast, ty)
    }

    /// The same bits as an integer.
    pub fn to_bits(self) -> Self {
        self.bitcast(self.ty.as_integer())
    }

    /// Converts to `ty`, reading and writing integers as signed.
    pub fn convert(self, ty: ScalarType) -> Self {
        self.convert_with([Op::ExtSI, Op::SIToFP, Op::FPToSI], ty)
    }

    /// Converts to `ty`, reading and writing integers as unsigned.
    pub fn convert_unsigned(self, ty: ScalarType) -> Self {
        self.convert_with([Op::ExtUI, Op::UIToFP, Op::FPToUI], ty)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Operand<'p>, addend: impl Operand<'p>) -> Self {
        self.program.apply(Op::Fma, &[self, factor.beside(self), addend.beside(self)], self.ty)
    }

    /// `if_true` where this `i1` holds, `if_false` elsewhere.
    pub fn select(self, if_true: Self, if_false: impl Operand<'p>) -> Self {
        self.program.apply(Op::Select, &[self, if_true, if_false.beside(if_true)], if_true.ty)
    }

    /// Like [`Self::select`], for a condition that seldom holds. See [`Node::Rare`].
    pub fn rare(self, slow: Self, fast: Self) -> Self {
        assert!(self.ty == ScalarType::I1 && slow.ty == fast.ty, "ill-typed rare choice");
        let ty = fast.ty;
        let [condition, slow, fast] = [self, slow, fast].map(|it| self.program.id_of(it));
        self.program.intern(Node::Rare { condition, slow, fast }, ty)
    }

    /// The magnitude.
    pub fn abs(self) -> Self {
        self.unary(self.by_type(Op::AbsF, Op::AbsI))
    }

    /// The smaller value. A NaN wins, and -0 is below +0.
    pub fn min(self, rhs: impl Operand<'p>) -> Self {
        self.binary(self.by_type(Op::MinimumF, Op::MinSI), rhs)
    }

    /// The larger value. A NaN wins, and -0 is below +0.
    pub fn max(self, rhs: impl Operand<'p>) -> Self {
        self.binary(self.by_type(Op::MaximumF, Op::MaxSI), rhs)
    }

    /// `limit` if this is above it, else this, even if it is a NaN. One instruction on x86.
    pub fn at_most(self, limit: impl Operand<'p>) -> Self {
        let limit = limit.beside(self);
        limit.lt(self).select(limit, self)
    }

    /// `limit` if this is below it, else this, even if it is a NaN. One instruction on x86.
    pub fn at_least(self, limit: impl Operand<'p>) -> Self {
        let limit = limit.beside(self);
        limit.gt(self).select(limit, self)
    }

    fn by_type(self, float: Op, integer: Op) -> Op {
        if self.ty.is_float() { float } else { integer }
    }

    fn result_type(self, op: Op) -> ScalarType {
        if op.is_test() { ScalarType::I1 } else { self.ty }
    }

    fn convert_with(self, [extend, to_float, to_integer]: [Op; 3], ty: ScalarType) -> Self {
        let widens = ty.width() > self.ty.width();
        match (self.ty.is_float(), ty.is_float()) {
            // No op goes between f16 and bf16.
            (true, true) if ty != self.ty && ty.width() == self.ty.width() => {
                self.convert(ScalarType::F32).convert(ty)
            }
            (true, true) => self.cast(if widens { Op::ExtF } else { Op::TruncF }, ty),
            (true, false) => self.cast(to_integer, ty),
            (false, true) => self.cast(to_float, ty),
            (false, false) => self.cast(if widens { extend } else { Op::TruncI }, ty),
        }
    }
}

macro_rules! methods {
    (
        unary { $($unary:ident $unary_op:ident,)* }
        binary { $($binary:ident $binary_op:ident,)* }
        compare { $($compare:ident $float:ident $integer:ident,)* }
    ) => {
        impl<'p> Expr<'p> {
            $(#[doc = concat!("Applies [`Op::", stringify!($unary_op), "`].")]
            pub fn $unary(self) -> Self {
                self.unary(Op::$unary_op)
            })*

            $(#[doc = concat!("Applies [`Op::", stringify!($binary_op), "`].")]
            pub fn $binary(self, rhs: impl Operand<'p>) -> Self {
                self.binary(Op::$binary_op, rhs)
            })*

            $(#[doc = concat!(
                "Compares with [`FloatPredicate::", stringify!($float),
                "`] or [`IntPredicate::", stringify!($integer), "`]."
            )]
            pub fn $compare(self, rhs: impl Operand<'p>) -> Self {
                let float = Op::CmpF(FloatPredicate::$float);
                self.binary(self.by_type(float, Op::CmpI(IntPredicate::$integer)), rhs)
            })*
        }
    };
}

methods! {
    unary {
        exp Exp, exp2 Exp2, expm1 ExpM1, log Log, log2 Log2, log10 Log10, log1p Log1p,
        sqrt Sqrt, rsqrt Rsqrt, floor Floor, ceil Ceil, trunc Trunc, round Round,
        round_even RoundEven, sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan,
        sinh Sinh, cosh Cosh, tanh Tanh, asinh Asinh, acosh Acosh, atanh Atanh, erf Erf,
        is_nan IsNaN, is_inf IsInf, is_finite IsFinite, ctpop CtPop, ctlz Ctlz,
    }
    binary {
        powf PowF, ipowi IPowI, atan2 Atan2, copysign CopySign, shr_unsigned ShRUI,
        div_unsigned DivUI, rem_unsigned RemUI, min_unsigned MinUI, max_unsigned MaxUI,
    }
    compare {
        eq Oeq Eq, ne Une Ne, lt Olt Slt, le Ole Sle, gt Ogt Sgt, ge Oge Sge,
        ult Ult Ult, ule Ule Ule, ugt Ugt Ugt, uge Uge Uge,
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $float:ident $integer:ident,)*) => {$(
        impl<'p, Rhs: Operand<'p>> ops::$trait<Rhs> for Expr<'p> {
            type Output = Self;

            fn $method(self, rhs: Rhs) -> Self {
                self.binary(self.by_type(Op::$float, Op::$integer), rhs)
            }
        }

        impl<'p> ops::$trait<Expr<'p>> for f64 {
            type Output = Expr<'p>;

            fn $method(self, rhs: Expr<'p>) -> Expr<'p> {
                ops::$trait::$method(rhs.literal(self), rhs)
            }
        }
    )*};
}

operators! {
    Add add AddF AddI, Sub sub SubF SubI, Mul mul MulF MulI, Div div DivF DivSI, Rem rem RemF RemSI,
}

macro_rules! bit_operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl<'p, Rhs: Operand<'p>> ops::$trait<Rhs> for Expr<'p> {
            type Output = Self;

            fn $method(self, rhs: Rhs) -> Self {
                self.binary(Op::$op, rhs)
            }
        }
    )*};
}

bit_operators! {
    BitAnd bitand AndI, BitOr bitor OrI, BitXor bitxor XOrI, Shl shl ShLI, Shr shr ShRSI,
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty.is_float() { self.unary(Op::NegF) } else { self.literal(0) - self }
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}: {}", self.id.index(), self.ty)
    }
}
