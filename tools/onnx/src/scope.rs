//! Converts the nodes of a graph or a function in order, and keeps what their names stand for.

use crate::build::{Graph, Tensor};
use crate::node::Node;
use crate::survey::MAX_NODES;
use crate::{Onnx, element, ops, proto};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// How many failed nodes a message shows.
const MAX_LISTED: usize = 20;

/// One attempt at converting a model. A node that fails is noted, and those that depend on it are
/// skipped with `Error::Reported`.
pub struct Import<'a> {
    pub onnx: &'a Onnx,
    pub graph: &'a Graph<'a>,
    problems: RefCell<Vec<String>>,
    steps: Cell<usize>,
}

impl<'a> Import<'a> {
    pub fn new(onnx: &'a Onnx, graph: &'a Graph<'a>) -> Self {
        Self { onnx, graph, problems: RefCell::default(), steps: Cell::new(0) }
    }

    /// Counts a node. Those in a loop's body count each time that it is drafted.
    fn count_step(&self) -> Result {
        self.steps.set(self.steps.get() + 1);
        ensure!(self.steps.get() <= MAX_NODES, "the model expands to more than {MAX_NODES} nodes");
        Ok(())
    }

    fn note<T>(&self, place: impl FnOnce() -> String, result: Result<T>) -> Option<T> {
        if let Err(Error::Message(message)) = &result {
            self.problems.borrow_mut().push(format!("{}: {message}", place()));
        }
        result.ok()
    }

    /// Fails if any node did.
    pub fn report(&self) -> Result {
        let mut problems = self.problems.take();
        let count = problems.len();
        if count > MAX_LISTED {
            problems.truncate(MAX_LISTED);
            problems.push(format!("and {} more", count - MAX_LISTED));
        }
        match count {
            0 => Ok(()),
            1 => Err(problems.remove(0).into()),
            _ => bail!("{count} of its parts cannot be converted:\n  {}", problems.join("\n  ")),
        }
    }

    /// A stored tensor as a constant.
    pub fn stored(&self, tensor: &proto::Tensor, name: &str) -> Result<Tensor<'a>> {
        let bytes = self.onnx.weights.bytes_of(tensor)?;
        self.graph.stored(element::from_number(tensor.data_type)?, &tensor.shape, name, bytes)
    }
}

pub type Attributes<'a> = Vec<(&'a str, &'a proto::Attribute)>;

