//! Contexts and locations.

use super::{Attr, string_ref};
use crate::Error;
use mlir_sys::*;
use std::ffi::CString;
use std::fmt::Display;

handle! {
    /// The owner of types, attributes and loaded dialects.
    Context(MlirContext)
}

handle! {
    /// A place in the source.
    Location(MlirLocation), mlirLocationPrint
}

impl<'a> From<&'a melior::Context> for Context<'a> {
    fn from(context: &'a melior::Context) -> Self {
        Self::wrap(context.to_raw())
    }
}

impl<'a> Context<'a> {
    /// The location of something that has no place in a source file.
    pub fn unknown_location(self) -> Location<'a> {
        Location::wrap(ffi!(mlirLocationUnknownGet(self.0)))
    }

    /// The location of what was made from all of `parts`. Repeated and unknown ones are dropped.
    pub fn fused_location(self, parts: &[Location<'a>]) -> Location<'a> {
        let no_metadata = MlirAttribute { ptr: std::ptr::null() };
        let count = parts.len() as isize;
        Location::wrap(ffi!(mlirLocationFusedGet(
            self.0,
            count,
            parts.as_ptr().cast(),
            no_metadata
        )))
    }

    /// A location that goes by a name, such as that of a node in an imported graph.
    pub fn named_location(self, name: &str, place: Location<'a>) -> Location<'a> {
        Location::wrap(ffi!(mlirLocationNameGet(self.0, string_ref(name), place.0)))
    }

    /// Loads a dialect, and says whether the context has it.
    pub fn load_dialect(self, name: &str) -> bool {
        !ffi!(mlirContextGetOrLoadDialect(self.0, string_ref(name))).ptr.is_null()
    }
}

impl<'a> From<melior::ir::Location<'a>> for Location<'a> {
    fn from(location: melior::ir::Location<'a>) -> Self {
        Self::wrap(location.to_raw())
    }
}

impl<'a> From<Location<'a>> for Attr<'a> {
    fn from(location: Location<'a>) -> Self {
        Self::wrap(ffi!(mlirLocationGetAttribute(location.0)))
    }
}

impl<'a> Location<'a> {
    /// The context that owns it.
    pub fn context(self) -> Context<'a> {
        Context::wrap(ffi!(mlirLocationGetContext(self.0)))
    }

    /// Emits an error diagnostic here.
    pub fn error(self, message: impl Display) -> Error {
        let message =
            CString::new(message.to_string().replace('\0', "\\00")).expect("no NUL is left");
        ffi!(mlirEmitError(self.0, message.as_ptr()));
        Error::Reported
    }

    /// The first file, line and column that it refers to.
    pub fn position(self) -> Option<(String, u32, u32)> {
        if ffi!(mlirLocationIsAFileLineColRange(self.0)) {
            let file = ffi!(super::bytes(mlirIdentifierStr(
                mlirLocationFileLineColRangeGetFilename(self.0)
            )));
            let line = ffi!(mlirLocationFileLineColRangeGetStartLine(self.0));
            let column = ffi!(mlirLocationFileLineColRangeGetStartColumn(self.0));
            Some((String::from_utf8_lossy(file).into(), line as u32, column as u32))
        } else if ffi!(mlirLocationIsAName(self.0)) {
            Self::wrap(ffi!(mlirLocationNameGetChildLoc(self.0))).position()
        } else {
            self.parts()?.into_iter().find_map(Self::position)
        }
    }

    /// Its name, if it is a named location.
    pub fn name(self) -> Option<&'a str> {
        let name = || ffi!(super::bytes(mlirIdentifierStr(mlirLocationNameGetName(self.0))));
        ffi!(mlirLocationIsAName(self.0)).then(name).and_then(|name| str::from_utf8(name).ok())
    }

    /// The locations that it was fused or inlined from, or else itself.
    pub fn origins(self) -> Vec<Self> {
        self.parts().map_or(vec![self], |parts| parts.into_iter().flat_map(Self::origins).collect())
    }

    fn parts(self) -> Option<Vec<Self>> {
        if ffi!(mlirLocationIsACallSite(self.0)) {
            return Some(vec![Self::wrap(ffi!(mlirLocationCallSiteGetCallee(self.0)))]);
        }
        ffi!(mlirLocationIsAFused(self.0)).then(|| {
            let mut parts = vec![self.0; ffi!(mlirLocationFusedGetNumLocations(self.0)) as usize];
            ffi!(mlirLocationFusedGetLocations(self.0, parts.as_mut_ptr()));
            parts.into_iter().map(Self::wrap).collect()
        })
    }
}
