//! Parses a file, and renders diagnostics with the lines that they point at.
#![allow(unsafe_code)]

use crate::ir::{collect, string_ref};
use melior::ir::Module;
use mlir_sys::{MlirContext, MlirModule, MlirStringCallback, MlirStringRef};
use std::ffi::c_void;

/// How deeply brackets may nest in MLIR text. MLIR's parser recurses on them without a limit.
pub const MAX_NESTING: usize = 500;

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

unsafe extern "C" {
    fn ferrolectSourceCreate(context: MlirContext) -> *mut c_void;
    fn ferrolectSourceDestroy(source: *mut c_void);
    fn ferrolectSourceParse(
        source: *mut c_void,
        context: MlirContext,
        name: MlirStringRef,
        bytes: MlirStringRef,
    ) -> MlirModule;
    fn ferrolectSourceTakeDiagnostics(
        source: *mut c_void,
        take: MlirStringCallback,
        data: *mut c_void,
    );
}

/// One input file. While it lives, it collects the diagnostics of its context.
pub struct Source<'c> {
    raw: *mut c_void,
    context: &'c melior::Context,
}

impl<'c> Source<'c> {
    /// Starts collecting diagnostics, for a module that comes from somewhere other than a file.
    pub fn new(context: &'c melior::Context) -> Self {
        // SAFETY: the context outlives the source.
        Self { raw: unsafe { ferrolectSourceCreate(context.to_raw()) }, context }
    }

    /// Parses and verifies MLIR text or bytecode. The error is the rendered diagnostics.
    pub fn parse(
        context: &'c melior::Context,
        name: &str,
        bytes: &[u8],
    ) -> Result<(Self, Module<'c>), String> {
        let (bytes, source) = (admit(name, bytes)?, Self::new(context));
        // SAFETY: the bridge copies the name and the bytes, and the caller owns the module.
        let module = unsafe {
            Module::from_option_raw(ferrolectSourceParse(
                source.raw,
                source.context.to_raw(),
                string_ref(name),
                string_ref(bytes),
            ))
        };
        module.ok_or_else(|| source.take_diagnostics()).map(|module| (source, module))
    }

    /// What has been reported since the last call.
    pub fn take_diagnostics(&self) -> String {
        // SAFETY: the source is live.
        let text =
            collect(|take, data| unsafe { ferrolectSourceTakeDiagnostics(self.raw, take, data) });
        String::from_utf8_lossy(&text).trim_end().into()
    }
}

impl Drop for Source<'_> {
    fn drop(&mut self) {
        // SAFETY: the source is live, and is not used again.
        unsafe { ferrolectSourceDestroy(self.raw) }
    }
}

/// The part of a file that MLIR's parser can take: no byte-order mark, and bounded nesting.
pub(crate) fn admit<'b>(name: &str, bytes: &'b [u8]) -> Result<&'b [u8], String> {
    if bytes.starts_with(BYTECODE_MAGIC) {
        return Ok(bytes);
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Some(offset) = too_deep(text) else { return Ok(text) };
    let line = text[..offset].split(|&byte| byte == b'\n');
    let (number, column) = (line.clone().count(), line.last().map_or(0, <[u8]>::len) + 1);
    Err(format!("{name}:{number}:{column}: error: brackets nest more than {MAX_NESTING} deep"))
}

fn too_deep(text: &[u8]) -> Option<usize> {
    let mut open = Vec::new();
    let mut bytes = text.iter().copied().enumerate();
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            b'"' => {
                let mut escaped = false;
                bytes.find(|&(_, byte)| {
                    let closes = byte == b'\n' || byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    closes
                });
            }
            b'/' if text.get(offset + 1) == Some(&b'/') => {
                _ = bytes.find(|&(_, byte)| byte == b'\n')
            }
            b'<' if text.get(offset + 1) == Some(&b'=') => {}
            b'(' | b'[' | b'{' | b'<' if open.len() == MAX_NESTING => return Some(offset),
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b'>' if open.last() == Some(&b'<') && text[offset - 1] != b'-' => _ = open.pop(),
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_refused_at_the_bracket() {
        let text = format!("// ((((\nx = {}", "[".repeat(MAX_NESTING + 1));
        assert_eq!(
            admit("a.mlir", text.as_bytes()).unwrap_err(),
            "a.mlir:2:505: error: brackets nest more than 500 deep"
        );
    }

    #[test]
    fn arrows_strings_and_comments_do_not_nest() {
        let text = "(tensor<f32>) -> \"[\\\"[\" // [\n affine_set<(d0) : (d0 <= 1, d0 >= 0)>\n"
            .repeat(2 * MAX_NESTING);
        assert!(admit("a.mlir", text.as_bytes()).is_ok());
        assert!(admit("a.mlir", "tuple<() -> ".repeat(MAX_NESTING + 1).as_bytes()).is_err());
    }

    #[test]
    fn byte_order_mark_is_dropped() {
        assert_eq!(admit("a.mlir", "\u{feff}module {}".as_bytes()).unwrap(), b"module {}");
    }
}
