//! Puts off the packing of weights, so that their memory and the compiler's need not add up.

use ferrolect_framework::ir::Blob;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::mem::{self, DropGuard};

thread_local! {
    static CURRENT: RefCell<Option<DeferredWeights>> = const { RefCell::new(None) };
}

/// Weights that a module holds only placeholders for: zeros that take no memory until touched.
///
/// Such a module must not be written out. Each of its constants has to be [resolved](Self::resolve).
#[derive(Default)]
pub struct DeferredWeights(FxHashMap<*const u8, Deferred>);

struct Deferred {
    /// Keeps its address from being used again.
    _placeholder: Blob,
    source: Blob,
    pack: Box<Pack>,
}

/// Fills the second bytes from the first.
type Pack = dyn FnOnce(&[u8], &mut [u8]);

impl DeferredWeights {
    /// Takes over the packing of the passes that `run` runs on this thread.
    pub fn collect<T>(&mut self, run: impl FnOnce() -> T) -> T {
        CURRENT.set(Some(mem::take(self)));
        let _restore = DropGuard::new(self, |own| *own = CURRENT.take().unwrap_or_default());
        run()
    }

    /// For a placeholder, what writes the bytes that it stands for over as many zeros.
    pub fn resolve(&mut self, blob: &Blob) -> Option<impl FnOnce(&mut [u8]) + use<>> {
        let Deferred { source, pack, .. } = self.0.remove(&blob.bytes().as_ptr())?;
        Some(move |target: &mut [u8]| {
            pack(source.bytes(), target);
            source.release();
        })
    }
}

/// The `len` bytes that `pack` makes of a constant's, or else a placeholder for them.
pub fn packed(source: Attr, len: usize, pack: impl FnOnce(&[u8], &mut [u8]) + 'static) -> Blob {
    CURRENT.with_borrow_mut(|current| match current.as_mut().zip(source.as_blob()) {
        Some((all, source)) => {
            let placeholder = Blob::filled(len, |_| {});
            let deferred =
                Deferred { _placeholder: placeholder.clone(), source, pack: Box::new(pack) };
            all.0.insert(placeholder.bytes().as_ptr(), deferred);
            placeholder
        }
        None => {
            let packed = Blob::filled(len, |own| pack(source.as_bytes().unwrap_or_default(), own));
            source.release_bytes();
            packed
        }
    })
}
