//! Parses a file, and renders diagnostics with the lines that they point at.
#![allow(unsafe_code)]

use crate::ir::resource::{give_back, lend};
use crate::ir::{Blob, Op, collect, string_ref};
use crate::limits::{check_module, check_text};
use crate::process::reading_bytecode;
use melior::ir::Module;
use mlir_sys::{MlirContext, MlirModule, MlirStringCallback, MlirStringRef};
use std::ffi::c_void;

/// How many bytes a diagnostic shows of a source line, and of a message.
const ECHO_WIDTH: usize = 200;
const MESSAGE_WIDTH: usize = 2000;

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

unsafe extern "C" {
    fn ferrolectSourceCreate(context: MlirContext) -> *mut c_void;
    fn ferrolectSourceDestroy(source: *mut c_void);
    fn ferrolectSourceParse(
        source: *mut c_void,
        context: MlirContext,
        name: MlirStringRef,
        bytes: MlirStringRef,
        give_back: extern "C" fn(*mut c_void, *const c_void, usize, usize),
        loan: *mut c_void,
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
        let copy = Blob::copy_of(bytes).map_err(|error| format!("{name}: error: {error}"))?;
        Self::parse_blob(context, name, copy)
    }

    /// Like [`Self::parse`], but the resources in bytecode stay in the blob, uncopied.
    pub fn parse_blob(
        context: &'c melior::Context,
        name: &str,
        file: Blob,
    ) -> Result<(Self, Module<'c>), String> {
        if is_bytecode(file.bytes()) {
            let (source, module) = reading_bytecode(|| Self::read(context, name, file))?;
            return check_bytecode(name, &module).map(|()| (source, module));
        }
        let text = file.locate(admit_text(name, file.bytes())?).expect("it is part of the file");
        drop(file);
        Self::read(context, name, text)
    }

    fn read(
        context: &'c melior::Context,
        name: &str,
        input: Blob,
    ) -> Result<(Self, Module<'c>), String> {
        let input = for_parser(input).map_err(|error| format!("{name}: error: {error}"))?;
        let ((bytes, loan), source) = (lend(input), Self::new(context));
        // SAFETY: the bridge copies the name and gives back the bytes; the caller owns the module.
        let module = unsafe {
            Module::from_option_raw(ferrolectSourceParse(
                source.raw,
                source.context.to_raw(),
                string_ref(name),
                bytes,
                give_back,
                loan,
            ))
        };
        module.ok_or_else(|| source.take_diagnostics()).map(|module| (source, module))
    }

    /// What has been reported since the last call.
    pub fn take_diagnostics(&self) -> String {
        // SAFETY: the source is live.
        let text =
            collect(|take, data| unsafe { ferrolectSourceTakeDiagnostics(self.raw, take, data) });
        // What the input holds must not steer a terminal.
        let is_control = |character: char| character.is_control() && !"\n\t".contains(character);
        shorten(&String::from_utf8_lossy(&text).trim_end().replace(is_control, " "))
    }
}

impl Drop for Source<'_> {
    fn drop(&mut self) {
        // SAFETY: the source is live, and is not used again.
        unsafe { ferrolectSourceDestroy(self.raw) }
    }
}

/// MLIR reads bytecode by aligned addresses, and text up to a NUL just past its end.
fn for_parser(input: Blob) -> std::io::Result<Blob> {
    let bytes = input.bytes();
    if !is_bytecode(bytes) {
        return Ok(input.padded(1)?.slice(0..bytes.len()));
    }
    if bytes.as_ptr().addr().is_multiple_of(64) { Ok(input) } else { input.into_owned() }
}

/// Cuts long lines, such as those with a tensor's values; an echoed one around its caret.
fn shorten(diagnostics: &str) -> String {
    let mut shown = Vec::new();
    let mut lines = diagnostics.lines().peekable();
    while let Some(line) = lines.next() {
        match lines.next_if(|next| next.trim() == "^").and_then(|next| next.find('^')) {
            Some(caret) if line.len() > ECHO_WIDTH => {
                let start = line.floor_char_boundary(caret.saturating_sub(ECHO_WIDTH / 2));
                let cut = if start > 0 { "..." } else { "" };
                shown.push(format!("{cut}{}", clip(&line[start..], ECHO_WIDTH)));
                shown.push(" ".repeat(cut.len() + caret - start) + "^");
            }
            Some(caret) => shown.extend([line.into(), " ".repeat(caret) + "^"]),
            None => shown.push(clip(line, MESSAGE_WIDTH)),
        }
    }
    shown.join("\n")
}

fn clip(line: &str, width: usize) -> String {
    let end = line.floor_char_boundary(width);
    format!("{}{}", &line[..end], if end < line.len() { "..." } else { "" })
}

fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(BYTECODE_MAGIC)
}

/// The part of a text that MLIR's parser can take: no byte-order mark, and within the limits.
pub(crate) fn admit_text<'b>(name: &str, bytes: &'b [u8]) -> Result<&'b [u8], String> {
    let text = bytes.trim_prefix("\u{feff}".as_bytes());
    match text {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            return Err(format!("{name}: error: the text is UTF-16; save it as UTF-8"));
        }
        [0 | 0x7f.., ..] => return Err(format!("{name}: error: it is not MLIR text or bytecode")),
        _ => {}
    }
    let Err((offset, excess)) = check_text(text) else { return Ok(text) };
    let mut lines = text[..offset].split(|&byte| byte == b'\n');
    let (number, column) = (lines.clone().count(), lines.next_back().map_or(0, <[u8]>::len) + 1);
    Err(format!("{name}:{number}:{column}: error: {excess}"))
}

fn check_bytecode(name: &str, module: &Module) -> Result<(), String> {
    check_module(Op::from(module)).map_err(|excess| format!("{name}: error: {excess}"))
}

/// The part of an input for MLIR's driver to parse. The driver shows nobody its module before it
/// works on it, so bytecode gets a trial reading. Ordinary errors are left for the driver to report.
pub(crate) fn admit_for_driver<'b>(
    name: &str,
    bytes: &'b [u8],
    new_context: impl FnOnce() -> melior::Context,
) -> Result<&'b [u8], String> {
    if !is_bytecode(bytes) {
        return admit_text(name, bytes);
    }
    let copy = Blob::copy_of(bytes).map_err(|error| format!("{name}: error: {error}"))?;
    reading_bytecode(|| {
        let context = new_context();
        context.set_allow_unregistered_dialects(true);
        let trial = Source::read(&context, name, copy);
        trial.map_or(Ok(()), |(_, module)| check_bytecode(name, &module)).map(|()| bytes)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_refused_at_the_bracket() {
        let text = format!("// ((((\nx = {}", "[".repeat(crate::MAX_NESTING + 1));
        assert_eq!(
            admit_text("a.mlir", text.as_bytes()).unwrap_err(),
            "a.mlir:2:505: error: brackets nest more than 500 deep"
        );
    }

    #[test]
    fn long_lines_are_cut_around_the_caret() {
        let (values, indent) = ("1, ".repeat(1000), " ".repeat(3000));
        let shown = shorten(&format!("error: {values}\n{values}X{values}\n{indent}^\nshort\n ^"));
        let lines: Vec<_> = shown.lines().collect();
        assert_eq!(lines.iter().map(|line| line.len()).collect::<Vec<_>>(), [2003, 206, 104, 5, 2]);
        assert_eq!(lines[1].find('X'), lines[2].find('^'));
    }

    #[test]
    fn byte_order_mark_is_dropped() {
        assert_eq!(admit_text("a.mlir", "\u{feff}module {}".as_bytes()).unwrap(), b"module {}");
    }
}
