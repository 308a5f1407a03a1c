//! What `-canonicalize` and `-sccp` do to the dialect.

use crate::{AddOp, BinaryKind, BinaryOp, ClockDialect, ConstantOp, ModType, MulOp, modulus};
use ferrolect_framework::prelude::*;

fn number(context: Context<'_>, value: i64) -> Folded<'_> {
    context.integer(64).integer_attr(value).into()
}

impl<'a> Fold<'a> for ConstantOp<'a> {
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        Some(number(self.context(), self.value()))
    }
}

impl<'a> Fold<'a> for BinaryOp<'a> {
    fn fold(self, constants: Constants<'a>) -> Option<Folded<'a>> {
        let known = |operand| constants.get(operand)?.as_integer();
        // `Commutative` moves a constant to the right.
        let value = match (self.kind(), known(self.lhs()), known(self.rhs())?) {
            (BinaryKind::Add, Some(lhs), rhs) => lhs + rhs,
            (BinaryKind::Mul, Some(lhs), rhs) => lhs * rhs,
            (BinaryKind::Mul, None, 0) => 0,
            (BinaryKind::Add, None, 0) | (BinaryKind::Mul, None, 1) => {
                return Some(self.lhs().into());
            }
            _ => return None,
        };
        Some(number(self.context(), value % modulus(self.output())))
    }
}

impl MaterializeConstant for ClockDialect {
    fn materialize<'a>(
        builder: &Builder<'a>,
        value: Attr<'a>,
        r#type: Type<'a>,
    ) -> Option<Value<'a>> {
        ModType::cast(r#type)?;
        Some(ConstantOp::build(builder, r#type, value.as_integer()?).output())
    }
}

/// `x * a + x * b` is `x * (a + b)`.
impl<'a> Canonicalize<'a> for BinaryOp<'a> {
    fn canonicalize(self, builder: &Builder<'a>) -> Option<Vec<Value<'a>>> {
        let product = |value: Value<'a>| value.definer()?.cast::<MulOp>();
        let (left, right) = (product(self.lhs())?, product(self.rhs())?);
        if self.kind() != BinaryKind::Add || left.lhs() != right.lhs() {
            return None;
        }
        let sum = AddOp::build(builder, left.rhs(), right.rhs());
        Some(MulOp::build(builder, left.lhs(), sum.output()).results())
    }
}
