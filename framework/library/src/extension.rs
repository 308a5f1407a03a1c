//! Registers dialects and passes, and makes tools of them.
#![allow(unsafe_code)]

use crate::hook::call::Hook;
use crate::ir::{Attr, Location, bytes, string_ref};
use melior::dialect::{DialectHandle, DialectRegistry};
use mlir_sys::*;
use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;
use std::sync::{Once, OnceLock};

/// Mirrors `Definition` in Hooks.h.
#[repr(C)]
struct Definition {
    get: unsafe extern "C" fn(MlirLocation, *const MlirAttribute) -> MlirAttribute,
    parameters: unsafe extern "C" fn(MlirAttribute) -> MlirAttribute,
}

/// Mirrors `Exports` in Hooks.h.
#[doc(hidden)]
#[repr(C)]
pub struct Exports {
    handle: MlirDialectHandle,
    definitions: *const Definition,
}

// SAFETY: both pointers refer to constant tables of functions.
unsafe impl Send for Exports {}
// SAFETY: as above.
unsafe impl Sync for Exports {}

/// A dialect made by `ferrolect-build`. [`include_dialect!`](crate::include_dialect) names it `DIALECT`.
pub struct Dialect {
    /// Its namespace.
    pub name: &'static str,
    hooks: &'static [Hook],
    link: unsafe extern "C" fn(*const c_void) -> Exports,
    exports: OnceLock<Exports>,
}

impl Dialect {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        hooks: &'static [Hook],
        link: unsafe extern "C" fn(*const c_void) -> Exports,
    ) -> Self {
        Self { name, hooks, link, exports: OnceLock::new() }
    }

    fn exports(&self) -> &Exports {
        // SAFETY: the generator wrote the hook table and the C++ that indexes it together.
        self.exports.get_or_init(|| unsafe { (self.link)(self.hooks.as_ptr().cast()) })
    }

    /// Its handle, as melior and MLIR's C API take it.
    pub fn handle(&self) -> DialectHandle {
        // SAFETY: the handle refers to a static table.
        unsafe { DialectHandle::from_raw(self.exports().handle) }
    }

    /// # Safety
    /// The dialect must have such a definition, and `parameters` be of the kinds that it declares.
    #[doc(hidden)]
    pub unsafe fn build_definition<'a>(
        &self,
        index: usize,
        location: Location<'a>,
        parameters: &[Attr<'a>],
    ) -> Option<Attr<'a>> {
        // SAFETY: the caller's promise.
        unsafe {
            Attr::from_raw(((*self.exports().definitions.add(index)).get)(
                location.to_raw(),
                parameters.as_ptr().cast(),
            ))
        }
    }

    /// # Safety
    /// The dialect must have such a definition, and `value` be a type attribute if that is a type.
    #[doc(hidden)]
    pub unsafe fn read_definition<'a>(
        &self,
        index: usize,
        value: Attr<'a>,
    ) -> Option<Vec<Attr<'a>>> {
        // SAFETY: the caller's promise.
        unsafe {
            Attr::from_raw(((*self.exports().definitions.add(index)).parameters)(value.to_raw()))
        }?
        .as_array()
    }
}

/// Dialects and passes that are registered together.
pub struct Extension {
    name: &'static str,
    dialects: &'static [&'static Dialect],
    passes: fn(),
    passes_registered: Once,
}

type Admit =
    unsafe extern "C" fn(MlirDialectRegistry, MlirStringRef, MlirStringRef) -> MlirStringRef;

unsafe extern "C" {
    fn ferrolectOptMain(
        argc: c_int,
        argv: *const *const c_char,
        name: MlirStringRef,
        registry: MlirDialectRegistry,
        admit: Admit,
    ) -> c_int;
    fn ferrolectLanguageServerMain(
        argc: c_int,
        argv: *const *const c_char,
        registry: MlirDialectRegistry,
    ) -> c_int;
}

impl Extension {
    /// `passes` calls [`register`](crate::pass::register) for each pass, and is itself called once.
    pub const fn new(
        name: &'static str,
        dialects: &'static [&'static Dialect],
        passes: fn(),
    ) -> Self {
        Self { name, dialects, passes, passes_registered: Once::new() }
    }

    /// Its dialects.
    pub fn dialects(&self) -> &'static [&'static Dialect] {
        self.dialects
    }

    /// Makes its dialects and passes available in `context`, along with MLIR's own.
    pub fn register(&self, context: &melior::Context) {
        context.append_dialect_registry(&self.registry());
        self.register_all_passes();
    }

    /// Registers its own passes and pipelines, for the whole process.
    pub fn register_passes(&self) {
        self.passes_registered.call_once(self.passes);
    }

    fn register_all_passes(&self) {
        melior::utility::register_all_passes();
        self.register_passes();
    }

    fn registry(&self) -> DialectRegistry {
        let registry = DialectRegistry::new();
        melior::utility::register_all_dialects(&registry);
        // SAFETY: the registry is live.
        unsafe { self.insert_dialects(registry.to_raw()) };
        registry
    }

    /// # Safety
    /// `registry` must be live.
    #[doc(hidden)]
    pub unsafe fn insert_dialects(&self, registry: MlirDialectRegistry) {
        for dialect in self.dialects {
            // SAFETY: the caller's promise.
            unsafe { mlirDialectHandleInsertDialect(dialect.handle().to_raw(), registry) };
        }
    }

    /// Runs `mlir-opt`'s driver on the process's arguments. See [`opt_main!`](crate::opt_main).
    pub fn opt_main(&self) -> ExitCode {
        self.register_all_passes();
        let (title, registry) = (format!("{} optimizer driver\n", self.name), self.registry());
        // SAFETY: the arguments, title and registry outlive the call.
        with_arguments(|argc, argv| unsafe {
            ferrolectOptMain(argc, argv, string_ref(&title), registry.to_raw(), admit)
        })
    }

    /// Runs MLIR's language server. See [`language_server_main!`](crate::language_server_main).
    pub fn language_server_main(&self) -> ExitCode {
        let registry = self.registry();
        // SAFETY: the arguments and registry outlive the call.
        with_arguments(|argc, argv| unsafe {
            ferrolectLanguageServerMain(argc, argv, registry.to_raw())
        })
    }
}

