//! Questions about LLVM's targets, to ask before LLVM can end the process over the answer.
#![allow(unsafe_code)]

use crate::ir::{collect, string_ref};
use mlir_sys::{MlirStringCallback, MlirStringRef};

unsafe extern "C" {
    fn ferrolectCpuFeatures(
        triple: MlirStringRef,
        cpu: MlirStringRef,
        append: MlirStringCallback,
        data: *mut std::ffi::c_void,
    ) -> bool;
}

/// The features of a CPU, or `None` if the triple's target is not initialized or has no such CPU.
pub fn cpu_features(triple: &str, cpu: &str) -> Option<Vec<String>> {
    let mut is_known = false;
    // SAFETY: the bridge only reads the two strings.
    let names = collect(|append, data| unsafe {
        is_known = ferrolectCpuFeatures(string_ref(triple), string_ref(cpu), append, data);
    });
    is_known.then(|| String::from_utf8_lossy(&names).split_whitespace().map(String::from).collect())
}
