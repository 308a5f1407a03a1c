//! A node as its conversion sees it: inputs as tensors, and attributes by type.

use crate::build::{Dim, Graph, Tensor};
use crate::element;
use crate::ops::{Conversion, Operator};
use crate::proto::{self, AttributeKind};
use crate::scope::{Attributes, Binding, Scope};
use ferrolect_dialects::Element;
use ferrolect_framework::prelude::*;
use std::cell::Cell;
use std::rc::Rc;

pub struct Node<'a> {
    pub graph: &'a Graph<'a>,
    pub scope: Rc<Scope<'a>>,
    pub proto: &'a proto::Node,
    pub opset: i64,
    /// Each with whether the conversion has asked for it.
    inputs: Vec<(Binding<'a>, Cell<bool>)>,
    attributes: Attributes<'a>,
    /// The first attribute that was asked for as a type that it does not have.
    mistyped: Cell<Option<&'a str>>,
}

impl<'a> Node<'a> {
    pub fn new(
        scope: Rc<Scope<'a>>,
        proto: &'a proto::Node,
        opset: i64,
        inputs: Vec<Binding<'a>>,
        attributes: Attributes<'a>,
    ) -> Self {
        let inputs = inputs.into_iter().map(|input| (input, Cell::new(false))).collect();
        let mistyped = Cell::new(None);
        Self { graph: scope.import.graph, scope, proto, opset, inputs, attributes, mistyped }
    }