/// Checks the input of the driver, which has by now set up its own handling of signals.
unsafe extern "C" fn admit(
    dialects: MlirDialectRegistry,
    name: MlirStringRef,
    input: MlirStringRef,
) -> MlirStringRef {
    crate::explain_signals();
    // SAFETY: the driver keeps both alive until it has parsed the input.
    let (name, input) = unsafe { (String::from_utf8_lossy(bytes(name)), bytes(input)) };
    let new_context = || {
        let context = melior::Context::new_with_threading(false);
        // SAFETY: both are live.
        unsafe { mlirContextAppendDialectRegistry(context.to_raw(), dialects) };
        context
    };
    crate::source::admit_for_driver(&name, input, new_context).map(string_ref).unwrap_or_else(
        |message| {
            eprintln!("{message}");
            MlirStringRef { data: std::ptr::null(), length: 0 }
        },
    )
}

fn with_arguments(main: impl FnOnce(c_int, *const *const c_char) -> c_int) -> ExitCode {
    let arguments: Vec<_> = std::env::args_os()
        .map(|argument| CString::new(argument.into_vec()).expect("arguments hold no NUL"))
        .collect();
    let pointers: Vec<_> =
        arguments.iter().map(|argument| argument.as_ptr()).chain([std::ptr::null()]).collect();
    if main(arguments.len() as c_int, pointers.as_ptr()) == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Links the binary, test or shared library that it stands in against MLIR's shared libraries.
///
/// Without it mlir-sys links all of MLIR statically, which makes a huge binary and a plugin that
/// crashes `mlir-opt`. The other macros here include it.
#[macro_export]
macro_rules! link_mlir {
    () => {
        #[link(name = "MLIR", kind = "dylib")]
        #[link(name = "LLVM", kind = "dylib")]
        unsafe extern "C" {}
    };
}

/// Defines `main` as a driver with all of `mlir-opt`'s flags and an [`Extension`]'s additions.
#[macro_export]
macro_rules! opt_main {
    ($extension:path) => {
        $crate::link_mlir!();
        fn main() -> ::std::process::ExitCode {
            $extension.opt_main()
        }
    };
}

/// Defines `main` as an MLIR language server that knows an [`Extension`]'s dialects.
#[macro_export]
macro_rules! language_server_main {
    ($extension:path) => {
        $crate::link_mlir!();
        fn main() -> ::std::process::ExitCode {
            $extension.language_server_main()
        }
    };
}

/// Makes a `cdylib` a dialect and pass plugin for stock `mlir-opt`.
///
/// C programs can link to it too. It exports `mlirGetDialectHandle__<name>__` for each dialect
/// and, under the name given as a second argument, a function that registers the passes.
#[macro_export]
macro_rules! plugin {
    ($extension:path $(, $register_passes:ident)?) => {
        $crate::link_mlir!();
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $register_passes() {
                $extension.register_passes();
            }
        )?
        const _: () = {
            /// MLIR's `DialectPluginLibraryInfo` and `PassPluginLibraryInfo`.
            #[repr(C)]
            struct Info<Callback> {
                api_version: u32,
                name: *const u8,
                version: *const u8,
                register: Callback,
            }

            fn info<Callback>(register: Callback) -> Info<Callback> {
                let name = concat!(env!("CARGO_PKG_NAME"), "\0").as_ptr();
                Info {
                    api_version: 1,
                    name,
                    version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr(),
                    register,
                }
            }

            #[unsafe(no_mangle)]
            extern "C" fn mlirGetDialectPluginInfo()
            -> Info<unsafe extern "C" fn($crate::generated::MlirDialectRegistry)> {
                unsafe extern "C" fn register(registry: $crate::generated::MlirDialectRegistry) {
                    // SAFETY: `mlir-opt` passes its live registry.
                    unsafe { $extension.insert_dialects(registry) }
                }
                info(register)
            }

            #[unsafe(no_mangle)]
            extern "C" fn mlirGetPassPluginInfo() -> Info<extern "C" fn()> {
                extern "C" fn register() {
                    $extension.register_passes();
                }
                info(register)
            }
        };
    };
}
