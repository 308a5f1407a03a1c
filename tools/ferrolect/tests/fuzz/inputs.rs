//! Inputs for a compiled case: of the right types, but with any dynamic extents and values.

use crate::case::{Case, Operand};
use crate::mutate::Mutator;
use ferrolect::{ElementType, Extent, Signature, Tensor, TensorType};

const MAX_ELEMENTS: usize = 1 << 16;

/// `None` if one would be too large.
pub fn draw(case: &Case, signature: &Signature, mutator: &mut Mutator) -> Option<Vec<Tensor>> {
    // Most extents and values follow one another, or few calls would get past the checks.
    let usual = mutator.random.usize(1..6);
    let arguments = case.operands.iter().filter(|operand| operand.constant().is_none());
    let input = |(operand, r#type): (&Operand, &TensorType)| {
        let extent = |extent: &Extent| match *extent {
            Extent::Static(extent) => extent,
            _ if mutator.random.u8(..3) == 0 => mutator.number().max(0) as usize,
            _ => usual,
        };
        let shape: Vec<_> = r#type.extents.iter().map(extent).collect();
        let count = shape.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent));
        let mut tensor =
            (count <= MAX_ELEMENTS).then(|| Tensor::zeros(r#type.element_type, &shape))?.ok()?;
        let odd = mutator.random.usize(..=2 * count);
        let elements = tensor.bytes_mut().chunks_mut(r#type.element_type.size());
        for (index, (bytes, &value)) in elements.zip(operand.values.iter().cycle()).enumerate() {
            let value = if index == odd { mutator.number() } else { value };
            let value = if r#type.element_type == ElementType::I1 { value & 1 } else { value };
            bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
        }
        Some(tensor)
    };
    arguments.zip(signature.inputs.iter().map(|input| &input.tensor_type)).map(input).collect()
}
