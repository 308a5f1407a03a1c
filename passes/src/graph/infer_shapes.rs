//! `graph-infer-shapes`.

use crate::emit::{Emit, callee, functions, signature, update_signature};
use ferrolect_dialects::dims::{DimsDialect, MAX_LENGTH};
use ferrolect_dialects::graph::GraphDialect;
use ferrolect_dialects::{folded, inferred_types, is_own_dialect};
use ferrolect_framework::ir::Use;
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Gives every result the most static type that its operands allow, function results included.
#[derive(Clone, Default)]
pub struct InferShapes;

impl Pass for InferShapes {
    const NAME: &str = "graph-infer-shapes";
    const SUMMARY: &str =
        "Refine the tensor types of graph and image ops, and of the functions that return them";
    const DIALECTS: &[&str] = &["tensor"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let mut result_types = FxHashMap::default();
        let (order, fixed) = callees_first(module);
        for function in order {
            for op in function.descendants() {
                let types = match op.name() {
                    "func.call" => callee(op).and_then(|name| result_types.get(name)).cloned(),
                    _ => op.blame(inferred_types(op).transpose())?,
                };
                for (result, r#type) in op.results().into_iter().zip(types.into_iter().flatten()) {
                    refine(result, r#type, rewriter);
                }
                match op.name() {
                    "tensor.cast" if says_no_less(op.operand(0).ty(), op.result(0).ty()) => {
                        bypass(op, rewriter)
                    }
                    "scf.yield" => refine_branches(op, rewriter),
                    // Its operand may have turned out to have another rank.
                    "dims.of" => op.verify()?,
                    _ => {}
                }
                fold_shape(op, rewriter);
            }
            if let Some(name) = function.symbol_name().filter(|name| !fixed.contains(name)) {
                result_types.extend(refine_results(function, rewriter).map(|types| (name, types)));
            }
        }
        for cast in module
            .descendants()
            .into_iter()
            .rev()
            .filter(|op| op.name() == "tensor.cast" && op.is_trivially_dead())
        {
            rewriter.erase(cast);
        }
        Ok(())
    }
}

/// Gives a function's argument a more static type. The function must have no callers.
pub fn pin_argument<'a>(function: Op<'a>, index: usize, r#type: Type<'a>, rewriter: &Rewriter<'a>) {
    let Some(argument) = function.body().map(|body| body.argument(index)) else { return };
    let declared = argument.ty();
    // No pass is running that would have loaded it.
    function.context().load_dialect("tensor");
    refine(argument, r#type, rewriter);
    // An op that the type does not suit has to stay valid until inference reports it.
    for place in argument.uses() {
        if let Some(Err(_)) = inferred_types(place.user) {
            rewriter.set_operand(place, rewriter.before(place.user).cast_shape(argument, declared));
        }
    }
    update_signature(function, &signature(function).1, rewriter);
}

/// Folds an op that a later shape may depend on, so that one walk settles a whole chain of them.
fn fold_shape<'a>(op: Op<'a>, rewriter: &Rewriter<'a>) {
    let materialize = match op.dialect() {
        "dims" => DimsDialect::materialize,
        "graph" if op.result_count() == 1 => GraphDialect::materialize,
        _ => return,
    };
    let r#type = op.result(0).ty();
    if (!r#type.is_tensor() || r#type.element_count().is_some_and(|count| count <= MAX_LENGTH))
        && let Some(Folded::Constant(value)) = folded(op)
        && let Some(constant) = materialize(&rewriter.before(op), value, r#type)
    {
        rewriter.replace(op, &[constant]);
    }
}

/// The functions with each after those that it calls, and the names of those whose types must
/// stay: they are recursive, or something other than a call refers to them.
fn callees_first(module: Op<'_>) -> (Vec<Op<'_>>, FxHashSet<&str>) {
    let all = functions(module);
    let by_name: FxHashMap<_, _> =
        all.iter().filter_map(|&function| Some((function.symbol_name()?, function))).collect();
    let (mut order, mut fixed, mut finished) =
        (Vec::new(), FxHashSet::default(), FxHashMap::default());
    let mut pending: Vec<_> = all.into_iter().rev().map(|function| (function, false)).collect();
    while let Some((function, is_done)) = pending.pop() {
        if is_done {
            finished.insert(function, true);
            order.push(function);
        } else if let Some(&was_done) = finished.get(&function) {
            fixed.extend(function.symbol_name().filter(|_| !was_done));
        } else {
            finished.insert(function, false);
            pending.push((function, true));
            for op in function.descendants() {
                match op.name() {
                    "func.call" => pending.extend(
                        callee(op)
                            .and_then(|name| by_name.get(name))
                            .map(|&called| (called, false)),
                    ),
                    "func.constant" => {
                        fixed.extend(op.attribute("value").and_then(Attr::as_symbol))
                    }
                    _ => {}
                }
            }
        }
    }
    (order, fixed)
}

fn refine<'a>(value: Value<'a>, r#type: Type<'a>, rewriter: &Rewriter<'a>) {
    let old = value.ty();
    if old == r#type {
        return;
    }
    let others: Vec<_> =
        value.uses().into_iter().filter(|place| !is_own_dialect(place.user.dialect())).collect();
    rewriter.set_type(value, r#type);
    if !others.is_empty() {
        let cast = rewriter.after_value(value).cast_shape(value, old);
        others.into_iter().for_each(|place| rewriter.set_operand(place, cast));
    }
}

/// Our ops take any shape, so they can read what a cast has hidden.
fn bypass<'a>(cast: Op<'a>, rewriter: &Rewriter<'a>) {
    for place in
        cast.result(0).uses().into_iter().filter(|place| is_own_dialect(place.user.dialect()))
    {
        rewriter.set_operand(place, cast.operand(0));
    }
}

