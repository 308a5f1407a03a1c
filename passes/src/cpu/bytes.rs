//! Converts floats to unsigned bytes with x86's saturating packs.
//!
//! `graph.astype` clamps in floats, so that its conversion is defined. x86's own conversion gives the
//! least integer for a NaN and rounds by itself, and its packs clamp, which leaves a third of the
//! instructions. No rule for a single op can see that.

use crate::emit::{Emit, VectorOps, lanes_of};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// `arith.cmpf`'s ordered predicates.
const GREATER: i64 = 2;
const LESS: i64 = 4;

pub fn pack_conversions<'a>(module: Op<'a>, architecture: Architecture, rewriter: &Rewriter<'a>) {
    if architecture == Architecture::AArch64 {
        return;
    }
    let width = architecture.vector_bytes() / 4;
    let conversions =
        module.descendants().into_iter().filter_map(|op| Some((op, converted(op, width)?)));
    for (op, floats) in conversions.collect::<Vec<_>>() {
        rewriter.replace(op, &[packed(&rewriter.before(op), floats, width)]);
    }
}

/// `x`, if `op` ends `trunci(fptosi(min(x > 0 ? x : 0, 255)))` on at least two registers of `width` floats.
fn converted(op: Op<'_>, width: usize) -> Option<Value<'_>> {
    let is_byte = op.name() == "arith.trunci" && op.result(0).ty().element().bits() == Some(8);
    let capped = is_byte.then(|| op.operand(0).defined_by("arith.fptosi"))??.operand(0);
    let (limit, raised) = chosen(capped, LESS).filter(|&(limit, _)| is(limit, 255.0))?;
    let (x, zero) = chosen(raised, GREATER)?;
    let is_f32 = limit.ty().element().bits() == Some(32);
    (is_f32 && is(zero, 0.0) && lanes_of(x.ty())?.is_multiple_of(2 * width)).then_some(x)
}

/// `a` and `b`, if `value` is `a` where `a` compares so to `b`, and else `b`.
fn chosen(value: Value<'_>, predicate: i64) -> Option<(Value<'_>, Value<'_>)> {
    let select = value.defined_by("arith.select")?;
    let test = select.operand(0).defined_by("arith.cmpf")?;
    let is_same = |side: usize| {
        let (compared, taken) = (test.operand(side), select.operand(side + 1));
        compared == taken || compared.constant().is_some_and(|own| Some(own) == taken.constant())
    };
    let matches = test.attribute("predicate")?.as_integer() == Some(predicate);
    (matches && is_same(0) && is_same(1)).then(|| (select.operand(1), select.operand(2)))
}

fn is(value: Value, number: f32) -> bool {
    value.constant().and_then(Attr::as_bits) == Some(number.to_bits().into())
}

fn packed<'a>(builder: &Builder<'a>, floats: Value<'a>, width: usize) -> Value<'a> {
    let (context, is_wide) = (builder.context(), width == 16);
    let (floats, conversion) = match floats.defined_by("math.roundeven") {
        Some(rounding) => (rounding.operand(0), "cvt"),
        None => (floats, "cvtt"),
    };
    let words = context.integer(32).vector(width);
    let convert = |start| {
        let part = builder.slice(floats, start, width);
        let limit = builder.constant(part.ty(), 255f32.to_bits().into());
        let exceeds = (builder.op("arith.cmpf").operands([limit, part]))
            .attribute("predicate", context.integer(64).integer_attr(LESS))
            .value(context.integer(1).vector(width));
        let capped = builder.select(exceeds, limit, part);
        if !is_wide {
            return builder.intrinsic(
                &format!("llvm.x86.avx.{conversion}.ps2dq.256"),
                &[capped],
                words,
            );
        }
        let [all_lanes, current_rounding] = [(16, 0xffff), (32, 4)]
            .map(|(bits, value)| builder.constant(context.integer(bits), value));
        let operands = [capped, builder.constant(words, 0), all_lanes, current_rounding];
        builder.intrinsic(&format!("llvm.x86.avx512.mask.{conversion}ps2dq.512"), &operands, words)
    };
    let pack = |name: &str, registers: &[Value<'a>], bits: u32| -> Vec<_> {
        let name = if is_wide {
            format!("llvm.x86.avx512.{name}.512")
        } else {
            format!("llvm.x86.avx2.{name}")
        };
        let narrow = context.integer(bits).vector(32 * width / bits as usize);
        let both = |pair: &[_]| builder.intrinsic(&name, &[pair[0], pair[pair.len() - 1]], narrow);
        registers.chunks(2).map(both).collect()
    };
    let lanes = lanes_of(floats.ty()).expect("only vectors are packed");
    let converted: Vec<_> = (0..lanes).step_by(width).map(convert).collect();
    // Packs work on each 16 bytes of a register apart.
    let in_order = |bytes: Value<'a>| {
        let (fours, parts) = (builder.reinterpret(bytes, words.element()), width as i64 / 4);
        let order = (0..width as i64).map(|four| four % parts * 4 + four / parts);
        builder.reinterpret(builder.shuffle(fours, fours, order), bytes.ty().element())
    };
    let bytes = pack("packuswb", &pack("packssdw", &converted, 16), 8).into_iter().map(in_order);
    builder.slice(builder.concatenate(&bytes.collect::<Vec<_>>()), 0, lanes)
}
