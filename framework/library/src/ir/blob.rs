//! Bytes that are too many to copy freely, such as a model's weights.

use memmap2::{Mmap, MmapMut, UncheckedAdvice};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// A cache line, and the width of the widest vector register.
const ALIGNMENT: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// From this size on, memory comes straight from the system, and so goes straight back.
const MAPPED_BYTES: usize = 128 << 10;

/// Bytes that neither move nor change.
pub trait Storage: AsRef<[u8]> + Send + Sync {
    /// Says that a range will not be read soon. A mapped file drops its pages, to read them again.
    fn release(&self, _: Range<usize>) {}
}

impl Storage for Vec<u8> {}

impl Storage for MmapMut {}

struct MappedFile(Mmap);

impl AsRef<[u8]> for MappedFile {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Storage for MappedFile {
    fn release(&self, range: Range<usize>) {
        // A read maps the pages around it too, up to a huge page's worth.
        let start = range.start.saturating_sub(HUGE_PAGE);
        let len = self.0.len().min(range.end + HUGE_PAGE) - start;
        // SAFETY: the pages are the file's own and never written, so they come back the same.
        _ = unsafe { self.0.unchecked_advise_range(UncheckedAdvice::DontNeed, start, len) };
    }
}

/// A range of shared [`Storage`]. Cloning and slicing copy nothing.
#[derive(Clone)]
pub struct Blob {
    storage: Arc<dyn Storage>,
    range: Range<usize>,
    /// Whether the storage is memory from [`Self::filled`].
    is_owned: bool,
}

impl Blob {
    /// A range of `storage`. Panics if it lies outside.
    pub fn new(storage: Arc<dyn Storage>, range: Range<usize>) -> Self {
        let all = 0..(*storage).as_ref().len();
        Self { storage, range: all, is_owned: false }.slice(range)
    }

    /// A whole file, whose pages are read when they are touched. It must not be overwritten while
    /// the blob is read. What cannot be mapped, such as a pipe, is read at once.
    pub fn map(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = File::open(path)?;
        // SAFETY: nothing can stop another process from changing a file; see the comment above.
        if let Some(map) = unsafe { Mmap::map(&file) }.ok().filter(|map| !map.is_empty()) {
            let all = 0..map.len();
            return Ok(Self::new(Arc::new(MappedFile(map)), all));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    /// `len` zeros at a multiple of 64, as `fill` leaves them. Panics if there is no such memory.
    pub fn filled(len: usize, fill: impl FnOnce(&mut [u8])) -> Self {
        Self::try_filled(len, fill).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`Self::filled`], but a lack of memory is an error.
    pub fn try_filled(len: usize, fill: impl FnOnce(&mut [u8])) -> io::Result<Self> {
        let mut own = BlobMut::zeroed(len)?;
        fill(own.bytes_mut());
        Ok(own.into())
    }

    /// A range of this blob. Panics if it lies outside.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let (len, start) = (self.bytes()[range.clone()].len(), self.range.start + range.start);
        Self { range: start..start + len, ..self.clone() }
    }

    /// Its bytes, at any alignment.
    pub fn bytes(&self) -> &[u8] {
        &(*self.storage).as_ref()[self.range.clone()]
    }

    /// Says that its bytes will not be read soon; see [`Storage::release`].
    pub fn release(&self) {
        self.storage.release(self.range.clone());
    }

    /// Its bytes in pieces, each of which is released when `read` has seen it.
    pub fn read_once<E>(&self, mut read: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let len = self.range.len();
        for start in (0..len).step_by(HUGE_PAGE) {
            let piece = self.slice(start..len.min(start + HUGE_PAGE));
            read(piece.bytes())?;
            piece.release();
        }
        Ok(())
    }

    /// The same bytes in aligned memory that no file backs: shared if they are there already.
    pub fn into_owned(self) -> io::Result<Self> {
        if self.is_owned && self.bytes().as_ptr().addr().is_multiple_of(ALIGNMENT) {
            return Ok(self);
        }
        self.padded(0)
    }

    /// An owned copy, followed by `zeros` more bytes.
    pub(crate) fn padded(&self, zeros: usize) -> io::Result<Self> {
        Self::try_filled(self.range.len() + zeros, |mut rest| {
            self.read_once(|piece| io::Write::write_all(&mut rest, piece)).expect("it fits");
        })
    }

    /// An owned copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> io::Result<Self> {
        Self::try_filled(bytes.len(), |copy| copy.copy_from_slice(bytes))
    }

