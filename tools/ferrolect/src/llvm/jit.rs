//! Links object files and their weights into this process.

use super::{Code, ENTRY, c_string, check};
use crate::Error;
use crate::weights::Weight;
use ferrolect_framework::ir::Blob;
use ferrolect_runtime::abi::Entry;
use ferrolect_runtime::{Function, Session, Signature};
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use llvm_sys::support::{LLVMLoadLibraryPermanently, LLVMSearchForAddressOfSymbol};
use std::path::{Path, PathBuf};
use std::{mem, ptr};

/// Owns the code's memory, and the weights that the code reads.
struct Jit {
    raw: LLVMOrcLLJITRef,
    weights: Vec<Blob>,
}

// SAFETY: after loading it is only ever dropped, and LLJIT may be destroyed on any thread.
unsafe impl Send for Jit {}
// SAFETY: a shared reference gives access to nothing.
unsafe impl Sync for Jit {}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: the last `Function` that could run the code is gone.
        _ = unsafe { check(LLVMOrcDisposeLLJIT(self.raw), "unload the code") };
    }
}

impl Jit {
    fn new() -> Result<Self, Error> {
        let mut raw = ptr::null_mut();
        // SAFETY: a null builder stands for the default one.
        unsafe { check(LLVMOrcCreateLLJIT(&mut raw, ptr::null_mut()), "start the JIT") }?;
        Ok(Self { raw, weights: Vec::new() })
    }

    fn add_library(&self, library: &Path) -> Result<(), Error> {
        let (mut generator, path) = (ptr::null_mut(), c_string(&library.to_string_lossy()));
        // SAFETY: the JIT is live, and takes over the generator once that is known to exist.
        unsafe {
            let opened = LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(
                &mut generator,
                path.as_ptr(),
                LLVMOrcLLJITGetGlobalPrefix(self.raw),
                None,
                ptr::null_mut(),
            );
            check(opened, &format!("load '{}'", library.display()))?;
            LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(self.raw), generator);
        }
        Ok(())
    }

    /// Weights in a file are copied, so that no later change to it can reach the function.
    fn add_weight(&mut self, Weight { symbol, data }: Weight) -> Result<(), Error> {
        let data = data.into_owned().map_err(|error| Error::Target(error.to_string()))?;
        let address = data.bytes().as_ptr().expose_provenance() as u64;
        self.weights.push(data);
        let flags = LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 };
        // SAFETY: the JIT is live and takes over the name, and the bytes live as long as it does.
        unsafe {
            let mut pair = LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.raw, c_string(&symbol).as_ptr()),
                Sym: LLVMJITEvaluatedSymbol { Address: address, Flags: flags },
            };
            let definition = LLVMOrcAbsoluteSymbols(&mut pair, 1);
            let defined = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(self.raw), definition);
            check(defined, "define a weight")
        }
    }

    fn add_object(&self, object: &[u8]) -> Result<(), Error> {
        // SAFETY: the JIT is live, and takes over the copy.
        unsafe {
            let (data, name) = (object.as_ptr().cast(), c"model".as_ptr());
            let copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(data, object.len(), name);
            let library = LLVMOrcLLJITGetMainJITDylib(self.raw);
            check(LLVMOrcLLJITAddObjectFile(self.raw, library, copy), "load the code")
        }
    }
}

/// `code` must be what our pipeline made, for the host, of a function with this signature.
pub fn load(code: Code, libraries: &[PathBuf], signature: Signature) -> Result<Function, Error> {
    let (mut jit, mut address) = (Jit::new()?, 0);
    libraries.iter().try_for_each(|library| jit.add_library(library))?;
    code.objects.into_iter().try_for_each(|object| jit.add_object(&object))?;
    code.weights.into_iter().try_for_each(|weight| jit.add_weight(weight))?;
    // SAFETY: the entry follows the runtime's ABI, because `ferrolect-lower-abi` made it, and
    // `Function` keeps the JIT alive.
    unsafe {
        check(LLVMOrcLLJITLookup(jit.raw, &mut address, ENTRY.as_ptr()), "link the code")?;
        Ok(Function::new(mem::transmute::<usize, Entry>(address as usize), signature, jit))
    }
}

/// Like [`load`], for the host's code of a GPU program and the PTX that was compiled with it.
pub fn load_for_cuda(code: Code, ptx: &[u8], signature: Signature) -> Result<Session, Error> {
    let ptx = c_string(&String::from_utf8_lossy(ptx));
    // SAFETY: the two halves come from one module.
    Ok(unsafe { Session::on_cuda(load(code, &[], signature)?, &ptx) }?)
}

/// Whether this process, with the C library, defines a symbol that loaded code could call.
pub fn is_in_process(symbol: &str) -> bool {
    // SAFETY: null stands for the process, and the name is a C string.
    unsafe {
        LLVMLoadLibraryPermanently(ptr::null());
        !LLVMSearchForAddressOfSymbol(c_string(symbol).as_ptr()).is_null()
    }
}