/// What a name stands for.
#[derive(Clone)]
pub enum Binding<'a> {
    Tensor(Tensor<'a>),
    Sequence(Rc<[Tensor<'a>]>),
    /// An optional input that was left out.
    Absent,
    Failed,
}

pub struct Scope<'a> {
    pub import: &'a Import<'a>,
    outer: Option<Rc<Scope<'a>>>,
    names: RefCell<FxHashMap<&'a str, Binding<'a>>>,
    opsets: &'a [proto::Opset],
    /// What the call of the enclosing function set.
    attributes: Attributes<'a>,
    /// The names of the calls that lead here.
    prefix: String,
}

impl<'a> Scope<'a> {
    pub fn root(import: &'a Import<'a>) -> Rc<Self> {
        Self::isolated(import, &import.onnx.opsets, Vec::new(), String::new()).into()
    }

    fn isolated(
        import: &'a Import<'a>,
        opsets: &'a [proto::Opset],
        attributes: Attributes<'a>,
        prefix: String,
    ) -> Self {
        Self { import, outer: None, names: RefCell::default(), opsets, attributes, prefix }
    }

    pub fn define(&self, name: &'a str, tensor: Tensor<'a>) {
        self.names.borrow_mut().insert(name, Binding::Tensor(tensor));
    }

    fn find(&self, name: &str) -> Result<Binding<'a>> {
        match (self.names.borrow().get(name), &self.outer) {
            _ if name.is_empty() => Ok(Binding::Absent),
            (Some(Binding::Failed), _) => Err(Error::Reported),
            (Some(binding), _) => Ok(binding.clone()),
            (None, Some(outer)) => outer.find(name),
            (None, None) => bail!("nothing before it defines '{}'", name.escape_debug()),
        }
    }

    fn output(&self, name: &str) -> Result<Tensor<'a>> {
        let found = self.find(name).and_then(|found| match found {
            Binding::Tensor(tensor) => Ok(tensor),
            _ => bail!("it is not a tensor"),
        });
        let place = || format!("output '{}{}'", self.prefix.escape_debug(), name.escape_debug());
        self.import.note(place, found).ok_or(Error::Reported)
    }

    /// Converts a subgraph, which sees this scope's names, and gives its outputs.
    pub fn run_nested(
        self: &Rc<Self>,
        graph: &'a proto::Graph,
        arguments: &[Tensor<'a>],
    ) -> Result<Vec<Tensor<'a>>> {
        let (taken, given) = (graph.inputs.len(), arguments.len());
        ensure!(taken == given, "its subgraph takes {taken} inputs, where there are {given}");
        let own =
            Self::isolated(self.import, self.opsets, self.attributes.clone(), self.prefix.clone());
        let inner = Rc::new(Self { outer: Some(self.clone()), ..own });
        for (input, &argument) in graph.inputs.iter().zip(arguments) {
            inner.define(&input.name, argument);
        }
        inner.run(graph)
    }

    /// Converts a graph whose inputs are defined, and gives its outputs.
    pub fn run(self: &Rc<Self>, graph: &'a proto::Graph) -> Result<Vec<Tensor<'a>>> {
        for tensor in &graph.initializers {
            let constant = self.import.stored(tensor, &tensor.name);
            let place = || format!("initializer '{}'", tensor.name.escape_debug());
            let binding =
                self.import.note(place, constant).map_or(Binding::Failed, Binding::Tensor);
            self.names.borrow_mut().insert(&tensor.name, binding);
        }
        self.run_nodes(&graph.nodes)?;
        graph.outputs.iter().map(|output| self.output(&output.name)).collect()
    }

    fn run_nodes(self: &Rc<Self>, nodes: &'a [proto::Node]) -> Result {
        let graph = self.import.graph;
        let outer = graph.builder().location();
        let mut outcome = Ok(());
        for node in nodes {
            self.import.count_step()?;
            let label = format!("{}{}", self.prefix, node.label());
            graph.locate(&label);
            let place =
                || format!("node '{}' ({})", label.escape_debug(), node.op_type.escape_debug());
            let outputs = self.import.note(place, self.convert(node, &label));
            if outputs.is_none() {
                outcome = Err(Error::Reported);
            }
            for (index, name) in
                node.outputs.iter().enumerate().filter(|(_, name)| !name.is_empty())
            {
                let binding = outputs.as_ref().map_or(Binding::Failed, |all| all[index].clone());
                self.names.borrow_mut().insert(name, binding);
            }
        }
        graph.set_location(outer);
        outcome
    }

    fn convert(self: &Rc<Self>, node: &'a proto::Node, label: &str) -> Result<Vec<Binding<'a>>> {
        let inputs = node.inputs.iter().map(|name| self.find(name)).collect::<Result<Vec<_>>>()?;
        let resolve = |attribute: &'a proto::Attribute| {
            let mut callers = self.attributes.iter();
            let value = match attribute.reference.as_str() {
                "" => attribute,
                reference => callers.find(|(name, _)| *name == reference)?.1,
            };
            Some((attribute.name.as_str(), value))
        };
        let attributes: Attributes = node.attributes.iter().filter_map(resolve).collect();
        let outputs = match self.import.onnx.functions.called_by(node) {
            Some(function) => self.call(function, &inputs, attributes, label)?,
            None => {
                let known = ops::find(node).zip(proto::version(self.opsets, &node.domain));
                let (operator, opset) = known.ok_or("the op is not supported")?;
                Node::new(self.clone(), node, opset, inputs, attributes).convert(operator)?
            }
        };
        let named = node.outputs.iter().rposition(|name| !name.is_empty());
        if let Some(last) = named.filter(|&last| last >= outputs.len()) {
            bail!("its output {last} is not supported");
        }
        Ok(outputs)
    }

    fn call(
        &self,
        function: &'a proto::Function,
        inputs: &[Binding<'a>],
        mut attributes: Attributes<'a>,
        label: &str,
    ) -> Result<Vec<Binding<'a>>> {
        let (taken, given) = (function.inputs.len(), inputs.len());
        ensure!(given <= taken, "it has {given} inputs, but the function takes {taken}");
        for default in &function.attribute_defaults {
            let name = default.name.as_str();
            ensure!(
                default.reference.is_empty(),
                "the default of '{}' refers to another attribute",
                name.escape_debug()
            );
            attributes.push((name, default));
        }
        let opsets = function.opsets_or(self.opsets);
        let body = Rc::new(Self::isolated(self.import, opsets, attributes, format!("{label}/")));
        for (index, name) in function.inputs.iter().enumerate() {
            body.names
                .borrow_mut()
                .insert(name, inputs.get(index).cloned().unwrap_or(Binding::Absent));
        }
        body.run_nodes(&function.nodes)?;
        function.outputs.iter().map(|name| body.find(name)).collect()
    }
}
