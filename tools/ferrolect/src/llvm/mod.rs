//! The boundary to LLVM's C API: code generation, and loading the result into this process.
#![allow(unsafe_code)]

mod jit;
mod memory;
mod parallel;
mod unit;

pub use jit::{is_in_process, load, load_for_cuda};
pub use memory::release_memory;
pub use parallel::objects;
pub use unit::{Machine, Unit};

use crate::Error;
use crate::weights::Weight;
use llvm_sys::core::LLVMDisposeMessage;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::{
    LLVMGetDefaultTargetTriple, LLVMGetHostCPUFeatures, LLVMGetHostCPUName,
    LLVMNormalizeTargetTriple,
};
use std::ffi::{CStr, CString, c_char};
use std::sync::Once;

/// The entry's symbol, whatever the function was called.
pub const ENTRY: &CStr = c"ferrolect_entry";

/// The host's machine code, before it is linked.
pub struct Code {
    pub objects: Vec<Vec<u8>>,
    /// What the objects only declare.
    pub weights: Vec<Weight>,
}

pub fn initialize() {
    static ONCE: Once = Once::new();
    // SAFETY: these only register targets, and run once.
    ONCE.call_once(|| unsafe {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
    });
}

pub fn initialize_gpus() {
    static ONCE: Once = Once::new();
    // SAFETY: these only register targets, and run once.
    ONCE.call_once(|| unsafe {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
        LLVMInitializeAMDGPUTargetInfo();
        LLVMInitializeAMDGPUTarget();
        LLVMInitializeAMDGPUTargetMC();
        LLVMInitializeAMDGPUAsmPrinter();
    });
}

pub fn host() -> Machine {
    // SAFETY: each returns a message that is ours to free.
    unsafe {
        Machine {
            triple: take_message(LLVMGetDefaultTargetTriple()),
            name: take_message(LLVMGetHostCPUName()),
            features: take_message(LLVMGetHostCPUFeatures()),
        }
    }
}

pub fn normalize_triple(triple: &str) -> String {
    // SAFETY: the argument is a C string, and the result is ours to free.
    unsafe { take_message(LLVMNormalizeTargetTriple(c_string(triple).as_ptr())) }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("no NUL is left")
}

/// # Safety
/// `message` must come from LLVM and not be used again.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
/// `error` must be null, or come from LLVM and not be used again.
unsafe fn check(error: LLVMErrorRef, doing: &str) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = format!("cannot {doing}: {}", CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(Error::Target(text))
    }
}
