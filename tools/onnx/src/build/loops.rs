//! Loops that carry tensors from round to round, as `scf.while`.

use super::check::IS_LESS;
use super::{Dim, Graph, Tensor};
use crate::element::{BOOL, I64};
use ferrolect_framework::prelude::*;

/// A shape with `None` for each extent that may change from round to round.
type LooseShape<'a> = Vec<Option<Dim<'a>>>;

/// What one round gives, or a whole loop.
pub struct Round<'a> {
    /// What the next round starts from.
    pub states: Vec<Tensor<'a>>,
    /// The loop stacks those of all rounds along a new first axis.
    pub outputs: Vec<Tensor<'a>>,
    /// Whether there is to be another round, if the limit allows it.
    pub proceeds: Option<Tensor<'a>>,
}

impl<'a> Round<'a> {
    pub fn new(states: Vec<Tensor<'a>>, outputs: Vec<Tensor<'a>>) -> Self {
        Self { states, outputs, proceeds: None }
    }
}

/// A loop's body, built aside. Its block takes the index and the states, and gives the states, the
/// outputs and, unless it `is_counted`, whether to go on.
struct Body<'a> {
    block: Block<'a>,
    states: Vec<LooseShape<'a>>,
    outputs: Vec<(Tensor<'a>, LooseShape<'a>)>,
    is_counted: bool,
}

impl<'a> Graph<'a> {
    /// At most `limit` rounds, each of which gets its index and the states. The first needs
    /// `starts` to hold.
    pub fn repeat(
        &'a self,
        limit: Dim<'a>,
        starts: Option<Tensor<'a>>,
        initial: &[Tensor<'a>],
        round: impl Fn(Tensor<'a>, &[Tensor<'a>]) -> Result<Round<'a>>,
    ) -> Result<Round<'a>> {
        let body = self.settle(initial, round)?;
        let starts = starts.filter(|starts| starts.held() != Some(vec![1]));
        let count = (starts.is_none() && body.is_counted).then(|| limit.max(0));

        // With its size known beforehand a stack is filled in. Otherwise it grows.
        let (mut carried, mut shapes) = (initial.to_vec(), body.states.clone());
        for (output, shape) in &body.outputs {
            let stacked: LooseShape = [count].into_iter().chain(shape.clone()).collect();
            let is_sized = !stacked.contains(&None);
            let first = if is_sized { count } else { None };
            let extents = [first].into_iter().chain(shape.clone());
            let extents: Vec<_> = extents.map(|extent| extent.unwrap_or(0.into())).collect();
            carried.push(self.full(output.element(), &extents, 0.0)?);
            shapes.push([first].into_iter().chain(shape.clone()).collect());
        }

