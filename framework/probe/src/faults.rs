//! Hooks and a pass that commit the fault that they are asked for.

use crate::{ConstantOp, FaultyOp};
use ferrolect_framework::conversion::Conversion;
use ferrolect_framework::prelude::*;

fn function_after(op: Op<'_>) -> Op<'_> {
    op.parent().and_then(Op::next).expect("the test has another function")
}

impl<'a> Verify<'a> for FaultyOp<'a> {
    fn verify(self) -> Result {
        match self.fault() {
            "verifier panics" => panic!("on purpose"),
            "verifier reads a missing operand" => _ = self.operand(1),
            "verifier enters another function" => _ = function_after(*self).body(),
            "verifier walks the module" => {
                _ = self.parent().and_then(Op::parent).map(Op::descendants)
            }
            _ => {}
        }
        Ok(())
    }
}

impl<'a> Effects<'a> for FaultyOp<'a> {
    fn effects(self) -> Vec<Effect<'a>> {
        assert!(self.fault() != "effects panic", "on purpose");
        vec![Effect::Write(None)]
    }
}

impl<'a> Fold<'a> for FaultyOp<'a> {
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        match self.fault() {
            "folder panics" => panic!("on purpose"),
            "folds to another type" => Some(self.input().into()),
            "folds to a float" => Some(self.context().f32().float_attr(1.0).into()),
            "folds to itself" => Some(self.output().into()),
            _ => None,
        }
    }
}

impl<'a> Canonicalize<'a> for FaultyOp<'a> {
    fn canonicalize(self, builder: &Builder<'a>) -> Option<Vec<Value<'a>>> {
        let (output, r#type) = (self.output(), self.output().ty());
        let constant = || ConstantOp::build(builder, r#type, 99).result0();
        Some(match self.fault() {
            "pattern panics" => panic!("after building {}", constant()),
            "pattern gives up" => return [constant()].into_iter().nth(1).map(|value| vec![value]),
            "pattern returns two values" => vec![constant(), constant()],
            "pattern returns another type" => vec![self.input()],
            "pattern uses its own result" => {
                vec![builder.value("arith.addi", &[output; 2], r#type)]
            }
            "pattern builds an invalid op" => vec![builder.value("arith.addi", &[], r#type)],
            "pattern builds an unknown op" => vec![builder.value("probe.missing", &[], r#type)],
            "pattern repeats" => {
                FaultyOp::build(builder, r#type, self.input(), self.fault()).results()
            }
            "pattern changes its function" => {
                builder.add_block(self.parent()?.region(0), &[r#type]).block().arguments()
            }
            _ => return None,
        })
    }
}

/// Runs on a function whose first op is a `probe.constant` that is used.
#[derive(Clone, Default)]
pub struct Faulty {
    fault: String,
}

impl Pass for Faulty {
    const NAME: &str = "probe-faulty";
    const SUMMARY: &str = "Commit a fault";
    const ANCHOR: Option<&str> = Some("probe.func");

    fn options(&mut self, options: &mut Options) {
        options.field("fault", "Which one", &mut self.fault);
    }

    fn run<'a>(&self, function: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let Some(first) = function.body().and_then(Block::first) else { return Ok(()) };
        let conversion = Conversion::new(|op| op.name() == ConstantOp::NAME);
        match self.fault.as_str() {
            "panic" => panic!("on purpose"),
            "erase-used" => rewriter.erase(first),
            "erase-twice" => [first; 2].into_iter().for_each(|op| rewriter.erase(op)),
            "erase-root" => rewriter.erase(function),
            "change-sibling" => rewriter.remove_attribute(function_after(first), "sym_name"),
            "invalidate" => rewriter.remove_attribute(first, "value"),
            "no-pattern" => conversion.apply(function, rewriter)?,
            "no-values" => {
                conversion.pattern(|_: ConstantOp, _| Ok(vec![])).apply(function, rewriter)?
            }
            "cycle" => conversion
                .pattern(|op: ConstantOp, converter| Ok(converter.stamp(*op, &[]).results()))
                .apply(function, rewriter)?,
            other => bail!("knows no fault '{other}'"),
        }
        Ok(())
    }
}
