//! `mlir-opt` with the `clock` dialect.

ferrolect_framework::opt_main!(clock::EXTENSION);
