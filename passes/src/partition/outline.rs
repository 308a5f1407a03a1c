//! Turns a run of ops into a private function and a call of it.

use crate::emit::{Emit, Names};
use crate::fingerprint::Fingerprint;
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Outlines within one module. Equal functions are made once.
pub struct Outliner<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    names: Names,
    known: FxHashMap<(&'a str, Attr<'a>, Fingerprint<'a>), String>,
}

/// What to outline.
pub struct Group<'a, 'g> {
    /// Ops with no regions that follow each other in a block.
    pub ops: &'g [Op<'a>],
    /// Constants that the function gets its own copy of.
    pub constants: &'g [Op<'a>],
    /// The name and the text of the attribute that marks the function.
    pub mark: (&'static str, &'g str),
    /// The start of the function's name.
    pub stem: &'g str,
}

impl<'a, 'r> Outliner<'a, 'r> {
    pub fn new(module: Op<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        Self { rewriter, names: Names::of(module), known: FxHashMap::default() }
    }

    /// The function goes before `host`. It returns each value that is used outside the group.
    pub fn outline(&mut self, group: &Group<'a, '_>, host: Op<'a>) {
        let all = [group.constants, group.ops].concat();
        let inside: FxHashSet<_> = all.iter().copied().collect();
        let mut seen = FxHashSet::default();
        let inputs: Vec<_> = (group.ops.iter().flat_map(|op| op.operands()))
            .filter(|value| value.definer().is_none_or(|op| !inside.contains(&op)))
            .filter(|&value| seen.insert(value))
            .collect();
        let outputs: Vec<_> = (group.ops.iter().flat_map(|op| op.results()))
            .filter(|value| !value.all_uses(|place| inside.contains(&place.user)))
            .collect();

        let builder = self.rewriter.after(*group.ops.last().expect("a group has ops"));
        let (context, (mark, label)) = (builder.context(), group.mark);
        let label = context.string_attr(label);
        let key = (mark, label, Fingerprint::new(&inputs, &all, &outputs));
        let name = self.known.entry(key).or_insert_with(|| {
            let (name, module) = (self.names.fresh(group.stem), self.rewriter.before(host));
            let module = module.at(builder.location());
            let function = module.function(&name, &types(&inputs), &types(&outputs));
            self.rewriter.set_attribute(function, mark, label);
            let body = module.add_block(function.region(0), &types(&inputs));
            let mut mapping: Mapping =
                inputs.iter().copied().zip(body.block().arguments()).collect();
            all.iter().for_each(|&op| _ = body.copy(op, &mut mapping));
            body.op("func.return").operands(outputs.iter().map(|output| mapping[output])).build();
            name
        });

        let call = builder.call(name, &inputs, &types(&outputs));
        for (output, result) in outputs.into_iter().zip(call.results()) {
            self.rewriter.replace_uses(output, result);
        }
        group.ops.iter().rev().for_each(|&op| self.rewriter.erase(op));
        let unused = group.constants.iter().filter(|constant| constant.is_trivially_dead());
        unused.for_each(|&constant| self.rewriter.erase(constant));
    }
}

fn types<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    values.iter().map(|value| value.ty()).collect()
}
