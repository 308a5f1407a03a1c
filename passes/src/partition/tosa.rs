//! The `tosa` backend: each region becomes a TOSA module, which runs through upstream's lowering.

use super::{Backend, CODEGEN, Composite, Offload, Pattern};
use crate::emit::{functions, signature};
use crate::to_linalg::tuples::{pack, unpack};
use crate::tosa::ConvertToTosa;
use ferrolect_dialects::dims::ConstOp;
use ferrolect_dialects::graph::{
    BroadcastToOp, ConstantOp, ElementwiseOp, MatmulOp, NegativeOp, PermuteDimsOp, SigmoidOp,
};
use ferrolect_dialects::image::{ResizeMode, ResizeOp};
use ferrolect_framework::melior::{self, ir::Module};
use ferrolect_framework::prelude::*;
use ferrolect_framework::{Source, pass};

/// Those of `image.resize`.
const MAX_OPERANDS: usize = 4;

const TO_TOSA: &str = "graph-flatten-tuples,convert-to-tosa,tosa-validate";
/// `cse` sweeps up the shapes that are left. `canonicalize` would also fold, and change values.
const TO_LINALG: &str =
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,cse)";

pub struct Tosa;

impl Backend for Tosa {
    fn name(&self) -> &str {
        "tosa"
    }

    /// One for each op, which takes its constants along: whether TOSA keeps the op's values may
    /// depend on them.
    fn patterns(&self) -> Vec<Composite> {
        let operand =
            || Pattern::constant().or(Pattern::any().such_that(|value| value.constant().is_none()));
        let others = [BroadcastToOp::NAME, MatmulOp::NAME, PermuteDimsOp::NAME, ResizeOp::NAME];
        let composite = |name: &&str| {
            let with_count = |count| Pattern::op(name, (0..count).map(|_| operand()));
            let pattern = (2..=MAX_OPERANDS).map(with_count).fold(with_count(1), Pattern::or);
            let mnemonic = name.rsplit('.').next().unwrap_or(name);
            Composite::new(format!("tosa.{mnemonic}"), pattern).when(|found| {
                let op = found.ops()[0];
                ConvertToTosa::default().check(op)?;
                ensure!(
                    op.name() != NegativeOp::NAME
                        || found.root().ty().element() != op.context().integer(32),
                    "TOSA's negate does not wrap at the least i32"
                );
                let is_passable =
                    |operand: &Value| operand.ty().is_tensor() || operand.constant().is_some();
                ensure!(op.operands().iter().all(is_passable), "needs its shapes as dims.const");
                Ok(())
            })
        };
        ElementwiseOp::NAMES.iter().chain(&others).map(composite).collect()
    }

    fn compile(&self, region: &mut Offload) -> Result {
        let (function, rewriter) = (region.function, region.rewriter);
        let [body] = function.region(0).blocks()[..] else { bail!("it has several blocks") };
        for call in region.calls() {
            let [composite] = call.callee.region(0).blocks()[..] else {
                bail!("its composite '{}' is not a single block", call.pattern);
            };
            rewriter
                .replace(call.op, &rewriter.before(call.op).inline(composite, &call.op.operands()));
        }
        // A function's text would name its resources without their data.
        for op in function.descendants() {
            if let Some(dense) = op.attribute("value").and_then(Attr::resource_to_dense) {
                rewriter.set_attribute(op, "value", dense);
            }
        }
        let lowered = through_tosa(&function.to_string(), region)?;

        let old = body.ops();
        let builder = rewriter.at_end(body);
        let module = builder.parse(&lowered)?;
        let arguments: Vec<_> =
            body.arguments().into_iter().flat_map(|argument| unpack(argument, &builder)).collect();
        let main = functions(module)[0].body().expect("it was chosen for having a body");
        let mut leaves = builder.inline(main, &arguments).into_iter();
        let results: Vec<_> = signature(function)
            .1
            .into_iter()
            .map(|r#type| pack(r#type, &mut leaves, &builder))
            .collect();
        builder.op("func.return").operands(results).build();
        old.into_iter().rev().chain([module]).for_each(|op| rewriter.erase(op));
        Ok(())
    }
}

/// Converts a function in a context of its own, so that the module is sure to stand alone.
fn through_tosa(function: &str, region: &Offload) -> Result<String> {
    let context = melior::Context::new_with_threading(false);
    crate::EXTENSION.register(&context);
    let (source, mut module) = Source::parse(&context, "region", function.as_bytes())?;
    let run = |module: &mut Module, pipeline| {
        pass::run(module, pipeline, true).map_err(|_| Error::Message(source.take_diagnostics()))
    };
    Rewriter::edit(&mut module, make_main)?;
    run(&mut module, TO_TOSA)?;
    region.export("mlir", Op::from(&module).to_string().as_bytes())?;
    Rewriter::edit(&mut module, take_back)?;
    run(&mut module, TO_LINALG)?;
    Ok(Op::from(&module).to_string())
}

fn make_main<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    let (function, context) = (functions(module)[0], module.context());
    rewriter.set_attribute(function, "sym_name", context.string_attr("main"));
    rewriter.remove_attribute(function, "sym_visibility");
    rewriter.remove_attribute(function, CODEGEN);
    context.load_dialect("graph");
    for op in function.descendants().into_iter().filter(|op| op.name() == "arith.constant") {
        let (r#type, value) =
            (op.result(0).ty(), op.attribute("value").ok_or("a constant has no value")?);
        rewriter.replace(op, &[ConstantOp::build(&rewriter.before(op), r#type, value).output()]);
    }
    Ok(())
}

/// Two ops that MLIR 22 lowers to other values go through our own lowering. Its resize is wrong
/// where a sample lies outside the image, as the first one of a half-pixel enlargement does. Its
/// sigmoid overflows on the way to the smallest results.
fn take_back<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    for op in module.descendants() {
        let builder = rewriter.before(op);
        let value = match op.name() {
            "tosa.resize" => resize(op, &builder),
            "tosa.sigmoid" => SigmoidOp::build(&builder, op.result(0).ty(), op.operand(0)).output(),
            _ => continue,
        };
        rewriter.replace(op, &[value]);
    }
    Ok(())
}

fn resize<'a>(op: Op<'a>, builder: &Builder<'a>) -> Value<'a> {
    let [scale, offset, border] = [(1, 4), (2, 2), (3, 2)].map(|(index, length)| {
        let values = op.operand(index).definer().and_then(|shape| shape.attribute("values"));
        let values = values.and_then(Attr::as_elements).expect("convert-to-tosa makes constants");
        let entries = values.stored().into_iter().cycle().take(length).map(|bits| bits as i64);
        ConstOp::build(builder, &entries.collect::<Vec<_>>()).shape()
    });
    let is_bilinear =
        op.attribute("mode").is_some_and(|mode| mode.to_string().contains("BILINEAR"));
    let mode = if is_bilinear { ResizeMode::Bilinear } else { ResizeMode::Nearest };
    ResizeOp::build(builder, op.result(0).ty(), op.operand(0), scale, offset, border, mode).output()
}
