//! The partition passes.

use crate::to_linalg::tuples::FlattenTuples;
use ferrolect_framework::pass::register;

/// Registers them.
pub(crate) fn register_passes() {
    register(FlattenTuples);
}
