//! `dense_resource<…>` attributes, whose bytes MLIR borrows and neither copies nor hashes.

use super::bridge::*;
use super::{Attr, Blob, Type, bytes, string_ref};
use mlir_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a printed or stored resource asks of its reader. MLIR's tools read bytecode into buffers
/// with the alignment of `malloc`, and refuse a file that needs more.
const STORED_ALIGNMENT: usize = 8;

/// The blobs that MLIR has borrowed, by address and number, since it can only give back bytes.
fn loans() -> MutexGuard<'static, BTreeMap<(usize, usize), Blob>> {
    static LOANS: Mutex<BTreeMap<(usize, usize), Blob>> = Mutex::new(BTreeMap::new());
    LOANS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a blob's bytes alive until [`give_back`] is called with them and the returned number.
pub(crate) fn lend(blob: Blob) -> (MlirStringRef, *mut c_void) {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let (bytes, number) = (string_ref(blob.bytes()), COUNT.fetch_add(1, Relaxed));
    loans().insert((bytes.data.addr(), number), blob);
    (bytes, std::ptr::without_provenance_mut(number))
}

pub(crate) extern "C" fn give_back(number: *mut c_void, data: *const c_void, _: usize, _: usize) {
    // Named, so that the storage is dropped after the lock.
    let _blob = loans().remove(&(data.addr(), number.addr()));
}

impl<'a> Type<'a> {
    /// The bytes that the elements of a static tensor take, each rounded up to whole bytes.
    pub fn byte_count(self) -> Option<usize> {
        let size = self.element().bits()?.div_ceil(8) as usize;
        usize::try_from(self.element_count()?).ok()?.checked_mul(size)
    }

    /// A resource of this static tensor type, which borrows the blob for as long as the context
    /// lives. The elements are little-endian and row-major, and an `i1` takes a byte.
    /// A name that is taken gets a suffix.
    pub fn resource_attr(self, name: &str, blob: Blob) -> Attr<'a> {
        let len = blob.bytes().len();
        assert!(self.byte_count() == Some(len), "{len} bytes for {self}");
        let (bytes, loan) = lend(blob);
        Attr::wrap(ffi!(mlirUnmanagedDenseResourceElementsAttrGet(
            self.to_raw(),
            string_ref(name),
            bytes.data.cast_mut().cast(),
            len,
            STORED_ALIGNMENT,
            false,
            Some(give_back),
            loan
        )))
    }
}

impl<'a> Attr<'a> {
    /// Whether it is a `dense_resource<…>`, with or without data.
    pub fn is_resource(self) -> bool {
        ffi!(mlirAttributeIsADenseResourceElements(self.to_raw()))
    }

    /// The elements of a resource or of `dense<…>`, laid out as for [`Type::resource_attr`].
    ///
    /// `None` for a splat, for dense `i1`, which MLIR packs into bits, and for a resource whose
    /// data is missing or has the wrong size.
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        let r#type = self.value_type()?;
        let data = ffi!(bytes(ferrolectElementBytes(self.to_raw())));
        let is_packed = !self.is_resource() && r#type.element().bits() == Some(1);
        (!is_packed && !data.is_empty() && r#type.byte_count() == Some(data.len())).then_some(data)
    }

    /// A copy of a resource's elements as `dense<…>`; `None` as for [`Self::as_bytes`].
    pub fn resource_to_dense(self) -> Option<Self> {
        let r#type = self.value_type().filter(|_| self.is_resource())?;
        let numbers = self.as_bytes()?.chunks(r#type.element().bits()?.div_ceil(8) as usize);
        let bits = |number: &[u8]| number.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
        Some(super::Elements::new(r#type, &numbers.map(bits).collect::<Vec<_>>()).into())
    }

    /// The blob that its bytes lie in, unless MLIR holds them itself.
    pub fn as_blob(self) -> Option<Blob> {
        let bytes = self.as_bytes().filter(|_| self.is_resource())?;
        let last = (bytes.as_ptr().addr(), usize::MAX);
        loans().range(..=last).rev().find_map(|(_, blob)| blob.locate(bytes))
    }

    /// Says that its bytes will not be read soon; see [`Storage::release`](super::Storage::release).
    pub fn release_bytes(self) {
        self.as_blob().inspect(Blob::release);
    }

    /// This resource as another tensor type of as many bytes, with the same name and data.
    pub fn resource_as(self, r#type: Type<'a>) -> Option<Self> {
        let size = r#type.byte_count()?;
        (self.is_resource() && self.value_type()?.byte_count() == Some(size))
            .then(|| Self::wrap(ffi!(ferrolectRetypeResource(self.to_raw(), r#type.to_raw()))))
    }
}
