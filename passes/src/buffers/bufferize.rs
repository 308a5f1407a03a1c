//! `ferrolect-bufferize`: gives every tensor a buffer, in one walk.
//!
//! No op writes in place, so there is no alias analysis to do. `ferrolect-plan-buffers` then lets
//! the buffers share memory.

use super::{CONSTANT, RESULT, from_storage, storage_type, to_storage};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, Names, functions, is_public, update_signature};
use crate::extents::Extents;
use ferrolect_dialects::Element;
use ferrolect_framework::conversion::{Conversion, Converter};
use ferrolect_framework::ir::{Elements, Use};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;
use std::cell::RefCell;

/// Turns tensors into memrefs. A public function then takes and returns memrefs only.
#[derive(Clone, Default)]
pub struct Bufferize;

impl Pass for Bufferize {
    const NAME: &str = "ferrolect-bufferize";
    const SUMMARY: &str = "Turn linalg on tensors into linalg on freshly allocated memrefs";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "linalg", "memref"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let this = &Bufferizer {
            module,
            rewriter,
            extents: Extents::new(rewriter),
            names: Names::of(module).into(),
        };
        this.extents.resolve_all(module);
        rewriter.erase_dead_ops(module);
        let is_structural = |op: Op| {
            matches!(op.dialect(), "func" | "cf")
                || op.name() == "arith.select"
                || is_control_flow(op)
        };
        let has_tensors =
            |op: Op| op.operands().iter().chain(&op.results()).any(|value| value.ty().is_tensor());
        Conversion::new(move |op| {
            !is_structural(op) && op.dialect() != "builtin" && has_tensors(op)
        })
        .types(buffer_type)
        .structural(is_structural)
        .pattern_by_name(&["arith.constant"], |op, converter| this.constant(op, converter))
        .pattern_by_name(&["linalg.generic"], |op, converter| this.generic(op, converter))
        .pattern_by_name(&["tensor.cast"], |op, converter| this.cast(op, converter))
        .pattern_by_name(&["tensor.empty"], |op, converter| {
            Ok(vec![this.allocate_like(op.result(0), converter)])
        })
        .pattern_by_name(&["tensor.extract"], extract)
        .pattern_by_name(&["tensor.from_elements"], |op, converter| {
            Ok(vec![this.fill_with_operands(op, converter)])
        })
        .pattern_by_name(
            &["tensor.dim", "tensor.collapse_shape", "tensor.expand_shape"],
            same_op_on_memrefs,
        )
        .apply(module, rewriter)?;
        let this = Bufferizer {
            extents: Extents::new(rewriter),
            names: Names::of(module).into(),
            ..*this
        };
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

fn is_back_edge(op: Op) -> bool {
    matches!(op.name(), "scf.yield" | "scf.condition")
        && op.parent().is_some_and(|parent| matches!(parent.name(), "scf.for" | "scf.while"))
}

fn buffer_type(r#type: Type<'_>) -> Type<'_> {
    r#type
        .shape()
        .filter(|_| r#type.is_tensor())
        .map_or(r#type, |shape| storage_type(r#type.element()).memref(&shape))
}

struct Bufferizer<'a, 'r> {
    module: Op<'a>,
    rewriter: &'r Rewriter<'a>,
    extents: Extents<'a, 'r>,
    names: RefCell<Names>,
}

impl<'a> Bufferizer<'a, '_> {
    fn allocate_like(&self, value: Value<'a>, builder: &Builder<'a>) -> Value<'a> {
        let buffer = builder.allocate(storage_type(value.ty().element()), &self.extents.of(value));
        builder.cast_shape(buffer, buffer_type(value.ty()))
    }

    fn copy(&self, source: Value<'a>, builder: &Builder<'a>) -> Value<'a> {
        let copy = self.allocate_like(source, builder);
        let loops = (0..source.ty().rank().unwrap_or(0)).map(Some).collect();
        builder.generic(&[(source, loops)], &[copy], |_, elements| elements.to_vec());
        copy
    }

    fn constant(&self, op: Op<'a>, builder: &Builder<'a>) -> Result<Vec<Value<'a>>> {
        let (context, tensor) = (builder.context(), op.result(0).ty());
        let mut value = op.attribute("value").ok_or("has no value")?;
        let (element, stored) = (tensor.element(), storage_type(tensor.element()));
        if let Some(bits) = value.as_bits() {
            let buffer = self.allocate_like(op.result(0), builder);
            builder.generic(&[], &[buffer], |body, _| {
                vec![to_storage(body, body.constant(element, bits as i64))]
            });
            return Ok(vec![buffer]);
        }
        if stored != element {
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
        (self
            .rewriter
            .at_end(self.module.body().expect("a module has a body"))
            .at(op.location())
            .op("memref.global"))
        .attribute("sym_name", context.string_attr(&name))
        .attribute("sym_visibility", context.string_attr("private"))
        .attribute("type", buffer_type(tensor))
        .attribute("initial_value", value)
        .attribute("constant", context.unit_attr())
        .attribute("alignment", context.integer(64).integer_attr(64))
        .build();
        Ok(vec![
            builder
                .op("memref.get_global")
                .attribute("name", context.symbol_attr(&name))
                .attribute(CONSTANT, context.unit_attr())
                .value(buffer_type(tensor)),
        ])
    }

