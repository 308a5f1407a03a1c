//! `graph-flatten-tuples`: passes the fields of tuples around one by one.
//!
//! Each op that only hands a tuple on is rebuilt on its fields, with `graph.tuple_get` before it and
//! `graph.tuple` after it. Those then cancel.

use crate::emit::{Emit, signature};
use ferrolect_dialects::graph::{TupleGetOp, TupleOp};
use ferrolect_framework::prelude::*;

/// Removes tuples, also from the signatures of functions and from `scf` ops.
#[derive(Clone, Default)]
pub struct FlattenTuples;

impl Pass for FlattenTuples {
    const NAME: &str = "graph-flatten-tuples";
    const SUMMARY: &str = "Replace each tuple by its fields, across calls and control flow";

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        flatten(module, rewriter)
    }
}

pub fn flatten<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    // A tuple starts as a result or as a function's argument. Most modules have none.
    let ops = module.descendants();
    let makes_tuple = |op: &Op| {
        (0..op.result_count()).any(|index| is_tuple(op.result(index).ty())) || declares_tuple(*op)
    };
    if !ops.iter().any(makes_tuple) {
        return Ok(());
    }
    for dialect in ["graph", "tensor"] {
        module.context().load_dialect(dialect);
    }
    for op in ops.into_iter().filter(|&op| hands_tuple_on(op)) {
        op.blame(rebuild(op, rewriter))?;
    }
    for get in module.descendants().into_iter().filter_map(Op::cast::<TupleGetOp>) {
        if let Some(source) = get.source() {
            rewriter.replace(*get, &[rewriter.before(*get).cast_shape(source, get.output().ty())]);
        }
    }
    for op in module.descendants().into_iter().rev() {
        if op.name() == TupleOp::NAME && op.is_trivially_dead() {
            rewriter.erase(op);
        }
    }
    Ok(())
}

fn is_tuple(r#type: Type) -> bool {
    r#type.as_tuple().is_some()
}

fn declares_tuple(op: Op) -> bool {
    op.name() == "func.func" && {
        let (inputs, results) = signature(op);
        inputs.into_iter().chain(results).any(is_tuple)
    }
}

fn hands_tuple_on(op: Op) -> bool {
    (matches!(op.dialect(), "func" | "scf" | "cf") || op.name() == "arith.select")
        && (op.operands().iter().chain(&op.results()).any(|value| is_tuple(value.ty()))
            || declares_tuple(op))
}

/// The types that stand for `types`, with nested tuples opened too.
fn leaves<'a>(types: impl IntoIterator<Item = Type<'a>>) -> Vec<Type<'a>> {
    types.into_iter().flat_map(|r#type| r#type.as_tuple().map_or(vec![r#type], leaves)).collect()
}

/// The fields of a tuple, with nested ones opened too; any other value is its own.
pub fn unpack<'a>(value: Value<'a>, builder: &Builder<'a>) -> Vec<Value<'a>> {
    let Some(fields) = value.ty().as_tuple() else { return vec![value] };
    let field = |index| unpack(TupleGetOp::build(builder, value, index).output(), builder);
    (0..fields.len() as i64).flat_map(field).collect()
}

/// The inverse of [`unpack`].
pub fn pack<'a>(
    r#type: Type<'a>,
    leaves: &mut impl Iterator<Item = Value<'a>>,
    builder: &Builder<'a>,
) -> Value<'a> {
    let Some(fields) = r#type.as_tuple() else { return leaves.next().expect("a value for each") };
    let fields: Vec<_> = fields.into_iter().map(|field| pack(field, leaves, builder)).collect();
    TupleOp::build(builder, r#type, &fields).output()
}

fn rebuild<'a>(op: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    ensure!(
        op.dialect() != "cf" && op.regions().iter().all(|region| region.blocks().len() <= 1),
        "cannot pass a tuple between blocks; write the control flow with scf"
    );
    let builder = rewriter.before(op);
    let replace_by_leaves = |old: Vec<Value<'a>>, new: Vec<Value<'a>>, builder: &Builder<'a>| {
        let mut new = new.into_iter();
        old.into_iter()
            .for_each(|old| rewriter.replace_uses(old, pack(old.ty(), &mut new, builder)));
    };
    let operands: Vec<_> =
        op.operands().into_iter().flat_map(|operand| unpack(operand, &builder)).collect();
    if op.name() == "arith.select" {
        let (if_true, if_false) = operands[1..].split_at(operands.len() / 2);
        let chosen = if_true.iter().zip(if_false).map(|(&a, &b)| builder.select(operands[0], a, b));
        replace_by_leaves(op.results(), chosen.collect(), &builder);
        rewriter.erase(op);
        return Ok(());
    }

    let flat = (flat_attributes(op).into_iter())
        .fold(builder.op(op.name()), |flat, (name, value)| flat.attribute(name, value))
        .operands(operands)
        .results(leaves(op.results().into_iter().map(Value::ty)))
        .regions(op.regions().len())
        .build();
    for (old, new) in op.regions().into_iter().zip(flat.regions()) {
        let Some(old) = old.entry() else { continue };
        let body = builder.add_block(new, &leaves(old.arguments().into_iter().map(Value::ty)));
        replace_by_leaves(old.arguments(), body.block().arguments(), &body);
        old.ops().into_iter().for_each(|inner| rewriter.move_to(inner, &body));
    }
    replace_by_leaves(op.results(), flat.results(), &builder);
    rewriter.erase(op);
    Ok(())
}

/// An op's attributes once it is flat. What was said of a whole tuple is said of none of its fields.
fn flat_attributes<'a>(op: Op<'a>) -> Vec<(&'a str, Attr<'a>)> {
    let context = op.context();
    let (inputs, results) = match op.name() {
        "func.func" => signature(op),
        _ => {
            [op.operands(), op.results()].map(|all| all.into_iter().map(Value::ty).collect()).into()
        }
    };
    let spread = |dictionaries: Attr<'a>, types: &[Type<'a>]| {
        let of_leaves = |(dictionary, &r#type)| {
            let dictionary =
                if is_tuple(r#type) { context.dictionary_attr(&[]) } else { dictionary };
            vec![dictionary; leaves([r#type]).len()]
        };
        let dictionaries = dictionaries.as_array().unwrap_or_default().into_iter().zip(types);
        context.array_attr(&dictionaries.flat_map(of_leaves).collect::<Vec<_>>())
    };
    let flat = |(name, value)| match name {
        "arg_attrs" => (name, spread(value, &inputs)),
        "res_attrs" => (name, spread(value, &results)),
        "function_type" => {
            (name, context.function(&leaves(inputs.clone()), &leaves(results.clone())).into())
        }
        _ => (name, value),
    };
    op.attributes().as_dictionary().into_iter().flatten().map(flat).collect()
}
