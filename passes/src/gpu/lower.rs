//! `ferrolect-lower-gpu-kernels`: from the `gpu` dialect to plain functions with a vendor's marks.
//!
//! Upstream's conversions to NVVM and ROCDL turn `math` ops into calls of libdevice and OCML, which
//! come only with a toolkit. `lower-intrinsics` expands them instead, which leaves few ops to map.

use super::Vendor;
use super::block::{SHARED_BUFFERS, WARP, XOR};
use super::lanes::WIDEST_ACCESS;
use super::launch::{CONTAINER, THREADS_PER_BLOCK, kernels_of};
use crate::abi::Memory;
use crate::emit::{Emit, Index, IndexOps, Names};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// On a declaration that stands for a kernel: the kernel's name. A call launches it, and passes the
/// number of blocks, the threads in each, and the kernel's arguments.
pub const LAUNCH: &str = "ferrolect.launch";
/// On the nested module that holds the kernels.
const DEVICE: &str = "ferrolect.device";
/// A kernel's arguments may take 4 KiB.
const MAX_ARGUMENTS: usize = 512;
/// Caps a product's registers, so that one block can compute while another waits at its barrier.
const TILED_BLOCKS_PER_CORE: i64 = 2;

/// The module of kernels that `ferrolect-lower-gpu-kernels` nested in `module`.
pub fn device_module(module: Op<'_>) -> Option<Op<'_>> {
    module.body()?.ops().into_iter().find(|op| op.attribute(DEVICE).is_some())
}

/// Makes the `gpu.module` a builtin module of functions, and each launch a call.
#[derive(Clone, Default)]
pub struct LowerKernels {
    vendor: Vendor,
}

/// What a kernel is passed for one of its arguments: a scalar, or an address and some extents.
struct Passing<'a> {
    r#type: Type<'a>,
    axes: Vec<usize>,
}

impl Pass for LowerKernels {
    const NAME: &str = "ferrolect-lower-gpu-kernels";
    const SUMMARY: &str =
        "Turn gpu kernels into nvvm or rocdl functions that take pointers and scalars";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "llvm", "memref", "nvvm", "rocdl"];

    fn options(&mut self, options: &mut Options) {
        options.field("target", Vendor::HELP, &mut self.vendor);
    }

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let (context, top) =
            (module.context(), rewriter.at_end(module.body().expect("a module has a body")));
        // LLVM's default layout aligns an i64 to 4 bytes, which would split its loads.
        let nested = top
            .op("builtin.module")
            .attribute("llvm.data_layout", context.string_attr("e-i64:64"))
            .attribute(DEVICE, context.unit_attr())
            .regions(1)
            .build();
        let inside = top.add_block(nested.region(0), &[]);
        let Some(kernels) = kernels_of(module) else { return Ok(()) };

        let mut launches = FxHashMap::<_, Vec<_>>::default();
        for launch in module.descendants().into_iter().filter(|op| op.name() == "gpu.launch_func") {
            launches.entry(launch.attribute("kernel")).or_default().push(launch);
        }
        let (mut names, own_name) =
            (Names::of(module), kernels.attribute("sym_name").ok_or("a gpu.module has no name")?);
        for kernel in kernels.body().map(Block::ops).unwrap_or_default() {
            let is_ours = kernel.attribute("known_block_size").and_then(Attr::as_segment_sizes)
                == Some(vec![THREADS_PER_BLOCK as usize, 1, 1]);
            let Some(name) = kernel.attribute("sym_name").filter(|_| is_ours) else {
                return Err(kernel.error("was not made by ferrolect-to-gpu"));
            };
            let passing =
                arguments_of(kernel).0.into_iter().map(Passing::of).collect::<Option<Vec<_>>>();
            let passing = passing.ok_or_else(|| {
                kernel.error("takes something other than numbers and row-major memrefs")
            })?;
            self.define(kernel, &passing, &inside.at(kernel.location()), rewriter)?;

            let (stand_in, mut declared) = (names.fresh("launch"), None);
            for launch in launches
                .remove(&Some(context.parse_attr(&format!("@{own_name}::@{name}"))))
                .unwrap_or_default()
            {
                let arguments = call(launch, &stand_in, &passing, rewriter);
                declared.get_or_insert_with(|| {
                    rewriter.set_attribute(top.function(&stand_in, &arguments, &[]), LAUNCH, name)
                });
            }
        }
        rewriter.erase(kernels);
        rewriter.remove_attribute(module, CONTAINER);
        Ok(())
    }
}

