//! Ops that treat elements as strings of bits.

use super::prelude::*;
use crate::element::{self, U8};

const CODES: &[&str] = &["output_type=2|12", "axis", "bits", "group_size", "radix"];

pub const OPERATORS: &[Operator] = &[
    single("BitCast", bit_cast).takes(&["to=TYPE"]),
    single("Pack", pack).takes(CODES),
    single("Unpack", unpack).takes(CODES.split_at(1).1),
];

fn bit_cast<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, to) = (node.input(0)?, node.element("to")?.ok_or_else(|| missing("to"))?);
    ensure!(element::size(x.element()) == element::size(to), "its two types differ in size");
    if x.element() == to || !x.element().is_float() && !to.is_float() {
        return x.cast(to);
    }
    let signless = |element| Element { unsigned: false, ..element };
    let bits = x.cast(signless(x.element()))?.op("arith.bitcast");
    bits.result(signless(to), &x.shape())?.cast(to)
}

/// `size` digits of `radix` make a number, which is stored in `width` bits.
struct Code {
    radix: i64,
    size: i64,
    width: i64,
}

fn code(node: &Node) -> Result<Code> {
    let (radix, size) = match (node.int("bits"), node.int("radix"), node.int("group_size")) {
        (Some(bits @ 1..=8), None, None) => (1 << bits, 1),
        (None, Some(radix @ 2..=256), Some(size @ 1..64)) => (radix, size),
        _ => bail!("it needs 1 to 8 bits, or else a radix from 2 to 256 and a group_size"),
    };
    let numbers = i64::checked_pow(radix, size as u32).ok_or("its groups do not fit 63 bits")?;
    Ok(Code { radix, size, width: ((numbers - 1).ilog2() + 1).into() })
}

fn powers<'a>(like: Tensor<'a>, radix: i64, count: i64) -> Result<Tensor<'a>> {
    like.graph.list(&(0..count).map(|power| radix.pow(power as u32).into()).collect::<Vec<_>>())
}

/// The number that each `size` digits along the last axis make, lowest first and padded with zeros.
fn join_digits(digits: Tensor<'_>, radix: i64, size: i64) -> Result<Tensor<'_>> {
    let last = digits.rank() - 1;
    let (length, count) = (digits.extent(last), digits.extent(last).div_ceil(size));
    let padded = digits.pad_axis(last, 0.into(), count * size - length, 0.0)?;
    let groups = padded.reshape(&[digits.shape_with(last, count), vec![size.into()]].concat())?;
    groups.mul(powers(digits, radix, size)?)?.sum(&[last + 1], false)
}

/// The inverse of [`join_digits`].
fn split_digits(numbers: Tensor<'_>, radix: i64, size: i64) -> Result<Tensor<'_>> {
    let last = numbers.rank() - 1;
    let shifted = numbers.unsqueeze(&[last + 1])?.div(powers(numbers, radix, size)?)?;
    let digits = shifted.zip(Kind::Mod, Dim::Known(radix))?;
    digits.reshape(&numbers.shape_with(last, numbers.extent(last) * size))
}

fn pack<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, code, word) = (node.input(0)?, code(node)?, node.element("output_type")?.unwrap_or(U8));
    let (axis, last) = (node.axis(x, -1)?, x.axis(-1)?);
    let numbers = join_digits(x.move_axis(axis, last)?.cast(I64)?, code.radix, code.size)?;
    let words = join_digits(split_digits(numbers, 2, code.width)?, 2, word.scalar.width().into())?;
    words.cast(word)?.move_axis(last, axis)
}

fn unpack<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (x, count, code) = (node.input(0)?, node.input(1)?.dim()?, code(node)?);
    let (axis, last, word) = (node.axis(x, -1)?, x.axis(-1)?, x.element().scalar.width());
    ensure!(x.element().unsigned && word <= 32, "its words must be uint8 or uint32");
    let bits = split_digits(x.move_axis(axis, last)?.cast(I64)?, 2, word.into())?;
    let used = bits.narrow(last, 0, count.div_ceil(code.size) * code.width)?;
    let digits = split_digits(join_digits(used, 2, code.width)?, code.radix, code.size)?;
    digits.narrow(last, 0, count)?.cast(U8)?.move_axis(last, axis)
}
