//! `lower-intrinsics`: applies a target's rules to every `arith` and `math` op.

use crate::emit::{Emit, Emitter, lanes_of, scalar_op};
use crate::target::Architecture;
use ferrolect_dialects::Element;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Lowering, Program, Rules, Target};
use rustc_hash::FxHashSet;

/// Rewrites scalar functions, on scalars and on vectors, until only what the target has remains.
#[derive(Clone)]
pub struct LowerIntrinsics {
    /// The rules to choose from. Register this pass with more of them to add or override some.
    pub rules: Rules,
    /// Whose rules apply.
    pub target: Target,
}

impl Default for LowerIntrinsics {
    fn default() -> Self {
        Self { rules: Rules::builtin(), target: Architecture::default().rules() }
    }
}

impl Pass for LowerIntrinsics {
    const NAME: &str = "lower-intrinsics";
    const SUMMARY: &str =
        "Lower arith and math ops to a target's instructions, intrinsics and inline expansions";
    const DIALECTS: &[&str] = &["arith", "func", "llvm", "math", "memref", "scf", "vector"];

    fn options(&mut self, options: &mut Options) {
        options.field(
            "target",
            "avx2, avx512, aarch64, llvm, nvvm, rocdl or default; by default the host",
            &mut self.target,
        );
    }

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let lowering = self.rules.resolve(self.target);
        let ops = module.descendants();
        for &op in &ops {
            if op.name() == "memref.prefetch" {
                self.lower_prefetch(op, rewriter);
            } else {
                lower(op, &lowering, rewriter)?;
            }
        }
        for constant in ops.into_iter().filter(|op| {
            op.name() == "arith.constant" && op.block().is_some() && !op.result(0).is_used()
        }) {
            rewriter.erase(constant);
        }
        declare_library_functions(module, rewriter);
        Ok(())
    }
}

impl LowerIntrinsics {
    /// CPUs have the instruction, by way of `llvm.prefetch`. Elsewhere the hint is dropped: a GPU
    /// hides latency with other threads, and its code generator refuses the intrinsic.
    fn lower_prefetch<'a>(&self, op: Op<'a>, rewriter: &Rewriter<'a>) {
        if !std::iter::successors(Some(self.target), |target| target.parent())
            .any(|target| target == Target::Llvm)
        {
            rewriter.erase(op);
        }
    }
}

fn lower<'a>(op: Op<'a>, lowering: &Lowering, rewriter: &Rewriter<'a>) -> Result {
    let Some(scalar) = scalar_op(op) else { return refuse_if_function(op, lowering) };
    let (result, operands) = (op.result(0), op.operands());
    let lanes = lanes_of(result.ty());
    // Index arithmetic, and a choice between whole values, are no scalar functions.
    let is_lane_wise = |value: &Value| {
        !value.ty().element().is_index()
            && lanes_of(value.ty()) == lanes
            && value.ty().rank() == lanes.map(|_| 1)
    };
    let types = operands.iter().chain([&result]).map(|value| {
        Element::of(value.ty()).filter(|_| is_lane_wise(value) && !value.ty().is_tensor())
    });
    let Some(types) = types.map(|element| Some(element?.scalar)).collect::<Option<Vec<_>>>() else {
        return refuse_if_function(op, lowering);
    };

    let (program, mut emitter) = (Program::new(), Emitter::new(rewriter.before(op), lanes));
    let arguments = operands.iter().zip(&types).map(|(&operand, &r#type)| {
        let position = operands.iter().position(|&other| other == operand).unwrap_or(0);
        let bits = operand.constant().and_then(Attr::as_bits);
        let argument = bits.map_or_else(
            || program.argument(position, r#type),
            |bits| program.constant(r#type, bits),
        );
        emitter.bind(argument, operand);
        argument
    });
    let given = program.apply(scalar, &arguments.collect::<Vec<_>>(), types[operands.len()]);
    let lowered = lowering.lower(given).map_err(|error| op.location().error(error))?;
    if lowered.id() != given.id() {
        rewriter.replace(op, &[emitter.emit(lowered)]);
    }
    Ok(())
}

/// What is beyond the rules is left to LLVM, unless LLVM would need a library for it.
fn refuse_if_function(op: Op, lowering: &Lowering) -> Result {
    if op.dialect() != "math" {
        return Ok(());
    }
    let r#type = op.operand(0).ty();
    let element = r#type.element();
    if r#type.is_tensor() || element.is_index() || element.as_integer().is_some() {
        return Ok(());
    }
    let (name, target) = (op.name(), lowering.target());
    Err(op.location().error(format_args!("no rule lowers '{name}' on {type} for target {target}")))
}

fn declare_library_functions<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) {
    let ops = module.descendants();
    let mut declared: FxHashSet<_> = ops.iter().filter_map(|op| op.symbol_name()).collect();
    for call in ops.iter().filter(|op| op.name() == "func.call") {
        if let Some(name) =
            call.attribute("callee").and_then(Attr::as_symbol).filter(|name| declared.insert(name))
        {
            let [inputs, results] = [call.operands(), call.results()]
                .map(|values| values.into_iter().map(Value::ty).collect::<Vec<_>>());
            rewriter
                .at_end(module.body().expect("a module has a body"))
                .function(name, &inputs, &results);
        }
    }
}
