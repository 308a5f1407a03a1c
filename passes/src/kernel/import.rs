//! Reads a `linalg.generic` into a [`Kernel`].

use super::{Id, Kernel, Node, stretched_extent};
use crate::emit::parallel;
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
    inputs: Vec<(Value<'a>, Vec<Option<usize>>)>,
    /// For a sum, what each iteration adds to the output.
    term: Option<Value<'a>>,
}

impl<'a> Generic<'a> {
    /// `None` for any other op, such as a reduction or one that reads its outputs.
    pub fn of(op: Op<'a>) -> Option<Self> {
        Self::read(op, false)
    }

    /// A generic whose last loop adds a term to its one output. Its kernel's result is that term.
    pub fn sum_of(op: Op<'a>) -> Option<Self> {
        Self::read(op, true)
    }

    fn read(op: Op<'a>, is_sum: bool) -> Option<Self> {
        if op.name() != "linalg.generic" {
            return None;
        }
        let iterators = op.attribute("iterator_types")?.as_array()?;
        let (rank, input_count) =
            (iterators.len(), *op.attribute("operandSegmentSizes")?.as_segment_sizes()?.first()?);
        let maps = op
            .attribute("indexing_maps")?
            .as_array()?
            .into_iter()
            .map(|map| Some(map.as_projection()?.1));
        let mut inputs: Vec<_> =
            op.operands().into_iter().zip(maps.collect::<Option<Vec<_>>>()?).collect();
        let outputs = inputs.split_off(input_count);
        let (body, parallel) = (op.body()?, parallel(op.context()));
        let (arguments, kept) = (body.arguments(), rank.checked_sub(usize::from(is_sum))?);
        let term = if is_sum { Some(summed_term(body, &arguments[input_count..])?) } else { None };
        let is_plain = rank <= Kernel::MAX_RANK
            && iterators
                .iter()
                .enumerate()
                .all(|(axis, &iterator)| (iterator == parallel) == (axis < kept))
            && !outputs.is_empty()
            && outputs.iter().all(|(_, loops)| loops.iter().copied().eq((0..kept).map(Some)))
            && arguments.iter().all(|argument| argument.ty().bits().is_some())
            && (is_sum || !arguments[input_count..].iter().any(|argument| argument.is_used()))
            && body.ops().into_iter().all(is_scalar_step);
        let outputs = outputs.into_iter().map(|output| output.0).collect();
        is_plain.then_some(Self { op, outputs, inputs, term })
    }

    /// A kernel with its loops and body.
    pub fn kernel(&self, extents: &Extents<'a, '_>) -> Kernel<'a> {
        let mut loops = extents.of(self.outputs[0]);
        let summed = self.inputs.iter().find_map(|(input, axes)| {
            Some(extents.of(*input)[axes.iter().position(|&axis| axis == Some(loops.len()))?])
        });
        loops.extend(summed);
        let mut kernel = Kernel::new(self.op.context(), loops);
        let loops: Vec<_> =
            (0..kernel.extents.len()).map(|axis| kernel.add(Node::Loop(axis))).collect();
        kernel.results = self.evaluate(&mut kernel, &loops);
        kernel.compacted(&FxHashMap::default())
    }

    /// Adds to `kernel` what the body computes at `indices`, and returns a node for each output.
    pub fn evaluate(&self, kernel: &mut Kernel<'a>, indices: &[Id]) -> Vec<Id> {
        let body = self.op.body().expect("a generic has a body");
        let mut nodes = FxHashMap::default();
        for ((input, loops), argument) in self.inputs.iter().zip(body.arguments()) {
            let at = loops
                .iter()
                .map(|axis| axis.map_or_else(|| kernel.zero(), |axis| indices[axis]))
                .collect();
            nodes.insert(
                argument,
                if input.ty() == argument.ty() {
                    outer(kernel, *input)
                } else {
                    read(kernel, *input, at)
                },
            );
        }
        for op in body.ops() {
            if let Some(term) = self
                .term
                .filter(|_| op.results() == body.terminator().map(Op::operands).unwrap_or_default())
            {
                return vec![nodes.get(&term).copied().unwrap_or_else(|| outer(kernel, term))];
            }
            let mut operands = |skip: usize| -> Vec<Id> {
                op.operands()[skip..]
                    .iter()
                    .map(|operand| {
                        nodes.get(operand).copied().unwrap_or_else(|| outer(kernel, *operand))
                    })
                    .collect()
            };
            let id = match op.name() {
                "linalg.yield" => return operands(0),
                "linalg.index" => {
                    indices[op.attribute("dim").and_then(Attr::as_integer).unwrap_or(0) as usize]
                }
                "arith.constant" => outer(kernel, op.result(0)),
                "tensor.extract" | "memref.load" => {
                    let at = operands(1);
                    read(kernel, op.operand(0), at)
                }
                _ => {
                    let operands = operands(0);
                    let extent = stretched_extent(op).filter(|extent| !nodes.contains_key(extent));
                    kernel.add(extent.map_or_else(
                        || Node::Apply(op, operands.clone()),
                        |extent| Node::Stretch(operands[0], extent),
                    ))
                }
            };
            nodes.insert(op.result(0), id);
        }
        unreachable!("a generic's body ends in linalg.yield")
    }
}

/// `term`, if the body yields `output + term` and has no other use for the output or the sum.
fn summed_term<'a>(body: Block<'a>, outputs: &[Value<'a>]) -> Option<Value<'a>> {
    let (&[output], &[sum]) = (outputs, &body.terminator()?.operands()[..]) else { return None };
    let add = sum.definer().filter(|op| matches!(op.name(), "arith.addf" | "arith.addi"))?;
    let position = add.operands().iter().position(|&operand| operand == output)?;
    // A narrow float rounds after every addition, so the order of its sum shows too much.
    let is_narrow = output.ty().as_float().is_some() && output.ty().bits() < Some(32);
    (output.has_one_use() && sum.has_one_use() && !is_narrow).then(|| add.operand(1 - position))
}

fn is_scalar_step(op: Op) -> bool {
    let is_scalar = |value: &Value| value.ty().bits().is_some();
    match op.name() {
        "linalg.yield" | "linalg.index" | "tensor.extract" | "memref.load" => {
            op.results().iter().all(is_scalar)
        }
        _ => {
            matches!(op.dialect(), "arith" | "math")
                && op.result_count() == 1
                && op.operands().iter().chain(&op.results()).all(is_scalar)
        }
    }
}

fn outer<'a>(kernel: &mut Kernel<'a>, value: Value<'a>) -> Id {
    kernel.add(
        value
            .defined_by("arith.constant")
            .and(value.constant())
            .map_or(Node::Outer(value), Node::Constant),
    )
}

fn read<'a>(kernel: &mut Kernel<'a>, source: Value<'a>, indices: Vec<Id>) -> Id {
    // A cast changes no index, and must not hide the producer.
    let uncast = |value: &Value<'a>| {
        value
            .defined_by("tensor.cast")
            .map(|cast| cast.operand(0))
            .filter(|inner| inner.ty().rank().is_some())
    };
    let source = std::iter::successors(Some(source), uncast).last().unwrap_or(source);
    let splat = source
        .constant()
        .and_then(Attr::as_bits)
        .map(|bits| source.ty().element().attr_from_bits(bits));
    kernel.add(splat.map_or(Node::Read(source, indices), Node::Constant))
}
