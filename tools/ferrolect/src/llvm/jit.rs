//! Links an object file into this process.

use super::{ENTRY, c_string, check};
use crate::Error;
use ferrolect_runtime::abi::Entry;
use ferrolect_runtime::{Function, Session, Signature};
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::{
    LLVMOrcCreateDynamicLibrarySearchGeneratorForPath, LLVMOrcJITDylibAddGenerator,
};
use llvm_sys::support::{LLVMLoadLibraryPermanently, LLVMSearchForAddressOfSymbol};
use std::path::PathBuf;
use std::{mem, ptr};

/// Owns the code's memory.
struct Jit(LLVMOrcLLJITRef);

// SAFETY: after loading it is only ever dropped, and LLJIT may be destroyed on any thread.
unsafe impl Send for Jit {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Jit {}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: the last `Function` that could run the code is gone.
        _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0), "unload the code") };
    }
}

/// `object` must be what our pipeline made, for the host, of a function with this signature.
pub fn load(object: &[u8], libraries: &[PathBuf], signature: Signature) -> Result<Function, Error> {
    // SAFETY: each result is checked before it is used. The entry follows the runtime's ABI,
    // because `ferrolect-lower-abi` made it, and `Function` keeps the JIT alive.
    unsafe {
        let mut raw = ptr::null_mut();
        check(LLVMOrcCreateLLJIT(&mut raw, ptr::null_mut()), "start the JIT")?;
        let jit = Jit(raw);
        for library in libraries {
            let (mut generator, path) = (ptr::null_mut(), c_string(&library.to_string_lossy()));
            let opened = LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(
                &mut generator,
                path.as_ptr(),
                LLVMOrcLLJITGetGlobalPrefix(raw),
                None,
                ptr::null_mut(),
            );
            check(opened, &format!("load '{}'", library.display()))?;
            LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(raw), generator);
        }
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            object.as_ptr().cast(),
            object.len(),
            c"model".as_ptr(),
        );
        check(
            LLVMOrcLLJITAddObjectFile(raw, LLVMOrcLLJITGetMainJITDylib(raw), buffer),
            "load the code",
        )?;
        let mut address = 0;
        check(LLVMOrcLLJITLookup(raw, &mut address, ENTRY.as_ptr()), "link the code")?;
        Ok(Function::new(mem::transmute::<usize, Entry>(address as usize), signature, jit))
    }
}

/// Like [`load`], for the host's code of a GPU program and the PTX that was compiled with it.
pub fn load_for_cuda(object: &[u8], ptx: &[u8], signature: Signature) -> Result<Session, Error> {
    let ptx = c_string(&String::from_utf8_lossy(ptx));
    // SAFETY: the two halves come from one module.
    Ok(unsafe { Session::on_cuda(load(object, &[], signature)?, &ptx) }?)
}

/// Whether this process, with the C library, defines a symbol that loaded code could call.
pub fn is_in_process(symbol: &str) -> bool {
    // SAFETY: null stands for the process, and the name is a C string.
    unsafe {
        LLVMLoadLibraryPermanently(ptr::null());
        !LLVMSearchForAddressOfSymbol(c_string(symbol).as_ptr()).is_null()
    }
}
