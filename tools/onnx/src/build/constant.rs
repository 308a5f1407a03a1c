//! Constants, and tensors of symbolic integers.

use super::{Dim, Graph, MAX_CONTENTS, Tensor, all_known, known};
use crate::element::{self, BOOL, I64};
use ferrolect_dialects::Element;
use ferrolect_framework::ir::{Blob, Elements};
use ferrolect_framework::prelude::*;

/// A constant above this size is a resource, which nothing copies or hashes.
const MAX_INLINE_BYTES: usize = 16 << 10;

impl<'a> Graph<'a> {
    fn constant_of(
        &'a self,
        element: Element,
        shape: &[i64],
        value: impl FnOnce(Type<'a>) -> Attr<'a>,
    ) -> Result<Tensor<'a>> {
        let r#type =
            self.tensor_type(element, &shape.iter().copied().map(Some).collect::<Vec<_>>())?;
        let constant = self.builder().op("graph.constant").attribute("value", value(r#type));
        Ok(self.adopt(constant.value(r#type)))
    }

    /// A constant with these elements, held as by [`element::from_bits`].
    pub fn constant(&'a self, element: Element, shape: &[i64], held: &[i64]) -> Result<Tensor<'a>> {
        let bits: Vec<_> = held.iter().map(|&held| held as u64).collect();
        let constant =
            self.constant_of(element, shape, |r#type| Elements::new(r#type, &bits).into())?;
        Ok(if held.len() <= MAX_CONTENTS { constant.remember(known(held)) } else { constant })
    }

    /// A constant with these little-endian bytes, which fill its shape.
    pub fn stored(
        &'a self,
        element: Element,
        shape: &[i64],
        name: &str,
        blob: Blob,
    ) -> Result<Tensor<'a>> {
        // A file's booleans may be any byte but 0.
        if blob.bytes().len() <= MAX_INLINE_BYTES || element == BOOL {
            return self.constant(element, shape, &element::from_bytes(element, blob.bytes()));
        }
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        self.constant_of(element, shape, |r#type| r#type.resource_attr(&format!("w_{name}"), blob))
    }

    /// A constant of rank 0: the element that is nearest to `number`.
    pub fn scalar(&'a self, element: Element, number: f64) -> Result<Tensor<'a>> {
        self.constant(element, &[], &[element::encode(element, number)])
    }

    /// A constant of rank 1.
    pub fn vector(&'a self, element: Element, numbers: &[f64]) -> Result<Tensor<'a>> {
        let held: Vec<_> = numbers.iter().map(|&number| element::encode(element, number)).collect();
        self.constant(element, &[held.len() as i64], &held)
    }

    pub fn full(&'a self, element: Element, shape: &[Dim<'a>], number: f64) -> Result<Tensor<'a>> {
        self.scalar(element, number)?.broadcast_to(shape)
    }

    /// Integers as an i64 tensor of rank 1.
    pub fn list(&'a self, dims: &[Dim<'a>]) -> Result<Tensor<'a>> {
        self.integers(&[dims.len() as i64], dims.into())
    }

    /// An integer as an i64 tensor of rank 0.
    pub fn integer(&'a self, dim: Dim<'a>) -> Result<Tensor<'a>> {
        self.integers(&[], vec![dim])
    }

    pub(super) fn integers(&'a self, shape: &[i64], dims: Vec<Dim<'a>>) -> Result<Tensor<'a>> {
        if let Some(values) = all_known(&dims) {
            return self.constant(I64, shape, &values);
        }
        let mut tensor = self
            .op("dims.to_tensor")
            .with_dims(&dims)
            .result(I64, &[(dims.len() as i64).into()])?;
        if shape.len() != 1 {
            tensor = tensor.reshape(&known(shape))?;
        }
        Ok(tensor.remember(dims))
    }
}

impl<'a> Tensor<'a> {
    /// Some of a resource's rows as a constant of their own, which products can pack beforehand.
    pub(super) fn stored_rows(self, first: Dim<'a>, count: Dim<'a>) -> Option<Result<Self>> {
        let blob = self.value.constant()?.as_blob()?;
        let (mut shape, first, count) = (all_known(&self.shape())?, first.known()?, count.known()?);
        let rows = std::mem::replace(shape.first_mut()?, count);
        let offset = |row: i64| blob.bytes().len() / rows as usize * row as usize;
        let is_part = first >= 0 && (0..rows).contains(&count) && first <= rows - count;
        let part = is_part.then(|| blob.slice(offset(first)..offset(first + count)))?;
        Some(self.graph.stored(self.element(), &shape, "rows", part))
    }
}
