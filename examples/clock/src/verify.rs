//! What ODS constraints cannot check.

use crate::{ConstantOp, ModType, ModTypeParameters, RepeatOp, YieldOp, modulus};
use ferrolect_framework::prelude::*;

/// Keeps the product of two positions within an `i64`.
const MAX_MODULUS: i64 = 1 << 31;

impl<'a> VerifyParameters<'a> for ModType<'a> {
    fn verify(ModTypeParameters { modulus, .. }: Self::Parameters) -> Result {
        ensure!((2..=MAX_MODULUS).contains(&modulus), "modulus {modulus} is not from 2 to 2^31");
        Ok(())
    }
}

impl<'a> Verify<'a> for ConstantOp<'a> {
    fn verify(self) -> Result {
        let (value, modulus) = (self.value(), modulus(self.output()));
        ensure!((0..modulus).contains(&value), "{value} is not on a clock of {modulus}");
        Ok(())
    }
}

impl<'a> VerifyRegions<'a> for RepeatOp<'a> {
    fn verify_regions(self) -> Result {
        let types = |values: Vec<Value<'a>>| values.into_iter().map(Value::ty).collect::<Vec<_>>();
        let (step, carried) = (self.step().blocks()[0], types(self.initial()));
        let end: YieldOp = step.terminator().and_then(Op::cast).ok_or("must end in clock.yield")?;
        ensure!(types(step.arguments()) == carried, "must take {carried:?} in its body");
        ensure!(types(end.values()) == carried, "must yield {carried:?}");
        Ok(())
    }
}
