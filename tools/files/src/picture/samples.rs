//! Conversions between tensor elements and 16-bit samples, which hold any image's values exactly.

use ferrolect_runtime::{Element, ElementType, Tensor, TensorView};
use half::{bf16, f16};

use crate::error::Cause;

/// 65535 / 255: one 8-bit level as a sample.
const LEVEL: u16 = 257;

pub(super) fn to_tensor(
    samples: &[u16],
    element_type: ElementType,
    shape: &[usize],
) -> Result<Tensor, Cause> {
    fn convert<T: Element>(tensor: &mut Tensor, samples: &[u16], element: impl Fn(u16) -> T) {
        let elements = tensor.as_mut_slice().expect("the type was matched");
        elements.iter_mut().zip(samples).for_each(|(slot, &sample)| *slot = element(sample));
    }
    let levels = |sample| f64::from(sample) / f64::from(LEVEL);

    let mut tensor = Tensor::zeros(element_type, shape)?;
    match element_type {
        ElementType::U8 => convert(&mut tensor, samples, to_byte),
        ElementType::U16 => convert(&mut tensor, samples, |sample| sample),
        ElementType::F16 => convert(&mut tensor, samples, |sample| f16::from_f64(levels(sample))),
        ElementType::BF16 => convert(&mut tensor, samples, |sample| bf16::from_f64(levels(sample))),
        ElementType::F32 => convert(&mut tensor, samples, |sample| levels(sample) as f32),
        ElementType::F64 => convert(&mut tensor, samples, levels),
        other => return Err(Cause::PixelType(other)),
    }
    Ok(tensor)
}

pub(super) fn from_tensor(tensor: TensorView<'_>) -> Result<Vec<u16>, Cause> {
    fn convert<T: Element>(tensor: TensorView<'_>, sample: impl Fn(T) -> u16) -> Vec<u16> {
        tensor.as_slice().expect("the type was matched").iter().copied().map(sample).collect()
    }
    /// Rounds to an 8-bit level. The cast saturates, and turns NaN into 0.
    fn quantize(value: impl Into<f64>) -> u16 {
        u16::from(value.into().round_ties_even() as u8) * LEVEL
    }

    Ok(match tensor.element_type() {
        ElementType::U8 => convert::<u8>(tensor, |byte| u16::from(byte) * LEVEL),
        ElementType::U16 => convert::<u16>(tensor, |sample| sample),
        ElementType::F16 => convert::<f16>(tensor, quantize),
        ElementType::BF16 => convert::<bf16>(tensor, quantize),
        ElementType::F32 => convert::<f32>(tensor, quantize),
        ElementType::F64 => convert::<f64>(tensor, quantize),
        other => return Err(Cause::PixelType(other)),
    })
}

/// The nearest 8-bit level.
pub(super) fn to_byte(sample: u16) -> u8 {
    (sample.saturating_add(LEVEL / 2) / LEVEL) as u8
}
