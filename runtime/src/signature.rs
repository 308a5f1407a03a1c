//! The types that a compiled function takes and returns.

use std::fmt;

use crate::{ElementType, Error, TensorView};

/// The length of one dimension of a [`TensorType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// Fixed at compile time.
    Static(usize),
    /// Known only at run time.
    Dynamic,
}

impl Extent {
    /// Whether a dimension of this extent can have the given length.
    pub fn admits(self, length: usize) -> bool {
        self == Self::Dynamic || self == Self::Static(length)
    }
}

/// A ranked tensor type. Displays as MLIR spells it: `tensor<?x768xf32>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    /// The type of each element.
    pub element_type: ElementType,
    /// One extent per dimension, outermost first.
    pub extents: Vec<Extent>,
}

impl TensorType {
    /// The type that admits exactly one shape.
    pub fn with_shape(element_type: ElementType, shape: &[usize]) -> Self {
        Self { element_type, extents: shape.iter().copied().map(Extent::Static).collect() }
    }

    /// Whether a tensor of this type can have the given shape.
    pub fn admits_shape(&self, shape: &[usize]) -> bool {
        self.extents.len() == shape.len()
            && self.extents.iter().zip(shape).all(|(extent, &length)| extent.admits(length))
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("tensor<")?;
        for extent in &self.extents {
            match extent {
                Extent::Static(length) => write!(formatter, "{length}x")?,
                Extent::Dynamic => formatter.write_str("?x")?,
            }
        }
        write!(formatter, "{}>", self.element_type)
    }
}

/// An input or a result of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The name that the model gives it, if any.
    pub name: Option<String>,
    /// The tensors that it admits.
    pub tensor_type: TensorType,
}

/// The inputs and results of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// What the function takes, in order.
    pub inputs: Vec<Parameter>,
    /// What the function returns, in order.
    pub results: Vec<Parameter>,
}

impl Signature {
    /// Checks the number, element types and shapes of `inputs`.
    pub fn check_inputs(&self, inputs: &[TensorView<'_>]) -> Result<(), Error> {
        self.check_count(inputs.len())?;
        let check = |(index, input): (usize, &TensorView)| {
            self.check_input(index, input.element_type(), input.shape())
        };
        inputs.iter().enumerate().try_for_each(check)
    }

    pub(crate) fn check_count(&self, given: usize) -> Result<(), Error> {
        let expected = self.inputs.len();
        (given == expected).ok_or(Error::InputCount { expected, given })
    }

    pub(crate) fn check_input(
        &self,
        index: usize,
        element_type: ElementType,
        shape: &[usize],
    ) -> Result<(), Error> {
        let Parameter { name, tensor_type: expected } = &self.inputs[index];
        if expected.element_type == element_type && expected.admits_shape(shape) {
            return Ok(());
        }
        let given = TensorType::with_shape(element_type, shape);
        Err(Error::InputType { index, name: name.clone(), expected: expected.clone(), given })
    }
}
