//! `ferrolect-generate-cpu`: turns each fused generic into a threaded vector kernel.
//!
//! A [`Nest`] is a kernel with flat addresses and as few loops as they allow. Two schedules
//! run one: [`stream`] for addresses that are linear in the innermost loop, and [`window`] for
//! those that tables drive. Both compute every element by the same lane-wise ops, so no value
//! depends on its position, on the tensor's length or on the number of threads. [`sum`] runs a nest
//! whose last loop is added up.

mod lanes;
mod launch;
mod stages;
mod stream;
mod sum;
mod traffic;
mod window;

pub use launch::{KERNEL, KERNEL_CONTROL_ARGUMENTS};
pub use stages::StageLoops;

use crate::emit::{Emit, Index, IndexOps, functions, is_public};
use crate::extents::Extents;
use crate::kernel::nest::Nest;
use crate::kernel::{Generic, Kernel};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use launch::Launcher;

/// Replaces the parallel generics of public functions with calls of kernels.
#[derive(Clone, Default)]
pub struct GenerateCpu {
    /// Whose vector instructions to use.
    pub architecture: Architecture,
}

impl Pass for GenerateCpu {
    const NAME: &str = "ferrolect-generate-cpu";
    const SUMMARY: &str =
        "Outline linalg.generic ops on memrefs as vector kernels over ranges of work";
    const DIALECTS: &[&str] = &["arith", "func", "llvm", "memref", "scf", "vector"];

    fn options(&mut self, options: &mut Options) {
        options.field("arch", Architecture::HELP, &mut self.architecture);
    }

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let extents = Extents::new(rewriter);
        extents.resolve_all(module);
        let launcher = Launcher::new(module, rewriter);
        let public = functions(module).into_iter().filter(|&function| is_public(function));
        for op in public.flat_map(Op::descendants) {
            let map = Generic::of(op);
            let is_sum = map.is_none();
            let Some(generic) = map.or_else(|| Generic::sum_of(op)) else { continue };
            let (kernel, host) = (generic.kernel(&extents), rewriter.before(op));
            if !Nest::suits(&kernel, &generic.outputs) {
                continue;
            }
            let generate = |kernel: Kernel<'a>, host: &Builder<'a>| {
                let nest = Nest::new(kernel, &generic.outputs, &extents, host);
                if is_sum {
                    sum::Schedule::choose(&nest, self.architecture).launch(host, &launcher);
                } else {
                    self.generate(&nest, host, &launcher);
                }
            };
            // An extent that may broadcast keeps loops from merging, though it seldom does broadcast.
            match kernel.unstretched().filter(|_| kernel.all_loops().count_ones() > 1) {
                _ if kernel.extents.contains(&Index::Static(0)) => {}
                Some(plain) => {
                    let equalities = plain
                        .assumed
                        .iter()
                        .map(|&(own, wanted)| host.test(own, IntPredicate::Eq, wanted));
                    let holds = equalities
                        .fold(host.constant(host.context().integer(1), 1), |all, equal| {
                            host.binary("arith.andi", all, equal)
                        });
                    host.either(holds, |host| generate(plain, host), |host| generate(kernel, host));
                }
                None => generate(kernel, &host),
            }
            rewriter.erase(generic.op);
        }
        rewriter.erase_dead_ops(module);
        Ok(())
    }
}

impl GenerateCpu {
    fn generate<'a>(&self, nest: &Nest<'a>, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let stream = stream::Schedule::choose(nest, self.architecture);
        let Some(window) = window::Schedule::choose(nest, self.architecture) else {
            return stream.launch(host, launcher, false);
        };
        // Tables over the last two loops leave the last one linear, which is better when it is long.
        match window.linear_extent() {
            None => window.launch(host, launcher),
            Some(extent) if extent.as_static().is_some() => {
                if extent.as_static() >= Some(window.lanes() as i64) {
                    stream.launch(host, launcher, false)
                } else {
                    window.launch(host, launcher)
                }
            }
            Some(extent) => host.either(
                host.test(extent, IntPredicate::Sge, stream.block_length() as i64),
                |host| stream.launch(host, launcher, true),
                |host| window.launch(host, launcher),
            ),
        }
    }
}
