//! `ferrolect-bufferize`: gives every tensor a buffer, in one walk.
//!
//! An op writes in place only into a tensor that was made just for it, so there is no alias
//! analysis to do. `ferrolect-plan-buffers` then lets the buffers share memory.

use super::boundaries::is_back_edge;
use super::{constant_buffer, from_storage, kernels, slices_to_generics, storage_type, to_storage};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, Names, functions, is_public};
use crate::extents::Extents;
use ferrolect_dialects::Element;
use ferrolect_framework::conversion::{Conversion, Converter};
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;
use rustc_hash::FxHashSet;
use std::cell::RefCell;

/// Turns tensors into memrefs. A public function then takes and returns memrefs only.
#[derive(Clone, Default)]
pub struct Bufferize;

impl Pass for Bufferize {
    const NAME: &str = "ferrolect-bufferize";
    const SUMMARY: &str = "Turn linalg on tensors into linalg on freshly allocated memrefs";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "linalg", "memref", "scf"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        kernels::inline_all(module, rewriter);
        slices_to_generics(module, rewriter)?;
        Extents::new(rewriter).resolve_all(module);
        rewriter.erase_dead_ops(module);
        let mut this = Bufferizer {
            module,
            rewriter,
            extents: Extents::new(rewriter),
            names: Names::of(module).into(),
            in_place: module.descendants().into_iter().flat_map(sole_uses).collect(),
        };
        this.convert()?;
        this.extents = Extents::new(rewriter);
        for op in module.descendants().into_iter().filter(|&op| is_back_edge(op)) {
            this.separate_iterations(op);
        }
        functions(module)
            .into_iter()
            .filter(|&function| is_public(function))
            .try_for_each(|function| this.expose(function))?;
        rewriter.erase_dead_ops(module);
        Ok(())
    }
}

/// The operands of `op` that nothing else reads, and whose buffers belong to no other tensor.
fn sole_uses(op: Op<'_>) -> impl Iterator<Item = (Op<'_>, usize)> {
    let is_fresh = |definer: Op| match definer.name() {
        "linalg.generic" | "tensor.empty" | "tensor.insert" | "tensor.insert_slice" => true,
        name => {
            name == "arith.constant" && definer.attribute("value").and_then(Attr::as_bits).is_some()
        }
    };
    let is_sole = move |operand: Value| {
        operand.ty().is_tensor()
            && operand.has_one_use()
            && operand.block() == op.block()
            && operand.definer().is_some_and(is_fresh)
    };
    (0..op.operand_count())
        .filter(move |&index| is_sole(op.operand(index)))
        .map(move |index| (op, index))
}

fn is_structural(op: Op) -> bool {
    matches!(op.dialect(), "func" | "cf") || op.name() == "arith.select" || is_control_flow(op)
}

fn computes_on_tensors(op: Op) -> bool {
    !is_structural(op)
        && op.dialect() != "builtin"
        && op.operands().iter().chain(&op.results()).any(|value| value.ty().is_tensor())
}

fn is_control_flow(op: Op) -> bool {
    matches!(
        op.name(),
        "scf.if"
            | "scf.for"
            | "scf.while"
            | "scf.index_switch"
            | "scf.execute_region"
            | "scf.yield"
            | "scf.condition"
    )
}

