//! Conditions as scalars, and the checks that a call makes of them.

use super::{Dim, Graph, Tensor};
use crate::element::{self, BOOL};
use ferrolect_framework::prelude::*;

/// Takes two numbers into a check's message, as docs/interop.md describes.
const CARRIER: &str = "ferrolect.check2";

/// Predicates of `arith.cmpi`.
const IS_EQUAL: i64 = 0;
pub(super) const IS_LESS: i64 = 2;

impl<'a> Graph<'a> {
    fn assert(&self, holds: Value<'a>, message: &str) {
        let assertion = self.builder().op("cf.assert").operands([holds]);
        assertion.attribute("msg", self.context().string_attr(message)).build();
    }

    /// An integer as an `i64`.
    pub(super) fn scalar_value(&'a self, dim: Dim<'a>) -> Result<Value<'a>> {
        let (list, builder, index) = (self.list(&[dim])?, self.builder(), self.context().index());
        let zero =
            builder.op("arith.constant").attribute("value", index.integer_attr(0)).value(index);
        Ok(builder.value("tensor.extract", &[list.value, zero], self.context().integer(64)))
    }

    pub(super) fn compare(&self, predicate: i64, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let predicate = self.context().integer(64).integer_attr(predicate);
        let comparison = self.builder().op("arith.cmpi").operands([a, b]);
        comparison.attribute("predicate", predicate).value(self.context().integer(1))
    }

    /// Fails, now or in the call, unless two integers are equal. The message has a `{}` for each.
    pub fn require_equal(&'a self, a: Dim<'a>, b: Dim<'a>, message: &str) -> Result {
        if let Some(difference) = (a - b).known() {
            let shown = |text: String, dim| text.replacen("{}", &format!("{dim:?}"), 1);
            ensure!(difference == 0, "{}", [a, b].into_iter().fold(message.into(), shown));
        } else if self.checked.borrow_mut().insert((self.builder().block(), a, b)) {
            let (a, b) = (self.scalar_value(a)?, self.scalar_value(b)?);
            let holds = self.compare(IS_EQUAL, a, b);
            let call = self.builder().op("func.call").operands([holds, a, b]);
            let call = call.attribute("callee", self.context().symbol_attr(CARRIER));
            self.assert(call.value(holds.ty()), message);
        }
        Ok(())
    }

    /// Defines the function that the checks call, if there are any.
    pub fn define_carrier(&self, module: &Builder) -> Result {
        let text = format!(
            "func.func private @{CARRIER}(%holds: i1, %a: i64, %b: i64) -> i1
               attributes {{no_inline}} {{ return %holds : i1 }}"
        );
        if self.checked.borrow().is_empty() { Ok(()) } else { module.parse(&text).map(drop) }
    }
}

impl<'a> Tensor<'a> {
    /// Its one boolean as an `i1`.
    pub(super) fn truth(self) -> Result<Value<'a>> {
        ensure!(self.element() == BOOL, "a condition cannot be {}", element::name(self.element()));
        let (scalar, builder) = (self.reshape(&[])?, self.graph.builder());
        Ok(builder.value("tensor.extract", &[scalar.value], builder.context().integer(1)))
    }

    /// Fails, now or in the call, unless all its booleans hold.
    pub fn require(self, message: &str) -> Result {
        if let Some(held) = self.held() {
            ensure!(!held.contains(&0), "{message}");
            return Ok(());
        }
        let holds = self.reduce("graph.min", &self.axes_from(0), false)?.truth()?;
        self.graph.assert(holds, message);
        Ok(())
    }
}
