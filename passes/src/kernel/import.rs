//! Reads a `linalg.generic` into a [`Kernel`].

use super::views::through_views;
use super::{Id, Kernel, Node, REDUCED_LOOP, Reduction, stretched_extent};
use crate::emit::{Index, parallel};
use crate::extents::Extents;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// A `linalg.generic` that computes each element of its outputs on its own, from plain scalar ops.
#[derive(Clone)]
pub struct Generic<'a> {
    /// The op.
    pub op: Op<'a>,
    /// What it writes, or for tensors what gives its results their shape.
    pub outputs: Vec<Value<'a>>,
    /// What it reads, with the loop that indexes each dimension.
    pub inputs: Vec<(Value<'a>, Vec<Option<usize>>)>,
    /// What gives each element of a reduction its first value: at first, its output.
    pub initial: Option<Value<'a>>,
    /// How many loops it has, parallel or not.
    pub loop_count: usize,
}

impl<'a> Generic<'a> {
    /// `None` for any other op, such as a reduction or one that reads its outputs.
    pub fn of(op: Op<'a>) -> Option<Self> {
        Self::reducing(op).filter(|generic| generic.initial.is_none() && !generic.holds_loops())
    }

    /// Like [`Self::of`], but its last loops may reduce to its one output, or its body may hold the
    /// reductions that [`Kernel::build`] writes.
    pub fn reducing(op: Op<'a>) -> Option<Self> {
        if op.name() != "linalg.generic" {
            return None;
        }
        let iterators = op.attribute("iterator_types")?.as_array()?;
        let input_count = *op.attribute("operandSegmentSizes")?.as_segment_sizes()?.first()?;
        let maps = op.attribute("indexing_maps")?.as_array()?;
        let maps: Option<Vec<_>> = maps.iter().map(|map| Some(map.as_projection()?.1)).collect();
        let mut inputs: Vec<_> = op.operands().into_iter().zip(maps?).collect();
        let outputs = inputs.split_off(input_count);
        let (body, parallel) = (op.body()?, parallel(op.context()));
        let rank = iterators.iter().take_while(|&&iterator| iterator == parallel).count();
        let arguments = body.arguments();
        let reduces = arguments[input_count..].iter().any(|argument| argument.is_used());
        let is_plain = iterators.len() <= Kernel::MAX_RANK
            && !iterators[rank..].contains(&parallel)
            && !outputs.is_empty()
            && outputs.iter().all(|(_, loops)| loops.iter().copied().eq((0..rank).map(Some)))
            && arguments.iter().all(|argument| argument.ty().bits().is_some())
            && if reduces {
                outputs.len() == 1
                    && combination(body).is_some()
                    && body.ops().into_iter().all(is_scalar_step)
            } else {
                rank == iterators.len() && is_plain_body(body)
            };
        let outputs: Vec<_> = outputs.into_iter().map(|output| output.0).collect();
        let initial = outputs.first().copied().filter(|_| reduces);
        is_plain.then_some(Self { op, outputs, inputs, initial, loop_count: iterators.len() })
    }

    /// Whether reductions have been fused into its body.
    pub fn holds_loops(&self) -> bool {
        self.op.body().into_iter().flat_map(Block::ops).any(|op| op.name() == "scf.for")
    }

