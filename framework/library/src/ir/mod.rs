//! Handles to MLIR's objects, and the means to build and rewrite IR.
//!
//! A handle is `Copy` and carries one lifetime: that of the hook or pass that it was lent to.
//! Handles only read. A [`Builder`] adds ops, and only a pass's [`Rewriter`] changes existing ones,
//! so no handle can dangle. melior's objects convert to handles with `From`.
//!
//! This module is the boundary to MLIR's C API. Its one invariant, on which every `ffi!` call
//! relies, is that a handle is non-null and live for its lifetime; methods check the kind of an
//! object and the range of an index before they pass them on.
#![allow(unsafe_code)]

/// Calls a function of MLIR's C API or of the bridge, under this module's invariant.
macro_rules! ffi {
    ($call:expr) => {{
        // SAFETY: the arguments are live handles and checked indices; see the module's comment.
        unsafe { $call }
    }};
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty) $(, $print:path $(, $owner:expr)?)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<'a>($raw, std::marker::PhantomData<&'a ()>);

        impl $name<'_> {
            /// Wraps a handle of the C API, unless it is null.
            ///
            /// # Safety
            /// The object must stay alive for the handle's lifetime.
            pub unsafe fn from_raw(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw, std::marker::PhantomData))
            }

            /// The handle that MLIR's C API takes.
            pub fn to_raw(self) -> $raw {
                self.0
            }

            #[track_caller]
            pub(super) fn wrap(raw: $raw) -> Self {
                Self::wrap_nullable(raw).expect(concat!("MLIR returned no ", stringify!($name)))
            }

            pub(super) fn wrap_nullable(raw: $raw) -> Option<Self> {
                ffi!(Self::from_raw(raw))
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.0.ptr == other.0.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }

        $(impl std::fmt::Display for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                $($owner(*self).into_iter().for_each($crate::ir::scope::check_walk);)?
                let text = $crate::ir::collect(|callback, data| ffi!($print(self.0, callback, data)));
                formatter.write_str(&String::from_utf8_lossy(&text))
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        })?
    };
}

mod attribute;
mod blob;
mod bridge;
mod builder;
mod context;
mod elements;
mod operation;
pub(crate) mod resource;
mod rewriter;
pub(crate) mod scope;
mod structure;
mod types;

pub use attribute::Attr;
pub use blob::{Blob, BlobMut, Storage};
pub(crate) use builder::UNREALIZED_CAST;
pub use builder::{Builder, Mapping, OpBuilder};
pub use context::{Context, Location};
pub use elements::Elements;
pub use operation::{Op, OpView};
pub use rewriter::Rewriter;
pub use structure::{Block, Region, Use, Value};
pub use types::{Extent, FloatKind, Signedness, Type};

use mlir_sys::{MlirStringCallback, MlirStringRef};
use std::ffi::c_void;

pub(crate) fn string_ref(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
}

/// # Safety
/// `data` must point at `length` items that stay alive and unchanged for `'a`, or `length` be 0.
pub(crate) unsafe fn slice<'a, T>(data: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise; C++ gives a null pointer for an empty range.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } }
}

/// # Safety
/// As for [`slice`].
pub(crate) unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice(text.data.cast(), text.length) }
}

/// Gathers what a printing function of the C API passes to its callback.
pub(crate) fn collect(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(piece: MlirStringRef, data: *mut c_void) {
        // SAFETY: `data` is the vector below, and the piece is live during the callback.
        unsafe { (*data.cast::<Vec<u8>>()).extend_from_slice(bytes(piece)) }
    }
    let mut text = Vec::new();
    print(Some(append), (&raw mut text).cast());
    text
}

#[track_caller]
fn checked_index(index: usize, count: usize, what: &str) -> isize {
    assert!(index < count, "there is no {what} {index}, only {count}");
    index as isize
}
