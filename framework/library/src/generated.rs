//! What the code that `ferrolect-build` generates refers to. Not for other use.

pub use crate::extension::{Dialect, Exports};
pub use crate::hook::call::Hook;
pub use crate::hook::dispatch::*;
pub use crate::hook::{Arguments, Inferred, Parameterized};
pub use crate::ir::{Attr, Block, Builder, Context, Location, Op, OpView, Region, Type, Value};
pub use crate::{
    __build_definition as build_definition, __export_dialect_handle as export_dialect_handle,
    __link_dialect as link_dialect, __read_definition as read_definition,
};
pub use crate::{Error, Result};
pub use mlir_sys::{MlirDialectHandle, MlirDialectRegistry};

/// Brings in the typed views of the dialect with this name, and `DIALECT`, which registers it.
#[macro_export]
macro_rules! include_dialect {
    ($name:literal) => {
        #[allow(dead_code, unused_variables, clippy::all)]
        mod generated {
            include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
        }
        pub use generated::*;
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __link_dialect {
    ($entry:ident) => {{
        unsafe extern "C" {
            fn $entry(hooks: *const ::std::ffi::c_void) -> $crate::generated::Exports;
        }
        $entry
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export_dialect_handle {
    ($symbol:ident, $dialect:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $symbol() -> $crate::generated::MlirDialectHandle {
            $dialect.handle().to_raw()
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __build_definition {
    ($dialect:ident, $index:literal, $location:expr, $parameters:expr) => {{
        let (location, parameters): (_, &[$crate::generated::Attr]) = ($location, $parameters);
        // SAFETY: the generator encodes the parameters as the C++ that it wrote decodes them.
        unsafe { $dialect.build_definition($index, location, parameters) }
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __read_definition {
    ($dialect:ident, $index:literal, $value:expr) => {{
        let value = $value;
        // SAFETY: the generator numbers the definitions as the C++ that it wrote does.
        unsafe { $dialect.read_definition($index, value) }
    }};
}

/// Reads an attribute that ODS guarantees to be present and of the right kind.
#[track_caller]
pub fn decode<'a, T>(attribute: Option<Attr<'a>>, decode: impl FnOnce(Attr<'a>) -> Option<T>) -> T {
    attribute.and_then(decode).expect("an attribute is missing, of the wrong kind, or not UTF-8")
}

/// One group of operands or results whose sizes an attribute holds.
pub fn sized_group<'a>(
    values: Vec<Value<'a>>,
    sizes: Option<Attr<'a>>,
    group: usize,
) -> Vec<Value<'a>> {
    let sizes = decode(sizes, Attr::as_segment_sizes);
    values[sizes[..group].iter().sum()..][..sizes[group]].to_vec()
}

/// One group of operands, results or successors, where all the groups that vary have the same size.
pub fn even_group<T: Copy>(values: Vec<T>, is_single: &[bool], group: usize) -> Vec<T> {
    let singles = is_single.iter().filter(|&&single| single).count();
    let varying = (values.len() - singles) / (is_single.len() - singles);
    let size = |&single: &bool| if single { 1 } else { varying };
    values[is_single[..group].iter().map(size).sum()..][..size(&is_single[group])].to_vec()
}