    /// The extents of the loops that it reduces.
    pub fn reduced_extents(&self, extents: &Extents<'a, '_>) -> Vec<Index<'a>> {
        let extent = |reduced: usize| {
            self.inputs.iter().find_map(|(input, axes)| {
                Some(extents.of(*input)[axes.iter().position(|&axis| axis == Some(reduced))?])
            })
        };
        (self.outputs[0].ty().rank().unwrap_or(0)..self.loop_count).filter_map(extent).collect()
    }

    /// A kernel with its loops and body.
    pub fn kernel(&self, extents: &Extents<'a, '_>) -> Kernel<'a> {
        let mut kernel = Kernel::new(self.op.context(), extents.of(self.outputs[0]));
        let indices: Vec<_> = (0..kernel.rank).map(|axis| kernel.add(Node::Loop(axis))).collect();
        let reduced = kernel.add_loops(&self.reduced_extents(extents));
        kernel.results = self.evaluate(&mut kernel, &indices, &reduced);
        kernel.compacted(&FxHashMap::default())
    }

    /// Adds to `kernel` what the body computes at `indices`, and returns a node for each output.
    /// A reduction runs the kernel's loops `reduced`.
    pub fn evaluate(&self, kernel: &mut Kernel<'a>, indices: &[Id], reduced: &[usize]) -> Vec<Id> {
        let body = self.op.body().expect("a generic has a body");
        let inner = reduced.iter().map(|&axis| kernel.add(Node::Loop(axis)));
        let all: Vec<_> = indices.iter().copied().chain(inner).collect();
        let mut reader = Reader { kernel, indices: &all, nodes: FxHashMap::default() };
        for ((input, loops), argument) in self.inputs.iter().zip(body.arguments()) {
            let index =
                |axis: &Option<usize>| axis.map_or_else(|| reader.kernel.zero(), |axis| all[axis]);
            let at = loops.iter().map(index).collect();
            let is_scalar = input.ty() == argument.ty();
            let id = if is_scalar { reader.node(*input) } else { read(reader.kernel, *input, at) };
            reader.nodes.insert(argument, id);
        }
        let Some(initial) = self.initial else {
            reader.steps(body, None);
            let exit = body.terminator().expect("a generic's body ends in linalg.yield");
            return exit.operands().into_iter().map(|value| reader.node(value)).collect();
        };
        let first = read(reader.kernel, initial, indices.to_vec());
        vec![reader.reduce(body, first, reduced.iter().map(|axis| 1 << axis).sum())]
    }
}

/// Turns the ops of a body into nodes.
struct Reader<'a, 'k> {
    kernel: &'k mut Kernel<'a>,
    indices: &'k [Id],
    nodes: FxHashMap<Value<'a>, Id>,
}

impl<'a> Reader<'a, '_> {
    fn node(&mut self, value: Value<'a>) -> Id {
        self.nodes.get(&value).copied().unwrap_or_else(|| {
            let constant = value.defined_by("arith.constant").and(value.constant());
            self.kernel.add(constant.map_or(Node::Outer(value), Node::Constant))
        })
    }

    fn nodes(&mut self, values: &[Value<'a>]) -> Vec<Id> {
        values.iter().map(|&value| self.node(value)).collect()
    }

    fn steps(&mut self, block: Block<'a>, skipped: Option<Op<'a>>) {
        for op in block.ops().into_iter().filter(|&op| op.result_count() > 0 && Some(op) != skipped)
        {
            let id = match op.name() {
                "linalg.index" => self.indices[number(op, "dim").unwrap_or(0)],
                "arith.constant" => self.node(op.result(0)),
                "tensor.extract" | "memref.load" => {
                    let at = self.nodes(&op.operands()[1..]);
                    read(self.kernel, op.operand(0), at)
                }
                "scf.for" => {
                    let first = self.node(op.operand(3));
                    self.reduce_loop(op, first, 0)
                }
                _ => {
                    let operands = self.nodes(&op.operands());
                    let extent = stretched_extent(op).filter(|own| !self.nodes.contains_key(own));
                    self.kernel.add(match extent {
                        Some(extent) => Node::Stretch(operands[0], extent),
                        None => Node::Apply(op, operands),
                    })
                }
            };
            self.nodes.insert(op.result(0), id);
        }
    }

    /// The reduction of a block that combines its last argument with a term.
    fn reduce(&mut self, block: Block<'a>, first: Id, loops: u64) -> Id {
        let (combine, term) = combination(block).expect("the generic has been checked");
        self.steps(block, Some(combine));
        let reduction =
            Reduction { combine: combine.name(), loops: loops & self.kernel.all_loops() };
        let term = self.node(term);
        self.kernel.add(Node::Reduce(reduction, [first, term]))
    }

    fn reduce_loop(&mut self, op: Op<'a>, first: Id, outer: u64) -> Id {
        let body = op.body().expect("a loop has a body");
        let axis = match number(op, REDUCED_LOOP) {
            Some(shared) if shared < self.kernel.rank => shared,
            _ => self.kernel.add_loops(&[op.operand(1).into()])[0],
        };
        self.nodes.insert(body.argument(0), self.kernel.add(Node::Loop(axis)));
        match inner_loop(body) {
            Some(inner) => self.reduce_loop(inner, first, outer | 1 << axis),
            None => self.reduce(body, first, outer | 1 << axis),
        }
    }
}

