//! Calls each hook trait, and checks its answer before MLIR relies on it.
#![allow(missing_docs)]

use super::call::{AnswerKind, Call};
use super::*;
use crate::ensure;

type Outcome = Result<bool>;

fn view<'a, View: OpView<'a>>(call: &Call<'a>) -> View {
    call.op().cast().expect("the table pairs each hook with its op")
}

pub fn verify<'a, View: Verify<'a>>(call: &'a Call<'a>) -> Outcome {
    view::<View>(call).verify().map(|()| true)
}

pub fn verify_regions<'a, View: VerifyRegions<'a>>(call: &'a Call<'a>) -> Outcome {
    view::<View>(call).verify_regions().map(|()| true)
}

pub fn verify_symbol_uses<'a, View: VerifySymbolUses<'a>>(call: &'a Call<'a>) -> Outcome {
    view::<View>(call).verify_symbol_uses(Symbols(call)).map(|()| true)
}

pub fn verify_parameters<'a, View: VerifyParameters<'a>>(parameters: View::Parameters) -> Outcome {
    View::verify(parameters).map(|()| true)
}

pub fn fold<'a, View: Fold<'a>>(call: &'a Call<'a>) -> Outcome {
    let folded = view::<View>(call).fold(Constants(call));
    ensure!(
        matches!(folded, Some(Folded::Constant(_))) || !call.op().is_constant(),
        "is ConstantLike, so its folder must return a constant"
    );
    folded.map_or(Ok(false), |folded| answer_fold(call, &[folded]))
}

pub fn fold_all<'a, View: FoldAll<'a>>(call: &'a Call<'a>) -> Outcome {
    match view::<View>(call).fold_all(Constants(call)) {
        // MLIR would read an empty answer as "changed in place", and fold for ever.
        Some(folded) if call.op().result_count() > 0 => answer_fold(call, &folded),
        _ => Ok(false),
    }
}

fn answer_fold<'a>(call: &Call<'a>, folded: &[Folded<'a>]) -> Outcome {
    check_replacements(call.op(), "folder", folded)?;
    for &folded in folded {
        match folded {
            Folded::Value(value) => call.answer_value(AnswerKind::Value, Some(value)),
            Folded::Constant(constant) => call.answer_attribute(constant),
        }
    }
    Ok(true)
}

fn check_replacements<'a>(op: Op<'a>, hook: &str, replacements: &[Folded<'a>]) -> Result {
    let count = op.result_count();
    ensure!(
        replacements.len() == count,
        "{hook} returned {} values for {count} results",
        replacements.len()
    );
    for (index, &replacement) in replacements.iter().enumerate() {
        let expected = op.result(index).ty();
        let found = match replacement {
            Folded::Value(value) => {
                let owner = value.definer().or_else(|| value.block()?.parent());
                ensure!(
                    !owner.is_some_and(|owner| op.contains(owner)),
                    "{hook} returned a value that the op itself defines"
                );
                value.ty()
            }
            // A dialect's own type may be spelled by any attribute, such as an integer for a handle.
            Folded::Constant(constant) => {
                constant.value_type().filter(|_| is_builtin(expected)).unwrap_or(expected)
            }
        };
        ensure!(
            found == expected,
            "{hook} returned {found} for result {index}, which is {expected}"
        );
    }
    Ok(())
}

fn is_builtin(r#type: Type) -> bool {
    r#type.bits().is_some() || r#type.element() != r#type
}

pub fn canonicalize<'a, View: Canonicalize<'a>>(call: &'a Call<'a>) -> Outcome {
    let builder = call.builder();
    let Some(values) = view::<View>(call).canonicalize(&builder) else { return Ok(false) };
    check_replacements(
        call.op(),
        "pattern",
        &values.iter().map(|&value| value.into()).collect::<Vec<_>>(),
    )?;
    let built =
        builder.block().ops().into_iter().flat_map(|op| [op].into_iter().chain(op.descendants()));
    for operand in built.flat_map(Op::operands) {
        let owner = operand.definer().or_else(|| operand.block()?.parent());
        ensure!(
            !owner.is_some_and(|owner| call.op().contains(owner)),
            "pattern used a value of the op that it replaces"
        );
    }
    ensure!(
        !matches!(builder.block().ops()[..], [built] if is_same(built, call.op())),
        "pattern built the same op again, so it would never finish"
    );
    for value in values {
        call.answer_value(AnswerKind::Value, Some(value));
    }
    Ok(true)
}

fn is_same<'a>(a: Op<'a>, b: Op<'a>) -> bool {
    let types = |op: Op<'a>| op.results().into_iter().map(Value::ty);
    (a.name(), a.operands(), a.successors()) == (b.name(), b.operands(), b.successors())
        && a.attributes() == b.attributes()
        && types(a).eq(types(b))
        && a.regions().is_empty()
}

pub fn infer_types<'a, View: InferTypes<'a>>(
    call: &'a Call<'a>,
    arguments: View::Arguments,
) -> Outcome {
    for r#type in View::infer_types(arguments)? {
        call.answer_type(r#type);
    }
    Ok(true)
}

pub fn effects<'a, View: Effects<'a>>(call: &'a Call<'a>) -> Outcome {
    for effect in view::<View>(call).effects() {
        match effect {
            Effect::Read(value) => call.answer_value(AnswerKind::Read, value),
            Effect::Write(value) => call.answer_value(AnswerKind::Write, value),
            Effect::Allocate(value) => call.answer_value(AnswerKind::Allocate, value),
            Effect::Free(value) => call.answer_value(AnswerKind::Free, value),
        }
    }
    Ok(true)
}

pub fn materialize_constant<'a, D: MaterializeConstant>(call: &'a Call<'a>) -> Outcome {
    let (builder, r#type) = (call.builder(), call.requested_type());
    let constant = call.nullable_attribute(0).expect("this hook has a constant");
    let Some(value) = D::materialize(&builder, constant, r#type) else { return Ok(false) };
    let is_one_constant =
        matches!(builder.block().ops()[..], [op] if op.is_constant() && op.results() == [value]);
    ensure!(
        is_one_constant && value.ty() == r#type,
        "materializing {constant} must build one ConstantLike op of type {type}"
    );
    Ok(true)
}

pub fn may_inline<'a, D: Inline>(call: &'a Call<'a>) -> Outcome {
    Ok(D::may_inline(call.op()))
}
