//! `ferrolect-lower-abi`: makes public functions follow the runtime's calling convention.
//!
//! An entry takes one pointer to a frame and returns a status. Its inputs, its memory, its threads
//! and its way of failing all come from that frame, so the code imports no symbol and never aborts.
//! The runtime crate's `abi` module is the other side of this.

mod device;
mod memory;

pub use memory::Memory;

use crate::buffers::{RESULT, SLOT};
use crate::checks::{carrier_call, is_carrier};
use crate::cpu::{KERNEL, KERNEL_CONTROL_ARGUMENTS};
use crate::emit::{Emit, Index, IndexOps, Names, functions, is_public, update_signature};
use crate::gpu::{LAUNCH, device_module};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{OnceCell, RefCell};

/// The frame's fields, each one word.
#[derive(Clone, Copy)]
enum Field {
    Inputs,
    Result,
    Scratch,
    Parallel,
    Fail,
    DeviceScratch,
    Constant,
    Launch,
    Upload,
    Download,
}

const OK: i64 = 0;
const FAILED: i64 = 1;

/// Rewrites entries and kernels. Structured control flow must have been lowered to `cf`.
#[derive(Clone, Default)]
pub struct LowerAbi;

impl Pass for LowerAbi {
    const NAME: &str = "ferrolect-lower-abi";
    const SUMMARY: &str =
        "Route a public function's arguments, buffers, kernels and checks through a frame";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "llvm", "memref"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let stand_ins = module
            .body()
            .map(Block::ops)
            .unwrap_or_default()
            .into_iter()
            .filter(|op| op.attribute(LAUNCH).is_some());
        let stand_ins: Vec<_> = stand_ins.collect();
        let (kernels, others): (Vec<_>, Vec<_>) = functions(module)
            .into_iter()
            .partition(|function| function.attribute(KERNEL).is_some());
        let shared = Shared {
            module,
            rewriter,
            names: Names::of(module).into(),
            has_gpu: device_module(module).is_some(),
            launches: stand_ins
                .iter()
                .filter_map(|op| op.symbol_name().zip(op.attribute(LAUNCH)?.as_str()))
                .collect(),
            kernels: kernels.iter().filter_map(|kernel| kernel.symbol_name()).collect(),
        };
        let (entries, private): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|&function| is_public(function));
        let public: FxHashSet<_> = entries.iter().filter_map(|entry| entry.symbol_name()).collect();
        let calls_entry = |op: &Op| {
            op.attribute("callee")
                .and_then(Attr::as_symbol)
                .is_some_and(|name| public.contains(name))
        };
        if let Some(call) = module.descendants().into_iter().find(calls_entry) {
            return Err(
                call.error("calls an entry function, and was not inlined; is it recursive?")
            );
        }
        for function in entries {
            shared.lower_entry(function)?;
        }
        kernels.into_iter().for_each(|kernel| shared.lower_kernel(kernel));
        stand_ins.into_iter().for_each(|op| rewriter.erase(op));
        for function in private {
            if function.symbol_name().is_some_and(is_carrier) {
                rewriter.erase(function);
            } else if let Some(op) = function
                .descendants()
                .into_iter()
                .find(|op| matches!(op.name(), "cf.assert" | "memref.alloc"))
            {
                return Err(op.error(
                    "can fail, and so cannot be compiled in a function that was not inlined; \
                     is it recursive?",
                ));
            }
        }
        Ok(())
    }
}

struct Shared<'a, 'r> {
    module: Op<'a>,
    rewriter: &'r Rewriter<'a>,
    names: RefCell<Names>,
    kernels: FxHashSet<&'a str>,
    /// Whether inputs, results and what kernels use lie on a GPU.
    has_gpu: bool,
    /// The GPU kernel that each stand-in launches.
    launches: FxHashMap<&'a str, &'a str>,
}

/// One entry function while it is rewritten.
struct Entry<'a, 'r> {
    shared: &'r Shared<'a, 'r>,
    function: Op<'a>,
    frame: Value<'a>,
    /// Words on the stack, through which shapes, kernel arguments and numbers are passed.
    words: Value<'a>,
    failure: OnceCell<Block<'a>>,
}

