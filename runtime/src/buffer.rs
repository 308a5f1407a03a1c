//! Aligned memory whose allocation can fail.
#![expect(unsafe_code, reason = "allocates raw memory")]

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Error;

/// A cache line, and the width of the widest vector register.
pub(crate) const ALIGNMENT: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// The total capacity of all live buffers.
static BYTES_IN_USE: AtomicUsize = AtomicUsize::new(0);

/// Where a container sees its own limit, under the second and the first version of cgroups.
const CONTAINER_LIMITS: [&str; 2] =
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

static PHYSICAL_MEMORY: LazyLock<usize> = LazyLock::new(|| {
    // SAFETY: `sysconf` has no preconditions.
    let query = |name| usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(usize::MAX);
    let installed = query(libc::_SC_PHYS_PAGES).saturating_mul(query(libc::_SC_PAGESIZE));
    let limit = |path| std::fs::read_to_string(path).ok()?.trim().parse().ok();
    CONTAINER_LIMITS.into_iter().filter_map(limit).fold(installed, usize::min)
});

/// The size of a dense tensor, which like each of its strides must fit in an `i64`.
pub(crate) fn byte_size(shape: &[usize], element_size: usize) -> Result<usize, Error> {
    let size = shape
        .iter()
        .try_fold(element_size, |size, &extent| size.checked_mul(extent.max(1)))
        .filter(|&size| i64::try_from(size).is_ok())
        .ok_or_else(|| Error::SizeOverflow { shape: shape.to_vec() })?;
    Ok(if shape.contains(&0) { 0 } else { size })
}

/// Initialized, 64-byte-aligned bytes. The pointer is never null, even when there are none.
pub(crate) struct Buffer {
    data: NonNull<u8>,
    len: usize,
    capacity: usize,
}

// SAFETY: a buffer owns its memory, like a `Vec<u8>`.
unsafe impl Send for Buffer {}
// SAFETY: a shared reference only allows reading.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// Makes the buffer as long as a tensor of `shape`.
    ///
    /// Memory is reused where it suffices, and otherwise replaced by zeros.
    pub(crate) fn fit(&mut self, shape: &[usize], element_size: usize) -> Result<(), Error> {
        let bytes = byte_size(shape, element_size)?;
        if bytes > self.capacity {
            // Free first, so that the old and the new memory never add up.
            *self = Self::default();
            *self = Self::zeroed(bytes)
                .ok_or_else(|| Error::OutOfMemory { shape: shape.to_vec(), bytes })?;
        }
        self.len = bytes;
        Ok(())
    }

    #[cold]
    fn zeroed(capacity: usize) -> Option<Self> {
        assert_ne!(capacity, 0);
        let layout = layout(capacity)?;
        // Linux grants more memory than it has, and kills the process once that is touched.
        let within_memory =
            |used: usize| used.checked_add(capacity).filter(|&total| total <= *PHYSICAL_MEMORY);
        BYTES_IN_USE.try_update(Relaxed, Relaxed, within_memory).ok()?;
        // SAFETY: the size is not zero.
        let Some(data) = NonNull::new(unsafe { alloc::alloc(layout) }) else {
            BYTES_IN_USE.fetch_sub(capacity, Relaxed);
            return None;
        };
        #[cfg(target_os = "linux")]
        if capacity >= HUGE_PAGE {
            // SAFETY: the range is ours, and the advice leaves its contents alone. It has to come
            // before the first write; if it is refused, only speed suffers.
            unsafe { libc::madvise(data.as_ptr().cast(), capacity, libc::MADV_HUGEPAGE) };
        }
        // SAFETY: `data` is valid for `capacity` bytes.
        unsafe { data.write_bytes(0, capacity) };
        Some(Self { data, len: capacity, capacity })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: `len <= capacity`, and all of the capacity is initialized.
        unsafe { slice::from_raw_parts(self.data.as_ptr(), self.len) }
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.data.as_ptr(), self.len) }
    }
}

impl Default for Buffer {
    fn default() -> Self {
        let data = NonNull::new(ptr::without_provenance_mut(ALIGNMENT)).expect("64 is not null");
        Self { data, len: 0, capacity: 0 }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.capacity > 0 {
            let layout = layout(self.capacity).expect("the layout was valid when allocated");
            // SAFETY: `zeroed` allocated `data` with this layout.
            unsafe { alloc::dealloc(self.data.as_ptr(), layout) };
            BYTES_IN_USE.fetch_sub(self.capacity, Relaxed);
        }
    }
}

fn layout(capacity: usize) -> Option<Layout> {
    let alignment = if capacity >= HUGE_PAGE { HUGE_PAGE } else { ALIGNMENT };
    Layout::from_size_align(capacity, alignment).ok()
}
