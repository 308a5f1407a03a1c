//! Write MLIR dialects and passes in safe Rust.
//!
//! Declare ops, types and attributes in ODS, compile the `.td` file with `ferrolect-build`, and
//! bring in its typed views with [`include_dialect!`]. Each hook that the file declares is a trait
//! in [`hook`] for you to implement. An [`Extension`] lists dialects and passes, and one line turns
//! it into a driver ([`opt_main!`]), a plugin for `mlir-opt` ([`plugin!`]) or a language server
//! ([`language_server_main!`]).

pub mod conversion;
mod error;
mod extension;
#[doc(hidden)]
pub mod generated;
pub mod hook;
pub mod ir;
mod limits;
pub mod pass;
mod process;
mod source;
pub mod target;
mod unwind;

pub use error::{Error, Result};
pub use extension::{Dialect, Extension};
pub use limits::{MAX_NESTING, MAX_RANK};
pub use melior;
pub use process::explain_signals;
pub use source::Source;

/// The names that almost every dialect and pass uses.
pub mod prelude {
    pub use crate::hook::{
        Canonicalize, Constants, Effect, Effects, Fold, FoldAll, Folded, InferTypes, Inline,
        MaterializeConstant, Symbols, Verify, VerifyParameters, VerifyRegions, VerifySymbolUses,
    };
    pub use crate::ir::{
        Attr, Block, Builder, Context, Extent, Location, Op, OpView, Region, Rewriter, Type, Value,
    };
    pub use crate::pass::{Options, Pass, Pipeline};
    pub use crate::{Error, Result, bail, ensure};
}

#[cfg(test)]
#[allow(unsafe_code)]
mod linking {
    crate::link_mlir!();
}