        let context = self.context();
        let mut types = vec![context.integer(64), context.integer(1)];
        let starts = starts.map_or_else(|| self.scalar(BOOL, 1.0), Ok)?;
        let mut operands = vec![self.scalar_value(0.into())?, starts.truth()?];
        for (tensor, shape) in carried.iter().zip(&shapes) {
            types.push(self.loose_type(tensor.element(), shape)?);
            operands.push(self.loosen(tensor.value, types[types.len() - 1]));
        }
        let (limit, one) = (self.scalar_value(limit)?, self.scalar_value(1.into())?);
        let op = self.builder().op("scf.while").operands(operands).results(types.clone());
        let op = op.regions(2).build();
        self.inside(op.region(0), &types, |block| {
            let is_early = self.compare(IS_LESS, block.argument(0), limit);
            let both = self.builder().value("arith.andi", &[is_early, block.argument(1)], types[1]);
            self.terminate("scf.condition", [both].into_iter().chain(block.arguments()));
        });
        self.inside(op.region(1), &types, |block| {
            let (proceeds, next) = self.step(&body, &block.arguments(), &shapes)?;
            let index = self.builder().value("arith.addi", &[block.argument(0), one], types[0]);
            let next = next.into_iter().zip(&types[2..]).map(|(own, &to)| self.loosen(own, to));
            self.terminate(
                "scf.yield",
                [index, proceeds].into_iter().chain(next.collect::<Vec<_>>()),
            );
            Ok::<_, Error>(())
        })?;
        let mut states = self.record_all(op.results().into_iter().skip(2), shapes);
        let outputs = states.split_off(initial.len());
        Ok(Round::new(states, outputs))
    }

    /// Drafts the body until it changes none of the extents that it takes to stay the same.
    fn settle(
        &'a self,
        initial: &[Tensor<'a>],
        round: impl Fn(Tensor<'a>, &[Tensor<'a>]) -> Result<Round<'a>>,
    ) -> Result<Body<'a>> {
        let exact = |state: &Tensor<'a>| state.shape().into_iter().map(Some).collect();
        let mut states: Vec<LooseShape> = initial.iter().map(exact).collect();
        loop {
            let mut types = vec![self.tensor_type(I64, &[])?];
            for (state, shape) in initial.iter().zip(&states) {
                types.push(self.loose_type(state.element(), shape)?);
            }
            let (epoch, mut is_counted) = (self.symbols.epoch(), true);
            let draft = self.draft(&types, |block| {
                let given = self.record_all(block.arguments().into_iter().skip(1), states.clone());
                let round = round(self.adopt(block.argument(0)), &given)?;
                ensure!(round.states.len() == given.len(), "its body gives too few outputs");
                let proceeds = round.proceeds.filter(|proceeds| proceeds.held() != Some(vec![1]));
                is_counted = proceeds.is_none();
                Ok(round.states.into_iter().chain(round.outputs).chain(proceeds).collect())
            })?;
            let assumed = states.clone();
            for ((shape, before), after) in states.iter_mut().zip(initial).zip(&draft.results) {
                ensure!(
                    before.rank() == after.rank() && before.element() == after.element(),
                    "its body turns {} into {}",
                    before.value.ty(),
                    after.value.ty()
                );
                for (extent, next) in shape.iter_mut().zip(after.shape()) {
                    *extent = extent.filter(|&extent| extent == next);
                }
            }
            if states == assumed {
                let steady = |output: &Tensor<'a>| {
                    let shape = output.shape().into_iter();
                    (*output, shape.map(|own| own.predates(epoch).then_some(own)).collect())
                };
                let end = draft.results.len() - usize::from(!is_counted);
                let outputs = draft.results[initial.len()..end].iter().map(steady).collect();
                return Ok(Body { block: draft.block, states, outputs, is_counted });
            }
        }
    }

    /// Copies the body to where the builder is. Gives whether to go on, and what is carried.
    fn step(
        &'a self,
        body: &Body<'a>,
        arguments: &[Value<'a>],
        shapes: &[LooseShape<'a>],
    ) -> Result<(Value<'a>, Vec<Value<'a>>)> {
        let (builder, count) = (self.builder(), body.states.len());
        let index =
            builder.value("tensor.from_elements", &arguments[..1], self.tensor_type(I64, &[])?);
        let mut next = self.place(body.block, &[&[index], &arguments[2..2 + count]].concat());
        let condition = if body.is_counted { None } else { next.pop() };
        let proceeds = condition.map_or(Ok(arguments[1]), |own| self.adopt(own).truth())?;
        for (place, (_, shape)) in (count..).zip(&body.outputs) {
            let stack = self.record(arguments[2 + place], shapes[place].clone());
            let output = self.record(next[place], shape.clone());
            next[place] = match shapes[place][0] {
                Some(_) => stack.scatter_nd("update", self.adopt(index).flatten()?, output)?,
                None => stack.pushed(output)?,
            }
            .value;
        }
        Ok((proceeds, next))
    }
}

impl<'a> Tensor<'a> {
    /// This stack with one more tensor on it. While it is empty, it may have any other extents.
    fn pushed(self, top: Self) -> Result<Self> {
        let (top, height) = (top.unsqueeze(&[0])?, self.extent(0));
        for (own, other) in self.shape().into_iter().zip(top.shape()).skip(1) {
            let message = "an extent of the loop's output changes from {} to {} between rounds";
            self.graph.require_equal(own + height.is_zero() * (other - own), other, message)?;
        }
        self.graph.concat(&[self.reshape(&top.shape_with(0, height))?, top], 0)
    }
}
