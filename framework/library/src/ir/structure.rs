//! Values, their uses, blocks and regions.

use super::bridge::*;
use super::{Attr, Location, Op, Type, checked_index};
use melior::ir::ValueLike;
use mlir_sys::*;
use std::iter::successors;

handle! {
    /// An op's result or a block's argument.
    Value(MlirValue), ferrolectPrintValue, Value::definer
}

handle! {
    /// A list of ops, with arguments.
    Block(MlirBlock), ferrolectPrintBlock, Block::parent
}

handle! {
    /// A list of blocks that belongs to an op.
    Region(MlirRegion)
}

/// One place where a value is an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use<'a> {
    /// The op that takes the value.
    pub user: Op<'a>,
    /// The operand's position.
    pub index: usize,
}

impl<'a> From<melior::ir::Value<'a, 'a>> for Value<'a> {
    fn from(value: melior::ir::Value<'a, 'a>) -> Self {
        Self::wrap(value.to_raw())
    }
}

impl<'a> Value<'a> {
    /// Its type.
    pub fn ty(self) -> Type<'a> {
        Type::wrap(ffi!(mlirValueGetType(self.0)))
    }

    /// Where it is defined.
    pub fn location(self) -> Location<'a> {
        Location::wrap(ffi!(mlirValueGetLocation(self.0)))
    }

    /// The op whose result it is.
    pub fn definer(self) -> Option<Op<'a>> {
        ffi!(mlirValueIsAOpResult(self.0)).then(|| Op::wrap(ffi!(mlirOpResultGetOwner(self.0))))
    }

    /// The op whose result it is, if that op has the given name.
    pub fn defined_by(self, name: &str) -> Option<Op<'a>> {
        self.definer().filter(|op| op.name() == name)
    }

    /// Its position among its op's results or its block's arguments.
    pub fn position(self) -> usize {
        let position = if ffi!(mlirValueIsAOpResult(self.0)) {
            mlirOpResultGetResultNumber
        } else {
            mlirBlockArgumentGetArgNumber
        };
        ffi!(position(self.0)) as usize
    }

    /// The block in which it is defined.
    pub fn block(self) -> Option<Block<'a>> {
        self.definer()
            .map_or_else(|| Some(Block::wrap(ffi!(mlirBlockArgumentGetOwner(self.0)))), Op::block)
    }

    /// The attribute that it equals, if a constant op of any dialect defines it.
    pub fn constant(self) -> Option<Attr<'a>> {
        Attr::wrap_nullable(ffi!(ferrolectConstantValue(self.0)))
    }

    /// This value or one that it was cast from by `unrealized_conversion_cast`, whichever has `type`.
    pub fn before_casts(self, r#type: Type<'a>) -> Option<Self> {
        let source = |value: &Self| {
            let cast = value.defined_by(super::UNREALIZED_CAST)?;
            (cast.operand_count() == 1 && cast.result_count() == 1).then(|| cast.operand(0))
        };
        // Bounded, since casts in a graph region can form a cycle.
        successors(Some(self), source).take(64).find(|value| value.ty() == r#type)
    }

    /// Whether any op takes it.
    pub fn is_used(self) -> bool {
        self.each_use().next().is_some()
    }

    /// Whether exactly one operand is this value.
    pub fn has_one_use(self) -> bool {
        self.each_use().take(2).count() == 1
    }

    /// All the places where it is an operand.
    pub fn uses(self) -> Vec<Use<'a>> {
        self.each_use().collect()
    }

    /// Whether `holds` is true of every use. It stops at the first for which it is not.
    pub fn all_uses(self, holds: impl FnMut(Use<'a>) -> bool) -> bool {
        self.each_use().all(holds)
    }

    fn each_use(self) -> impl Iterator<Item = Use<'a>> {
        let present = |raw: MlirOpOperand| (!raw.ptr.is_null()).then_some(raw);
        successors(present(ffi!(mlirValueGetFirstUse(self.0))), move |&raw| {
            present(ffi!(mlirOpOperandGetNextUse(raw)))
        })
        .map(|raw| Use {
            user: Op::wrap(ffi!(mlirOpOperandGetOwner(raw))),
            index: ffi!(mlirOpOperandGetOperandNumber(raw)) as usize,
        })
    }
}

impl<'a> Block<'a> {
    /// The op whose region holds it.
    pub fn parent(self) -> Option<Op<'a>> {
        Op::wrap_nullable(ffi!(mlirBlockGetParentOperation(self.0)))
    }

    /// One of its arguments.
    #[track_caller]
    pub fn argument(self, index: usize) -> Value<'a> {
        let index =
            checked_index(index, ffi!(mlirBlockGetNumArguments(self.0)) as usize, "block argument");
        Value::wrap(ffi!(mlirBlockGetArgument(self.0, index)))
    }

    /// Its arguments.
    pub fn arguments(self) -> Vec<Value<'a>> {
        (0..ffi!(mlirBlockGetNumArguments(self.0)) as usize)
            .map(|index| self.argument(index))
            .collect()
    }

    /// Its first op.
    pub fn first(self) -> Option<Op<'a>> {
        Op::wrap_nullable(ffi!(mlirBlockGetFirstOperation(self.0)))
    }

    /// Its ops, as they are now.
    pub fn ops(self) -> Vec<Op<'a>> {
        successors(self.first(), |op| op.next()).collect()
    }

    /// Its last op, if that is a terminator.
    pub fn terminator(self) -> Option<Op<'a>> {
        Op::wrap_nullable(ffi!(ferrolectTerminator(self.0)))
    }
}

impl<'a> Region<'a> {
    /// The op that it belongs to.
    pub fn parent(self) -> Op<'a> {
        Op::wrap(ffi!(ferrolectRegionParent(self.0)))
    }

    /// Its first block.
    pub fn entry(self) -> Option<Block<'a>> {
        Block::wrap_nullable(ffi!(mlirRegionGetFirstBlock(self.0)))
    }

    /// Its blocks.
    pub fn blocks(self) -> Vec<Block<'a>> {
        successors(self.entry(), |block| {
            Block::wrap_nullable(ffi!(mlirBlockGetNextInRegion(block.0)))
        })
        .collect()
    }
}
