//! `mlir-opt` with a dialect that uses and misuses every hook, for the tests in test/framework.
#![forbid(unsafe_code)]

mod faults;
mod hooks;
mod rebuild;

use ferrolect_framework::{Extension, pass};

ferrolect_framework::include_dialect!("probe");
ferrolect_framework::opt_main!(EXTENSION);

static EXTENSION: Extension = Extension::new("Probe", &[&DIALECT], || {
    pass::register(faults::Faulty::default());
    pass::register(rebuild::Rebuild::default());
    pass::register_pipeline(rebuild::RebuildOften { rounds: 1 });
});
