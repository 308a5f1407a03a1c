//! Loads a compiled library, and calls it through its C interface.
#![expect(unsafe_code, reason = "calls into a shared library")]

use std::ffi::c_void;
use std::fmt::Display;
use std::fs::File;
use std::num::NonZeroUsize;
use std::os::unix::fs::FileExt;
use std::path::{self, Path};
use std::{io, ptr};

use crate::interface::{Input, Model, Output, VERSION, text};
use crate::{Device, Error, Signature};

/// A library with one open session.
pub(crate) struct Library {
    /// Lives as long as `_code`, not forever.
    model: &'static Model,
    session: *mut c_void,
    _code: libloading::Library,
}

/// Whether a file starts as shared libraries do.
pub fn is_library(path: &Path) -> bool {
    // Opening a pipe would take its data, or wait for some.
    path.is_file() && elf_header(path).is_ok_and(|header| header.starts_with(b"\x7fELF"))
}

fn elf_header(path: &Path) -> io::Result<[u8; 64]> {
    let mut header = [0; 64];
    File::open(path)?.read_exact_at(&mut header, 0).map(|()| header)
}

/// The system's loader maps a file unchecked, and dies of SIGBUS on one that was cut short.
fn is_whole(path: &Path) -> io::Result<bool> {
    let header = elf_header(path)?;
    let field = |at: usize, bytes: usize| {
        header[at..at + bytes].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    };
    let (section_table, entry_size, entries) = (field(0x28, 8), field(0x3a, 2), field(0x3c, 2));
    Ok(section_table.saturating_add(entry_size * entries) <= path.metadata()?.len())
}

impl Library {
    pub(crate) fn open(
        path: &Path,
        threads: Option<NonZeroUsize>,
    ) -> Result<(Self, Signature, Device), Error> {
        let refuse = |cause: &dyn Display| {
            Error::Library(format!("cannot load '{}': {cause}", path.display()))
        };
        if !is_whole(path).map_err(|error| refuse(&error))? {
            return Err(refuse(&"the file is cut short"));
        }
        // The loader would search its own folders for a bare name.
        let absolute = path::absolute(path).map_err(|error| refuse(&error))?;
        // SAFETY: a library that has this symbol is taken to follow the header. Every version
        // starts with its number, and this one is read further only if it is known.
        unsafe {
            let code = libloading::Library::new(&absolute)
                .map_err(|error| refuse(std::error::Error::source(&error).unwrap_or(&error)))?;
            let get = code.get::<unsafe extern "C" fn() -> *const Model>(b"ferrolect_get_model");
            let model =
                get.map_err(|_| refuse(&"it was not made by `ferrolect compile --emit so`"))?();
            let version = *model.cast::<u32>();
            if !(1..=VERSION).contains(&version) {
                return Err(refuse(&format!(
                    "its interface has version {version}, and this release knows up to {VERSION}"
                )));
            }
            let mut library = Self { model: &*model, session: ptr::null_mut(), _code: code };
            let status = (library.model.open)(
                model,
                threads.map_or(0, NonZeroUsize::get),
                &mut library.session,
            );
            library.check(status).map_err(|error| refuse(&error))?;
            let (signature, device) =
                (library.model.signature()?, Device::from_code(library.model.device)?);
            Ok((library, signature, device))
        }
    }

    /// # Safety
    ///
    /// As for `call` in `ferrolect.h`.
    pub(crate) unsafe fn call(
        &mut self,
        inputs: &[Input],
        outputs: &mut [Output],
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise, and the session is open.
        self.check(unsafe {
            (self.model.call)(
                self.session,
                inputs.as_ptr(),
                inputs.len(),
                outputs.as_mut_ptr(),
                outputs.len(),
                ptr::null_mut(),
            )
        })
    }

    fn check(&self, status: i32) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the message is a C string until this thread's next failure.
        let message = unsafe { text((self.model.error)()) };
        Err(Error::Library(message.unwrap_or_default().to_string_lossy().into_owned()))
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the session is null or ours, and the code is unloaded only afterwards.
        unsafe { (self.model.close)(self.session) }
    }
}
