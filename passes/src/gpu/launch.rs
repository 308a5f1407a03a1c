//! Outlines a kernel as a `gpu.func`, and launches it.

use super::block::declare_shared_buffers;
use crate::emit::{Emit, Index, IndexOps, Names};
use crate::kernel::{Outliner, Tables};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Ne, Ult};
use std::cell::{OnceCell, RefCell};

pub const THREADS_PER_BLOCK: i64 = 256;
/// The multiprocessors of an H100, and the threads that keep them busy. They only steer choices.
pub const CORES: i64 = 132;
pub const BUSY_THREADS: i64 = 1 << 17;
/// On a module that holds a `gpu.module`.
pub const CONTAINER: &str = "gpu.container_module";

pub struct Launcher<'a, 'r> {
    module: Op<'a>,
    rewriter: &'r Rewriter<'a>,
    /// The `gpu.module`, and the names in it.
    kernels: OnceCell<(Op<'a>, RefCell<Names>)>,
    outliner: Outliner<'a, 'r>,
    tables: Tables<'a, 'r>,
}

impl<'a, 'r> Launcher<'a, 'r> {
    pub fn new(module: Op<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        Self {
            module,
            rewriter,
            kernels: OnceCell::new(),
            outliner: Outliner::new(rewriter),
            tables: Tables::new(rewriter),
        }
    }

    /// Runs `body` on threads `0..count`. It may use any value that is in scope at `host`.
    ///
    /// `tables` are the buffers that it overwrites, if it writes nothing else. They may then be
    /// kept from one call to the next.
    pub fn launch(
        &self,
        host: &Builder<'a>,
        count: Index<'a>,
        tables: Option<&[Value<'a>]>,
        body: impl FnOnce(&Builder<'a>, Index<'a>),
    ) {
        self.outline(
            host,
            host.divide_up(count, THREADS_PER_BLOCK),
            tables,
            |builder, block, thread| {
                let thread = builder.add(builder.multiply(block, THREADS_PER_BLOCK), thread);
                builder.when(builder.test(thread, Ult, count), |builder| body(builder, thread));
            },
        );
    }

    /// Like [`Self::launch`], for `count` whole blocks. `body` gets a block, and a thread in it.
    pub fn launch_blocks(
        &self,
        host: &Builder<'a>,
        count: Index<'a>,
        body: impl FnOnce(&Builder<'a>, Index<'a>, Index<'a>),
    ) {
        self.outline(host, count, None, body);
    }

    fn outline(
        &self,
        host: &Builder<'a>,
        count: Index<'a>,
        tables: Option<&[Value<'a>]>,
        body: impl FnOnce(&Builder<'a>, Index<'a>, Index<'a>),
    ) {
        if count == Index::Static(0) {
            return;
        }
        let function = self.define(host, body);
        let captured = self.outliner.capture(function);
        declare_shared_buffers(function, self.rewriter);
        let name = self.outliner.share(function);
        let launch = |host: &Builder<'a>| match count {
            Index::Static(_) => self.call(host, name, count, &captured),
            // An empty grid is an error.
            Index::Dynamic(_) => {
                host.when(host.test(count, Ne, 0), |host| self.call(host, name, count, &captured))
            }
        };
        match tables {
            Some(written) => self.tables.write(host, written, &captured, count, launch),
            None => launch(host),
        }
    }

    fn kernels(&self) -> &(Op<'a>, RefCell<Names>) {
        self.kernels.get_or_init(|| {
            let kernels = kernels_of(self.module).unwrap_or_else(|| {
                let builder =
                    self.rewriter.at_end(self.module.body().expect("a module has a body"));
                let name = builder.context().string_attr(&Names::of(self.module).fresh("kernels"));
                let kernels =
                    builder.op("gpu.module").attribute("sym_name", name).regions(1).build();
                builder.add_block(kernels.region(0), &[]);
                self.rewriter.set_attribute(self.module, CONTAINER, builder.context().unit_attr());
                kernels
            });
            (kernels, Names::of(kernels).into())
        })
    }

    fn define(
        &self,
        host: &Builder<'a>,
        body: impl FnOnce(&Builder<'a>, Index<'a>, Index<'a>),
    ) -> Op<'a> {
        let (context, (kernels, names)) = (host.context(), self.kernels());
        let module =
            self.rewriter.at_end(kernels.body().expect("a module has a body")).at(host.location());
        let function = (module.op("gpu.func").regions(1))
            .attribute("sym_name", context.string_attr(&names.borrow_mut().fresh("kernel")))
            .attribute("function_type", context.function(&[], &[]))
            .attribute("gpu.kernel", context.unit_attr())
            .attribute(
                "known_block_size",
                context.segment_sizes_attr(&[THREADS_PER_BLOCK as usize, 1, 1]),
            )
            .build();
        let builder = module.add_block(function.region(0), &[]);
        let [block, thread] = ["gpu.block_id", "gpu.thread_id"].map(|name| {
            builder
                .op(name)
                .attribute("dimension", context.parse_attr("#gpu<dim x>"))
                .value(context.index())
        });
        body(&builder, block.into(), thread.into());
        builder.op("gpu.return").build();
        self.rewriter.erase_dead_ops(function);
        function
    }

    fn call(&self, host: &Builder<'a>, name: &str, count: Index<'a>, arguments: &[Value<'a>]) {
        let module = self.kernels().0.attribute("sym_name").expect("a gpu.module has a name");
        let sizes = [count, THREADS_PER_BLOCK.into(), 1.into()];
        let [blocks, threads, one] = sizes.map(|size| [host.materialize(size)]);
        // No dependencies, the grid and block, no cluster or shared memory, arguments, no stream.
        let groups: [&[_]; _] =
            [&[], &blocks, &one, &one, &threads, &one, &one, &[], &[], &[], &[], arguments, &[]];
        let kernel = host.context().parse_attr(&format!("@{module}::@{name}"));
        host.op("gpu.launch_func").operand_groups(&groups).attribute("kernel", kernel).build();
    }
}

/// The `gpu.module` in a module.
pub fn kernels_of(module: Op<'_>) -> Option<Op<'_>> {
    module.body()?.ops().into_iter().find(|op| op.name() == "gpu.module")
}
