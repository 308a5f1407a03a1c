//! Rearranges the lanes of a vector by indices that are only known at run time.

use crate::buffers::{from_storage, to_storage};
use crate::emit::{Emit, VectorOps, lanes_of};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

impl Architecture {
    /// How many lanes [`Self::permute`] takes, for elements of at most this size.
    pub(super) fn permute_lanes(self, element_bytes: usize) -> usize {
        match self {
            // Bytes only move within 128 bits.
            Self::Avx2 if element_bytes == 1 => 16,
            Self::Avx2 | Self::Avx512 => self.vector_bytes() / element_bytes.max(4),
            Self::AArch64 => (32 / element_bytes).min(16),
        }
    }

    /// Lane `i` of the result is lane `indices[i]` of `values`.
    pub(super) fn permute<'a>(
        self,
        builder: &Builder<'a>,
        values: Value<'a>,
        indices: Value<'a>,
    ) -> Value<'a> {
        let (context, element) = (builder.context(), values.ty().element());
        let stored = to_storage(builder, values);
        let bits = stored.ty().element().bits().unwrap_or(64);
        let integers = if element.is_index() {
            builder.resize_integer(stored, context.integer(64))
        } else {
            builder.reinterpret(stored, context.integer(bits))
        };
        let permuted = self.permute_integers(builder, integers, indices);
        let permuted = if element.is_index() {
            builder.resize_integer(permuted, element)
        } else {
            builder.reinterpret(permuted, stored.ty().element())
        };
        from_storage(builder, permuted, element)
    }

    fn permute_integers<'a>(
        self,
        builder: &Builder<'a>,
        values: Value<'a>,
        indices: Value<'a>,
    ) -> Value<'a> {
        let (context, element) = (builder.context(), values.ty().element());
        let (lanes, bytes) =
            (lanes_of(values.ty()).unwrap_or(1), element.bits().unwrap_or(64) as usize / 8);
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
        let permuted = match self {
            Self::AArch64 => {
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
            _ if lanes * bytes <= 16 => {
                let arguments = of_parts(1).map(|vector| builder.slice(vector, 0, 16));
                builder.slice(
                    builder.intrinsic("llvm.x86.ssse3.pshuf.b.128", &arguments, arguments[0].ty()),
                    0,
                    lanes * bytes,
                )
            }
            _ if lanes * bytes < self.vector_bytes() => {
                let wide = builder.resize_integer(values, context.integer(16 * bytes as u32));
                return builder
                    .resize_integer(self.permute_integers(builder, wide, indices), element);
            }
            Self::Avx2 => {
                let [values, indices] = of_parts(4);
                builder.intrinsic(
                    "llvm.x86.avx2.permd",
                    &[in_register(builder, values), indices],
                    values.ty(),
                )
            }
            Self::Avx512 => {
                let arguments = of_parts(4);
                builder.intrinsic("llvm.x86.avx512.permvar.si.512", &arguments, arguments[0].ty())
            }
        };
        builder.reinterpret(permuted, element)
    }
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
