//! Builds a generic again with its parallel loops reordered or split.

use super::pick;
use super::reads::{loop_of, movable};
use super::view::{View, Views};
use crate::emit::{Emit, Index, IndexOps};
use crate::extents::Extents;
use crate::kernel::Generic;
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;

/// The new loops of a generic, which are the dimensions of its result.
pub struct Loops<'a> {
    pub extents: Vec<Index<'a>>,
    /// The new loops that each old one becomes, outermost first. One of extent 1 needs none.
    pub groups: Vec<Vec<usize>>,
}

/// What a generic that is rebuilt reads in place of some tensors.
pub struct Sources<'a, 's> {
    pub views: &'s Views<'a>,
    /// Inputs that have been rebuilt with the same loops.
    pub rebuilt: &'s Mapping<'a>,
}

impl<'a> Loops<'a> {
    /// The old loops in this order.
    pub fn reordered(extents: &[Index<'a>], order: &[usize]) -> Self {
        let mut groups = vec![Vec::new(); order.len()];
        order.iter().enumerate().for_each(|(new, &old)| groups[old].push(new));
        Self { extents: pick(extents, order), groups }
    }

    /// The generic's result, in the new layout.
    pub fn rebuild(
        &self,
        generic: &Generic<'a>,
        sources: &Sources<'a, '_>,
        builder: &Builder<'a>,
        extents: &Extents<'a, '_>,
    ) -> Value<'a> {
        let (builder, old) =
            (builder.at(generic.op.location()), generic.op.body().expect("a generic has a body"));
        let (rank, reduced) = (self.extents.len(), generic.reduced_extents(extents));
        let element = generic.outputs[0].ty().element();
        let is_fill = |own: &Generic| own.inputs.is_empty() && own.initial.is_none();
        let fill = generic.initial.and_then(|own| movable(own.definer()?)).filter(is_fill);
        let output = match (fill, generic.initial) {
            (Some(fill), _) => self.rebuild(&fill, sources, &builder, extents),
            (None, Some(initial)) => {
                let all: Vec<_> = (0..self.groups.len()).map(Some).collect();
                let first = |body: &Builder<'a>, _: &_| vec![self.read(body, initial, &all)];
                builder.generic(&[], &[builder.empty(element, &self.extents)], first).result(0)
            }
            (None, None) => builder.empty(element, &self.extents),
        };

        // An input stays one if an indexing map can still say where it is read.
        let (mut inputs, mut arguments, mut extracted) = (Vec::new(), Vec::new(), Vec::new());
        let used = generic.inputs.iter().zip(old.arguments()).filter(|input| input.1.is_used());
        for ((input, loops), argument) in used {
            let (input, loops) = match sources.views.get(input) {
                Some(view) => (view.source, view.locate(loops)),
                None => (*input, loops.clone()),
            };
            let rebuilt =
                sources.rebuilt.get(&input).map(|&new| (new, Vec::from_iter((0..rank).map(Some))));
            match rebuilt.or_else(|| Some((input, self.map(&loops)?))) {
                Some(input) => {
                    inputs.push(input);
                    arguments.push(argument);
                }
                None => extracted.push((argument, input, loops)),
            }
        }
        let inner: Vec<_> = (rank..rank + reduced.len()).map(Some).collect();
        if !inner.iter().all(|axis| inputs.iter().any(|input| input.1.contains(axis))) {
            // Only an operand can give a loop its extent.
            inputs.push((builder.empty(element, &reduced), inner));
        }

        let new = builder.reduction(&inputs, &[output], reduced.len(), |body, elements| {
            let mut mapping: Mapping =
                arguments.into_iter().zip(elements.iter().copied()).collect();
            mapping.extend(old.arguments().pop().zip(elements.last().copied()));
            for (argument, input, loops) in extracted {
                mapping.insert(argument, self.read(body, input, &loops));
            }
            self.copy_body(old, mapping, sources.views, body)
        });
        new.result(0)
    }

    fn copy_body(
        &self,
        old: Block<'a>,
        mut mapping: Mapping<'a>,
        views: &Views<'a>,
        body: &Builder<'a>,
    ) -> Vec<Value<'a>> {
        let mut ops = old.ops();
        let exit = ops.pop().expect("a generic's body ends in linalg.yield");
        let operands = |op: Op<'a>, mapping: &Mapping<'a>| -> Vec<_> {
            op.operands().iter().map(|own| *mapping.get(own).unwrap_or(own)).collect()
        };
        for op in ops {
            let view = (op.name() == "tensor.extract").then(|| views.get(&op.operand(0))).flatten();
            if let Some(view) = view {
                mapping.insert(op.result(0), extract(body, view, &operands(op, &mapping)[1..]));
            } else if let Some(axis) = loop_of(op) {
                mapping.insert(op.result(0), body.materialize(self.index(body, axis)));
            } else {
                body.copy(op, &mut mapping);
            }
        }
        operands(exit, &mapping)
    }

    /// The loops of a reduction stay the last.
    fn group(&self, axis: usize) -> Vec<usize> {
        let reduced = || vec![self.extents.len() + axis - self.groups.len()];
        self.groups.get(axis).cloned().unwrap_or_else(reduced)
    }

    /// An indexing map in the new loops, unless one of its own has been split.
    fn map(&self, loops: &[Option<usize>]) -> Option<Vec<Option<usize>>> {
        let new = |axis: &Option<usize>| {
            let group = axis.map(|axis| self.group(axis)).unwrap_or_default();
            (group.len() <= 1).then(|| group.first().copied())
        };
        loops.iter().map(new).collect()
    }

    /// The index of an old loop.
    fn index(&self, body: &Builder<'a>, axis: usize) -> Index<'a> {
        self.group(axis).into_iter().fold(Index::Static(0), |outer, axis| {
            let extent = self.extents.get(axis).copied().unwrap_or(Index::Static(1));
            body.add(body.multiply(outer, extent), body.loop_index(axis))
        })
    }

    fn read(&self, body: &Builder<'a>, tensor: Value<'a>, loops: &[Option<usize>]) -> Value<'a> {
        let index = |axis: &Option<usize>| axis.map_or(0.into(), |axis| self.index(body, axis));
        body.read(tensor, &loops.iter().map(index).collect::<Vec<_>>())
    }
}

fn extract<'a>(body: &Builder<'a>, view: &View<'a>, position: &[Value<'a>]) -> Value<'a> {
    let place = view.locate(&position.iter().copied().map(Some).collect::<Vec<_>>());
    let indices = place.into_iter().map(|index| index.map_or(Index::Static(0), Index::Dynamic));
    body.read(view.source, &indices.collect::<Vec<_>>())
}
