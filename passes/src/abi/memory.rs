//! Raw memory in the `llvm` dialect: arrays of 8-byte words, and memrefs made from pointers.

use crate::emit::{Index, IndexOps};
use ferrolect_framework::prelude::*;

fn pointer(context: Context<'_>) -> Type<'_> {
    context.parse_type("!llvm.ptr")
}

/// What MLIR lowers a memref to: two pointers, an offset, the extents and the strides.
fn descriptor(context: Context<'_>, rank: usize) -> Type<'_> {
    let arrays = if rank == 0 { String::new() } else { format!(", array<{rank} x i64>").repeat(2) };
    context.parse_type(&format!("!llvm.struct<(ptr, ptr, i64{arrays})>"))
}

pub trait Memory<'a>: IndexOps<'a> {
    fn stack_words(&self, count: usize) -> Value<'a> {
        let (builder, word) = (self.builder(), self.builder().context().integer(64));
        builder
            .op("llvm.alloca")
            .operands([self.constant(word, count.max(1) as i64)])
            .attribute("elem_type", word)
            .value(pointer(builder.context()))
    }

    fn word_address(&self, words: Value<'a>, word: i64) -> Value<'a> {
        let context = self.builder().context();
        let address = self
            .builder()
            .op("llvm.getelementptr")
            .operands([words])
            .attribute("elem_type", context.integer(64));
        address
            .attribute("rawConstantIndices", context.segment_sizes_attr(&[word as usize]))
            .value(words.ty())
    }

    fn load_word(&self, words: Value<'a>, word: i64, r#type: Type<'a>) -> Value<'a> {
        self.builder().value("llvm.load", &[self.word_address(words, word)], r#type)
    }

    /// Stores a scalar, or the address of a memref.
    fn pack(&self, value: Value<'a>, words: Value<'a>, word: i64) {
        let (builder, context) = (self.builder(), self.builder().context());
        let value = if value.ty().is_memref() {
            builder.value("memref.extract_aligned_pointer_as_index", &[value], context.index())
        } else {
            value
        };
        let value = if value.ty().is_index() {
            self.resize_integer(value, context.integer(64))
        } else {
            value
        };
        builder.op("llvm.store").operands([value, self.word_address(words, word)]).build();
    }

    /// Loads what [`Self::pack`] stored. A memref's size is not kept.
    fn unpack(&self, words: Value<'a>, word: i64, r#type: Type<'a>) -> Value<'a> {
        if r#type.is_memref() {
            self.view(self.load_word(words, word, words.ty()), r#type, &[Index::Static(0)])
        } else if r#type.is_index() {
            self.resize_integer(self.load_word(words, word, r#type.context().integer(64)), r#type)
        } else {
            self.load_word(words, word, r#type)
        }
    }

    /// A row-major memref at `data`, built as the descriptor that MLIR lowers it to.
    fn view(&self, data: Value<'a>, r#type: Type<'a>, extents: &[Index<'a>]) -> Value<'a> {
        let (builder, context, rank) = (self.builder(), self.builder().context(), extents.len());
        let word = |index| match index {
            Index::Static(value) => self.constant(context.integer(64), value),
            Index::Dynamic(value) => self.resize_integer(value, context.integer(64)),
        };
        let descriptor = builder.value("llvm.mlir.poison", &[], descriptor(context, rank));
        let sizes_and_strides = (0..rank).flat_map(|axis| {
            [
                (vec![3, axis as i64], word(extents[axis])),
                (vec![4, axis as i64], word(self.product(&extents[axis + 1..]))),
            ]
        });
        let fields = [(vec![0], data), (vec![1], data), (vec![2], word(Index::Static(0)))]
            .into_iter()
            .chain(sizes_and_strides);
        let filled = fields.fold(descriptor, |descriptor, (position, value)| {
            builder
                .op("llvm.insertvalue")
                .operands([descriptor, value])
                .attribute("position", context.integers_attr(&position))
                .value(descriptor.ty())
        });
        builder.cast(filled, r#type)
    }

    /// How many elements lie between a memref's pointer and its element at `indices`.
    fn offset_of(&self, buffer: Value<'a>, indices: &[Value<'a>]) -> Index<'a> {
        let (builder, context) = (self.builder(), self.builder().context());
        let descriptor = builder.cast(buffer, descriptor(context, indices.len()));
        let field = |position: &[i64]| {
            let field = builder.op("llvm.extractvalue").operands([descriptor]);
            let field = field.attribute("position", context.integers_attr(position));
            self.resize_integer(field.value(context.integer(64)), context.index())
        };
        (0..).zip(indices).fold(field(&[2]).into(), |offset, (axis, &index)| {
            self.add(offset, self.multiply(index, field(&[4, axis])))
        })
    }

    /// The address of `text`, which becomes a constant named `name` at `module`.
    fn string(&self, module: &Builder<'a>, name: &str, text: &str) -> Value<'a> {
        let context = module.context();
        (module.op("llvm.mlir.global").regions(1))
            .attribute("sym_name", context.string_attr(name))
            .attribute(
                "global_type",
                context.parse_type(&format!("!llvm.array<{} x i8>", text.len())),
            )
            .attribute("linkage", context.parse_attr("#llvm.linkage<private>"))
            .attribute("constant", context.unit_attr())
            .attribute("value", context.string_attr(text))
            .build();
        self.builder()
            .op("llvm.mlir.addressof")
            .attribute("global_name", context.symbol_attr(name))
            .value(pointer(context))
    }
}

impl<'a> Memory<'a> for Builder<'a> {}
