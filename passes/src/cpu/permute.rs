//! Rearranges the lanes of a vector by indices that are only known at run time.

use crate::buffers::{from_storage, to_storage};
use crate::emit::{Emit, VectorOps};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// Added to a lane's index for `pshufb`, to clear the upper three bytes of that lane.
const ZERO_EXTEND: i64 = 0x8080_8000;

/// How a vector is filled from a window of memory.
#[derive(Clone, Copy)]
pub struct Permute {
    architecture: Architecture,
    pub lanes: usize,
    /// The elements in a window: a power of two.
    pub span: usize,
    pub index_bits: u32,
    /// Whether it picks bytes and extends them to 32 bits in one go.
    pub widens_bytes: bool,
}

impl Permute {
    /// For a kernel whose widest value and widest read through a window have these bytes, and whose
    /// lanes together read within about `reach(lanes)` elements, if that is known.
    pub fn new(
        architecture: Architecture,
        widest: usize,
        read: usize,
        reach: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        use Architecture::*;
        let lanes = match architecture {
            // Bytes only move within 128 bits.
            Avx2 if widest == 1 => 16,
            Avx2 | Avx512 => architecture.vector_bytes() / widest.max(4),
            AArch64 => (32 / widest).min(16),
        };
        let widens_bytes =
            architecture != AArch64 && read == 1 && 4 * lanes == architecture.vector_bytes();
        let span = match architecture {
            Avx2 if widens_bytes => 16,
            Avx512 if widens_bytes || lanes * read == 64 => {
                // A second register costs a load, and pays once one would leave lanes idle.
                let one = 64 / read;
                if reach(lanes).is_some_and(|reach| reach <= one) { one } else { 2 * one }
            }
            _ => lanes,
        };
        let index_bits = if widens_bytes { 32 } else { 8 };
        Self { architecture, lanes, span, index_bits, widens_bytes }
    }

