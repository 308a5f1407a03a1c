//! Sequences of tensors. They exist only while importing, so their lengths must be known by then.

use super::Conversion;
use super::prelude::*;
use crate::build::{MAX_CONTENTS, resolve_axis};

const STATIC: &str = "of a known length, within the model";

pub const OPERATORS: &[Operator] = &[
    single("ConcatFromSequence", concat).takes(&["axis", "new_axis"]).only(STATIC),
    single("SequenceAt", at).only(STATIC),
    sequence("SequenceConstruct", |node| node.inputs_from(0)).only(STATIC),
    sequence("SequenceEmpty", |_| Ok(Vec::new())).takes(&["dtype=TYPE"]).only(STATIC),
    sequence("SequenceErase", erase).only(STATIC),
    sequence("SequenceInsert", insert).only(STATIC),
    single("SequenceLength", |node| node.graph.integer((node.sequence(0)?.len() as i64).into()))
        .only(STATIC),
    Operator::new("SequenceMap", Conversion::Sequences(map)).takes(&["body"]).only(STATIC),
    sequence("SplitToSequence", split).takes(&["axis", "keepdims"]).only(STATIC),
];

const fn sequence(
    name: &'static str,
    convert: for<'a> fn(&Node<'a>) -> Result<Vec<Tensor<'a>>>,
) -> Operator {
    Operator::new(name, Conversion::Sequence(convert))
}

/// An optional input as one of `places` positions in a sequence of `length`, by default the last.
fn position(given: Option<Tensor>, length: usize, places: usize) -> Result<usize> {
    let given = given.map_or(Ok(places as f64 - 1.0), |given| given.number("position"))?;
    let position = if given < 0.0 { given + length as f64 } else { given };
    ensure!(
        (0.0..places as f64).contains(&position),
        "there is no position {given} among {length} tensors"
    );
    Ok(position as usize)
}

fn at<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let parts = node.sequence(0)?;
    Ok(parts[position(Some(node.input(1)?), parts.len(), parts.len())?])
}

fn erase<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let mut parts = node.sequence(0)?;
    parts.remove(position(node.optional(1), parts.len(), parts.len())?);
    Ok(parts)
}

fn insert<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let mut parts = node.sequence(0)?;
    check_length(parts.len() as i64 + 1)?;
    parts.insert(position(node.optional(2), parts.len(), parts.len() + 1)?, node.input(1)?);
    Ok(parts)
}

fn check_length(length: i64) -> Result {
    ensure!(
        length <= MAX_CONTENTS as i64,
        "a sequence cannot hold more than {MAX_CONTENTS} tensors"
    );
    Ok(())
}

fn concat<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (parts, stacks) = (node.sequence(0)?, node.flag("new_axis"));
    let rank = parts.first().ok_or("its sequence is empty")?.rank() + usize::from(stacks);
    let axis = resolve_axis(node.required("axis")?, rank)?;
    if stacks { node.graph.stack(&parts, axis) } else { node.graph.concat(&parts, axis) }
}

/// The body gets one tensor of each sequence, and any other input whole.
fn map<'a>(node: &Node<'a>) -> Result<Vec<Vec<Tensor<'a>>>> {
    let body = node.subgraph("body").ok_or_else(|| missing("body"))?;
    let length = node.sequence(0)?.len();
    let column = |index| match node.optional(index) {
        Some(whole) => Ok(vec![whole; length]),
        None => node.sequence(index),
    };
    let inputs = (0..node.proto.inputs.len()).map(column).collect::<Result<Vec<_>>>()?;
    ensure!(inputs.iter().all(|parts| parts.len() == length), "its sequences differ in length");
    let mut outputs = vec![Vec::new(); body.outputs.len()];
    for position in 0..length {
        let arguments: Vec<_> = inputs.iter().map(|parts| parts[position]).collect();
        for (parts, result) in outputs.iter_mut().zip(node.scope.run_nested(body, &arguments)?) {
            parts.push(result);
        }
    }
    Ok(outputs)
}

fn split<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (x, given) = (node.input(0)?, node.optional(1));
    let axis = node.axis(x, 0)?;
    if let Some(sizes) = given.filter(|sizes| sizes.rank() > 0) {
        return x.split(axis, &sizes.dims()?);
    }
    let (extent, size) =
        (x.static_extent(axis)?, given.map_or(Ok(1.0), |own| own.number("split"))? as i64);
    ensure!(size > 0, "its parts cannot have an extent of {size}");
    check_length(extent / size)?;
    let sizes = (0..extent).step_by(size as usize).map(|start| size.min(extent - start).into());
    let dropped = if given.is_none() && !node.flag_on("keepdims") { vec![axis] } else { vec![] };
    x.split(axis, &sizes.collect::<Vec<_>>())?
        .into_iter()
        .map(|part| part.squeeze(&dropped))
        .collect()
}
