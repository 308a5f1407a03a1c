//! Passes and named pipelines, with typed options.

mod registry;

pub use registry::{register, register_pipeline, run};

use crate::Result;
use crate::ir::{Op, Rewriter};
use std::fmt::Display;
use std::str::FromStr;

/// A pass. The value that is [registered](register) holds the defaults of its options.
pub trait Pass: Clone + Send + Sync + 'static {
    /// Its name in pipelines, and its flag in a driver.
    const NAME: &'static str;
    /// One line for `--help`.
    const SUMMARY: &'static str;
    /// The op that it runs on; `None` for any.
    const ANCHOR: Option<&'static str> = Some("builtin.module");
    /// The dialects whose ops, types or attributes it creates.
    const DIALECTS: &'static [&'static str] = &[];

    /// Declares which fields are options.
    fn options(&mut self, _options: &mut Options) {}

    /// An error becomes a diagnostic, and fails the pipeline.
    fn run<'a>(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result;
}

/// A name for a sequence of passes.
pub trait Pipeline: Clone + Send + Sync + 'static {
    /// Its name in pipelines, and its flag in a driver.
    const NAME: &'static str;
    /// One line for `--help`.
    const SUMMARY: &'static str;

    /// Declares which fields are options.
    fn options(&mut self, _options: &mut Options) {}

    /// Its passes, in MLIR's textual pipeline syntax.
    fn passes(&self) -> Result<String>;
}

/// Binds the fields of a pass or pipeline to the options that users write.
pub struct Options<'o> {
    /// Name, help and default of each option seen so far.
    declared: Vec<[String; 3]>,
    given: &'o [String],
    outcome: Result,
}

impl<'o> Options<'o> {
    fn new(given: &'o [String]) -> Self {
        Self { declared: Vec::new(), given, outcome: Ok(()) }
    }

    /// Makes `field` the option `name`.
    pub fn field<T: FromStr<Err: Display> + Display>(
        &mut self,
        name: &str,
        help: &str,
        field: &mut T,
    ) {
        let default = field.to_string();
        if let Some(text) = self.given.get(self.declared.len()).filter(|&text| *text != default) {
            match text.parse() {
                Ok(value) => *field = value,
                Err(error) => {
                    self.outcome =
                        Err(format!("invalid value '{text}' for option '{name}': {error}").into())
                }
            }
        }
        self.declared.push([name.into(), help.into(), default]);
    }

    /// Makes `field` the option `name`, which is on when it is named with no value.
    pub fn flag(&mut self, name: &str, help: &str, field: &mut bool) {
        if self.given.get(self.declared.len()).is_some_and(String::is_empty) {
            self.declared.push([name.into(), help.into(), field.to_string()]);
            *field = true;
        } else {
            self.field(name, help, field);
        }
    }
}
