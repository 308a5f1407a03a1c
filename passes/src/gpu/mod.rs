//! The gpu passes.

/// Registers them.
pub(crate) fn register_passes() {}
