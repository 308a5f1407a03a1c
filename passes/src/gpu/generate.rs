//! `ferrolect-generate-gpu`: turns each fused generic into a kernel.

use super::cursor::known_iterations;
use super::launch::{BUSY_THREADS, Launcher};
use super::product::Product;
use super::{elementwise, group};
use crate::emit::{Emit, Index, functions, is_public};
use crate::extents::Extents;
use crate::kernel::fold::Fold;
use crate::kernel::nest::Nest;
use crate::kernel::split::{Halves, Split};
use crate::kernel::weights::Weights;
use crate::kernel::{Generic, Kernel};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// Ends the inlining of a recursive function, whose last call is refused later.
const MAX_CALL_DEPTH: usize = 4;
/// The fewest terms in a piece of a split reduction, and the fewest pieces that pay for a launch.
const TERMS_PER_GROUP: i64 = 8192;
const TERMS_PER_THREAD: i64 = 32;
const FEWEST_PIECES: i64 = 4;
/// The threads that a split reduction aims for.
const SPLIT_THREADS: i64 = 2 * BUSY_THREADS;

/// Replaces the generics of public functions with launches of kernels.
#[derive(Clone, Default)]
pub struct GenerateGpu;

impl Pass for GenerateGpu {
    const NAME: &str = "ferrolect-generate-gpu";
    const SUMMARY: &str = "Outline linalg.generic ops on memrefs as gpu kernels";
    const DIALECTS: &[&str] = &["arith", "func", "gpu", "linalg", "memref", "scf", "vector"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let public_ops = || {
            functions(module)
                .into_iter()
                .filter(|&function| is_public(function))
                .flat_map(Op::descendants)
        };
        for _ in 0..MAX_CALL_DEPTH {
            if !inline_calls_on_buffers(module, public_ops(), rewriter) {
                break;
            }
        }
        for copy in public_ops().filter(|op| op.name() == "memref.copy") {
            let Some(rank) = copy.operand(0).ty().rank() else { continue };
            let source = (copy.operand(0), (0..rank).map(Some).collect());
            rewriter
                .before(copy)
                .generic(&[source], &[copy.operand(1)], |_, elements| elements.to_vec());
            rewriter.erase(copy);
        }

        let extents = Extents::new(rewriter);
        extents.resolve_all(module);
        let generator = Generator {
            launcher: Launcher::new(module, rewriter),
            weights: Weights::new(module, rewriter),
            extents,
        };
        // A reduction that fusion has not taken reads what it writes, which no schedule does.
        for generic in
            public_ops().filter_map(Generic::reducing).filter(|own| own.initial.is_none())
        {
            let kernel = generic.kernel(&generator.extents);
            if !Nest::suits_parts(&kernel, &generic.outputs) {
                continue;
            }
            if !kernel.extents[..kernel.rank].contains(&Index::Static(0)) {
                generator.generate(kernel, &generic.outputs, &rewriter.before(generic.op), true);
            }
            rewriter.erase(generic.op);
        }
        rewriter.erase_dead_ops(module);
        generator.weights.erase_unused();
        Ok(())
    }
}

struct Generator<'a, 'r> {
    launcher: Launcher<'a, 'r>,
    weights: Weights<'a, 'r>,
    extents: Extents<'a, 'r>,
}

impl<'a> Generator<'a, '_> {
    fn generate(
        &self,
        kernel: Kernel<'a>,
        outputs: &[Value<'a>],
        host: &Builder<'a>,
        may_split: bool,
    ) {
        let is_constant = |buffer| self.weights.value(buffer).is_some();
        let mut nest = Nest::with_weights(kernel, outputs, &self.extents, host, is_constant);
        if let Some(split) = may_split.then(|| split(&nest, host)).flatten() {
            let Halves { pieces, partial, total } = split.apply(&nest, host);
            self.generate(pieces, &[partial], host, false);
            return self.generate(total, outputs, host, false);
        }
        // Weights are laid out for the lanes, so the schedule is settled before that and made after.
        let is_product = Product::recognize(&nest).is_some();
        let shared = group::Shared::choose(&nest).filter(|_| !is_product);
        let level = shared.as_ref().map_or(nest.extents.len() - 1, group::Shared::lane_level);
        self.weights.arrange(host, &mut nest, level, None);
        match (Product::recognize(&nest), shared) {
            (Some(product), _) => product.launch(host, &self.launcher),
            (_, Some(shared)) => shared.launch(&nest, host, &self.launcher),
            _ => elementwise::Schedule::choose(&nest, host).launch(host, &self.launcher),
        }
    }
}

/// How to cut a reduction that would leave much of the GPU idle.
fn split<'a>(nest: &Nest<'a>, host: &Builder<'a>) -> Option<Split> {
    if let Some(product) = Product::recognize(nest) {
        return product.split();
    }
    let terms = known_iterations(nest, &Fold::only(nest)?.levels).unwrap_or(i64::MAX);
    let (threads, terms_per_piece) = match group::Shared::choose(nest) {
        Some(shared) => (shared.threads(nest)?, TERMS_PER_GROUP),
        None => (elementwise::Schedule::choose(nest, host).threads()?, TERMS_PER_THREAD),
    };
    let pieces = (SPLIT_THREADS / threads.max(1)).min(terms / terms_per_piece);
    Split::new(nest, pieces).filter(|_| pieces >= FEWEST_PIECES)
}

/// A function on the host could not reach the buffers that it is passed. False if there is none.
fn inline_calls_on_buffers<'a>(
    module: Op<'a>,
    ops: impl Iterator<Item = Op<'a>>,
    rewriter: &Rewriter<'a>,
) -> bool {
    let can_inline =
        |function: &Op| !is_public(*function) && function.region(0).blocks().len() == 1;
    let callees = functions(module).into_iter().filter(can_inline);
    let bodies: FxHashMap<_, _> =
        callees.filter_map(|callee| callee.symbol_name().zip(callee.body())).collect();
    let mut found = false;
    for call in ops.filter(|op| op.name() == "func.call") {
        let body =
            call.attribute("callee").and_then(Attr::as_symbol).and_then(|name| bodies.get(name));
        if let Some(&body) = body.filter(|_| call.operands().iter().any(|own| own.ty().is_memref()))
        {
            rewriter.replace(call, &rewriter.before(call).inline(body, &call.operands()));
            found = true;
        }
    }
    found
}
