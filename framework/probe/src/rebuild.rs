//! A pass that reads ops through their typed views and builds them again, and a pipeline of it.

use crate::*;
use ferrolect_framework::prelude::*;

#[derive(Clone, Default)]
pub struct Rebuild {
    shift: i64,
    swap: bool,
}

impl Pass for Rebuild {
    const NAME: &str = "probe-rebuild";
    const SUMMARY: &str = "Build each probe.everything and probe.pack again";
    const ANCHOR: Option<&str> = None;

    fn options(&mut self, options: &mut Options) {
        options.field("shift", "What to add to each range's low end", &mut self.shift);
        options.flag("swap", "Reverse the variadic operands", &mut self.swap);
    }

    fn run<'a>(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        for op in root.descendants() {
            let builder = rewriter.before(op);
            if let Some(old) = op.cast() {
                rewriter.replace(op, &self.everything(old, &builder)?.results());
            } else if let Some(old) = op.cast::<PackOp>() {
                let new = PackOp::build(&builder, &old.items(), old.label(), old.copies());
                rewriter.replace(op, &new.results());
            }
        }
        Ok(())
    }
}

impl Rebuild {
    fn everything<'a>(
        &self,
        op: EverythingOp<'a>,
        builder: &Builder<'a>,
    ) -> Result<EverythingOp<'a>> {
        let mut many = op.many();
        if self.swap {
            many.reverse();
        }
        let RangeAttrParameters { low, high, closed, .. } = op.range().parameters();
        Ok(EverythingOp::build(
            builder,
            op.first().map(Value::ty),
            &op.rest().into_iter().map(Value::ty).collect::<Vec<_>>(),
            &many,
            op.one(),
            op.maybe(),
            op.flag(),
            op.truth(),
            op.small(),
            op.real(),
            op.text(),
            op.r#type(),
            op.list(),
            op.access(),
            RangeAttr::checked(op.location(), low + self.shift, high, closed)?,
        ))
    }
}

#[derive(Clone)]
pub struct RebuildOften {
    pub rounds: usize,
}

impl Pipeline for RebuildOften {
    const NAME: &str = "probe-rebuild-often";
    const SUMMARY: &str = "Shift each function's ranges, one step at a time";

    fn options(&mut self, options: &mut Options) {
        options.field("rounds", "How many steps", &mut self.rounds);
    }

    fn passes(&self) -> Result<String> {
        ensure!(self.rounds > 0, "it takes at least one round");
        Ok(vec!["probe.func(probe-rebuild{shift=1})"; self.rounds].join(","))
    }
}