pub fn buffer_type(r#type: Type<'_>) -> Type<'_> {
    r#type
        .shape()
        .filter(|_| r#type.is_tensor())
        .map_or(r#type, |shape| storage_type(r#type.element()).memref(&shape))
}

pub struct Bufferizer<'a, 'r> {
    module: Op<'a>,
    pub rewriter: &'r Rewriter<'a>,
    pub extents: Extents<'a, 'r>,
    names: RefCell<Names>,
    /// The operands whose buffers their ops may write.
    in_place: FxHashSet<(Op<'a>, usize)>,
}

impl<'a> Bufferizer<'a, '_> {
    fn convert(&self) -> Result {
        type Pattern<'a, 'r> =
            fn(&Bufferizer<'a, 'r>, Op<'a>, &Converter<'a, '_>) -> Result<Value<'a>>;
        let patterns: [(_, Pattern); _] = [
            ("arith.constant", Self::constant),
            ("bufferization.to_buffer", Self::lend_buffer),
            ("bufferization.to_tensor", Self::adopt_buffer),
            ("tensor.cast", Self::cast),
            ("tensor.collapse_shape", |_, op, converter| same_op_on_memrefs(op, converter)),
            ("tensor.concat", Self::concat),
            ("tensor.dim", |_, op, converter| same_op_on_memrefs(op, converter)),
            ("tensor.empty", |this, op, converter| Ok(this.allocate_like(op.result(0), converter))),
            ("tensor.expand_shape", |_, op, converter| Ok(super::slices::expand(op, converter))),
            ("tensor.extract", |_, op, converter| extract(op, converter)),
            ("tensor.from_elements", |this, op, converter| {
                Ok(this.fill_with_operands(op, converter))
            }),
            ("tensor.insert", Self::insert),
            ("tensor.insert_slice", Self::insert_slice),
            ("tensor.pad", Self::pad),
        ];
        let conversion = Conversion::new(computes_on_tensors)
            .types(buffer_type)
            .structural(is_structural)
            .pattern_by_name(&["linalg.generic"], |op, converter| self.generic(op, converter));
        let conversion = patterns.into_iter().fold(conversion, |conversion, (name, pattern)| {
            conversion.pattern_by_name(&[name], move |op, converter| {
                let is_ranked =
                    |value: &Value| !value.ty().is_tensor() || value.ty().rank().is_some();
                ensure!(
                    op.operands().iter().chain(&op.results()).all(is_ranked),
                    "cannot be compiled while a rank is unknown"
                );
                Ok(vec![pattern(self, op, converter)?])
            })
        });
        let mut ops = self.module.descendants().into_iter();
        if let Some(op) =
            ops.find(|&op| !conversion.has_pattern(op.name()) && computes_on_tensors(op))
        {
            return Err(op.error("cannot be compiled on tensors; write it as a linalg.generic"));
        }
        conversion.apply(self.module, self.rewriter)
    }

    fn allocate_like(&self, value: Value<'a>, builder: &Builder<'a>) -> Value<'a> {
        let buffer = builder.allocate(storage_type(value.ty().element()), &self.extents.of(value));
        builder.cast_shape(
            buffer,
            value.ty().shape().map_or(value.ty(), |shape| buffer.ty().element().memref(&shape)),
        )
    }

    /// A new buffer with the elements of `source`, as they are stored.
    pub fn copy(&self, source: Value<'a>, builder: &Builder<'a>) -> Value<'a> {
        let copy = self.allocate_like(source, builder);
        let loops = (0..source.ty().rank().unwrap_or(0)).map(Some).collect();
        builder.generic(&[(source, loops)], &[copy], |body, read| vec![to_storage(body, read[0])]);
        copy
    }

    /// A buffer with the elements of an operand, which `op` may change.
    pub fn writable(&self, op: Op<'a>, index: usize, converter: &Converter<'a, '_>) -> Value<'a> {
        let buffer = converter.convert(op.operand(index));
        if self.in_place.contains(&(op, index)) { buffer } else { self.copy(buffer, converter) }
    }

    fn constant(&self, op: Op<'a>, builder: &Converter<'a, '_>) -> Result<Value<'a>> {
        let tensor = op.result(0).ty();
        let mut value = op.attribute("value").ok_or("has no value")?;
        let (element, stored) = (tensor.element(), storage_type(tensor.element()));
        if value.is_resource() {
            if tensor.element_count() == Some(0) {
                return Ok(self.allocate_like(op.result(0), builder));
            }
            ensure!(
                value.as_bytes().is_some(),
                "has a resource whose data is missing, or is not the size of {tensor}"
            );
            // Upstream cannot lower a resource of rank 0, and odd widths are widened below.
            if tensor.rank() == Some(0) || element != stored && element.bits() != Some(1) {
                value = value.resource_to_dense().unwrap_or(value);
            }
        }
        if let Some(bits) = value.as_bits() {
            let buffer = self.allocate_like(op.result(0), builder);
            builder.generic(&[], &[buffer], |body, _| {
                vec![to_storage(body, body.constant(element, bits as i64))]
            });
            return Ok(buffer);
        }
        // Upstream would write out a `sparse<…>` of any size.
        let is_small = tensor.element_count().is_some_and(|count| count <= 1 << 24);
        ensure!(
            is_small || value.as_elements().is_some() || value.as_bytes().is_some(),
            "is so large that it must be written as dense<…> or dense_resource<…>"
        );
        if let Some(resource) = value.resource_as(tensor.with_element(stored)) {
            value = resource;
        } else if stored != element {
            let (elements, element) = value
                .as_elements()
                .zip(Element::of(element))
                .ok_or("must be written as dense<…>")?;
            let widen = |bits| {
                if element.unsigned { bits } else { element.scalar.sign_extend(bits) as u64 }
            };
            value = Elements::new(
                tensor.with_element(stored),
                &elements.stored().into_iter().map(widen).collect::<Vec<_>>(),
            )
            .into();
        }
        let name = self.names.borrow_mut().fresh("constant");
        let module = self.rewriter.at_end(self.module.body().expect("a module has a body"));
        let global =
            constant_buffer::declare(&module.at(op.location()), &name, buffer_type(tensor), value);
        Ok(constant_buffer::get(builder, global))
    }

    fn generic(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Vec<Value<'a>>> {
        let body = op.body().ok_or("has no body")?;
        let mut operands: Vec<_> =
            op.operands().into_iter().map(|operand| converter.convert(operand)).collect();
        let first_output = operands.len() - op.result_count();
        for (index, output) in operands.iter_mut().enumerate().skip(first_output) {
            let maps = op.attribute("indexing_maps").and_then(Attr::as_array);
            let overwrites = !body.argument(index).is_used()
                && maps.is_some_and(|maps| is_permutation(maps[index]));
            *output = if overwrites && !self.in_place.contains(&(op, index)) {
                self.allocate_like(*output, converter)
            } else {
                self.writable(op, index, converter)
            };
        }
        let attributes = op.attributes().as_dictionary().unwrap_or_default();
        let generic = attributes
            .into_iter()
            .fold(converter.op(op.name()), |generic, (name, value)| generic.attribute(name, value));
        self.rewriter.move_region(op, generic.operands(operands.clone()).regions(1).build(), 0);
        for (argument, operand) in body.arguments().into_iter().zip(&operands) {
            self.rewriter.retype_with(argument, operand.ty().element(), |builder, element| {
                from_storage(builder, argument, element)
            });
        }
        let exit = body.terminator().ok_or("has no terminator")?;
        let stored: Vec<_> = exit
            .operands()
            .into_iter()
            .map(|value| to_storage(&self.rewriter.before(exit), value))
            .collect();
        self.rewriter.set_operands(exit, &stored);
        Ok(operands.split_off(first_output))
    }

    fn cast(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let (source, r#type) = (converter.convert(op.operand(0)), buffer_type(op.result(0).ty()));
        let program = Program::new();
        let code = ShapeCode::new(&program, converter);
        for (extent, promised) in
            self.extents.of(source).into_iter().zip(r#type.shape().unwrap_or_default())
        {
            if let Some(promised) = promised {
                let extent = code.input(extent);
                code.checks.require(
                    extent.eq(promised),
                    format!("casts extent {{}} to {promised}"),
                    &[extent],
                );
            }
        }
        code.assert_all(op, self.rewriter)?;
        Ok(converter.cast_shape(source, r#type))
    }

    fn fill_with_operands(&self, op: Op<'a>, builder: &Builder<'a>) -> Value<'a> {
        let (buffer, shape) = (
            self.allocate_like(op.result(0), builder),
            op.result(0).ty().static_shape().unwrap_or_default(),
        );
        for (position, element) in (0..).zip(op.operands()) {
            let indices = (0..shape.len()).map(|axis| {
                Index::Static(position / shape[axis + 1..].iter().product::<i64>() % shape[axis])
            });
            builder.write(to_storage(builder, element), buffer, &indices.collect::<Vec<_>>());
        }
        buffer
    }
}

fn is_permutation(map: Attr) -> bool {
    map.as_projection().is_some_and(|(rank, loops)| {
        loops.len() == rank && (0..rank).all(|axis| loops.contains(&Some(axis)))
    })
}

fn extract<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
    let indices: Vec<_> = op.operands()[1..].iter().map(|&index| Index::Dynamic(index)).collect();
    Ok(from_storage(
        converter,
        converter.read(converter.convert(op.operand(0)), &indices),
        op.result(0).ty(),
    ))
}

fn same_op_on_memrefs<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
    let name = op.name().replace("tensor.", "memref.");
    let twin = converter
        .op(&name)
        .operands(op.operands().into_iter().map(|operand| converter.convert(operand)));
    let twin = op
        .attributes()
        .as_dictionary()
        .into_iter()
        .flatten()
        .fold(twin, |twin, (name, value)| twin.attribute(name, value));
    Ok(twin.value(buffer_type(op.result(0).ty())))
}
