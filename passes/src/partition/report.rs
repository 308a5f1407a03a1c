//! `graph-report-partition`.

use super::backend::Selection;
use super::symbols::{Claimed, Functions};
use super::{DECLINED, dot, output};
use ferrolect_dialects::graph::{CallKernelOp, TupleGetOp, TupleOp};
use ferrolect_framework::prelude::*;
use std::collections::BTreeMap;
use std::path::Path;

/// Shows what went where. It belongs between merging and code generation, and changes nothing.
#[derive(Clone)]
pub struct ReportPartition {
    /// The file for the summary: `-` for standard error, empty for none.
    pub summary: String,
    /// The file for a Graphviz picture, in the same way.
    pub dot: String,
    /// The backends that will compile their regions; empty for all.
    pub backends: Selection,
}

impl Default for ReportPartition {
    fn default() -> Self {
        Self { summary: "-".into(), dot: String::new(), backends: Selection::default() }
    }
}

impl Pass for ReportPartition {
    const NAME: &str = "graph-report-partition";
    const SUMMARY: &str = "Say which ops went to which backend, and draw the graph by region";

    fn options(&mut self, options: &mut Options) {
        options.field(
            "summary",
            "The file for the summary; - is standard error",
            &mut self.summary,
        );
        options.field("dot", "The file for a Graphviz picture", &mut self.dot);
        options.field(
            "backends",
            "The backends that are selected; by default all",
            &mut self.backends,
        );
    }

    fn run<'a>(&self, root: Op<'a>, _: &Rewriter<'a>) -> Result {
        let modules = Functions::of_each_module(root)?;
        let write = |path: &str, text: &dyn Fn() -> String| match path {
            "" => Ok(()),
            _ => output::write(Path::new(path), text().as_bytes())
                .map_err(|error| root.location().error(error)),
        };
        write(&self.summary, &|| self.summarize(&modules))?;
        write(&self.dot, &|| dot::draw(&modules))
    }
}

impl ReportPartition {
    fn summarize(&self, modules: &[Functions]) -> String {
        let (mut lines, mut on_host) = (Vec::new(), 0);
        let mut totals = BTreeMap::<&str, (usize, usize)>::new();
        for functions in modules {
            for host in graph_functions(functions) {
                lines.push(format!("@{}", host.symbol_name().unwrap_or_default()));
                for op in host.descendants().into_iter().filter(|&op| computes(op)) {
                    let Some(callee) = functions.called_by(op) else {
                        lines.push(format!("  host: {}{}: {}", op.name(), place(op), reason(op)));
                        on_host += 1;
                        continue;
                    };
                    let (backend, name) = (callee.backend, callee.function.symbol_name());
                    let is_selected = self.backends.0.is_empty()
                        || self.backends.0.iter().any(|name| name == backend);
                    let note =
                        if is_selected { "" } else { " (not selected, so it runs on the host)" };
                    lines.push(format!("  {backend}: @{}{note}", name.unwrap_or_default()));
                    let parts = match callee.pattern {
                        Some(_) => vec![op],
                        None => callee.function.descendants(),
                    };
                    let total = totals.entry(backend).or_default();
                    total.0 += 1;
                    for part in parts.into_iter().filter(|&part| computes(part)) {
                        let (line, count) = describe(part, functions.called_by(part));
                        lines.push(format!("    {line}"));
                        total.1 += count;
                    }
                }
            }
        }
        for (backend, (regions, ops)) in totals {
            lines.push(format!(
                "{backend}: {} in {}",
                counted(ops, "op"),
                counted(regions, "region")
            ));
        }
        lines.push(format!("host: {}\n", counted(on_host, "op")));
        lines.join("\n")
    }
}

/// The host's functions, without the kernels on memrefs.
pub fn graph_functions<'a>(functions: &Functions<'a>) -> Vec<Op<'a>> {
    let is_kernel = |function: &Op| {
        let (inputs, results) = crate::emit::signature(*function);
        results.is_empty() && inputs.iter().any(|input| input.is_memref())
    };
    functions.hosts().into_iter().filter(|function| !is_kernel(function)).collect()
}

fn computes(op: Op) -> bool {
    !op.is_constant() && op.block().and_then(Block::terminator) != Some(op)
}

/// A line for one op of a region, and the number of ops that it stands for.
fn describe(op: Op, callee: Option<Claimed>) -> (String, usize) {
    let Some(Claimed { function, pattern: Some(pattern), .. }) = callee else {
        return (format!("{}{}", op.name(), place(op)), 1);
    };
    let names: Vec<_> =
        function.descendants().into_iter().filter(|&op| computes(op)).map(Op::name).collect();
    (format!("{pattern}{}: {}", place(op), names.join(", ")), names.len())
}

fn place(op: Op) -> String {
    let position = op.location().position();
    let node = || op.location().name().map(|name| format!(" at node '{}'", name.escape_debug()));
    let line = position.map(|(file, line, column)| format!(" at {file}:{line}:{column}"));
    line.or_else(node).unwrap_or_default()
}

fn reason(op: Op<'_>) -> &str {
    op.attribute(DECLINED).and_then(Attr::as_str).unwrap_or(match op.name() {
        CallKernelOp::NAME => "kernels belong to the host",
        TupleOp::NAME | TupleGetOp::NAME => "the tuple is not used inside one region only",
        _ if !op.regions().is_empty() => "control flow belongs to the host",
        _ => "no pattern matches",
    })
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