    /// Converts it, and fails if that left any of its inputs or attributes out of account.
    pub fn convert(&self, operator: &Operator) -> Result<Vec<Binding<'a>>> {
        // The survey cannot see what a function's caller passes in.
        let mut attributes = self.attributes.iter();
        if let Some(what) = attributes.find_map(|(name, value)| operator.objection(name, value)) {
            bail!("{what} is not supported");
        }
        let outputs = match operator.conversion {
            Conversion::Single(convert) => {
                convert(self).map(|output| vec![Binding::Tensor(output)])
            }
            Conversion::Several(convert) => {
                convert(self).map(|all| all.into_iter().map(Binding::Tensor).collect())
            }
            Conversion::Sequence(convert) => {
                convert(self).map(|all| vec![Binding::Sequence(all.into())])
            }
            Conversion::Sequences(convert) => convert(self)
                .map(|all| all.into_iter().map(|parts| Binding::Sequence(parts.into())).collect()),
        };
        if let Some(name) = self.mistyped.get() {
            bail!("its attribute '{name}' has the wrong type");
        }
        let outputs = outputs?;
        match self
            .inputs
            .iter()
            .position(|(input, is_read)| !matches!(input, Binding::Absent) && !is_read.get())
        {
            Some(index) => bail!("its input {index} is not supported"),
            None => Ok(outputs),
        }
    }

    pub fn optional(&self, index: usize) -> Option<Tensor<'a>> {
        let (Binding::Tensor(tensor), is_read) = self.inputs.get(index)? else { return None };
        is_read.set(true);
        Some(*tensor)
    }

    pub fn input(&self, index: usize) -> Result<Tensor<'a>> {
        self.optional(index)
            .ok_or_else(|| format!("its input {index} is missing, or not a tensor").into())
    }

    pub fn sequence(&self, index: usize) -> Result<Vec<Tensor<'a>>> {
        let Some((Binding::Sequence(parts), is_read)) = self.inputs.get(index) else {
            bail!("its input {index} is missing, or not a sequence");
        };
        is_read.set(true);
        Ok(parts.to_vec())
    }

    /// The first `N` inputs.
    pub fn inputs<const N: usize>(&self) -> Result<[Tensor<'a>; N]> {
        let inputs = (0..N).map(|index| self.input(index)).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| inputs[index]))
    }

    /// The inputs from `first` on.
    pub fn inputs_from(&self, first: usize) -> Result<Vec<Tensor<'a>>> {
        (first..self.inputs.len()).map(|index| self.input(index)).collect()
    }

    pub fn wants(&self, output: usize) -> bool {
        self.proto.outputs.get(output).is_some_and(|name| !name.is_empty())
    }

    fn attribute(&self, name: &str, kind: AttributeKind) -> Option<&'a proto::Attribute> {
        let &(name, attribute) = self.attributes.iter().find(|(own, _)| *own == name)?;
        if attribute.kind != kind as i32 {
            self.mistyped.set(self.mistyped.get().or(Some(name)));
            // Only the field of its own type has been checked against the op's choices.
            return None;
        }
        Some(attribute)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.attribute(name, AttributeKind::Int).map(|attribute| attribute.int)
    }

    pub fn required(&self, name: &str) -> Result<i64> {
        self.int(name).ok_or_else(|| missing(name))
    }

    /// A required integer that counts something.
    pub fn positive(&self, name: &str) -> Result<i64> {
        let count = self.required(name)?;
        ensure!(count > 0, "its attribute '{name}' is {count}, but must be positive");
        Ok(count)
    }

    /// An integer that is off unless it is set.
    pub fn flag(&self, name: &str) -> bool {
        self.int(name).is_some_and(|value| value != 0)
    }

    /// An integer that is on unless it is cleared.
    pub fn flag_on(&self, name: &str) -> bool {
        self.int(name) != Some(0)
    }

    pub fn float(&self, name: &str) -> Option<f64> {
        self.attribute(name, AttributeKind::Float).map(|attribute| attribute.float.into())
    }

    /// ONNX states defaults as f32, too.
    pub fn float_or(&self, name: &str, default: f32) -> f64 {
        self.float(name).unwrap_or(default.into())
    }

    pub fn string(&self, name: &str) -> Option<&'a str> {
        self.attribute(name, AttributeKind::String).map(|attribute| text(&attribute.string))
    }

    pub fn strings(&self, name: &str) -> Option<Vec<&'a str>> {
        let strings = &self.attribute(name, AttributeKind::Strings)?.strings;
        Some(strings.iter().map(|string| text(string)).collect())
    }

    pub fn ints(&self, name: &str) -> Option<&'a [i64]> {
        self.attribute(name, AttributeKind::Ints).map(|attribute| &attribute.ints[..])
    }

    pub fn floats(&self, name: &str) -> Option<Vec<f64>> {
        let floats = &self.attribute(name, AttributeKind::Floats)?.floats;
        Some(floats.iter().map(|&float| float.into()).collect())
    }

    /// An element type, for which 0 is as good as absence.
    pub fn element(&self, name: &str) -> Result<Option<Element>> {
        self.int(name).filter(|&number| number != 0).map(element::from_number).transpose()
    }

    pub fn tensor(&self, name: &str) -> Result<Option<Tensor<'a>>> {
        let stored =
            self.attribute(name, AttributeKind::Tensor).and_then(|own| own.tensor.as_ref());
        stored.map(|tensor| self.scope.import.stored(tensor, self.proto.label())).transpose()
    }

    pub fn subgraph(&self, name: &str) -> Option<&'a proto::Graph> {
        self.attribute(name, AttributeKind::Graph)?.graph.as_deref()
    }

    /// The attribute `axis` as a dimension of `tensor`.
    pub fn axis(&self, tensor: Tensor<'a>, default: i64) -> Result<usize> {
        tensor.axis(self.int("axis").unwrap_or(default))
    }

    /// Integers that later opsets turned from an attribute into an input.
    pub fn dims_from(&self, name: &str, input: usize) -> Result<Option<Vec<Dim<'a>>>> {
        match self.ints(name) {
            Some(values) => Ok(Some(crate::build::known(values))),
            None => self.optional(input).map(Tensor::dims).transpose(),
        }
    }

    /// Like [`Self::dims_from`], for integers that must be known while compiling.
    pub fn ints_from(&self, name: &str, input: usize) -> Result<Option<Vec<i64>>> {
        match self.ints(name) {
            Some(values) => Ok(Some(values.into())),
            None => self.optional(input).map(|tensor| tensor.integers(name)).transpose(),
        }
    }
}

pub fn missing(attribute: &str) -> Error {
    format!("its attribute '{attribute}' is missing").into()
}

pub fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or("\u{fffd}")
}
