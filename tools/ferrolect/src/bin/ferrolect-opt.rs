//! `mlir-opt` with Ferrolect's dialects and passes.

ferrolect_framework::opt_main!(ferrolect_passes::EXTENSION);

// Replaces `malloc`, in which MLIR's passes otherwise spend a quarter of their time.
use mimalloc as _;
