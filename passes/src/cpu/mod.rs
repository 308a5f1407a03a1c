//! `ferrolect-generate-cpu`: turns each fused generic into a threaded vector kernel.
//!
//! A [`Nest`] is a kernel with flat addresses and as few loops as they allow. [`stream`] runs one
//! whose addresses are linear in the innermost loop, and [`window`] one that tables drive. Both
//! compute every element by the same lane-wise ops, so no value depends on its position, on the
//! tensor's length or on the number of threads. [`product`] and [`reduce`] run reductions.

mod bands;
mod bytes;
mod flags;
mod lanes;
mod launch;
mod loops;
mod masks;
mod patterns;
mod permute;
mod product;
mod reduce;
mod short;
mod stages;
mod stream;
mod strips;
mod traffic;
mod transpose;
mod window;

pub use launch::{KERNEL, KERNEL_CONTROL_ARGUMENTS};
pub use stages::StageLoops;

use crate::emit::{Emit, Index, IndexOps, functions, is_public};
use crate::extents::Extents;
use crate::kernel::nest::Nest;
use crate::kernel::split::Halves;
use crate::kernel::weights::Weights;
use crate::kernel::{Generic, Kernel};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use flags::one_of;
use launch::Launcher;
use product::Product;

/// Replaces the generics of public functions with calls of kernels.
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
        let generator = Generator {
            architecture: self.architecture,
            launcher: Launcher::new(module, rewriter),
            weights: Weights::new(module, rewriter),
            extents,
        };
        let public = functions(module).into_iter().filter(|&function| is_public(function));
        let ops: Vec<_> = public.flat_map(Op::descendants).collect();
        let parallel: Vec<_> = ops.iter().copied().filter(|&op| loops::suits(op)).collect();
        // A chain takes later generics with it.
        let remaining = ops.into_iter().filter(|op| op.block().is_some());
        remaining.filter_map(Generic::reducing).for_each(|own| generator.replace(own));
        parallel
            .into_iter()
            .for_each(|op| loops::replace(op, &generator.extents, &generator.launcher));
        bytes::pack_conversions(module, self.architecture, rewriter);
        rewriter.erase_dead_ops(module);
        generator.weights.erase_unused();
        Ok(())
    }
}

struct Generator<'a, 'r> {
    architecture: Architecture,
    launcher: Launcher<'a, 'r>,
    weights: Weights<'a, 'r>,
    extents: Extents<'a, 'r>,
}