    /// The range of this blob that `part` is, if `part` lies inside it.
    pub fn locate(&self, part: &[u8]) -> Option<Self> {
        Some(self.slice(self.bytes().subslice_range(part)?.into()))
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        let all = 0..bytes.len();
        Self::new(Arc::new(bytes), all)
    }
}

/// Memory that has its address already, and becomes a [`Blob`] once it is written.
pub struct BlobMut {
    storage: Box<dyn Writable>,
    range: Range<usize>,
}

trait Writable: Storage + AsMut<[u8]> {}

impl<T: Storage + AsMut<[u8]>> Writable for T {}

impl BlobMut {
    /// `len` zeros at a multiple of 64. If they are many, they take no memory until they are touched.
    pub fn zeroed(len: usize) -> io::Result<Self> {
        if len < MAPPED_BYTES {
            let storage = vec![0; len + ALIGNMENT];
            let start = storage.as_ptr().align_offset(ALIGNMENT);
            return Ok(Self { storage: Box::new(storage), range: start..start + len });
        }
        // The padding is never touched, so it takes no memory.
        let alignment = if len < HUGE_PAGE { ALIGNMENT } else { HUGE_PAGE };
        let storage = MmapMut::map_anon(len.saturating_add(alignment)).map_err(|_| {
            let message = format!("there is not enough memory for {len} bytes of constants");
            io::Error::new(io::ErrorKind::OutOfMemory, message)
        })?;
        let start = storage.as_ptr().align_offset(alignment);
        #[cfg(target_os = "linux")]
        {
            // If the advice is refused, only speed suffers.
            _ = storage.advise_range(memmap2::Advice::HugePage, start, len - len % HUGE_PAGE);
        }
        Ok(Self { storage: Box::new(storage), range: start..start + len })
    }

    /// Its bytes.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut (*self.storage).as_mut()[self.range.clone()]
    }
}

impl From<BlobMut> for Blob {
    fn from(BlobMut { storage, range }: BlobMut) -> Self {
        Self { storage: Arc::<dyn Writable>::from(storage), range, is_owned: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Mutex;

    #[test]
    fn filled_memory_is_aligned_zeroed_and_shared() {
        for len in [1, MAPPED_BYTES, HUGE_PAGE + 1] {
            let blob = Blob::filled(len, |bytes| bytes[0] = 7);
            assert!(blob.bytes().as_ptr().addr().is_multiple_of(ALIGNMENT));
            assert_eq!(blob.bytes().iter().map(|&byte| u32::from(byte)).sum::<u32>(), 7);
            assert_eq!(blob.clone().into_owned().unwrap().bytes().as_ptr(), blob.bytes().as_ptr());
        }
        assert!(Blob::try_filled(usize::MAX, |_| {}).is_err());
    }

    #[test]
    fn other_storage_is_released_as_it_is_copied() {
        struct Logged(Vec<u8>, Mutex<Vec<Range<usize>>>);
        impl AsRef<[u8]> for Logged {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        impl Storage for Logged {
            fn release(&self, range: Range<usize>) {
                self.1.lock().unwrap().push(range);
            }
        }
        let end = HUGE_PAGE + 10;
        let storage = Arc::new(Logged((0..end).map(|n| n as u8).collect(), Mutex::default()));
        let copy = Blob::new(storage.clone(), 1..end).slice(2..end - 1).into_owned().unwrap();
        assert!(copy.bytes() == &storage.0[3..]);
        assert_eq!(*storage.1.lock().unwrap(), [3..HUGE_PAGE + 3, HUGE_PAGE + 3..end]);
    }
}
