//! Cuts a module of the `llvm` dialect into parts that LLVM can compile side by side.

use ferrolect_framework::prelude::*;

/// A part with fewer ops would not repay the setting up of a code generator.
const OPS_IN_A_PART: usize = 1000;

/// Moves the internal functions that refer to no symbol, as kernels do, to modules inside `module`.
/// Returns those modules, the largest first. How many there are depends on nothing but the code.
pub fn split<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Vec<Op<'a>> {
    let (context, body) = (module.context(), module.body().expect("a module has a body"));
    let [internal, external] =
        ["internal", "external"].map(|kind| context.parse_attr(&format!("#llvm.linkage<{kind}>")));
    let refers_to_symbol = |op: &Op| {
        op.name() == "llvm.mlir.addressof"
            || op.name() == "llvm.call" && op.attribute("callee").is_some()
    };

    let (mut groups, mut group, mut size) = (Vec::new(), Vec::new(), 0);
    for function in body.ops().into_iter().filter(|op| op.name() == "llvm.func") {
        let ops = function.descendants();
        if function.attribute("linkage") == Some(internal) && !ops.iter().any(refers_to_symbol) {
            group.push(function);
            size += ops.len();
        }
        if size >= OPS_IN_A_PART {
            groups.push((std::mem::take(&mut size), std::mem::take(&mut group)));
        }
    }
    groups.sort_by_key(|&(size, _)| std::cmp::Reverse(size));

    let make_part = |(_, functions): (usize, Vec<Op<'a>>)| {
        let part = rewriter.at_end(body).op("builtin.module").regions(1).build();
        let inside = rewriter.at_end(body).add_block(part.region(0), &[]);
        for function in functions {
            rewriter.set_attribute(function, "linkage", external);
            let attributes = function.attributes().as_dictionary().unwrap_or_default();
            let declaration = rewriter.before(function).op("llvm.func").regions(1);
            (attributes.into_iter())
                .fold(declaration, |op, (name, value)| op.attribute(name, value))
                .build();
            rewriter.move_to(function, &inside);
        }
        part
    };
    groups.into_iter().map(make_part).collect()
}