    fn generic(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Vec<Value<'a>>> {
        let body = op.body().ok_or("has no body")?;
        let mut operands: Vec<_> =
            op.operands().into_iter().map(|operand| converter.convert(operand)).collect();
        let first_output = operands.len() - op.result_count();
        for (index, output) in operands.iter_mut().enumerate().skip(first_output) {
            let initial = op.operand(index);
            let is_unwritten = output.defined_by("memref.alloc").is_some()
                && initial.has_one_use()
                && initial.block() == op.block()
                && output.has_one_use();
            if !is_unwritten {
                let overwrites = !body.argument(index).is_used()
                    && op
                        .attribute("indexing_maps")
                        .and_then(Attr::as_array)
                        .is_some_and(|maps| is_permutation(maps[index]));
                *output = if overwrites {
                    self.allocate_like(*output, converter)
                } else {
                    self.copy(*output, converter)
                };
            }
        }
        let attributes = op.attributes().as_dictionary().unwrap_or_default();
        let generic = attributes
            .into_iter()
            .fold(converter.op(op.name()), |generic, (name, value)| generic.attribute(name, value));
        self.rewriter.move_region(op, generic.operands(operands.clone()).regions(1).build(), 0);
        for argument in body.arguments() {
            self.rewriter.retype_with(argument, storage_type(argument.ty()), |builder, element| {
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

    fn cast(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Vec<Value<'a>>> {
        let (source, r#type) = (converter.convert(op.operand(0)), buffer_type(op.result(0).ty()));
        ensure!(
            source.ty().is_memref() && r#type.is_memref(),
            "cannot be compiled while a rank is unknown"
        );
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
        Ok(vec![converter.cast_shape(source, r#type)])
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

    /// A loop's body reuses its buffers, so what it carries over is copied out of them: in two
    /// steps where the source might itself be one of the carried buffers.
    fn separate_iterations(&self, exit: Op<'a>) {
        let builder = self.rewriter.before(exit);
        let carried =
            exit.operands().into_iter().enumerate().filter(|(_, value)| value.ty().is_memref());
        let staged: Vec<_> = carried
            .map(|(index, value)| {
                (
                    index,
                    if value
                        .defined_by("memref.alloc")
                        .is_some_and(|alloc| alloc.block() == exit.block())
                    {
                        value
                    } else {
                        self.copy(value, &builder)
                    },
                )
            })
            .collect();
        for (index, value) in staged {
            self.rewriter.set_operand(Use { user: exit, index }, self.copy(value, &builder));
        }
    }

    /// Puts scalar arguments and results in memory too, and has each result built where it is wanted.
    fn expose(&self, function: Op<'a>) -> Result {
        let [body] = function.region(0).blocks()[..] else {
            return Err(function.error("has several blocks; write its control flow with scf"));
        };
        let exit = body.terminator().ok_or(Error::Reported)?;
        for value in body.arguments().into_iter().chain(exit.operands()) {
            if Element::of(value.ty()).is_none()
                || !value.ty().is_memref() && value.ty().bits().is_none()
            {
                return Err(function.error(format_args!(
                    "cannot take or return {}; use ranked tensors of numbers",
                    value.ty()
                )));
            }
        }
        for argument in body.arguments().into_iter().filter(|argument| !argument.ty().is_memref()) {
            let boxed = storage_type(argument.ty()).memref(&[]);
            self.rewriter.retype_with(argument, boxed, |builder, element| {
                from_storage(builder, builder.read(argument, &[]), element)
            });
        }
        let builder = self.rewriter.before(exit);
        let results = (0..).zip(exit.operands()).map(|(number, value)| {
            let allocation = |value: Value<'a>| {
                let source = std::iter::successors(Some(value), |value| {
                    Some(value.defined_by("memref.cast")?.operand(0))
                })
                .last()?;
                source.defined_by("memref.alloc").filter(|alloc| {
                    alloc.block() == Some(body) && alloc.attribute(RESULT).is_none()
                })
            };
            let result = match allocation(value) {
                Some(_) => value,
                None if value.ty().is_memref() => self.copy(value, &builder),
                None => {
                    let boxed = builder.allocate(storage_type(value.ty()), &[]);
                    builder.write(to_storage(&builder, value), boxed, &[]);
                    boxed
                }
            };
            let alloc = allocation(result).expect("allocated above");
            self.rewriter.set_attribute(
                alloc,
                RESULT,
                builder.context().integer(64).integer_attr(number),
            );
            result
        });
        let results: Vec<_> = results.collect();
        self.rewriter.set_operands(exit, &results);
        update_signature(
            function,
            &results.iter().map(|result| result.ty()).collect::<Vec<_>>(),
            self.rewriter,
        );
        Ok(())
    }
}

fn is_permutation(map: Attr) -> bool {
    map.as_projection().is_some_and(|(rank, loops)| {
        loops.len() == rank && (0..rank).all(|axis| loops.contains(&Some(axis)))
    })
}

fn extract<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Vec<Value<'a>>> {
    let indices: Vec<_> = op.operands()[1..].iter().map(|&index| Index::Dynamic(index)).collect();
    Ok(vec![from_storage(
        converter,
        converter.read(converter.convert(op.operand(0)), &indices),
        op.result(0).ty(),
    )])
}

fn same_op_on_memrefs<'a>(op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Vec<Value<'a>>> {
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
    Ok(vec![twin.value(buffer_type(op.result(0).ty()))])
}
