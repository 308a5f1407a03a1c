//! The conversion of each ONNX op. Every file has a table of its ops, with the attributes they take.

mod activation;
mod attention;
mod bits;
mod control;
mod convolution;
mod creation;
mod detection;
mod einsum;
mod elementwise;
mod filter;
mod indexing;
mod layout;
mod linear;
mod linear_attention;
mod loss;
mod normalization;
mod pooling;
mod quantization;
mod recurrent;
mod reduction;
mod resize;
mod sampling;
mod sequence;
mod signal;
mod sorting;
mod window;

use crate::build::Tensor;
use crate::node::{Node, text};
use crate::proto::AttributeKind;
use crate::{element, proto};
use ferrolect_framework::Result;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// What every conversion uses.
mod prelude {
    pub(super) use super::{Operator, several, single};
    pub use crate::build::{Dim, Round, Tensor, all_known, known, product};
    pub use crate::element::{BOOL, F32, F64, I32, I64};
    pub use crate::node::{Node, missing};
    pub use ferrolect_dialects::Element;
    pub use ferrolect_dialects::graph::ElementwiseKind as Kind;
    pub use ferrolect_framework::{Result, bail, ensure};
}

/// A later opset may give an op another meaning.
pub const NEWEST_OPSET: i64 = 29;
/// Before this one, broadcasting followed other rules.
const OLDEST_OPSET: i64 = 7;

#[derive(Clone, Copy)]
pub enum Conversion {
    Single(for<'a> fn(&Node<'a>) -> Result<Tensor<'a>>),
    Several(for<'a> fn(&Node<'a>) -> Result<Vec<Tensor<'a>>>),
    /// One output, which is a sequence.
    Sequence(for<'a> fn(&Node<'a>) -> Result<Vec<Tensor<'a>>>),
    Sequences(for<'a> fn(&Node<'a>) -> Result<Vec<Vec<Tensor<'a>>>>),
}

pub struct Operator {
    pub domain: &'static str,
    pub name: &'static str,
    pub oldest_opset: i64,
    pub conversion: Conversion,
    /// What the conversion leaves out, for the manual.
    pub restriction: &'static str,
    /// Each is `name`, `name=one|of|these`, or `name=TYPE` for an element type.
    attributes: &'static [&'static str],
}

const fn single(
    name: &'static str,
    convert: for<'a> fn(&Node<'a>) -> Result<Tensor<'a>>,
) -> Operator {
    Operator::new(name, Conversion::Single(convert))
}

const fn several(
    name: &'static str,
    convert: for<'a> fn(&Node<'a>) -> Result<Vec<Tensor<'a>>>,
) -> Operator {
    Operator::new(name, Conversion::Several(convert))
}

impl Operator {
    const fn new(name: &'static str, conversion: Conversion) -> Self {
        Self {
            domain: "",
            name,
            oldest_opset: OLDEST_OPSET,
            conversion,
            restriction: "",
            attributes: &[],
        }
    }

    const fn takes(self, attributes: &'static [&'static str]) -> Self {
        Self { attributes, ..self }
    }

    const fn only(self, restriction: &'static str) -> Self {
        Self { restriction, ..self }
    }

    const fn since(self, oldest_opset: i64) -> Self {
        Self { oldest_opset, ..self }
    }

    const fn of_domain(self, domain: &'static str) -> Self {
        Self { domain, oldest_opset: 1, ..self }
    }

    /// What to call this attribute or its value, if it is not supported.
    pub fn objection(&self, name: &str, attribute: &proto::Attribute) -> Option<String> {
        let mut declared =
            self.attributes.iter().map(|own| own.split_once('=').unwrap_or((own, "")));
        let Some((_, choices)) = declared.find(|(own, _)| *own == name) else {
            return Some(format!("attribute '{}' of {}", name.escape_debug(), self.name));
        };
        let values = match attribute.kind() {
            _ if choices.is_empty() || !attribute.reference.is_empty() => return None,
            AttributeKind::Int if choices == "TYPE" => {
                return element::lookup(attribute.int).err().filter(|_| attribute.int != 0);
            }
            AttributeKind::Int => vec![attribute.int.to_string()],
            AttributeKind::Strings => {
                attribute.strings.iter().map(|own| text(own).into()).collect()
            }
            _ => vec![text(&attribute.string).into()],
        };
        let value = values.into_iter().find(|value| !choices.split('|').any(|own| own == value))?;
        Some(format!("{name} '{}' of {}", value.escape_debug(), self.name))
    }
}

pub fn all() -> impl Iterator<Item = &'static Operator> {
    [
        activation::OPERATORS,
        attention::OPERATORS,
        bits::OPERATORS,
        control::OPERATORS,
        convolution::OPERATORS,
        creation::OPERATORS,
        detection::OPERATORS,
        einsum::OPERATORS,
        elementwise::OPERATORS,
        indexing::OPERATORS,
        layout::OPERATORS,
        linear::OPERATORS,
        linear_attention::OPERATORS,
        loss::OPERATORS,
        normalization::OPERATORS,
        pooling::OPERATORS,
        quantization::OPERATORS,
        recurrent::OPERATORS,
        reduction::OPERATORS,
        resize::OPERATORS,
        sampling::OPERATORS,
        sequence::OPERATORS,
        signal::OPERATORS,
        sorting::OPERATORS,
    ]
    .into_iter()
    .flatten()
}

pub fn find(node: &proto::Node) -> Option<&'static Operator> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Operator>> =
        LazyLock::new(|| all().map(|operator| (operator.name, operator)).collect());
    let operator = BY_NAME.get(node.op_type.as_str())?;
    (operator.domain == proto::canonical_domain(&node.domain)).then_some(operator)
}
