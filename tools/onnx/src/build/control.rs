//! Branches, as `scf.if`, and the drafts of bodies that they share with loops.

use super::{Graph, Tensor};
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;

/// Holds a body while its result types are being found, and is erased at the end.
pub const SCRATCH: &str = "scf.execute_region";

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
        Ok(self.record_all(op.results(), shapes))
    }
}
