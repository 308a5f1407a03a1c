//! Hooks that behave, unless their input asks for a panic.

use crate::*;
use ferrolect_framework::prelude::*;

/// A constant that the folder, or the materializer, cannot handle.
const UNFOLDABLE: i64 = 13;
const MISBUILT: i64 = 666;

impl Inline for ProbeDialect {
    fn may_inline(op: Op) -> bool {
        op.attribute("stays").is_none()
    }
}

impl<'a> VerifyParameters<'a> for RangeAttr<'a> {
    fn verify(RangeAttrParameters { low, high, closed, .. }: Self::Parameters) -> Result {
        ensure!(low < high + i64::from(closed), "the range from {low} to {high} is empty");
        Ok(())
    }
}

impl<'a> VerifyParameters<'a> for BoxType<'a> {
    fn verify(BoxTypeParameters { location, sizes, element, .. }: Self::Parameters) -> Result {
        assert!(location != "panic", "in a type's verifier");
        ensure!(!sizes.contains(&0), "box '{location}' of {element} has sizes {sizes:?}");
        Ok(())
    }
}

/// Drops the condition's computation when both ways lead to the same block.
impl<'a> Canonicalize<'a> for BranchOp<'a> {
    fn canonicalize(self, builder: &Builder<'a>) -> Option<Vec<Value<'a>>> {
        (self.taken() == self.other() && self.condition().constant().is_none()).then(|| {
            let always = ConstantOp::build(builder, self.condition().ty(), 1).result0();
            BranchOp::build(builder, always, &self.taken_operands(), self.taken(), self.other());
            Vec::new()
        })
    }
}

impl<'a> Fold<'a> for ConstantOp<'a> {
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        (self.value() != UNFOLDABLE).then(|| self.result0().ty().integer_attr(self.value()).into())
    }
}

impl MaterializeConstant for ProbeDialect {
    fn materialize<'a>(
        builder: &Builder<'a>,
        value: Attr<'a>,
        r#type: Type<'a>,
    ) -> Option<Value<'a>> {
        let value = value.as_integer()?;
        let r#type = if value == MISBUILT { builder.context().f32() } else { r#type };
        Some(ConstantOp::build(builder, r#type, value).result0())
    }
}

/// Panics on a divisor of 0.
impl<'a> FoldAll<'a> for DivModOp<'a> {
    fn fold_all(self, constants: Constants<'a>) -> Option<Vec<Folded<'a>>> {
        let [lhs, rhs] = [self.lhs(), self.rhs()].map(|value| constants.get(value)?.as_integer());
        let number = |value| self.quotient().ty().integer_attr(value).into();
        match (lhs, rhs?) {
            (_, 1) => Some(vec![self.lhs().into(), number(0)]),
            (lhs, rhs) => Some(vec![number(lhs? / rhs), number(lhs? % rhs)]),
        }
    }
}

impl<'a> InferTypes<'a> for PackOp<'a> {
    fn infer_types(op: PackOpArguments<'a>) -> Result<Vec<Type<'a>>> {
        let types: Vec<_> = op.items().into_iter().map(Value::ty).collect();
        ensure!(types.iter().all(|&other| other == types[0]), "cannot pack {types:?} together");
        let (location, sizes) = (op.items()[0].location(), vec![types.len() as i64 * op.copies()]);
        Ok(vec![BoxType::checked(location, op.label(), types[0], sizes)?.into()])
    }
}

impl<'a> Effects<'a> for TouchOp<'a> {
    fn effects(self) -> Vec<Effect<'a>> {
        match self.access() {
            Access::None => vec![],
            Access::Read => vec![Effect::Read(Some(self.r#box()))],
            Access::Write => vec![Effect::Write(Some(self.r#box()))],
            Access::Allocate => vec![Effect::Allocate(Some(self.output()))],
        }
    }
}

impl<'a> VerifySymbolUses<'a> for AddressOp<'a> {
    fn verify_symbol_uses(self, symbols: Symbols<'a>) -> Result {
        let name = self.function();
        let function: FuncOp = symbols.get(name).and_then(Op::cast).ok_or("names no probe.func")?;
        ensure!(function.body().entry().is_some(), "names @{name}, which has no body");
        Ok(())
    }
}
