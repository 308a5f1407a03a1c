//! Code on memrefs in the midst of code on tensors, which is what `graph.call_kernel` becomes.

use super::bufferize::Bufferizer;
use super::{from_storage, storage_type};
use crate::emit::{Emit, functions, is_public, signature};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Puts the bodies of kernels in place of their calls, since only in a public function do linalg
/// ops become threaded kernels, buffers get memory and checks get reported.
pub fn inline_all<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) {
    let (public, private): (Vec<_>, Vec<_>) =
        functions(module).into_iter().partition(|&function| is_public(function));
    let kernels = private.into_iter().filter(|&function| can_inline(function));
    let kernels: FxHashMap<_, _> =
        kernels.filter_map(|kernel| Some((kernel.symbol_name()?, kernel))).collect();
    if kernels.is_empty() {
        return;
    }
    for call in public.into_iter().flat_map(Op::descendants).filter(|op| op.name() == "func.call") {
        let callee = call.attribute("callee").and_then(Attr::as_symbol);
        if let Some(body) = callee.and_then(|name| kernels.get(name)?.body()) {
            rewriter.before(call).inline(body, &call.operands());
            rewriter.erase(call);
        }
    }
    let used = referenced_symbols(module);
    kernels
        .iter()
        .filter(|(name, _)| !used.contains(*name))
        .for_each(|(_, &kernel)| rewriter.erase(kernel));
}

/// The names that the attributes of ops inside `module` refer to.
pub fn referenced_symbols(module: Op<'_>) -> FxHashSet<&str> {
    let attributes =
        module.descendants().into_iter().filter_map(|op| op.attributes().as_dictionary());
    attributes.flatten().filter_map(|(_, value)| value.as_symbol()).collect()
}

fn can_inline(function: Op) -> bool {
    let (inputs, results) = signature(function);
    results.is_empty()
        && inputs.iter().all(|input| input.is_memref())
        && function.region(0).blocks().len() == 1
        && function.attribute("no_inline").is_none()
        // In a loop the stack would grow with every iteration.
        && function.descendants().iter().all(|op| op.name() != "memref.alloca")
}

impl<'a> Bufferizer<'a, '_> {
    /// `bufferization.to_buffer`.
    pub fn lend_buffer(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let (stored, wanted) = (converter.convert(op.operand(0)), op.result(0).ty());
        let element = wanted.element();
        let buffer = if storage_type(element) != element {
            let extents = self.extents.of(stored);
            let (copy, loops) =
                (converter.allocate(element, &extents), (0..extents.len()).map(Some));
            converter.generic(&[(stored, loops.collect())], &[copy], |body, read| {
                vec![from_storage(body, read[0], element)]
            });
            copy
        } else if op.attribute("read_only").is_some() {
            stored
        } else {
            self.writable(op, 0, converter)
        };
        Ok(converter.cast_shape(buffer, wanted))
    }

    /// `bufferization.to_tensor`.
    pub fn adopt_buffer(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Result<Value<'a>> {
        let buffer = op.operand(0);
        ensure!(buffer.ty().is_memref(), "cannot be compiled while a rank is unknown");
        let is_ours = op.attribute("restrict").is_some()
            && buffer.ty() == converter.convert_type(op.result(0).ty());
        Ok(if is_ours { buffer } else { self.copy(buffer, converter) })
    }
}
