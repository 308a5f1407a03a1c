//! Runs pipelines a pass at a time, and tells those who watch which stage has begun.

use crate::{Error, Model};
use ferrolect_framework::pass;
use ferrolect_framework::prelude::{Op, Pipeline};
use ferrolect_passes::ToLinalg;

pub(crate) type Watcher<'c> = Box<dyn Fn(&str) + 'c>;

impl<'c> Model<'c> {
    /// Has `watcher` called with the name of each pass, and each of LLVM's stages, as it begins.
    pub fn watch(&mut self, watcher: impl Fn(&str) + 'c) {
        self.watchers.push(Box::new(watcher));
    }

    pub(crate) fn begin(&self, stage: &str) {
        self.watchers.iter().for_each(|watcher| watcher(stage));
    }

    /// Verifies once at the end: MLIR is built without assertions, so bad IR must not reach LLVM.
    pub(crate) fn run(&mut self, pipeline: &str) -> Result<(), Error> {
        self.import()?;
        let outcome = self.run_passes(pipeline).and_then(|()| {
            self.begin("verify");
            Op::from(&self.module).verify()
        });
        outcome.map_err(|error| self.explain(error))
    }

    fn run_passes(&mut self, pipeline: &str) -> ferrolect_framework::Result {
        if pipeline == ToLinalg::NAME {
            return self.run_passes(&ToLinalg.passes()?);
        }
        passes(pipeline).try_for_each(|pass| {
            self.begin(pass.split('{').next().unwrap_or(pass));
            let mut run = || pass::run(&mut self.module, pass, false);
            match &mut self.deferred {
                Some(deferred) => deferred.collect(run),
                None => run(),
            }
        })
    }
}

/// Splits at the commas that lie outside options, nested pipelines and quotes.
fn passes(pipeline: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0, None);
    pipeline.split(move |character| {
        match (quote, character) {
            (Some(open), _) => quote = (character != open).then_some(open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '{' | '(') => depth += 1,
            (None, '}' | ')') => depth -= 1,
            (None, _) => return depth == 0 && character == ',',
        }
        false
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_outermost_commas_part_passes() {
        let passes = ["a{b={1,2}}", "func.func(c,d)", "e{file='}, \"'}", "f"];
        assert_eq!(super::passes(&passes.join(",")).collect::<Vec<_>>(), passes);
    }
}