/// What a kernel is passed, and its shared buffers.
fn arguments_of(kernel: Op<'_>) -> (Vec<Value<'_>>, Vec<Value<'_>>) {
    let mut arguments = kernel.body().map(Block::arguments).unwrap_or_default();
    let count = kernel.attribute(SHARED_BUFFERS).and_then(Attr::as_integer).unwrap_or(0);
    let shared = arguments.split_off(arguments.len().saturating_sub(count as usize));
    (arguments, shared)
}

impl<'a> Passing<'a> {
    fn of(argument: Value<'a>) -> Option<Self> {
        let r#type = argument.ty();
        let Some(shape) = r#type.shape() else {
            return r#type.bits().map(|_| Self { r#type, axes: Vec::new() });
        };
        // Loads and stores have no use for the outermost extent.
        let is_access = |place: ferrolect_framework::ir::Use| {
            matches!(
                place.user.name(),
                "memref.load" | "memref.store" | "vector.load" | "vector.store"
            )
        };
        let axes = (usize::from(argument.all_uses(is_access))..shape.len())
            .filter(|&axis| shape[axis].is_none())
            .collect();
        (r#type == r#type.element().memref(&shape)).then_some(Self { r#type, axes })
    }

    fn types(&self) -> impl Iterator<Item = Type<'a>> {
        let context = self.r#type.context();
        let first = match self.r#type {
            own if own.is_memref() => context.parse_type("!llvm.ptr<1>"),
            own if own.is_index() => context.integer(64),
            own => own,
        };
        [first].into_iter().chain(self.axes.iter().map(move |_| context.integer(64)))
    }

    /// The argument, from the next of `given`.
    fn receive(
        &self,
        builder: &Builder<'a>,
        given: &mut impl Iterator<Item = Value<'a>>,
    ) -> Value<'a> {
        let mut next = || given.next().expect("there is a value for each of the types");
        let first = next();
        let Some(shape) = self.r#type.shape() else {
            return builder.resize_integer(first, self.r#type);
        };
        let extent = |(axis, extent): (usize, Extent)| {
            if self.axes.contains(&axis) {
                builder.resize_integer(next(), builder.context().index()).into()
            } else {
                Index::Static(extent.unwrap_or(0))
            }
        };
        generic_view(
            builder,
            first,
            self.r#type,
            &shape.into_iter().enumerate().map(extent).collect::<Vec<_>>(),
        )
    }
}

/// A memref at an address in any address space. LLVM follows the space through the cast.
fn generic_view<'a>(
    builder: &Builder<'a>,
    mut data: Value<'a>,
    r#type: Type<'a>,
    extents: &[Index<'a>],
) -> Value<'a> {
    let generic = builder.context().parse_type("!llvm.ptr");
    if data.ty() != generic {
        data = builder.value("llvm.addrspacecast", &[data], generic);
    }
    builder.view(data, r#type, extents)
}

