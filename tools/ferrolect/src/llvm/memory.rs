//! Gives the system back what the compiler is done with.

use std::ffi::{CStr, c_int, c_void};
use std::slice;

/// Frees the heap's unused pages, and unmaps those of MLIR's and LLVM's code, which come to 100 MB.
/// Whatever is needed again comes back from the files. Call it after dropping the last compiler.
pub fn release_memory() {
    // SAFETY: neither has preconditions, and the callback ignores its last argument.
    unsafe {
        #[cfg(target_env = "gnu")]
        libc::malloc_trim(0);
        libc::dl_iterate_phdr(Some(unmap_code), std::ptr::null_mut());
    }
}

unsafe extern "C" fn unmap_code(
    library: *mut libc::dl_phdr_info,
    _: usize,
    _: *mut c_void,
) -> c_int {
    // SAFETY: the loader describes a library that it keeps loaded meanwhile. Segments that are not
    // writable equal their file, and so come back the same.
    unsafe {
        let (library, page) = (&*library, libc::sysconf(libc::_SC_PAGESIZE) as u64);
        let path = CStr::from_ptr(library.dlpi_name).to_string_lossy();
        if !path.contains("/libMLIR.so") && !path.contains("/libLLVM.so") {
            return 0;
        }
        for segment in slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) {
            let first = library.dlpi_addr + segment.p_vaddr;
            let (start, end) =
                (first.next_multiple_of(page), (first + segment.p_filesz) / page * page);
            if segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0 && start < end {
                libc::madvise(start as *mut c_void, (end - start) as usize, libc::MADV_DONTNEED);
            }
        }
    }
    0
}
