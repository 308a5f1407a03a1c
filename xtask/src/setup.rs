//! Finds or installs what the tasks need.

pub mod mlir;
pub mod packages;
pub mod python;
