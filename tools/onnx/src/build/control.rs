//! Branches and run-time checks, as `scf` and `cf` ops.

use super::{Dim, Graph, Tensor};
use crate::element::{self, BOOL};
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;

/// Holds a body while its result types are being found, and is erased at the end.
pub const SCRATCH: &str = "scf.execute_region";

/// Takes two numbers into a check's message, as docs/interop.md describes.
const CARRIER: &str = "ferrolect.check2";

/// Predicates of `arith.cmpi`.
const IS_EQUAL: i64 = 0;
pub(super) const IS_LESS: i64 = 2;

/// The results of a body that has been built aside.
pub(super) struct Draft<'a> {
    pub block: Block<'a>,
    pub results: Vec<Tensor<'a>>,
}

impl<'a> Graph<'a> {
    /// Runs `build` with the builder in a new block of `region`.
    pub(super) fn inside<T>(
        &self,
        region: Region<'a>,
        arguments: &[Type<'a>],
        build: impl FnOnce(Block<'a>) -> T,
    ) -> T {
        let (outer, shapes) = (self.builder(), self.shapes.take());
        self.builder.set(outer.add_block(region, arguments));
        let built = build(self.builder().block());
        self.builder.set(outer);
        self.shapes.replace(shapes);
        built
    }

    pub(super) fn terminate(&self, name: &str, values: impl IntoIterator<Item = Value<'a>>) {
        self.builder().op(name).operands(values).build();
    }

    pub(super) fn draft(
        &'a self,
        arguments: &[Type<'a>],
        build: impl FnOnce(Block<'a>) -> Result<Vec<Tensor<'a>>>,
    ) -> Result<Draft<'a>> {
        let scratch = self.builder().op(SCRATCH).regions(1).build();
        self.inside(scratch.region(0), arguments, |block| {
            let results = build(block)?;
            self.terminate("scf.yield", results.iter().map(|result| result.value));
            Ok(Draft { block, results })
        })
    }

    /// Copies a draft to where the builder is, and gives its results. The drafts that lie in it are
    /// left out, or else each level of nesting would double the size.
    pub(super) fn place(&self, draft: Block<'a>, arguments: &[Value<'a>]) -> Vec<Value<'a>> {
        let mut mapping: Mapping = draft.arguments().into_iter().zip(arguments.to_vec()).collect();
        let mut ops = draft.ops();
        let results = ops.pop().map(Op::operands).unwrap_or_default();
        for op in ops.into_iter().filter(|op| op.name() != SCRATCH) {
            self.builder().copy(op, &mut mapping);
        }
        results.into_iter().map(|value| mapping.get(&value).copied().unwrap_or(value)).collect()
    }

    pub(super) fn loosen(&self, value: Value<'a>, to: Type<'a>) -> Value<'a> {
        if value.ty() == to { value } else { self.builder().value("tensor.cast", &[value], to) }
    }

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

    /// The results of `build(true)` if `condition` holds, and else those of `build(false)`.
    pub fn branch(
        &'a self,
        condition: Tensor<'a>,
        build: impl Fn(bool) -> Result<Vec<Tensor<'a>>>,
    ) -> Result<Vec<Tensor<'a>>> {
        if let Some(&[holds]) = condition.held().as_deref() {
            return build(holds != 0);
        }
        let holds = condition.truth()?;
        let drafts = [self.draft(&[], |_| build(true))?, self.draft(&[], |_| build(false))?];
        let [then, otherwise] = [&drafts[0].results, &drafts[1].results];
        ensure!(then.len() == otherwise.len(), "its branches give different numbers of outputs");
        let (mut types, mut shapes) = (Vec::new(), Vec::new());
        for (a, b) in then.iter().zip(otherwise) {
            ensure!(
                a.rank() == b.rank() && a.element() == b.element(),
                "its branches give {} and {}, so its condition must be known while compiling",
                a.value.ty(),
                b.value.ty()
            );
            let common = a.shape().into_iter().zip(b.shape()).map(|(a, b)| (a == b).then_some(a));
            let shape: Vec<_> = common.collect();
            types.push(self.loose_type(a.element(), &shape)?);
            shapes.push(shape);
        }
        let op =
            self.builder().op("scf.if").operands([holds]).results(types.clone()).regions(2).build();
        for (region, draft) in op.regions().into_iter().zip(&drafts) {
            self.inside(region, &[], |_| {
                let results = self.place(draft.block, &[]).into_iter().zip(&types);
                let results: Vec<_> = results.map(|(value, &to)| self.loosen(value, to)).collect();
                self.terminate("scf.yield", results);
            });
        }
        Ok(op
            .results()
            .into_iter()
            .zip(shapes)
            .map(|(value, shape)| self.record(value, shape))
            .collect())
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
