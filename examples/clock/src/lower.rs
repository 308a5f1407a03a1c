//! From `clock` to upstream dialects, and on to LLVM's.

use crate::{BinaryKind, BinaryOp, ConstantOp, ModType, ReadOp, RepeatOp, modulus};
use ferrolect_framework::conversion::{Conversion, Converter};
use ferrolect_framework::prelude::*;

type Replacement<'a> = Result<Vec<Value<'a>>>;

#[derive(Clone)]
pub struct ToArith;

impl Pass for ToArith {
    const NAME: &str = "convert-clock-to-arith";
    const SUMMARY: &str = "Convert clock ops to arith and scf on i64";
    const DIALECTS: &[&str] = &["arith", "scf"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let i64 = module.context().integer(64);
        Conversion::new(|op| op.dialect() == "clock")
            .types(|r#type| ModType::cast(r#type).map_or(r#type, |_| i64))
            .structural(|op| matches!(op.dialect(), "func" | "scf"))
            .pattern(|op: ConstantOp, converter| Ok(vec![integer(converter, op.value())]))
            .pattern(|op: ReadOp, converter| Ok(vec![converter.convert(op.input())]))
            .pattern(binary)
            .pattern(repeat)
            .apply(module, rewriter)
    }
}

fn integer<'a>(builder: &Builder<'a>, value: i64) -> Value<'a> {
    let i64 = builder.context().integer(64);
    builder.op("arith.constant").attribute("value", i64.integer_attr(value)).value(i64)
}

fn binary<'a>(op: BinaryOp<'a>, converter: &Converter<'a, '_>) -> Replacement<'a> {
    let name = match op.kind() {
        BinaryKind::Add => "arith.addi",
        BinaryKind::Mul => "arith.muli",
    };
    let operands = [op.lhs(), op.rhs()].map(|operand| converter.convert(operand));
    let exact = converter.value(name, &operands, operands[0].ty());
    let modulus = integer(converter, modulus(op.output()));
    Ok(vec![converter.value("arith.remui", &[exact, modulus], exact.ty())])
}

fn repeat<'a>(op: RepeatOp<'a>, converter: &Converter<'a, '_>) -> Replacement<'a> {
    let (i64, carried) = (op.count().ty(), op.initial().len());
    let r#loop = (converter.op("scf.for"))
        .operands([integer(converter, 0), op.count(), integer(converter, 1)])
        .operands(op.initial().into_iter().map(|value| converter.convert(value)))
        .results(vec![i64; carried])
        .regions(1)
        .build();
    // The copied ops are still `clock` ops. The conversion comes to them next.
    let body = converter.add_block(r#loop.region(0), &vec![i64; 1 + carried]);
    let yielded = body.inline(op.step().blocks()[0], &body.block().arguments()[1..]);
    body.op("scf.yield").operands(yielded.into_iter().map(|value| body.cast(value, i64))).build();
    Ok(r#loop.results())
}

#[derive(Clone)]
pub struct ToLlvm {
    pub simplify: bool,
}

impl Pipeline for ToLlvm {
    const NAME: &str = "clock-to-llvm";
    const SUMMARY: &str = "Compile clock programs to the llvm dialect";

    fn options(&mut self, options: &mut Options) {
        options.flag("simplify", "Inline and fold first", &mut self.simplify);
    }

    fn passes(&self) -> Result<String> {
        let first = if self.simplify { "inline,canonicalize," } else { "" };
        Ok(format!("{first}{},convert-scf-to-cf,convert-to-llvm", ToArith::NAME))
    }
}
