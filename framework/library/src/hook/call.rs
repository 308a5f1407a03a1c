//! One call of a hook, as the C++ bridge makes it.
#![allow(unsafe_code)]

use super::Arguments;
use crate::ir::{
    Attr, Block, Builder, Context, Location, Op, Type, Value, scope, slice, string_ref,
};
use crate::{Error, Result, unwind};
use mlir_sys::{MlirAttribute, MlirOperation, MlirStringRef};
use std::ffi::c_void;
use std::ptr;

/// A hook's entry in its dialect's table. It returns whether it did anything.
pub type Hook = for<'a> fn(&'a Call<'a>) -> Result<bool>;

/// A pointer that the bridge leaves null when the hook has no such thing.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Nullable<T>(std::mem::MaybeUninit<T>)
where
    T: Copy;

impl<T: Copy> Nullable<T> {
    fn get(self) -> Option<T> {
        const { assert!(size_of::<T>() == size_of::<*const c_void>()) };
        // SAFETY: `T` is a handle, which wraps one pointer, and the bridge has initialized it.
        unsafe {
            (!self.0.as_ptr().cast::<*const c_void>().read().is_null())
                .then(|| self.0.assume_init())
        }
    }
}

#[repr(C)]
struct Span<T> {
    data: *const T,
    size: usize,
}

/// Mirrors `Request` in Hooks.cpp, the first member of the bridge's `Call`.
#[repr(C)]
struct Request<'a> {
    context: Context<'a>,
    location: Nullable<Location<'a>>,
    op: Nullable<Op<'a>>,
    scope: Nullable<Op<'a>>,
    block: Nullable<Block<'a>>,
    r#type: Nullable<Type<'a>>,
    operands: Span<Value<'a>>,
    attributes: Span<Nullable<Attr<'a>>>,
}

/// What MLIR lends to a hook.
pub struct Call<'a> {
    request: Request<'a>,
    bridge: *mut c_void,
}

/// Mirrors `Kind` in Hooks.cpp.
#[repr(C)]
pub enum AnswerKind {
    Value,
    Attribute,
    Type,
    Read,
    Write,
    Allocate,
    Free,
}

unsafe extern "C" {
    fn ferrolectAnswer(call: *mut c_void, kind: AnswerKind, pointer: *const c_void);
    fn ferrolectReport(call: *mut c_void, message: MlirStringRef);
    fn ferrolectLookUpSymbol(call: *mut c_void, name: MlirAttribute) -> MlirOperation;
}

#[unsafe(no_mangle)]
#[expect(improper_ctypes_definitions, reason = "C++ only passes the pointer along")]
unsafe extern "C" fn ferrolectRunHook(hook: Hook, bridge: *mut c_void) -> bool {
    // SAFETY: the bridge's `Call` starts with a `Request`, and outlives this function.
    let call = Call { request: unsafe { bridge.cast::<Request>().read() }, bridge };
    scope::in_hook(call.request.scope.get(), || unwind::contain(|| hook(&call))).unwrap_or_else(
        |error| {
            if let Error::Message(message) = error {
                // SAFETY: the bridge copies the message.
                unsafe { ferrolectReport(bridge, string_ref(&message)) };
            }
            false
        },
    )
}

impl<'a> Call<'a> {
    pub(super) fn context(&self) -> Context<'a> {
        self.request.context
    }

    pub(super) fn op(&self) -> Op<'a> {
        self.request.op.get().expect("this hook has an op")
    }

    pub(super) fn requested_type(&self) -> Type<'a> {
        self.request.r#type.get().expect("this hook has a type")
    }

    /// A builder in the block where the bridge stages new ops.
    pub(super) fn builder(&self) -> Builder<'a> {
        let (block, location) =
            self.request.block.get().zip(self.request.location.get()).expect("this hook may build");
        Builder::new(block, None, location)
    }

    pub(super) fn operands(&self) -> &'a [Value<'a>] {
        // SAFETY: the bridge keeps the range alive during the call.
        unsafe { slice(self.request.operands.data, self.request.operands.size) }
    }

    fn nullable_attributes(&self) -> &'a [Nullable<Attr<'a>>] {
        // SAFETY: the bridge keeps the range alive during the call.
        unsafe { slice(self.request.attributes.data, self.request.attributes.size) }
    }

    pub(super) fn nullable_attribute(&self, index: usize) -> Option<Attr<'a>> {
        self.nullable_attributes().get(index)?.get()
    }

    /// The parameters of the type or attribute that is being verified.
    pub fn attributes(&self) -> Vec<Attr<'a>> {
        self.nullable_attributes().iter().map_while(|attribute| attribute.get()).collect()
    }

    /// The operands and attributes of the op whose types are being inferred.
    pub fn arguments(&'a self, name: &'static str) -> Arguments<'a> {
        Arguments { call: self, name }
    }

    pub(super) fn look_up_symbol(&self, name: &str) -> Option<Op<'a>> {
        // SAFETY: only the symbol hook hands out `Symbols`, and its call has a symbol table.
        unsafe {
            Op::from_raw(ferrolectLookUpSymbol(
                self.bridge,
                self.context().symbol_attr(name).to_raw(),
            ))
        }
    }

    fn answer(&self, kind: AnswerKind, pointer: *const c_void) {
        // SAFETY: the callers below pair each kind with that kind of handle.
        unsafe { ferrolectAnswer(self.bridge, kind, pointer) }
    }

    pub(super) fn answer_value(&self, kind: AnswerKind, value: Option<Value<'a>>) {
        self.answer(kind, value.map_or(ptr::null(), |value| value.to_raw().ptr));
    }

    pub(super) fn answer_attribute(&self, attribute: Attr<'a>) {
        self.answer(AnswerKind::Attribute, attribute.to_raw().ptr);
    }

    pub(super) fn answer_type(&self, r#type: Type<'a>) {
        self.answer(AnswerKind::Type, r#type.to_raw().ptr);
    }
}
