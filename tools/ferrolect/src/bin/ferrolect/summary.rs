//! A tensor's values in one line.

use ferrolect::{ElementType, TensorView};
use ferrolect_scalar::ScalarType;

/// A summary lists every element up to this many, and else only the ends.
const MAX_LISTED: usize = 64;
const LISTED_AT_EACH_END: usize = 4;

pub fn summarize(tensor: TensorView) -> String {
    let elements = tensor
        .bytes()
        .chunks(tensor.element_type().size())
        .map(|bytes| decode(tensor.element_type(), bytes));
    let list = |elements: &mut dyn Iterator<Item = Number>| {
        elements.map(|number| number.to_string()).collect::<Vec<_>>().join(", ")
    };
    let length = elements.len();
    if length <= MAX_LISTED {
        return format!("[{}]", list(&mut elements.clone()));
    }
    let (first, last) = (
        list(&mut elements.clone().take(LISTED_AT_EACH_END)),
        list(&mut elements.clone().skip(length - LISTED_AT_EACH_END)),
    );
    let numbers = elements.filter(|number| !number.value().is_nan());
    let order = |a: &Number, b: &Number| a.partial_cmp(b).expect("NaNs are left out");
    let Some((least, greatest)) = numbers.clone().min_by(order).zip(numbers.clone().max_by(order))
    else {
        return format!("[{first}, ..., {last}], all NaN");
    };
    let (counted, sum) =
        numbers.fold((0, 0.0), |(counted, sum), number| (counted + 1, sum + number.value()));
    let nans = if counted < length { format!(", {} NaN", length - counted) } else { String::new() };
    format!(
        "[{first}, ..., {last}], min {least}, max {greatest}, mean {:?}{nans}",
        (sum / counted as f64) as f32
    )
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Number {
    Integer(i128),
    Single(f32),
    Double(f64),
}

fn decode(element_type: ElementType, bytes: &[u8]) -> Number {
    use ElementType::*;
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - 8 * bytes.len();
    match element_type {
        I1 | U8 | U16 | U32 | U64 => Number::Integer(bits.into()),
        I8 | I16 | I32 | I64 => Number::Integer(((bits << unused) as i64 >> unused).into()),
        F16 => Number::Single(ScalarType::F16.decode(bits) as f32),
        BF16 => Number::Single(ScalarType::BF16.decode(bits) as f32),
        F32 => Number::Single(f32::from_bits(bits as u32)),
        F64 => Number::Double(f64::from_bits(bits)),
    }
}

impl Number {
    fn value(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Single(value) => value.into(),
            Self::Double(value) => value,
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Single(value) => write!(formatter, "{value:?}"),
            Self::Double(value) => write!(formatter, "{value:?}"),
        }
    }
}
