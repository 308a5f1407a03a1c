//! Outlines a kernel as a function over a range of work units, and calls it.

use crate::emit::{Emit, Index, IndexOps, Names};
use crate::instrument::MULTIPLY_ADDS;
use crate::kernel::{Outliner, Tables};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use std::cell::{Cell, RefCell};

/// On a function: disjoint ranges of its work may run on different threads.
pub const KERNEL: &str = "ferrolect.kernel";
/// A kernel's first arguments: the begin and end of its range, and the units that are worth a thread.
pub const KERNEL_CONTROL_ARGUMENTS: usize = 3;

pub struct Launcher<'a, 'r> {
    module: Op<'a>,
    pub rewriter: &'r Rewriter<'a>,
    names: RefCell<Names>,
    outliner: Outliner<'a, 'r>,
    tables: Tables<'a, 'r>,
    is_inline: Cell<bool>,
}

impl<'a, 'r> Launcher<'a, 'r> {
    pub fn new(module: Op<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        Self {
            module,
            rewriter,
            names: Names::of(module).into(),
            outliner: Outliner::new(rewriter),
            tables: Tables::new(rewriter),
            is_inline: Cell::new(false),
        }
    }

    /// Whatever `build` launches runs in place, as part of the kernel that is being built.
    pub fn inline(&self, build: impl FnOnce()) {
        self.is_inline.set(true);
        build();
        self.is_inline.set(false);
    }

    pub fn is_inline(&self) -> bool {
        self.is_inline.get()
    }

    /// Calls `body` on units `0..count`. It may use any value that is in scope at `host`.
    pub fn launch(
        &self,
        host: &Builder<'a>,
        count: Index<'a>,
        grain: Index<'a>,
        written: &[Value<'a>],
        body: impl FnOnce(&Builder<'a>, [Index<'a>; 2]),
    ) {
        self.launch_product(host, Index::Static(0), count, grain, written, body);
    }

    /// Like [`Self::launch`], for a kernel that a profile holds against the peak rate of FMAs.
    pub fn launch_product(
        &self,
        host: &Builder<'a>,
        multiply_adds: Index<'a>,
        count: Index<'a>,
        grain: Index<'a>,
        written: &[Value<'a>],
        body: impl FnOnce(&Builder<'a>, [Index<'a>; 2]),
    ) {
        if self.is_inline() {
            return body(host, [Index::Static(0), count]);
        }
        let (context, name) = (host.context(), self.names.borrow_mut().fresh("kernel"));
        let control = [context.index(); KERNEL_CONTROL_ARGUMENTS];
        let module = self
            .rewriter
            .at_end(self.module.body().expect("a module has a body"))
            .at(host.location());
        let function = module.function(&name, &control, &[]);
        self.rewriter.set_attribute(function, KERNEL, context.unit_attr());
        let builder = module.add_block(function.region(0), &control);
        let [begin, end] = [0, 1].map(|index| Index::Dynamic(builder.block().argument(index)));
        // The body may read before it loops, which an empty range must not do.
        builder.when(builder.test(begin, IntPredicate::Slt, end), |builder| {
            body(builder, [begin, end])
        });
        builder.op("func.return").build();
        self.rewriter.erase_dead_ops(function);

        let captured = self.outliner.capture(function);
        let shared = self.outliner.share(function);
        let call = |host: &Builder<'a>| {
            let call = host.call(
                shared,
                &[
                    &[Index::Static(0), count, grain].map(|index| host.materialize(index))[..],
                    &captured,
                ]
                .concat(),
                &[],
            );
            if let Index::Static(known @ 1..) = multiply_adds {
                let known = context.integer(64).integer_attr(known);
                self.rewriter.set_attribute(call, MULTIPLY_ADDS, known);
            }
        };
        self.tables.write(host, written, &captured, count, call);
    }
}

/// A buffer on the stack of the function that holds `block`, aligned to a cache line.
pub fn stack_buffer<'a>(
    rewriter: &Rewriter<'a>,
    block: Block<'a>,
    element: Type<'a>,
    length: usize,
) -> Value<'a> {
    let function =
        std::iter::successors(block.parent(), |op| op.parent()).find(|op| op.name() == "func.func");
    let entry = rewriter.at_start(function.and_then(Op::body).unwrap_or(block));
    let buffer = entry
        .op("memref.alloca")
        .operand_groups(&[&[], &[]])
        .attribute("alignment", entry.context().integer(64).integer_attr(64));
    buffer.value(element.memref(&[Some(length as i64)]))
}
