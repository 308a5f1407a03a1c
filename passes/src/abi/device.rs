//! The host's side of a GPU program: which buffers lie on the GPU, and how the host reaches them.

use super::{Entry, Field, Memory};
use crate::buffers::{CONSTANT, RESULT};
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_framework::ir::Use;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use rustc_hash::FxHashSet;

/// The ops of a function that make or touch memory on the GPU.
///
/// That is all memory but what the host only loads from and stores to, such as a shape's entries.
pub fn ops_on_device<'a>(ops: &[Op<'a>]) -> FxHashSet<Op<'a>> {
    let is_for_host = |place: Use| {
        matches!(
            place.user.name(),
            "memref.load" | "memref.store" | "memref.dim" | "memref.dealloc"
        )
    };
    let stays_on_host = |op: &Op| {
        matches!(op.name(), "memref.alloc" | "memref.get_global")
            && op.attribute(RESULT).is_none()
            && (op.name() == "memref.alloc" || op.attribute(CONSTANT).is_some())
            && op.result(0).all_uses(is_for_host)
    };
    let on_host: FxHashSet<_> =
        ops.iter().copied().filter(stays_on_host).map(|op| op.result(0)).collect();
    let is_on_device = |value: &Value<'a>| value.ty().is_memref() && !on_host.contains(value);
    ops.iter()
        .copied()
        .filter(|op| op.operands().iter().chain(&op.results()).any(is_on_device))
        .collect()
}

impl<'a> Entry<'a, '_> {
    /// Rewrites one of [`ops_on_device`], other than an allocation or a launch.
    pub(super) fn reach_device(&self, op: Op<'a>) -> Result {
        match op.name() {
            "memref.get_global" => self.upload_constant(op),
            "memref.load" => self.transfer(op, Field::Download, &op.operands()),
            "memref.store" => self.transfer(op, Field::Upload, &op.operands()[1..]),
            _ if op.is_effect_free() => Ok(()),
            _ => Err(op.error("runs on the host, and so cannot use a buffer that lies on the GPU")),
        }
    }

    /// `call` passes the grid, and then the arguments of the kernel `name`.
    pub(super) fn launch_on_device(&self, call: Op<'a>, name: &str) -> Result {
        let (builder, word) = (self.shared.rewriter.before(call), call.context().integer(64));
        let name = self.string(&builder, "name", &format!("{name}\0"));
        let arguments = call.operands().split_off(2);
        let count = builder.constant(word, arguments.len() as i64);
        let [blocks, threads] =
            [0, 1].map(|position| builder.resize_integer(call.operand(position), word));
        self.try_runtime(
            call,
            Field::Launch,
            &[name, self.pack(&builder, arguments), count, blocks, threads],
        )?;
        self.shared.rewriter.erase(call);
        Ok(())
    }

    /// Calls the runtime before `op`, and goes on only if that succeeds.
    fn try_runtime(&self, op: Op<'a>, field: Field, arguments: &[Value<'a>]) -> Result {
        let (builder, r#type) = (self.shared.rewriter.before(op), op.context().integer(32));
        let status = self.call_runtime(&builder, field, arguments, &[r#type]).result(0);
        self.guard(
            op,
            builder.compare(IntPredicate::Eq, status, builder.constant(r#type, super::OK)),
            self.failure(),
        )
    }

    fn upload_constant(&self, get: Op<'a>) -> Result {
        let (builder, r#type) = (self.shared.rewriter.before(get), get.result(0).ty());
        let shape = r#type.static_shape().unwrap_or_default();
        let bytes = builder.constant(
            get.context().integer(64),
            shape.iter().product::<i64>() * self.element_bytes(get, r#type)?,
        );
        let on_host = builder.copy_with(get, &[], &[r#type]).result(0);
        let data = self.call_runtime(
            &builder,
            Field::Constant,
            &[self.address(&builder, on_host, Index::Static(0)), bytes],
            &[self.frame.ty()],
        );
        self.replace_with_view(
            get,
            data.result(0),
            &shape.into_iter().map(Index::Static).collect::<Vec<_>>(),
        )
    }

    /// Moves one element, whose buffer and indices are `place`, through the words on the stack.
    fn transfer(&self, op: Op<'a>, field: Field, place: &[Value<'a>]) -> Result {
        let (rewriter, (buffer, indices)) = (self.shared.rewriter, (place[0], &place[1..]));
        let (builder, element, bytes) =
            (rewriter.before(op), buffer.ty().element(), self.element_bytes(op, buffer.ty())?);
        let offset = builder.offset_of(buffer, indices);
        let address = self.address(&builder, buffer, builder.multiply(offset, bytes));
        if op.result_count() == 0 {
            self.pack(&builder, [op.operand(0)]);
        }
        self.try_runtime(
            op,
            field,
            &[address, self.words, builder.constant(op.context().integer(64), bytes)],
        )?;
        let loaded: Vec<_> = op
            .results()
            .iter()
            .map(|_| rewriter.before(op).unpack(self.words, 0, element))
            .collect();
        rewriter.replace(op, &loaded);
        Ok(())
    }

    fn address(&self, builder: &Builder<'a>, buffer: Value<'a>, bytes: Index<'a>) -> Value<'a> {
        let base = builder.value(
            "memref.extract_aligned_pointer_as_index",
            &[buffer],
            builder.context().index(),
        );
        let address = builder.resize_integer(
            builder.materialize(builder.add(base, bytes)),
            builder.context().integer(64),
        );
        builder.value("llvm.inttoptr", &[address], self.frame.ty())
    }

    fn element_bytes(&self, op: Op<'a>, buffer: Type<'a>) -> Result<i64> {
        let bits = buffer.element().bits().filter(|&bits| bits <= 64);
        bits.map(|bits| bits.div_ceil(8).next_power_of_two().into())
            .ok_or_else(|| op.error("needs a buffer of numbers of at most 64 bits on a GPU"))
    }
}
