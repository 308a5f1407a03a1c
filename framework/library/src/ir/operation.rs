//! Ops.

use super::bridge::*;
use super::{
    Attr, Block, Context, Location, Region, Value, bytes, checked_index, scope, string_ref,
};
use crate::{Error, Result};
use mlir_sys::*;
use std::ffi::c_void;
use std::fmt::Display;
use std::ops::Deref;

handle! {
    /// Any op. [`Op::cast`] gives a typed view of it.
    Op(MlirOperation), ferrolectPrintOp, Some
}

/// A typed view of an op or of a family of ops, generated from ODS.
pub trait OpView<'a>: Copy + Deref<Target = Op<'a>> {
    /// The names of the ops that it views.
    const NAMES: &'static [&'static str];

    /// This view of `op`, if `op` has one of those names.
    fn cast(op: Op<'a>) -> Option<Self>;
}

impl<'a> From<&'a melior::ir::Module<'_>> for Op<'a> {
    fn from(module: &'a melior::ir::Module<'_>) -> Self {
        Self::wrap(module.as_operation().to_raw())
    }
}

impl<'a> Op<'a> {
    /// Its name, such as `arith.addi`.
    pub fn name(self) -> &'a str {
        let name = ffi!(bytes(ferrolectName(self.0)));
        if name.is_ascii() {
            // SAFETY: ASCII is UTF-8. It is quicker to test for, and passes ask for many names.
            return unsafe { str::from_utf8_unchecked(name) };
        }
        str::from_utf8(name).unwrap_or("<not UTF-8>")
    }

    /// The name of its dialect.
    pub fn dialect(self) -> &'a str {
        let name = self.name();
        &name[..name.bytes().position(|byte| byte == b'.').unwrap_or(name.len())]
    }

    /// A typed view of it, if it is that kind of op.
    pub fn cast<View: OpView<'a>>(self) -> Option<View> {
        View::cast(self)
    }

    /// The context that owns it.
    pub fn context(self) -> Context<'a> {
        Context::wrap(ffi!(mlirOperationGetContext(self.0)))
    }

    /// Where it came from.
    pub fn location(self) -> Location<'a> {
        Location::wrap(ffi!(mlirOperationGetLocation(self.0)))
    }

    /// Emits `'name' op message` at this op.
    pub fn error(self, message: impl Display) -> Error {
        self.location().error(format_args!("'{}' op {message}", self.name()))
    }

    /// Reports the message of a failed `result` at this op.
    pub fn blame<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            if let Error::Message(message) = error { self.error(message) } else { error }
        })
    }

    /// One of its operands.
    #[track_caller]
    pub fn operand(self, index: usize) -> Value<'a> {
        Value::wrap(ffi!(mlirOperationGetOperand(
            self.0,
            checked_index(index, self.operand_count(), "operand")
        )))
    }

    /// The number of its operands.
    pub fn operand_count(self) -> usize {
        ffi!(mlirOperationGetNumOperands(self.0)) as usize
    }

    /// Its operands.
    pub fn operands(self) -> Vec<Value<'a>> {
        let operand = |index| Value::wrap(ffi!(mlirOperationGetOperand(self.0, index)));
        (0..self.operand_count() as isize).map(operand).collect()
    }

    /// One of its results.
    #[track_caller]
    pub fn result(self, index: usize) -> Value<'a> {
        Value::wrap(ffi!(mlirOperationGetResult(
            self.0,
            checked_index(index, self.result_count(), "result")
        )))
    }

    /// The number of its results.
    pub fn result_count(self) -> usize {
        ffi!(mlirOperationGetNumResults(self.0)) as usize
    }

    /// Its results.
    pub fn results(self) -> Vec<Value<'a>> {
        (0..self.result_count()).map(|index| self.result(index)).collect()
    }

    /// One of the blocks that it branches to.
    #[track_caller]
    pub fn successor(self, index: usize) -> Block<'a> {
        let count = ffi!(mlirOperationGetNumSuccessors(self.0)) as usize;
        let index = checked_index(index, count, "successor");
        Block::wrap(ffi!(mlirOperationGetSuccessor(self.0, index)))
    }

    /// The blocks that it branches to.
    pub fn successors(self) -> Vec<Block<'a>> {
        let count = ffi!(mlirOperationGetNumSuccessors(self.0)) as usize;
        (0..count).map(|index| self.successor(index)).collect()
    }

    /// An attribute, inherent or discardable.
    pub fn attribute(self, name: &str) -> Option<Attr<'a>> {
        Attr::wrap_nullable(ffi!(mlirOperationGetAttributeByName(self.0, string_ref(name))))
    }

    /// All its attributes, inherent and discardable, as a dictionary.
    pub fn attributes(self) -> Attr<'a> {
        Attr::wrap(ffi!(ferrolectAttributes(self.0)))
    }

    /// The name of the symbol that it defines.
    pub fn symbol_name(self) -> Option<&'a str> {
        self.attribute("sym_name")?.as_str()
    }

    /// One of its regions.
    #[track_caller]
    pub fn region(self, index: usize) -> Region<'a> {
        let index =
            checked_index(index, ffi!(mlirOperationGetNumRegions(self.0)) as usize, "region");
        scope::check_entry(self);
        Region::wrap(ffi!(mlirOperationGetRegion(self.0, index)))
    }

    /// Its regions.
    pub fn regions(self) -> Vec<Region<'a>> {
        (0..ffi!(mlirOperationGetNumRegions(self.0)) as usize)
            .map(|index| self.region(index))
            .collect()
    }

    /// The entry block of its first region.
    pub fn body(self) -> Option<Block<'a>> {
        self.regions().first()?.entry()
    }

    /// The block that holds it; `None` at the top, or once it is erased.
    pub fn block(self) -> Option<Block<'a>> {
        Block::wrap_nullable(ffi!(mlirOperationGetBlock(self.0)))
    }

    /// The op that holds it.
    pub fn parent(self) -> Option<Self> {
        Self::wrap_nullable(ffi!(mlirOperationGetParentOperation(self.0)))
    }

    /// Whether `other` is this op or lies inside it.
    pub fn contains(self, other: Self) -> bool {
        std::iter::successors(Some(other), |op| op.parent()).any(|op| op == self)
    }

    /// The op after it in its block.
    pub fn next(self) -> Option<Self> {
        self.block()?;
        Self::wrap_nullable(ffi!(mlirOperationGetNextInBlock(self.0)))
    }

    /// The op before it in its block.
    pub fn previous(self) -> Option<Self> {
        self.block()?;
        Self::wrap_nullable(ffi!(ferrolectPrevious(self.0)))
    }

    /// Every op inside it, each before those that it holds.
    pub fn descendants(self) -> Vec<Self> {
        self.descendants_where(|_| true)
    }

    /// `wanted` runs inside MLIR's walk, so it must neither panic nor change the IR.
    pub(crate) fn descendants_where(self, wanted: impl Fn(Self) -> bool) -> Vec<Self> {
        unsafe extern "C" fn visit(op: MlirOperation, visitor: *mut c_void) -> MlirWalkResult {
            ffi!((*visitor.cast::<&mut dyn FnMut(MlirOperation)>())(op));
            MlirWalkResult_MlirWalkResultAdvance
        }
        scope::check_walk(self);
        let mut ops = Vec::new();
        let mut visitor: &mut dyn FnMut(MlirOperation) =
            &mut |op| ops.extend(Some(Self::wrap(op)).filter(|&op| op != self && wanted(op)));
        let visitor = (&raw mut visitor).cast();
        ffi!(mlirOperationWalk(self.0, Some(visit), visitor, MlirWalkOrder_MlirWalkPreOrder));
        ops
    }

    /// Whether it has neither uses nor effects.
    pub fn is_trivially_dead(self) -> bool {
        ffi!(ferrolectIsTriviallyDead(self.0))
    }

    /// Whether it neither reads nor writes memory, nor has any other effect.
    pub fn is_effect_free(self) -> bool {
        ffi!(ferrolectIsEffectFree(self.0))
    }

    /// Whether it has the `ConstantLike` trait.
    pub fn is_constant(self) -> bool {
        ffi!(ferrolectIsConstantLike(self.0))
    }

    /// Runs its verifiers and those of the ops inside it, which emit their own diagnostics.
    pub fn verify(self) -> Result {
        scope::check_walk(self);
        ffi!(mlirOperationVerify(self.0)).ok_or(Error::Reported)
    }
}
