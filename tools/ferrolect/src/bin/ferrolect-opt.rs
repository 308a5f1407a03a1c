//! `mlir-opt` with Ferrolect's dialects and passes.

ferrolect_framework::opt_main!(ferrolect_passes::EXTENSION);