impl<'a> Shared<'a, '_> {
    /// Gives a function new arguments, from which `unpack` makes the values of the old ones.
    fn change_arguments(
        &self,
        function: Op<'a>,
        types: &[Type<'a>],
        results: &[Type<'a>],
        unpack: impl FnOnce(&Builder<'a>, &[Value<'a>], &[Type<'a>]) -> Vec<Value<'a>>,
    ) {
        let entry = function.body().expect("only functions with a body are rewritten");
        let builder = self.rewriter.prepend_block(function, types);
        let values = unpack(
            &builder,
            &builder.block().arguments(),
            &entry.arguments().into_iter().map(Value::ty).collect::<Vec<_>>(),
        );
        builder.op("cf.br").operands(values).successors([entry]).build();
        for name in ["arg_attrs", "res_attrs"] {
            self.rewriter.remove_attribute(function, name);
        }
        update_signature(function, results, self.rewriter);
    }

    fn lower_kernel(&self, kernel: Op<'a>) {
        let context = kernel.context();
        self.rewriter.set_attribute(
            kernel,
            "llvm.linkage",
            context.parse_attr("#llvm.linkage<internal>"),
        );
        self.change_arguments(
            kernel,
            &[context.parse_type("!llvm.ptr"), context.index(), context.index()],
            &[],
            |builder, new, old| {
                let captured = (0..)
                    .zip(&old[KERNEL_CONTROL_ARGUMENTS..])
                    .map(|(word, &r#type)| builder.unpack(new[0], word, r#type));
                [new[1], new[2], builder.materialize(0)].into_iter().chain(captured).collect()
            },
        );
    }

    fn lower_entry(&self, function: Op<'a>) -> Result {
        let (context, ops) = (function.context(), function.descendants());
        let (pointer, status) = (context.parse_type("!llvm.ptr"), context.integer(32));
        let body = function.body().expect("only functions with a body are rewritten");
        if let Some(argument) =
            body.arguments().into_iter().find(|argument| !argument.ty().is_memref())
        {
            return Err(function
                .error(format_args!("takes {}; run ferrolect-bufferize first", argument.ty())));
        }
        self.change_arguments(function, &[pointer], &[status], |builder, new, old| {
            let inputs = builder.load_word(new[0], Field::Inputs as i64, pointer);
            let input = |(position, &r#type): (i64, &Type<'a>)| {
                let [data, shape] =
                    [0, 1].map(|field| builder.load_word(inputs, 2 * position + field, pointer));
                let extent = |(axis, extent): (i64, Extent)| {
                    extent.map_or_else(
                        || builder.unpack(shape, axis, context.index()).into(),
                        Index::Static,
                    )
                };
                builder.view(
                    data,
                    r#type,
                    &(0..).zip(r#type.shape().unwrap_or_default()).map(extent).collect::<Vec<_>>(),
                )
            };
            (0..).zip(old).map(input).collect()
        });
        let body = function.body().expect("it has a new entry block");
        let most_words = ops
            .iter()
            .map(|op| {
                op.operand_count()
                    .max(op.results().first().and_then(|result| result.ty().rank()).unwrap_or(0))
            })
            .max();
        let words = self.rewriter.at_start(body).stack_words(most_words.unwrap_or(0));
        let entry = Entry {
            shared: self,
            function,
            frame: body.argument(0),
            words,
            failure: OnceCell::new(),
        };
        let on_device =
            if self.has_gpu { device::ops_on_device(&ops) } else { FxHashSet::default() };
        // Last first, so that splitting a block moves each op at most once.
        for op in ops.into_iter().rev().filter(|op| op.block().is_some()) {
            let callee = op.attribute("callee").and_then(Attr::as_symbol);
            match op.name() {
                "memref.alloc" if on_device.contains(&op) => {
                    entry.allocate(op, Field::DeviceScratch)?
                }
                "memref.alloc" => entry.allocate(op, Field::Scratch)?,
                "memref.dealloc" => self.rewriter.erase(op),
                "cf.assert" => entry.check(op)?,
                "func.call" if callee.is_some_and(|name| self.kernels.contains(name)) => {
                    entry.launch(op)
                }
                "func.call" if let Some(name) = callee.and_then(|name| self.launches.get(name)) => {
                    entry.launch_on_device(op, name)?
                }
                "func.call" if callee.is_some_and(is_carrier) => {
                    self.rewriter.replace(op, &[op.operand(0)])
                }
                "func.return" => {
                    let builder = self.rewriter.before(op);
                    builder.op("func.return").operands([builder.constant(status, OK)]).build();
                    self.rewriter.erase(op);
                }
                _ if on_device.contains(&op) => entry.reach_device(op)?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl<'a> Entry<'a, '_> {
    /// The block that returns [`FAILED`]. Conversions would skip it if nothing branched to it.
    fn failure(&self) -> Block<'a> {
        *self.failure.get_or_init(|| {
            let block =
                self.shared.rewriter.before(self.function).add_block(self.function.region(0), &[]);
            block
                .op("func.return")
                .operands([block.constant(block.context().integer(32), FAILED)])
                .build();
            block.block()
        })
    }

    fn call_runtime(
        &self,
        builder: &Builder<'a>,
        field: Field,
        arguments: &[Value<'a>],
        results: &[Type<'a>],
    ) -> Op<'a> {
        let function = builder.load_word(self.frame, field as i64, self.frame.ty());
        let call = builder
            .op("llvm.call")
            .operand_groups(&[&[&[function, self.frame], arguments].concat(), &[]]);
        call.attribute("op_bundle_sizes", builder.context().segment_sizes_attr(&[]))
            .results(results.iter().copied())
            .build()
    }

    fn pack(
        &self,
        builder: &Builder<'a>,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Value<'a> {
        (0..).zip(values).for_each(|(word, value)| builder.pack(value, self.words, word));
        self.words
    }

    /// Goes on to `op` if the condition holds, and else to `otherwise`.
    fn guard(&self, op: Op<'a>, condition: Value<'a>, otherwise: Block<'a>) -> Result {
        if op.parent() != Some(self.function) {
            return Err(op.error("lies in a region; run convert-scf-to-cf first"));
        }
        let head =
            self.shared.rewriter.at_end(op.block().expect("it has a parent")).at(op.location());
        let rest = self.shared.rewriter.split_block(op);
        head.op("cf.cond_br")
            .operand_groups(&[&[condition], &[], &[]])
            .successors([rest, otherwise])
            .build();
        Ok(())
    }

    fn allocate(&self, alloc: Op<'a>, scratch: Field) -> Result {
        let (rewriter, r#type) = (self.shared.rewriter, alloc.result(0).ty());
        let builder = rewriter.before(alloc);
        let integer = |value: i64| builder.constant(builder.context().integer(64), value);
        let mut dynamic = alloc.operands().into_iter().map(Index::Dynamic);
        let extents: Vec<_> = r#type
            .shape()
            .into_iter()
            .flatten()
            .filter_map(|extent| extent.map(Index::Static).or_else(|| dynamic.next()))
            .collect();
        let shape = self.pack(&builder, extents.iter().map(|&extent| builder.materialize(extent)));
        let number = |name| alloc.attribute(name).and_then(Attr::as_integer).map(integer);
        let bytes = r#type.element().bits().map(|bits| bits.div_ceil(8).next_power_of_two());
        let (field, arguments) = match (number(RESULT), number(SLOT), bytes) {
            (Some(result), ..) => (Field::Result, vec![result, shape]),
            (_, Some(slot), Some(bytes)) => {
                (scratch, vec![slot, shape, integer(extents.len() as i64), integer(bytes.into())])
            }
            (_, Some(_), None) => return Err(alloc.error("holds something other than numbers")),
            _ => return Err(alloc.error("has no slot; run ferrolect-plan-buffers first")),
        };
        let data = self.call_runtime(&builder, field, &arguments, &[self.frame.ty()]).result(0);
        self.replace_with_view(alloc, data, &extents)
    }

    /// Replaces the buffer that `op` makes with the one at `data`, and fails if that is null.
    fn replace_with_view(&self, op: Op<'a>, data: Value<'a>, extents: &[Index<'a>]) -> Result {
        let (builder, word) = (self.shared.rewriter.before(op), op.context().integer(64));
        let address = builder.value("llvm.ptrtoint", &[data], word);
        let view = builder.view(data, op.result(0).ty(), extents);
        self.guard(
            op,
            builder.compare(IntPredicate::Ne, address, builder.constant(word, 0)),
            self.failure(),
        )?;
        self.shared.rewriter.replace(op, &[view]);
        Ok(())
    }

    /// The address of `text`, which becomes a constant named after `stem`.
    fn string(&self, builder: &Builder<'a>, stem: &str, text: &str) -> Value<'a> {
        let Shared { module, rewriter, names, .. } = self.shared;
        let module = rewriter.at_end(module.body().expect("a module has a body"));
        builder.string(&module, &names.borrow_mut().fresh(stem), text)
    }

    fn launch(&self, call: Op<'a>) {
        let (builder, context) = (self.shared.rewriter.before(call), call.context());
        let (index, integer) = (context.index(), context.integer(64));
        let arguments = self.pack(&builder, call.operands().split_off(KERNEL_CONTROL_ARGUMENTS));
        let kernel =
            builder.op("func.constant").optional_attribute("value", call.attribute("callee"));
        let kernel = builder.cast(
            kernel.value(context.function(&[self.frame.ty(), index, index], &[])),
            self.frame.ty(),
        );
        let [count, grain] =
            [1, 2].map(|position| builder.resize_integer(call.operand(position), integer));
        self.call_runtime(&builder, Field::Parallel, &[kernel, arguments, count, grain], &[]);
        self.shared.rewriter.erase(call);
    }

    fn check(&self, assertion: Op<'a>) -> Result {
        let (rewriter, context) = (self.shared.rewriter, assertion.context());
        let numbers =
            carrier_call(assertion).map(|call| call.operands().split_off(1)).unwrap_or_default();
        let message = describe(assertion.location()).replace("{}", "{ }")
            + assertion.attribute("msg").and_then(Attr::as_str).unwrap_or("a check failed");

        let report = rewriter.before(assertion).add_block(self.function.region(0), &[]);
        let text = self.string(&report, "message", &message);
        let [length, count] = [message.len(), numbers.len()]
            .map(|size| report.constant(context.integer(64), size as i64));
        self.call_runtime(
            &report,
            Field::Fail,
            &[text, length, self.pack(&report, numbers), count],
            &[],
        );
        report.op("cf.br").successors([self.failure()]).build();
        self.guard(assertion, assertion.operand(0), report.block())?;
        rewriter.erase(assertion);
        Ok(())
    }
}

/// What a message starts with: a place in a file, or else the name of an imported node.
fn describe(location: Location) -> String {
    let node = || location.origins().into_iter().find_map(Location::name);
    match location.position() {
        Some((file, line, column)) => format!("{file}:{line}:{column}: "),
        None => node().map(|name| format!("node '{name}': ")).unwrap_or_default(),
    }
}
