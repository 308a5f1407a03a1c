//! Reads what a function takes and returns off its MLIR type and attributes.

use ferrolect_dialects::Element;
use ferrolect_dialects::dims::ShapeType;
use ferrolect_framework::prelude::*;
use ferrolect_passes::UNSIGNED;
use ferrolect_passes::emit::signature;
use ferrolect_runtime::{self as runtime, ElementType, Parameter, Signature, TensorType};
use ferrolect_scalar::ScalarType;

/// The argument or result attribute that gives it a name.
const NAME: &str = "graph.name";

/// One input of a model, whose rank may still be open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// Its `graph.name`.
    pub name: Option<String>,
    /// The type of its elements, as they lie in memory.
    pub element_type: ElementType,
    /// `None` if it is unranked.
    pub extents: Option<Vec<runtime::Extent>>,
}

impl From<Parameter> for Input {
    fn from(Parameter { name, tensor_type }: Parameter) -> Self {
        Self { name, element_type: tensor_type.element_type, extents: Some(tensor_type.extents) }
    }
}

impl Input {
    /// It as a parameter, taking it to have `rank` if it has none.
    pub fn with_rank(&self, rank: usize) -> Parameter {
        let extents = self.extents.clone().unwrap_or_else(|| vec![runtime::Extent::Dynamic; rank]);
        Parameter {
            name: self.name.clone(),
            tensor_type: TensorType { element_type: self.element_type, extents },
        }
    }
}

pub fn inputs(function: Op) -> Result<Vec<Input>> {
    describe_all(function, signature(function).0, "arg_attrs")
}

/// The signature of a function whose shapes have been inferred.
pub fn ranked(function: Op) -> Result<Signature> {
    let parameters = |all: Vec<Input>, what: &str| {
        let parameter = |(index, input): (usize, &Input)| match input.extents {
            Some(_) => Ok(input.with_rank(0)),
            None => Err(function.error(format_args!(
                "cannot be compiled while the rank of {what} {index} is unknown"
            ))),
        };
        all.iter().enumerate().map(parameter).collect::<Result<Vec<_>>>()
    };
    let results = describe_all(function, signature(function).1, "res_attrs")?;
    Ok(Signature {
        inputs: parameters(inputs(function)?, "input")?,
        results: parameters(results, "result")?,
    })
}

fn describe_all(function: Op, types: Vec<Type>, attributes: &str) -> Result<Vec<Input>> {
    let attributes = function.attribute(attributes).and_then(Attr::as_array).unwrap_or_default();
    let described = types.into_iter().enumerate().map(|(index, r#type)| {
        describe(r#type, attributes.get(index).copied()).ok_or_else(|| {
            function.error(format_args!("cannot take or return {type}; use tensors of numbers"))
        })
    });
    described.collect()
}

fn describe(r#type: Type, attributes: Option<Attr>) -> Option<Input> {
    let attribute = |name| attributes?.get(name);
    let r#type = ShapeType::cast(r#type)
        .map_or(r#type, |shape| r#type.context().integer(64).tensor(&[Some(shape.length())]));
    let element = Element::of(r#type).filter(|_| r#type.is_tensor() || r#type.bits().is_some())?;
    let element =
        Element { unsigned: element.unsigned || attribute(UNSIGNED).is_some(), ..element };
    let shape = if r#type.is_tensor() { r#type.shape() } else { Some(Vec::new()) };
    Some(input(attribute(NAME).and_then(Attr::as_str), element, shape.as_deref()))
}

pub fn input(name: Option<&str>, element: Element, shape: Option<&[Extent]>) -> Input {
    let integer = |signed, unsigned| if element.unsigned { unsigned } else { signed };
    let element_type = match element.scalar {
        ScalarType::I1 => ElementType::I1,
        ScalarType::I8 => integer(ElementType::I8, ElementType::U8),
        ScalarType::I16 => integer(ElementType::I16, ElementType::U16),
        ScalarType::I32 => integer(ElementType::I32, ElementType::U32),
        ScalarType::I48 | ScalarType::I64 => integer(ElementType::I64, ElementType::U64),
        ScalarType::F16 => ElementType::F16,
        ScalarType::BF16 => ElementType::BF16,
        ScalarType::F32 => ElementType::F32,
        ScalarType::F64 => ElementType::F64,
    };
    let extent = |extent: &Extent| {
        extent.map_or(runtime::Extent::Dynamic, |extent| runtime::Extent::Static(extent as usize))
    };
    let extents = shape.map(|shape| shape.iter().map(extent).collect());
    Input { name: name.map(String::from), element_type, extents }
}