impl LowerKernels {
    fn define<'a>(
        &self,
        kernel: Op<'a>,
        passing: &[Passing<'a>],
        module: &Builder<'a>,
        rewriter: &Rewriter<'a>,
    ) -> Result {
        let (context, types) =
            (kernel.context(), passing.iter().flat_map(Passing::types).collect::<Vec<_>>());
        if types.len() > MAX_ARGUMENTS {
            return Err(kernel.error(format_args!(
                "needs {} arguments, and a GPU takes {MAX_ARGUMENTS}",
                types.len()
            )));
        }
        // Only an `llvm.func` may carry a vendor's marks.
        let listed: Vec<_> = types.iter().map(Type::to_string).collect();
        let function = (module.op("llvm.func").regions(1))
            .optional_attribute("sym_name", kernel.attribute("sym_name"))
            .attribute(
                "function_type",
                context.parse_type(&format!("!llvm.func<void ({})>", listed.join(", "))),
            )
            .build();
        let (mark, size_name, size) = match self.vendor {
            Vendor::Nvidia => (
                "nvvm.kernel",
                "nvvm.maxntid",
                context.segment_sizes_attr(&[THREADS_PER_BLOCK as usize]),
            ),
            Vendor::Amd => (
                "rocdl.kernel",
                "rocdl.flat_work_group_size",
                context.string_attr(&format!("{THREADS_PER_BLOCK},{THREADS_PER_BLOCK}")),
            ),
        };
        rewriter.set_attribute(function, mark, context.unit_attr());
        rewriter.set_attribute(function, size_name, size);
        let shared = arguments_of(kernel).1;
        let has_tiles =
            shared.iter().any(|own| own.ty().element_count() > Some(THREADS_PER_BLOCK / WARP));
        if has_tiles && self.vendor == Vendor::Nvidia {
            let blocks = context.integer(32).integer_attr(TILED_BLOCKS_PER_CORE);
            rewriter.set_attribute(function, "nvvm.minctasm", blocks);
        }

        rewriter.move_region(kernel, function, 0);
        let body = function.body().ok_or("a kernel has no body")?;
        let entry = rewriter.prepend_block(function, &types);
        for op in function.descendants() {
            let builder = rewriter.before(op);
            match op.name() {
                "gpu.thread_id" | "gpu.block_id" => {
                    rewriter.replace(op, &[self.position(op, &builder)])
                }
                "gpu.barrier" => {
                    let is_nvidia = self.vendor == Vendor::Nvidia;
                    builder.op(if is_nvidia { "nvvm.barrier0" } else { "rocdl.barrier" }).build();
                    rewriter.erase(op);
                }
                "gpu.shuffle" => {
                    let is_valid = builder.constant(context.integer(1), 1);
                    rewriter.replace(op, &[self.shuffle(op, &builder)?, is_valid])
                }
                "memref.memory_space_cast" if shared.contains(&op.operand(0)) => {
                    rewriter.replace(op, &[op.operand(0)])
                }
                "memref.alloca" => {
                    rewriter.replace(op, &[self.private_buffer(op.result(0).ty(), &entry)])
                }
                "arith.shli" | "arith.shrui" if self.vendor == Vendor::Nvidia => {
                    hide_wide_shift(op, rewriter)
                }
                "gpu.return" => {
                    builder.op("llvm.return").build();
                    rewriter.erase(op);
                }
                _ => {}
            }
        }
        let mut given = entry.block().arguments().into_iter();
        let mut arguments: Vec<_> =
            passing.iter().map(|own| own.receive(&entry, &mut given)).collect();
        for (number, &buffer) in shared.iter().enumerate() {
            let name = format!("{}_shared{number}", function.symbol_name().unwrap_or_default());
            let view = shared_view(&name, buffer.ty(), module, &entry)
                .ok_or_else(|| kernel.error("shares a buffer of unknown size"))?;
            rewriter.set_type(buffer, view.ty());
            arguments.push(view);
        }
        entry.op("cf.br").operands(arguments).successors([body]).build();
        Ok(())
    }

    fn position<'a>(&self, op: Op<'a>, builder: &Builder<'a>) -> Value<'a> {
        let name = match (self.vendor, op.name()) {
            (Vendor::Nvidia, "gpu.thread_id") => "nvvm.read.ptx.sreg.tid.x",
            (Vendor::Nvidia, _) => "nvvm.read.ptx.sreg.ctaid.x",
            (Vendor::Amd, "gpu.thread_id") => "rocdl.workitem.id.x",
            (Vendor::Amd, _) => "rocdl.workgroup.id.x",
        };
        builder
            .resize_integer(builder.value(name, &[], op.context().integer(32)), op.result(0).ty())
    }