fn says_no_less(source: Type, cast: Type) -> bool {
    match (source.shape(), cast.shape()) {
        (Some(source), Some(cast)) => {
            source.iter().zip(cast).all(|(source, cast)| cast.is_none() || source.is_some())
        }
        (_, cast) => cast.is_none(),
    }
}

/// A value as it was before casts hid some of its shape.
fn uncast(mut value: Value<'_>) -> Value<'_> {
    while let Some(source) = value.defined_by("tensor.cast").map(|cast| cast.operand(0))
        && says_no_less(source.ty(), value.ty())
    {
        value = source;
    }
    value
}

/// At the end of an `scf.if`, gives its results what both branches agree on.
fn refine_branches<'a>(last: Op<'a>, rewriter: &Rewriter<'a>) {
    let Some(branch) = last.parent().filter(|parent| parent.name() == "scf.if") else { return };
    let Some(first) = branch.body().and_then(Block::terminator).filter(|&first| first != last)
    else {
        return;
    };
    for (index, result) in branch.results().into_iter().enumerate() {
        let yielded = [first, last].map(|exit| (exit, uncast(exit.operand(index))));
        let [Some(a), Some(b)] = yielded.map(|(_, value)| value.ty().shape()) else { continue };
        if a.len() != b.len() || !result.ty().is_tensor() {
            continue;
        }
        let common: Vec<_> = a.into_iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect();
        let r#type = result.ty().element().tensor(&common);
        if r#type.shape() == result.ty().shape() {
            continue;
        }
        for (user, value) in yielded {
            rewriter
                .set_operand(Use { user, index }, rewriter.before(user).cast_shape(value, r#type));
        }
        refine(result, r#type, rewriter);
    }
}

fn refine_results<'a>(function: Op<'a>, rewriter: &Rewriter<'a>) -> Option<Vec<Type<'a>>> {
    let [body] = function.region(0).blocks()[..] else { return None };
    let exit = body.terminator().filter(|exit| exit.name() == "func.return")?;
    let returned: Vec<_> = exit.operands().into_iter().map(uncast).collect();
    let types: Vec<_> = returned.iter().map(|value| value.ty()).collect();
    rewriter.set_operands(exit, &returned);
    update_signature(function, &types, rewriter);
    Some(types)
}
