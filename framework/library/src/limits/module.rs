//! Holds a module that was read from bytecode to the limits.

use super::{Excess, Expansion, MAX_INTEGER_BITS, MAX_NESTING, check_shape};
use crate::ir::{Attr, Op, Region, Value};
use rustc_hash::FxHashMap;

pub(crate) fn check_module(module: Op) -> Result<(), Excess> {
    Checker::default().op(module, 0)
}

#[derive(Default)]
struct Checker<'a> {
    seen: FxHashMap<Attr<'a>, Expansion>,
}

impl<'a> Checker<'a> {
    fn op(&mut self, op: Op<'a>, level: usize) -> Result<(), Excess> {
        // The module at the top needs no brackets in text.
        (level <= MAX_NESTING + 1).ok_or(Excess::Nesting)?;
        self.attribute(op.attributes(), 0)?;
        self.attribute(op.location().into(), 0)?;
        self.values(op.results())?;
        for block in op.regions().into_iter().flat_map(Region::blocks) {
            self.values(block.arguments())?;
            block.ops().into_iter().try_for_each(|inner| self.op(inner, level + 1))?;
        }
        Ok(())
    }

    fn values(&mut self, values: Vec<Value<'a>>) -> Result<(), Excess> {
        values.into_iter().try_for_each(|value| self.attribute(value.ty().into(), 0).map(drop))
    }

    fn attribute(&mut self, attribute: Attr<'a>, level: usize) -> Result<Expansion, Excess> {
        if let Some(&known) = self.seen.get(&attribute) {
            return Ok(known);
        }
        (level <= MAX_NESTING).ok_or(Excess::Nesting)?;
        if let Some(r#type) = attribute.as_type().or(attribute.value_type()) {
            let extents = r#type.shape().unwrap_or_default().into_iter();
            check_shape(extents.map(|extent| extent.unwrap_or(1) as u64), r#type.is_vector())?;
            let bits = r#type.element().bits().unwrap_or(0);
            (u64::from(bits) <= MAX_INTEGER_BITS).ok_or(Excess::IntegerBits)?;
        }
        let mut whole = Expansion::default();
        for part in attribute.parts() {
            whole.include(self.attribute(part, level + 1)?, 1)?;
        }
        self.seen.insert(attribute, whole);
        Ok(whole)
    }
}
