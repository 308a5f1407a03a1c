//! A user's own legalizations and intrinsic rules, through the public API alone.

use ferrolect::{Compiler, Cpu, TensorView, ThreadPool};
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::pass::register;
use ferrolect_framework::prelude::*;
use ferrolect_passes::{ConvertGraph, Legalizer, LowerIntrinsics};
use ferrolect_scalar::{self as scalar, CallOperand, Callee, Lanes, Rules, ScalarType, Target};
use std::num::NonZeroUsize;
use std::sync::Once;

ferrolect::link_mlir!();

/// An op of another dialect, as `graph` ops that are converted in turn.
fn cube_root<'a>(
    op: Op<'a>,
    converter: &Converter<'a, '_>,
    _: &Legalizer<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let (x, r#type) = (op.operand(0), op.result(0).ty());
    ensure!(r#type.element().bits() == Some(32), "has a cube root only for f32");
    let third = converter.context().parse_attr("dense<0.333333333> : tensor<f32>");
    let third = converter
        .op("graph.constant")
        .attribute("value", third)
        .value(r#type.element().tensor(&[]));
    Ok(vec![converter.value("graph.power", &[x, third], r#type)])
}

fn rules() -> Rules {
    let mut rules = Rules::builtin();
    rules.add_expansion(Target::Llvm, scalar::Op::Tanh, |tanh| {
        let [x] = tanh.unpack();
        (x.ty() == ScalarType::F32).then(|| x.max(-1.0).min(1.0))
    });
    // Newer, but for a less particular target, or for another one.
    for target in [Target::Default, Target::Nvvm] {
        rules.add_expansion(target, scalar::Op::Tanh, |tanh| {
            let [x] = tanh.unpack();
            (x.ty() == ScalarType::F32).then_some(x)
        });
    }
    rules.add_mapping(Target::Llvm, scalar::Op::CtPop, |count| {
        let ([x], swap) = (count.unpack(), Callee::intrinsic("llvm.bswap", Lanes::Any));
        Some(x.program().call(swap, &[CallOperand::Value(x)], x.ty()))
    });
    rules.add_expansion(Target::Default, scalar::Op::Erf, |erf| Some(erf.operands[0].gt(0.0)));
    rules
}

/// Passes are registered for the whole process, so the tests share one set of changes.
fn compiler() -> Compiler {
    static CHANGES: Once = Once::new();
    let compiler = Compiler::new();
    CHANGES.call_once(|| {
        let legalizations = ConvertGraph::default()
            .with_legalization("math.cbrt", cube_root)
            .with_legalization("graph.round", |op, converter, _| {
                Ok(vec![converter.value("math.round", &op.operands(), op.result(0).ty())])
            });
        register(legalizations);
        let rules = rules();
        register(LowerIntrinsics { rules, ..LowerIntrinsics::default() });
    });
    compiler
}

fn compile(op: &str, element: &str) -> std::result::Result<ferrolect::Function, ferrolect::Error> {
    let tensor = format!("tensor<3x{element}>");
    let text = format!(
        "func.func @main(%x: {tensor}) -> {tensor} {{\n  \
           %y = \"{op}\"(%x) : ({tensor}) -> {tensor}\n  \
           return %y : {tensor}\n\
         }}"
    );
    compiler().parse("model.mlir", text.as_bytes(), None)?.compile(&Cpu::host()?)
}

fn run<T: ferrolect_runtime::Element>(op: &str, element: &str, input: [T; 3]) -> Vec<T> {
    let pool = ThreadPool::new(NonZeroUsize::MIN).unwrap();
    let mut caller = compile(op, element).unwrap().caller(pool.into());
    let results = caller.call(&[TensorView::from_slice(&[3], &input).unwrap()]).unwrap();
    results[0].as_slice().unwrap().to_vec()
}

fn refusal(op: &str, element: &str) -> String {
    compile(op, element).err().expect("it should not compile").to_string()
}

#[test]
fn a_legalization_adds_an_op() {
    let roots = run("math.cbrt", "f32", [8f32, 27.0, 1000.0]);
    assert!(roots.iter().zip([2.0, 3.0, 10.0]).all(|(a, b)| (a - b).abs() < 1e-5), "{roots:?}");
}

#[test]
fn a_legalization_overrides_ours_for_its_op_alone() {
    assert_eq!(run("graph.round", "f32", [0.5f32, 2.5, -2.5]), [1.0, 3.0, -3.0]);
    assert_eq!(run("graph.nearbyint", "f32", [0.5f32, 2.5, -2.5]), [0.0, 2.0, -2.0]);
}

#[test]
fn a_legalization_refuses_at_the_op() {
    insta::assert_snapshot!(refusal("math.cbrt", "f64"), @r#"
    model.mlir:2:8: error: 'math.cbrt' op has a cube root only for f32
      %y = "math.cbrt"(%x) : (tensor<3xf64>) -> tensor<3xf64>
           ^
    "#);
}

#[test]
fn the_most_particular_rule_wins() {
    assert_eq!(run("graph.tanh", "f32", [-3f32, 0.5, 3.0]), [-1.0, 0.5, 1.0]);
}

#[test]
fn rules_that_decline_leave_ours() {
    let inputs = [-3f64, 0.5, 3.0];
    let results = run("graph.tanh", "f64", inputs);
    assert!(results.iter().zip(inputs).all(|(y, x)| (y - x.tanh()).abs() < 1e-15), "{results:?}");
}

#[test]
fn a_mapping_reaches_an_llvm_intrinsic() {
    assert_eq!(run("graph.popcount", "i16", [1i16, 0x1234, -1]), [0x100, 0x3412, -1]);
}

#[test]
fn a_rule_of_the_wrong_type_is_reported_at_the_op() {
    insta::assert_snapshot!(refusal("graph.erf", "f32"), @r#"
    model.mlir:2:8: error: a rule for 'math.erf' on f32 gave i1 instead of f32
      %y = "graph.erf"(%x) : (tensor<3xf32>) -> tensor<3xf32>
           ^
    "#);
}