impl<'a> Generator<'a, '_> {
    fn replace(&self, mut generic: Generic<'a>) {
        let is_constant = |buffer| self.weights.value(buffer).is_some();
        if let Some(chain) = bands::Chain::find(&generic, &self.extents, is_constant) {
            return chain.replace(&self.extents, &self.launcher, |kernel, outputs, builder| {
                self.generate(kernel, outputs, builder)
            });
        }
        let host = self.launcher.rewriter.before(generic.op);
        // No schedule reads what it writes, so a reduction that is not fused starts from a copy.
        let copy = generic.initial.filter(|output| output.ty().is_memref()).map(|output| {
            let copy = host.allocate(output.ty().element(), &self.extents.of(output));
            let loops = (0..output.ty().rank().unwrap_or(0)).map(Some).collect();
            generic.initial = Some(copy);
            host.generic(&[(output, loops)], &[copy], |_, read| read.to_vec())
        });
        let (kernel, outputs) = (generic.kernel(&self.extents), &generic.outputs);
        if !Nest::suits_parts(&kernel, outputs) {
            return copy.into_iter().for_each(|copy| self.launcher.rewriter.erase(copy));
        }
        copy.and_then(Generic::of).into_iter().for_each(|copy| self.replace(copy));
        // An extent that may broadcast keeps loops from merging, though it seldom does broadcast.
        match kernel.unstretched().filter(|_| kernel.all_loops().count_ones() > 1) {
            _ if kernel.extents[..kernel.rank].contains(&Index::Static(0)) => {}
            Some(plain) => {
                let equalities = plain
                    .assumed
                    .iter()
                    .map(|&(own, wanted)| host.test(own, IntPredicate::Eq, wanted));
                let holds = equalities
                    .fold(host.constant(host.context().integer(1), 1), |all, equal| {
                        host.binary("arith.andi", all, equal)
                    });
                host.either(
                    holds,
                    |host| self.generate(plain, outputs, host),
                    |host| self.generate(kernel, outputs, host),
                );
            }
            None => self.generate(kernel, outputs, &host),
        }
        self.launcher.rewriter.erase(generic.op);
    }

    fn generate(&self, kernel: Kernel<'a>, outputs: &[Value<'a>], host: &Builder<'a>) {
        let Self { architecture, ref launcher, ref weights, .. } = *self;
        let is_map = Nest::suits(&kernel, outputs) && kernel.reductions().next().is_none();
        let is_constant = |buffer| weights.value(buffer).is_some();
        let mut nest = Nest::with_weights(kernel, outputs, &self.extents, host, is_constant);
        if let Some(squares) = transpose::Schedule::choose(&nest, architecture) {
            let stream = stream::Schedule::choose(&nest, architecture);
            return squares.launch(host, launcher, |host| stream.launch(host, launcher, false));
        }
        if is_map {
            return self.launch_map(&nest, host);
        }
        let (last, lanes) =
            (nest.extents.len() - 1, architecture.vector_bytes() / nest.widest_data_bytes());
        let is_dense = nest.is_dense_from(last);
        if let Some(product) = Product::recognize(&nest).filter(|_| is_dense) {
            return product.launch(nest, architecture, weights, host, launcher);
        }
        if let Some(split) = reduce::split(&nest, lanes).filter(|_| !launcher.is_inline()) {
            let Halves { pieces, partial, total } = split.apply(&nest, host);
            self.generate(pieces, &[partial], host);
            return self.generate(total, outputs, host);
        }
        let level = reduce::vector_level(&nest, lanes);
        weights.arrange(host, &mut nest, level, None);
        let reduce = |host: &Builder<'a>| self.launch_reduction(&nest, level, lanes, host);
        match strips::Schedule::choose(&nest, architecture) {
            Some(strips) => {
                one_of(host, strips.suits(host), |host| strips.launch(host, launcher), reduce)
            }
            None => reduce(host),
        }
    }

    /// `level` is the loop that vectors of `lanes` lie along.
    fn launch_reduction(&self, nest: &Nest<'a>, level: usize, lanes: usize, host: &Builder<'a>) {
        let Self { architecture, ref launcher, .. } = *self;
        if level != nest.extents.len() - 1 || !nest.is_dense_from(level) {
            return reduce::launch_elements(
                nest,
                reduce::Along { register_lanes: lanes, architecture },
                host,
                launcher,
            );
        }
        let stream = stream::Schedule::choose(nest, architecture);
        let plainly = |host: &Builder<'a>| stream.launch(host, launcher, false);
        if let Some(rows) = reduce::rows::Schedule::choose(nest) {
            rows.launch(&stream, host, launcher);
        } else if let Some(windows) = reduce::windows::Schedule::choose(nest, architecture) {
            windows.launch(host, launcher, plainly);
        } else {
            plainly(host);
        }
    }

    fn launch_map(&self, nest: &Nest<'a>, host: &Builder<'a>) {
        let launcher = &self.launcher;
        let stream = stream::Schedule::choose(nest, self.architecture);
        let Some(window) = window::Schedule::choose(nest, self.architecture) else {
            let by_rows =
                |host: &Builder<'a>| match short::Schedule::choose(nest, self.architecture) {
                    Some(short) => host.if_at_least(
                        nest.extents[nest.extents.len() - 1],
                        stream.block_length() as i64,
                        |host| stream.launch(host, launcher, false),
                        |host| short.launch(host, launcher),
                    ),
                    None => stream.launch(host, launcher, false),
                };
            let Some((across, suits)) = stream.across_rows(host) else { return by_rows(host) };
            return one_of(host, suits, |host| across.launch(host, launcher, false), by_rows);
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
