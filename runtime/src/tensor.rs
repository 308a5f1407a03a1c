//! Dense row-major tensors, owned and borrowed.

use std::fmt;

use crate::buffer::{Buffer, byte_size};
use crate::{Element, ElementType, Error, TensorType};

/// A dense row-major tensor that owns its 64-byte-aligned memory.
pub struct Tensor {
    element_type: ElementType,
    shape: Vec<usize>,
    buffer: Buffer,
}

impl Tensor {
    /// A tensor of zeros. Fails if its size overflows or exceeds the machine's memory.
    pub fn zeros(element_type: ElementType, shape: &[usize]) -> Result<Self, Error> {
        let mut tensor = Self::empty(element_type);
        tensor.reuse(shape)?;
        Ok(tensor)
    }

    /// A copy of `values`, which must have as many elements as `shape`.
    pub fn from_slice<T: Element>(shape: &[usize], values: &[T]) -> Result<Self, Error> {
        TensorView::from_slice(shape, values)?.to_tensor()
    }

    pub(crate) fn empty(element_type: ElementType) -> Self {
        Self { element_type, shape: vec![0], buffer: Buffer::default() }
    }

    /// Takes on `shape`, with unspecified values, allocating only in order to grow.
    ///
    /// After an error the tensor must not be read until a later call succeeds.
    pub(crate) fn reuse(&mut self, shape: &[usize]) -> Result<(), Error> {
        self.shape.clear();
        self.shape.extend_from_slice(shape);
        self.buffer.fit(shape, self.element_type.size())
    }

    /// Borrows the tensor.
    pub fn view(&self) -> TensorView<'_> {
        TensorView { element_type: self.element_type, shape: &self.shape, bytes: self.bytes() }
    }

    /// The type of each element.
    pub fn element_type(&self) -> ElementType {
        self.element_type
    }

    /// The extents, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements in native byte order.
    pub fn bytes(&self) -> &[u8] {
        self.buffer.bytes()
    }

    /// The elements in native byte order, for writing.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.buffer.bytes_mut()
    }

    /// The elements, if they are of type `T`.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        self.view().as_slice()
    }

    /// The elements for writing, if they are of type `T`.
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        (self.element_type == T::TYPE).then(|| bytemuck::cast_slice_mut(self.bytes_mut()))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(formatter)
    }
}

/// A borrowed dense row-major tensor, aligned to its element size.
#[derive(Clone, Copy)]
pub struct TensorView<'a> {
    element_type: ElementType,
    shape: &'a [usize],
    bytes: &'a [u8],
}

impl<'a> TensorView<'a> {
    /// Views `bytes` as a tensor, provided that their length and alignment fit.
    pub fn new(
        element_type: ElementType,
        shape: &'a [usize],
        bytes: &'a [u8],
    ) -> Result<Self, Error> {
        let expected = byte_size(shape, element_type.size())?;
        if bytes.len() != expected {
            let tensor_type = TensorType::with_shape(element_type, shape);
            return Err(Error::DataLength { tensor_type, expected, given: bytes.len() });
        }
        // An empty slice can have any address, so swap it for one that suits every element type.
        let bytes = if bytes.is_empty() { bytemuck::cast_slice::<u64, u8>(&[]) } else { bytes };
        if !bytes.as_ptr().addr().is_multiple_of(element_type.size()) {
            return Err(Error::Misaligned { element_type });
        }
        Ok(Self { element_type, shape, bytes })
    }

    /// Views `values`, which must have as many elements as `shape`.
    pub fn from_slice<T: Element>(shape: &'a [usize], values: &'a [T]) -> Result<Self, Error> {
        Self::new(T::TYPE, shape, bytemuck::cast_slice(values))
    }

    /// Copies the elements into an owned tensor.
    pub fn to_tensor(self) -> Result<Tensor, Error> {
        let mut tensor = Tensor::zeros(self.element_type, self.shape)?;
        tensor.bytes_mut().copy_from_slice(self.bytes);
        Ok(tensor)
    }

    /// The type of each element.
    pub fn element_type(self) -> ElementType {
        self.element_type
    }

    /// The extents, outermost first.
    pub fn shape(self) -> &'a [usize] {
        self.shape
    }

    /// The element type and the shape, as a type with static extents.
    pub fn tensor_type(self) -> TensorType {
        TensorType::with_shape(self.element_type, self.shape)
    }

    /// The elements in native byte order.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The elements, if they are of type `T`.
    pub fn as_slice<T: Element>(self) -> Option<&'a [T]> {
        (self.element_type == T::TYPE).then(|| bytemuck::cast_slice(self.bytes))
    }
}

impl fmt::Debug for TensorView<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.tensor_type())
    }
}
