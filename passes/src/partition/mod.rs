//! The partition passes.

/// Registers them.
pub(crate) fn register_passes() {}
