//! Links object files and their weights into this process.

use super::{Code, ENTRY, c_string, check, release_memory};
use crate::Error;
use crate::weights::Weight;
use ferrolect_framework::ir::{Blob, BlobMut};
use ferrolect_passes::DeferredWeights;
use ferrolect_runtime::abi::Entry;
use ferrolect_runtime::{Function, Session, Signature};
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use llvm_sys::support::{LLVMLoadLibraryPermanently, LLVMSearchForAddressOfSymbol};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{io, mem, ptr};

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

    fn define(&self, symbol: &str, data: *const u8) -> Result<(), Error> {
        let address = data.expose_provenance() as u64;
        let flags = LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 };
        // SAFETY: the JIT is live and takes over the name. Only running code reads at the address.
        unsafe {
            let mut pair = LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.raw, c_string(symbol).as_ptr()),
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
pub fn load(
    code: Code,
    mut deferred: DeferredWeights,
    libraries: &[PathBuf],
    signature: Signature,
) -> Result<Function, Error> {
    let (mut jit, mut address) = (Jit::new()?, 0);
    libraries.iter().try_for_each(|library| jit.add_library(library))?;
    code.objects.into_iter().try_for_each(|object| jit.add_object(&object))?;
    let mut unpacked = Vec::new();
    let lack = |error: io::Error| Error::Target(error.to_string());
    for Weight { symbol, data } in code.weights {
        if let Some(pack) = deferred.resolve(&data) {
            let mut target = BlobMut::zeroed(data.bytes().len()).map_err(lack)?;
            jit.define(&symbol, target.bytes_mut().as_ptr())?;
            unpacked.push((data.bytes().len(), target, pack));
        } else {
            // Weights in a file are copied, so that no later change to it can reach the function.
            let data = data.into_owned().map_err(lack)?;
            jit.define(&symbol, data.bytes().as_ptr())?;
            jit.weights.push(data);
        }
    }
    // SAFETY: the JIT is live, and the name is a C string.
    unsafe { check(LLVMOrcLLJITLookup(jit.raw, &mut address, ENTRY.as_ptr()), "link the code") }?;
    if !unpacked.is_empty() {
        release_memory();
    }
    // A source is in memory while it is packed, so the small ones come last.
    unpacked.sort_by_key(|&(len, ..)| Reverse(len));
    for (_, mut target, pack) in unpacked {
        pack(target.bytes_mut());
        jit.weights.push(target.into());
    }
    // SAFETY: the entry follows the runtime's ABI, because `ferrolect-lower-abi` made it, and
    // `Function` keeps the JIT and the weights alive.
    Ok(unsafe { Function::new(mem::transmute::<usize, Entry>(address as usize), signature, jit) })
}

/// Like [`load`], for the host's code of a GPU program and the PTX that was compiled with it.
pub fn load_for_cuda(code: Code, ptx: &[u8], signature: Signature) -> Result<Session, Error> {
    let ptx = c_string(&String::from_utf8_lossy(ptx));
    // SAFETY: the two halves come from one module.
    Ok(unsafe { Session::on_cuda(load(code, DeferredWeights::default(), &[], signature)?, &ptx) }?)
}

/// Whether this process, with the C library, defines a symbol that loaded code could call.
pub fn is_in_process(symbol: &str) -> bool {
    // SAFETY: null stands for the process, and the name is a C string.
    unsafe {
        LLVMLoadLibraryPermanently(ptr::null());
        !LLVMSearchForAddressOfSymbol(c_string(symbol).as_ptr()).is_null()
    }
}