fn number(op: Op, name: &str) -> Option<usize> {
    op.attribute(name)?.as_integer()?.try_into().ok()
}

/// The op and the term, if a block yields its last argument combined with a term, and has no other
/// use for either.
fn combination(block: Block<'_>) -> Option<(Op<'_>, Value<'_>)> {
    let partial = block.arguments().pop()?;
    let [result] = block.terminator()?.operands()[..] else { return None };
    let op = result.definer()?;
    let is_associative = match op.name().strip_prefix("arith.")? {
        // A narrow float rounds after every step, so the order of its terms shows too much.
        "addf" | "mulf" => partial.ty().bits() >= Some(32),
        "addi" | "muli" | "andi" | "ori" | "maximumf" | "minimumf" => true,
        name => matches!(name, "maxsi" | "minsi" | "maxui" | "minui"),
    };
    let position = op.operands().iter().position(|&operand| operand == partial)?;
    (is_associative && partial.has_one_use() && result.has_one_use())
        .then(|| (op, op.operand(1 - position)))
}

/// The loop that is all of a loop's body, apart from its bounds, and carries its value on.
fn inner_loop(body: Block<'_>) -> Option<Op<'_>> {
    let inner = body.terminator()?.operands().first()?.defined_by("scf.for")?;
    let is_bound = |op: Op| op == inner || op.is_constant() || Some(op) == body.terminator();
    (inner.operands().get(3) == body.arguments().last() && body.ops().into_iter().all(is_bound))
        .then_some(inner)
}

fn is_plain_body(body: Block) -> bool {
    body.ops().into_iter().all(|op| is_scalar_step(op) || is_reduction_loop(op))
}

fn is_reduction_loop(op: Op) -> bool {
    let is = |operand, value| Index::from(op.operand(operand)) == Index::Static(value);
    let is_reduction = |body: Block| match inner_loop(body) {
        Some(inner) => is_reduction_loop(inner),
        None => combination(body).is_some() && body.ops().into_iter().all(is_scalar_step),
    };
    op.name() == "scf.for"
        && number(op, REDUCED_LOOP).is_some()
        && is(0, 0)
        && is(2, 1)
        && op.body().is_some_and(is_reduction)
}

fn is_scalar_step(op: Op) -> bool {
    let is_scalar = |value: &Value| value.ty().bits().is_some();
    match op.name() {
        "linalg.yield" | "scf.yield" | "linalg.index" | "tensor.extract" | "memref.load" => {
            op.results().iter().all(is_scalar)
        }
        _ => {
            matches!(op.dialect(), "arith" | "math")
                && op.result_count() == 1
                && op.operands().iter().chain(&op.results()).all(is_scalar)
        }
    }
}

fn read<'a>(kernel: &mut Kernel<'a>, source: Value<'a>, indices: Vec<Id>) -> Id {
    let (source, indices) = through_views(source, indices, || kernel.zero());
    let splat = source
        .constant()
        .and_then(Attr::as_bits)
        .map(|bits| source.ty().element().attr_from_bits(bits));
    kernel.add(splat.map_or(Node::Read(source, indices), Node::Constant))
}
