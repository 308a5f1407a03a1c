//! What the threads of a block do together: share memory, wait for one another, and swap values.

use super::launch::THREADS_PER_BLOCK;
use crate::buffers::{from_storage, storage_type, to_storage};
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::prelude::*;

/// The threads that can swap values without memory. AMD's wavefronts hold one or two such.
pub const WARP: i64 = 32;
const WORKGROUP: &str = "#gpu.address_space<workgroup>";
/// The mode of every `gpu.shuffle`.
pub const XOR: &str = "#gpu<shuffle_mode xor>";
/// On a `gpu.func`: how many of its block's last arguments are shared buffers.
pub const SHARED_BUFFERS: &str = "workgroup_attributions";

/// A buffer that the block shares. Only [`declare_shared_buffers`] makes the kernel valid.
pub fn shared_buffer<'a>(builder: &Builder<'a>, element: Type<'a>, length: i64) -> Value<'a> {
    let r#type = builder.context().parse_type(&format!("memref<{length}x{element}, {WORKGROUP}>"));
    let buffer = builder.op("memref.alloca").operand_groups(&[&[], &[]]).value(r#type);
    builder.value("memref.memory_space_cast", &[buffer], element.memref(&[Some(length)]))
}

/// Makes each [`shared_buffer`] an attribution of its kernel, whose arguments must be complete.
pub fn declare_shared_buffers<'a>(kernel: Op<'a>, rewriter: &Rewriter<'a>) {
    let entry = kernel.body().expect("a kernel has a body");
    let is_shared =
        |op: &Op| op.name() == "memref.alloca" && op.result(0).ty().to_string().contains(WORKGROUP);
    let buffers: Vec<_> = kernel.descendants().into_iter().filter(is_shared).collect();
    for &buffer in &buffers {
        rewriter.replace(buffer, &[rewriter.add_argument(entry, buffer.result(0).ty())]);
    }
    let count = kernel.context().integer(64).integer_attr(buffers.len() as i64);
    rewriter.set_attribute(kernel, SHARED_BUFFERS, count);
}

pub fn barrier(builder: &Builder) {
    builder.op("gpu.barrier").build();
}

/// The `value` of the thread whose number differs from this one's in the bits of `distance`.
pub fn swap<'a>(builder: &Builder<'a>, value: Value<'a>, distance: i64) -> Value<'a> {
    let (context, word) = (builder.context(), builder.context().integer(32));
    let shuffle = |own| {
        let operands = [own, builder.constant(word, distance), builder.constant(word, WARP)];
        let op = builder.op("gpu.shuffle").operands(operands).results([word, context.integer(1)]);
        op.attribute("mode", context.parse_attr(XOR)).build().result(0)
    };
    via_bits(builder, value, |bits| {
        let low = builder.resize_integer(shuffle(builder.resize_integer(bits, word)), bits.ty());
        if bits.ty().bits() <= Some(32) {
            return low;
        }
        let half = builder.constant(bits.ty(), 32);
        let high = shuffle(builder.resize_integer(builder.binary("arith.shrui", bits, half), word));
        let high = builder.binary("arith.shli", builder.resize_integer(high, bits.ty()), half);
        builder.binary("arith.ori", high, low)
    })
}

/// The `value` of each warp in this thread's group of `warps`. A warp's threads agree on theirs.
pub fn gather_from_warps<'a>(
    builder: &Builder<'a>,
    value: Value<'a>,
    thread: Index<'a>,
    warps: i64,
) -> Vec<Value<'a>> {
    let all = THREADS_PER_BLOCK / WARP;
    let (buffer, warp) =
        (shared_buffer(builder, storage_type(value.ty()), all), builder.divide(thread, WARP));
    let is_first =
        builder.test(builder.mask(thread, WARP - 1), ferrolect_scalar::IntPredicate::Eq, 0);
    builder.when(is_first, |builder| builder.write(to_storage(builder, value), buffer, &[warp]));
    barrier(builder);
    let first = builder.mask(warp, all - warps);
    let read = |other| {
        from_storage(builder, builder.read(buffer, &[builder.add(first, other)]), value.ty())
    };
    (0..warps).map(read).collect()
}

/// Applies a function of integers to the bits of a number.
fn via_bits<'a>(
    builder: &Builder<'a>,
    value: Value<'a>,
    function: impl FnOnce(Value<'a>) -> Value<'a>,
) -> Value<'a> {
    let integer = builder.context().integer(value.ty().bits().unwrap_or(64));
    let convert = |own: Value<'a>, to| match value.ty().as_float() {
        Some(_) => builder.value("arith.bitcast", &[own], to),
        None => builder.resize_integer(own, to),
    };
    convert(function(convert(value, integer)), value.ty())
}
