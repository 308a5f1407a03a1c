//! `clock`: arithmetic that wraps around. docs/writing-a-dialect.md walks through this crate.
#![forbid(unsafe_code)]

mod lower;
mod simplify;
mod verify;

use ferrolect_framework::prelude::*;
use ferrolect_framework::{Extension, pass};

ferrolect_framework::include_dialect!("clock");
ferrolect_framework::plugin!(EXTENSION);

/// The dialect, its pass and its pipeline.
pub static EXTENSION: Extension = Extension::new("Clock", &[&DIALECT], || {
    pass::register(lower::ToArith);
    pass::register_pipeline(lower::ToLlvm { simplify: true });
});

impl Inline for ClockDialect {}

fn modulus(value: Value) -> i64 {
    ModType::cast(value.ty()).expect("ODS has checked the type").modulus()
}
