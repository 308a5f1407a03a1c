//! Hands parts of a graph to other backends, in three passes.
//!
//! [`FuseByPattern`] turns what a backend's patterns match into composite functions,
//! [`MergeComposites`] gathers their calls into regions, and [`RunCodegen`] has each [`Backend`]
//! compile its regions. Composites and regions are ordinary functions that compute what their ops
//! did, so the module runs after any of the steps.

mod backend;
mod blas;
mod codegen;
mod dag;
mod dataflow;
mod dot;
mod fuse;
mod merge;
mod order;
mod outline;
mod output;
mod pattern;
mod pdl;
mod report;
mod symbols;
mod tosa;

pub use crate::to_linalg::tuples::FlattenTuples;
pub use backend::{Backend, Selection, register_backend};
pub use codegen::{CompositeCall, Offload, RunCodegen};
pub use fuse::FuseByPattern;
pub use merge::MergeComposites;
pub use pattern::{Composite, Match, Pattern};
pub use report::ReportPartition;

use ferrolect_framework::pass::register;

/// On a function: it holds one match of the pattern `"BACKEND.PATTERN"`.
pub const COMPOSITE: &str = "graph.composite";
/// On a function: it is a region of the backend `"BACKEND"`.
pub const CODEGEN: &str = "graph.codegen";
/// On a region: its backend has compiled it.
pub const OFFLOADED: &str = "graph.offloaded";
/// On an op: why the last pattern that matched it did not take it.
pub const DECLINED: &str = "graph.declined";

pub(crate) fn register_passes() {
    register(FlattenTuples);
    register(FuseByPattern::default());
    register(MergeComposites);
    register(ReportPartition::default());
    register(RunCodegen::default());
}
