//! Looks over a whole model before any of it is converted, to list all that is unsupported.

use crate::ops::{self, NEWEST_OPSET};
use crate::{element, proto};
use ferrolect_framework::{Result, bail, ensure};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How deeply functions and subgraphs may nest.
const MAX_DEPTH: usize = 64;
/// How many nodes a model may have, once functions are inlined.
pub const MAX_NODES: usize = 1_000_000;

/// The functions that a model defines, by domain, name and overload.
pub struct Functions(FxHashMap<[String; 3], proto::Function>);

impl Functions {
    pub fn new(functions: Vec<proto::Function>) -> Self {
        let keyed = |function: proto::Function| {
            (Self::key(&function.domain, &function.name, &function.overload), function)
        };
        Self(functions.into_iter().map(keyed).collect())
    }

    fn key(domain: &str, name: &str, overload: &str) -> [String; 3] {
        [proto::canonical_domain(domain), name, overload].map(String::from)
    }

    pub fn called_by(&self, node: &proto::Node) -> Option<&proto::Function> {
        self.0.get(&Self::key(&node.domain, &node.op_type, &node.overload))
    }
}

/// What a body amounts to when it is inlined.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    depth: usize,
}

struct Survey<'m> {
    functions: &'m Functions,
    /// `None` while a function's own body is being looked at.
    sizes: FxHashMap<*const proto::Function, Option<Size>>,
    /// Each unsupported thing, with its first place and the number of places.
    found: BTreeMap<String, (String, usize)>,
}

pub fn check(graph: &proto::Graph, opsets: &[proto::Opset], functions: &Functions) -> Result {
    let mut survey = Survey { functions, sizes: FxHashMap::default(), found: BTreeMap::new() };
    let size = survey.graph(graph, opsets, 0)?;
    let line = |(what, (place, count)): (&String, &(String, usize))| match count - 1 {
        0 => format!("\n  {what}: {place}"),
        others => format!("\n  {what}: {place} and {others} more"),
    };
    let list: String = survey.found.iter().map(line).collect();
    ensure!(list.is_empty(), "it uses what Ferrolect does not support:{list}");
    ensure!(size.nodes <= MAX_NODES, "it has more than {MAX_NODES} nodes, with functions inlined");
    Ok(())
}

impl<'m> Survey<'m> {
    fn note(&mut self, what: String, kind: &str, name: &str) {
        let place = || (format!("{kind} '{}'", name.escape_debug()), 0);
        self.found.entry(what).or_insert_with(place).1 += 1;
    }

    fn element_type(&mut self, number: i32, kind: &str, name: &str) {
        if let Err(what) = element::lookup(number.into()) {
            self.note(what, kind, name);
        }
    }

    fn graph(
        &mut self,
        graph: &'m proto::Graph,
        opsets: &'m [proto::Opset],
        depth: usize,
    ) -> Result<Size> {
        // A subgraph need not declare its types.
        let ends = [("input", &graph.inputs), ("output", &graph.outputs)];
        for (kind, values) in ends.into_iter().filter(|_| depth == 0) {
            for value in values.iter().filter(|value| kind == "input" || value.r#type.is_some()) {
                match value.tensor_type() {
                    Some(declared) if kind == "output" && declared.data_type == 0 => {}
                    Some(declared) => self.element_type(declared.data_type, kind, &value.name),
                    None => self.note("a type that is not a tensor".into(), kind, &value.name),
                }
            }
        }
        for tensor in &graph.initializers {
            self.element_type(tensor.data_type, "initializer", &tensor.name);
        }
        if !graph.sparse_initializers.is_empty() {
            let output = graph.outputs.first().map_or("", |output| &output.name);
            self.note("sparse initializers".into(), "the graph that gives", output);
        }
        self.nodes(&graph.nodes, opsets, depth)
    }

    fn nodes(
        &mut self,
        nodes: &'m [proto::Node],
        opsets: &'m [proto::Opset],
        depth: usize,
    ) -> Result<Size> {
        let too_deep = || format!("its functions and subgraphs nest more than {MAX_DEPTH} deep");
        ensure!(depth <= MAX_DEPTH, "{}", too_deep());
        let mut total = Size { nodes: nodes.len(), depth: 0 };
        for node in nodes {
            let mut bodies = Vec::new();
            match self.functions.called_by(node) {
                Some(function) => bodies.push(self.function(node, function, opsets, depth + 1)?),
                None => self.operator(node, opsets),
            }
            for attribute in &node.attributes {
                if let Some(tensor) = &attribute.tensor {
                    self.element_type(tensor.data_type, "node", node.label());
                }
                if let Some(graph) = &attribute.graph {
                    bodies.push(self.graph(graph, opsets, depth + 1)?);
                }
            }
            for body in bodies {
                total.nodes = total.nodes.saturating_add(body.nodes);
                total.depth = total.depth.max(body.depth + 1);
            }
        }
        ensure!(total.depth <= MAX_DEPTH, "{}", too_deep());
        Ok(total)
    }

    fn function(
        &mut self,
        call: &proto::Node,
        function: &'m proto::Function,
        opsets: &'m [proto::Opset],
        depth: usize,
    ) -> Result<Size> {
        let name = function.name.escape_debug();
        for attribute in &call.attributes {
            let defaults = function.attribute_defaults.iter().map(|default| &default.name);
            let is_declared =
                defaults.chain(&function.attribute_names).any(|own| *own == attribute.name);
            if !is_declared || attribute.graph.is_some() {
                let what = format!("attribute '{}' of {name}", attribute.name.escape_debug());
                self.note(what, "node", call.label());
            }
        }
        match self.sizes.get(&std::ptr::from_ref(function)) {
            Some(Some(size)) => return Ok(*size),
            Some(None) => bail!("its function '{name}' calls itself"),
            None => self.sizes.insert(function, None),
        };
        let size = self.nodes(&function.nodes, function.opsets_or(opsets), depth)?;
        self.sizes.insert(function, Some(size));
        Ok(size)
    }

    fn operator(&mut self, node: &proto::Node, opsets: &[proto::Opset]) {
        let domain = proto::canonical_domain(&node.domain);
        let name = if domain.is_empty() {
            node.op_type.escape_debug().to_string()
        } else {
            format!("{}.{}", domain.escape_debug(), node.op_type.escape_debug())
        };
        let problems = match (ops::find(node), proto::version(opsets, domain)) {
            (None, _) => vec![format!("op {name}")],
            (_, None) => vec![format!("op {name}, whose domain the model does not import")],
            (_, Some(opset)) if opset > NEWEST_OPSET || !domain.is_empty() && opset != 1 => {
                vec![format!("opset {opset}, which is too new")]
            }
            (Some(operator), Some(opset)) if opset < operator.oldest_opset => {
                vec![format!("op {name} of opset {opset}")]
            }
            (Some(operator), _) => (node.attributes.iter())
                .filter_map(|attribute| operator.objection(&attribute.name, attribute))
                .collect(),
        };
        problems.into_iter().for_each(|what| self.note(what, "node", node.label()));
    }
}