    fn shuffle<'a>(&self, op: Op<'a>, builder: &Builder<'a>) -> Result<Value<'a>> {
        let (value, word) = (op.operand(0), op.context().integer(32));
        let [distance, width] =
            [1, 2].map(|position| Index::from(op.operand(position)).as_static());
        let is_ours = op.attribute("mode") == Some(op.context().parse_attr(XOR))
            && value.ty() == word
            && width == Some(WARP);
        let distance = distance.filter(|own| is_ours && (0..WARP).contains(own));
        let distance = distance.ok_or_else(|| op.error("was not made by ferrolect-to-gpu"))?;
        let number = |own| builder.constant(word, own);
        Ok(match self.vendor {
            Vendor::Nvidia => {
                let operands = [number(u32::MAX.into()), value, number(distance), number(WARP - 1)];
                builder.intrinsic("llvm.nvvm.shfl.sync.bfly.i32", &operands, word)
            }
            // The pattern keeps the low five bits of a thread's number, and then flips some.
            Vendor::Amd => builder.value(
                "rocdl.ds_swizzle",
                &[value, number(distance << 10 | (WARP - 1))],
                word,
            ),
        })
    }

    fn private_buffer<'a>(&self, r#type: Type<'a>, entry: &Builder<'a>) -> Value<'a> {
        let (context, shape) = (entry.context(), r#type.static_shape().unwrap_or_default());
        let pointer = context.parse_type(if self.vendor == Vendor::Amd {
            "!llvm.ptr<5>"
        } else {
            "!llvm.ptr"
        });
        let element =
            if r#type.element().is_index() { context.integer(64) } else { r#type.element() };
        let count = entry.constant(context.integer(64), shape.iter().product());
        let data = entry
            .op("llvm.alloca")
            .operands([count])
            .attribute("elem_type", element)
            .value(pointer);
        generic_view(entry, data, r#type, &shape.into_iter().map(Index::Static).collect::<Vec<_>>())
    }
}

/// A new variable of `module` that each block has its own copy of.
fn shared_view<'a>(
    name: &str,
    r#type: Type<'a>,
    module: &Builder<'a>,
    entry: &Builder<'a>,
) -> Option<Value<'a>> {
    let (context, shape, element) = (module.context(), r#type.static_shape()?, r#type.element());
    let bytes =
        r#type.element_count()? * i64::from(element.bits()?.div_ceil(8).next_power_of_two());
    (module.op("llvm.mlir.global").regions(1))
        .attribute("sym_name", context.string_attr(name))
        .attribute("global_type", context.parse_type(&format!("!llvm.array<{bytes} x i8>")))
        .attribute("linkage", context.parse_attr("#llvm.linkage<internal>"))
        .attribute("addr_space", context.integer(32).integer_attr(3))
        .attribute("alignment", context.integer(64).integer_attr(WIDEST_ACCESS))
        .build();
    let address =
        entry.op("llvm.mlir.addressof").attribute("global_name", context.symbol_attr(name));
    let extents: Vec<_> = shape.into_iter().map(Index::Static).collect();
    let data = address.value(context.parse_type("!llvm.ptr<3>"));
    Some(generic_view(entry, data, element.memref(&Index::shape(&extents)), &extents))
}

/// LLVM 22 folds `amount < 64 ? x << amount : 0` into PTX's shift, which reads only 32 bits of the
/// amount. A `freeze` between the shift and its users stops that.
fn hide_wide_shift<'a>(shift: Op<'a>, rewriter: &Rewriter<'a>) {
    let (builder, r#type) = (rewriter.before(shift), shift.result(0).ty());
    if r#type.element().as_integer().is_some_and(|(bits, _)| bits > 32)
        && shift.operand(1).constant().is_none()
    {
        let shifted = builder.copy_with(shift, &shift.operands(), &[r#type]).result(0);
        rewriter.replace(shift, &[builder.value("llvm.freeze", &[shifted], r#type)]);
    }
}

/// Replaces a launch with a call, and returns the types that it passes.
fn call<'a>(
    launch: Op<'a>,
    callee: &str,
    passing: &[Passing<'a>],
    rewriter: &Rewriter<'a>,
) -> Vec<Type<'a>> {
    let (host, operands) = (rewriter.before(launch), launch.operands());
    let mut arguments = vec![operands[0], operands[3]];
    for (&operand, own) in operands[operands.len() - passing.len()..].iter().zip(passing) {
        let extent = |&axis: &usize| {
            host.value(
                "memref.dim",
                &[operand, host.materialize(axis as i64)],
                host.context().index(),
            )
        };
        arguments.push(operand);
        arguments.extend(own.axes.iter().map(extent));
    }
    host.call(callee, &arguments, &[]);
    rewriter.erase(launch);
    arguments.into_iter().map(Value::ty).collect()
}
