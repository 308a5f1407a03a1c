//! The functions of bridge/IR.cpp.

use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    pub fn ferrolectAttributes(op: MlirOperation) -> MlirAttribute;
    pub fn ferrolectConstantValue(value: MlirValue) -> MlirAttribute;
    pub fn ferrolectDenseArrayData(attribute: MlirAttribute) -> *const i64;
    pub fn ferrolectElement(r#type: MlirType) -> MlirType;
    pub fn ferrolectElementBytes(attribute: MlirAttribute) -> MlirStringRef;
    pub fn ferrolectFreeIfUnused(erased: MlirOperation) -> bool;
    pub fn ferrolectIsConstantLike(op: MlirOperation) -> bool;
    pub fn ferrolectIsEffectFree(op: MlirOperation) -> bool;
    pub fn ferrolectIsIsolated(op: MlirOperation) -> bool;
    pub fn ferrolectIsTriviallyDead(op: MlirOperation) -> bool;
    pub fn ferrolectName(op: MlirOperation) -> MlirStringRef;
    pub fn ferrolectNumber(r#type: MlirType, width: u32, bits: u64) -> MlirAttribute;
    pub fn ferrolectNumberBits(number: MlirAttribute, bits: *mut u64) -> bool;
    pub fn ferrolectParts(attribute: MlirAttribute) -> MlirAttribute;
    pub fn ferrolectPrevious(op: MlirOperation) -> MlirOperation;
    pub fn ferrolectPrintBlock(block: MlirBlock, take: MlirStringCallback, data: *mut c_void);
    pub fn ferrolectPrintOp(op: MlirOperation, take: MlirStringCallback, data: *mut c_void);
    pub fn ferrolectPrintValue(value: MlirValue, take: MlirStringCallback, data: *mut c_void);
    pub fn ferrolectRegionParent(region: MlirRegion) -> MlirOperation;
    pub fn ferrolectRelocate(root: MlirOperation, location: MlirLocation);
    pub fn ferrolectRetypeResource(resource: MlirAttribute, r#type: MlirType) -> MlirAttribute;
    pub fn ferrolectShape(r#type: MlirType, extents: *mut *const i64) -> isize;
    pub fn ferrolectSplitBlock(before: MlirOperation) -> MlirBlock;
    pub fn ferrolectTerminator(block: MlirBlock) -> MlirOperation;
    pub fn ferrolectUnlink(op: MlirOperation);
}