    /// What [`Self::apply`] takes for these positions in a window. Any beyond it wrap around.
    pub fn encode<'a>(self, builder: &Builder<'a>, positions: Value<'a>) -> Value<'a> {
        let element = builder.context().integer(self.index_bits);
        let with = |name, value: Value<'a>, number| {
            builder.binary(name, value, builder.constant(value.ty(), number))
        };
        let indices =
            with("arith.andi", builder.resize_integer(positions, element), self.span as i64 - 1);
        match self.architecture {
            _ if !self.widens_bytes => indices,
            // The lowest byte picks from the lane's own four, and the next says which four those are.
            Architecture::Avx512 => {
                let own: Vec<_> = (0..16).map(|lane| ZERO_EXTEND + lane % 4 * 4).collect();
                let four = with("arith.shli", with("arith.shrui", indices, 2), 8);
                let picks = builder.binary("arith.ori", with("arith.andi", indices, 3), four);
                builder.binary("arith.ori", picks, builder.integers(element, &own))
            }
            _ => with("arith.ori", indices, ZERO_EXTEND),
        }
    }

    pub fn apply<'a>(
        self,
        builder: &Builder<'a>,
        window: Value<'a>,
        indices: Value<'a>,
    ) -> Value<'a> {
        let (context, element) = (builder.context(), window.ty().element());
        let stored = to_storage(builder, window);
        let bits = stored.ty().element().bits().unwrap_or(64);
        let integers = if element.is_index() {
            builder.resize_integer(stored, context.integer(64))
        } else {
            builder.reinterpret(stored, context.integer(bits))
        };
        let permuted = if self.widens_bytes {
            builder.resize_integer(self.widened(builder, integers, indices), context.integer(8))
        } else {
            self.of_integers(builder, integers, indices)
        };
        let permuted = if element.is_index() {
            builder.resize_integer(permuted, element)
        } else {
            builder.reinterpret(permuted, stored.ty().element())
        };
        from_storage(builder, permuted, element)
    }

    /// `pshufb` picks a byte and clears the rest of its lane, but reaches only 16 bytes.
    fn widened<'a>(self, builder: &Builder<'a>, bytes: Value<'a>, indices: Value<'a>) -> Value<'a> {
        let (byte, word) = (bytes.ty().element(), indices.ty().element());
        let (name, near) = if self.architecture == Architecture::Avx512 {
            let fours = builder.binary("arith.shrui", indices, builder.constant(indices.ty(), 8));
            let near = words_512(builder, builder.reinterpret(bytes, word), fours);
            ("llvm.x86.avx512.pshuf.b.512", builder.reinterpret(near, byte))
        } else {
            ("llvm.x86.avx2.pshuf.b", builder.concatenate(&[bytes, bytes]))
        };
        let picked =
            builder.intrinsic(name, &[near, builder.reinterpret(indices, byte)], near.ty());
        builder.reinterpret(picked, word)
    }

    fn of_integers<'a>(
        self,
        builder: &Builder<'a>,
        values: Value<'a>,
        indices: Value<'a>,
    ) -> Value<'a> {
        let (context, element) = (builder.context(), values.ty().element());
        let (lanes, bytes) = (self.lanes, element.bits().unwrap_or(64) as usize / 8);
        // The same permutation, of the narrower parts that make up each element.
        let of_parts = |part_bytes: usize| {
            let (parts, part) = (bytes / part_bytes, context.integer(8 * part_bytes as u32));
            let in_each_part = |value: &dyn Fn(usize) -> usize| {
                (0..parts).map(|index| (value(index) as i64) << (8 * part_bytes * index)).sum()
            };
            let mut indices = builder.resize_integer(indices, element);
            if parts > 1 {
                let first = builder.binary(
                    "arith.muli",
                    indices,
                    builder.constant(indices.ty(), in_each_part(&|_| parts)),
                );
                indices = builder.binary(
                    "arith.addi",
                    first,
                    builder.constant(indices.ty(), in_each_part(&|index| index)),
                );
            }
            [values, indices].map(|vector| builder.reinterpret(vector, part))
        };
        let permuted = match self.architecture {
            Architecture::AArch64 => {
                let [table, indices] = of_parts(1);
                let starts = (0..lanes * bytes).step_by(16);
                let table: Vec<_> =
                    starts.clone().map(|start| builder.slice(table, start, 16)).collect();
                let name = format!("llvm.aarch64.neon.tbl{}", table.len());
                let look_up = |start| {
                    builder.intrinsic(
                        &name,
                        &[&table[..], &[builder.slice(indices, start, 16)]].concat(),
                        table[0].ty(),
                    )
                };
                builder.slice(
                    builder.concatenate(&starts.map(look_up).collect::<Vec<_>>()),
                    0,
                    lanes * bytes,
                )
            }
            _ if self.span * bytes <= 16 => {
                let arguments = of_parts(1).map(|vector| builder.slice(vector, 0, 16));
                builder.slice(
                    builder.intrinsic("llvm.x86.ssse3.pshuf.b.128", &arguments, arguments[0].ty()),
                    0,
                    lanes * bytes,
                )
            }
            _ if lanes * bytes < self.architecture.vector_bytes() => {
                let wide = builder.resize_integer(values, context.integer(16 * bytes as u32));
                return builder.resize_integer(self.of_integers(builder, wide, indices), element);
            }
            Architecture::Avx2 => {
                let [values, indices] = of_parts(4);
                builder.intrinsic(
                    "llvm.x86.avx2.permd",
                    &[in_register(builder, values), indices],
                    values.ty(),
                )
            }
            Architecture::Avx512 => {
                let [values, indices] = of_parts(4);
                words_512(builder, values, indices)
            }
        };
        builder.reinterpret(permuted, element)
    }
}

/// Picks sixteen words from one or two registers.
fn words_512<'a>(builder: &Builder<'a>, words: Value<'a>, indices: Value<'a>) -> Value<'a> {
    if words.ty() == indices.ty() {
        return builder.intrinsic("llvm.x86.avx512.permvar.si.512", &[words, indices], words.ty());
    }
    let [front, back] = [0, 16].map(|start| builder.slice(words, start, 16));
    builder.intrinsic("llvm.x86.avx512.vpermi2var.d.512", &[front, indices, back], front.ty())
}

/// Keeps LLVM from folding a load into `vpermd`, a form that takes Zen 3 half as long again.
fn in_register<'a>(builder: &Builder<'a>, vector: Value<'a>) -> Value<'a> {
    let context = builder.context();
    let empty = builder
        .op("llvm.inline_asm")
        .operands([vector])
        .attribute("asm_string", context.string_attr(""));
    empty.attribute("constraints", context.string_attr("=x,0")).value(vector.ty())
}
