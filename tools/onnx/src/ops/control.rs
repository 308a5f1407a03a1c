//! Branches and loops.

use super::prelude::*;

const SCAN: &[&str] = &[
    "body",
    "num_scan_inputs",
    "scan_input_axes",
    "scan_input_directions",
    "scan_output_axes",
    "scan_output_directions",
];

pub const OPERATORS: &[Operator] = &[
    several("If", branch).takes(&["else_branch", "then_branch"]),
    several("Loop", repeat).takes(&["body"]).only("carrying tensors of fixed rank"),
    single("OptionalGetElement", |node| node.input(0)).only("of tensors"),
    single("OptionalHasElement", has_element).only("of tensors"),
    several("Scan", scan).since(9).takes(SCAN),
];

fn run<'a>(node: &Node<'a>, name: &str, arguments: &[Tensor<'a>]) -> Result<Vec<Tensor<'a>>> {
    node.scope.run_nested(node.subgraph(name).ok_or_else(|| missing(name))?, arguments)
}

fn has_element<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    node.graph.constant(BOOL, &[], &[node.optional(0).is_some().into()])
}

fn branch<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let condition = node.input(0)?;
    let side = |holds| run(node, if holds { "then_branch" } else { "else_branch" }, &[]);
    node.graph.branch(condition, side).inspect_err(|_| _ = condition.ask_for_sources())
}

/// The first `count` of what a body gives are its states.
fn round(mut states: Vec<Tensor<'_>>, count: usize) -> Round<'_> {
    let outputs = states.split_off(count.min(states.len()));
    Round::new(states, outputs)
}

fn repeat<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (limit, starts, initial) = (node.optional(0), node.optional(1), node.inputs_from(2)?);
    let limit = limit.map_or(Ok(i64::MAX.into()), Tensor::measure)?;
    let all = node.graph.repeat(limit, starts, &initial, |index, states| {
        let results =
            run(node, "body", &[&[index, node.graph.scalar(BOOL, 1.0)?], states].concat())?;
        let (&proceeds, rest) = results.split_first().ok_or("its body gives no condition")?;
        // The specification has a loop without a condition ignore the body's, but exporters and
        // runtimes heed it.
        Ok(Round { proceeds: Some(proceeds), ..round(rest.into(), states.len()) })
    })?;
    Ok([all.states, all.outputs].concat())
}

fn scan<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (mut initial, scanned) = (node.inputs_from(0)?, node.positive("num_scan_inputs")? as usize);
    ensure!(scanned <= initial.len(), "it has fewer than {scanned} inputs");
    let entry =
        |name, index: usize| node.ints(name).and_then(|own| own.get(index).copied()).unwrap_or(0);
    let oriented =
        |x: Tensor<'a>, name, index| if entry(name, index) == 0 { Ok(x) } else { x.flip(0) };
    let mut sequences: Vec<Tensor> = Vec::new();
    for (index, x) in initial.split_off(initial.len() - scanned).into_iter().enumerate() {
        let x = x.move_axis(x.axis(entry("scan_input_axes", index))?, 0)?;
        let x = x.with_shape(&x.shape_with(0, sequences.first().unwrap_or(&x).extent(0)))?;
        sequences.push(oriented(x, "scan_input_directions", index)?);
    }
    let all = node.graph.repeat(sequences[0].extent(0), None, &initial, |index, states| {
        let slices = sequences.iter().map(|x| x.take(index, 0)).collect::<Result<Vec<_>>>()?;
        Ok(round(run(node, "body", &[states, &slices].concat())?, states.len()))
    })?;
    let placed = |(index, y): (usize, Tensor<'a>)| {
        let y = oriented(y, "scan_output_directions", index)?;
        y.move_axis(0, y.axis(entry("scan_output_axes", index))?)
    };
    all.states.into_iter().map(Ok).chain(all.outputs.into_iter().enumerate().map(placed)).collect()
}
