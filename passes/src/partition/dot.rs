//! Draws a partitioned graph in Graphviz's language.

use super::report::graph_functions;
use super::symbols::Functions;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// A box for each function, a coloured one for each region, and a node for each op or composite.
pub fn draw(modules: &[Functions]) -> String {
    let mut picture = Picture::default();
    picture.lines.push("digraph partition {".into());
    picture.lines.push("node [shape=box, style=\"filled,rounded\", fillcolor=white];".into());
    for functions in modules {
        for host in graph_functions(functions) {
            picture.function(host, functions);
        }
    }
    [picture.lines, picture.edges, vec!["}\n".into()]].concat().join("\n")
}

#[derive(Default)]
struct Picture<'a> {
    lines: Vec<String>,
    /// They come last, since an edge inside a box would pull both of its ends in.
    edges: Vec<String>,
    /// The node that each value comes from.
    sources: FxHashMap<Value<'a>, usize>,
    regions: usize,
}

impl<'a> Picture<'a> {
    fn function(&mut self, function: Op<'a>, functions: &Functions<'a>) {
        self.open_box(&format!("@{}", function.symbol_name().unwrap_or_default()), "white");
        for (index, argument) in arguments(function).enumerate() {
            let node = self.node(&format!("argument {index}"), &[]);
            self.sources.insert(argument, node);
        }
        for op in function.descendants() {
            let Some(callee) = functions.called_by(op) else {
                self.op(op, functions);
                continue;
            };
            // Steps of the golden ratio keep the hues of neighbouring regions far apart.
            let hue = (0.58 + 0.618 * self.regions as f64).fract();
            self.regions += 1;
            self.open_box(callee.backend, &format!("{hue:.3} 0.35 1.0"));
            let blocks = callee.function.region(0).blocks();
            match blocks[..] {
                [body] if callee.pattern.is_none() => self.region(op, body, functions),
                _ => self.op(op, functions),
            }
            self.lines.push("}".into());
        }
        self.lines.push("}".into());
    }

    fn region(&mut self, call: Op<'a>, body: Block<'a>, functions: &Functions<'a>) {
        self.pass_on(call.operands(), body.arguments());
        let mut ops = body.ops();
        let returned = ops.pop().map(Op::operands).unwrap_or_default();
        ops.into_iter().for_each(|op| self.op(op, functions));
        self.pass_on(returned, call.results());
    }

    fn pass_on(&mut self, from: Vec<Value<'a>>, to: Vec<Value<'a>>) {
        for (from, to) in from.into_iter().zip(to) {
            self.sources.extend(self.sources.get(&from).map(|&source| (to, source)));
        }
    }

    fn op(&mut self, op: Op<'a>, functions: &Functions<'a>) {
        let pattern = functions.called_by(op).and_then(|callee| callee.pattern);
        let label = match (pattern, op.attribute("callee").and_then(Attr::as_symbol)) {
            (Some(pattern), _) => pattern.into(),
            (None, Some(callee)) => format!("{} @{callee}", op.name()),
            (None, None) => op.name().into(),
        };
        let name = op.location().name().map(|name| format!(": {name}")).unwrap_or_default();
        let node = self.node(&format!("{label}{name}"), &op.operands());
        self.sources.extend(arguments(op).chain(op.results()).map(|value| (value, node)));
        // What a branch or a loop yields comes out of that op.
        let owner = op.parent().filter(|_| op.next().is_none()).and_then(|op| op.results().pop());
        if let Some(owner) = owner.and_then(|result| self.sources.get(&result)) {
            self.edges.push(format!("n{node} -> n{owner} [style=dashed];"));
        }
    }

    fn node(&mut self, label: &str, operands: &[Value<'a>]) -> usize {
        let node = self.lines.len();
        self.lines.push(format!("n{node} [label={}];", quoted(label)));
        for operand in operands {
            let tooltip = quoted(&operand.ty().to_string());
            let edge = |source| format!("n{source} -> n{node} [tooltip={tooltip}];");
            self.edges.extend(self.sources.get(operand).map(edge));
        }
        node
    }

    fn open_box(&mut self, label: &str, colour: &str) {
        let (number, label) = (self.lines.len(), quoted(label));
        self.lines.push(format!(
            "subgraph cluster{number} {{ label={label}; style=filled; fillcolor=\"{colour}\";"
        ));
    }
}

fn arguments(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.regions().into_iter().flat_map(Region::blocks).flat_map(Block::arguments)
}

/// A string that Graphviz shows as it is.
fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '&' => "&amp;".into(),
        _ if character.is_control() => " ".into(),
        _ => character.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
