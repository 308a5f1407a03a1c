//! Changes existing IR during a pass.

use super::bridge::*;
use super::{
    Attr, Block, Builder, Context, Op, Type, Use, Value, builder, checked_index, scope, string_ref,
};
use crate::{Error, Result};
use mlir_sys::*;
use std::cell::RefCell;

/// A pass's right to change what lies inside the op that it runs on.
///
/// Erased ops are freed only when the pass ends, so a stale handle never reads freed memory.
pub struct Rewriter<'a> {
    root: Op<'a>,
    erased: RefCell<Vec<Op<'a>>>,
}

impl<'a> Rewriter<'a> {
    /// Changes a module outside any pass. A failure becomes a diagnostic.
    pub fn edit(
        module: &mut melior::ir::Module,
        work: impl for<'s> FnOnce(Op<'s>, &Rewriter<'s>) -> Result,
    ) -> Result {
        let root = Op::from(&*module);
        root.blame(Rewriter::scope(root, work))
    }

    /// Runs `work`, and frees the ops that it erased once no handle can name them.
    pub(crate) fn scope(
        root: Op,
        work: impl for<'s> FnOnce(Op<'s>, &Rewriter<'s>) -> Result,
    ) -> Result {
        let rewriter = Rewriter { root, erased: RefCell::default() };
        let mut result = scope::in_pass(root, || crate::unwind::contain(|| work(root, &rewriter)));
        let erased = rewriter.erased.into_inner();
        // Since the erasure, a builder may have added ops that refer to others from inside it.
        for op in &erased {
            ffi!(ferrolectUnlink(op.to_raw()));
        }
        // One that is still used is leaked, because freeing it would leave its users dangling.
        for op in erased.into_iter().filter(|op| !ffi!(ferrolectFreeIfUnused(op.to_raw()))) {
            let message = format!("pass erased a `{}` that is still used", op.name());
            result = result.and(Err(Error::Message(message)));
        }
        result
    }

    /// The context in which it works.
    pub fn context(&self) -> Context<'a> {
        self.root.context()
    }

    /// Other threads may be working on the ops around the root, so those are out of bounds.
    #[track_caller]
    fn own(&self, op: Op<'a>) -> MlirOperation {
        assert!(
            self.root.contains(op),
            "`{}` is erased or lies outside the op that the pass runs on",
            op.name()
        );
        op.to_raw()
    }

    #[track_caller]
    fn own_block(&self, block: Option<Block<'a>>) -> (Block<'a>, Op<'a>) {
        let (block, parent) = block
            .and_then(|block| Some((block, block.parent()?)))
            .expect("the block lies in no op");
        self.own(parent);
        (block, parent)
    }

    /// A builder just before `op`, with its location.
    #[track_caller]
    pub fn before(&self, op: Op<'a>) -> Builder<'a> {
        Builder::new(self.own_block(op.block()).0, Some(op), op.location())
    }

    /// A builder just after `op`, with its location.
    #[track_caller]
    pub fn after(&self, op: Op<'a>) -> Builder<'a> {
        Builder::new(self.own_block(op.block()).0, op.next(), op.location())
    }

    /// A builder just after the definition of `value`.
    #[track_caller]
    pub fn after_value(&self, value: Value<'a>) -> Builder<'a> {
        match value.definer() {
            Some(op) => self.after(op),
            None => self.at_start(self.own_block(value.block()).0).at(value.location()),
        }
    }

    /// A builder before what is now the first op of `block`.
    #[track_caller]
    pub fn at_start(&self, block: Block<'a>) -> Builder<'a> {
        Builder::new(block, block.first(), self.own_block(Some(block)).1.location())
    }

    /// A builder at the end of `block`.
    #[track_caller]
    pub fn at_end(&self, block: Block<'a>) -> Builder<'a> {
        Builder::new(block, None, self.own_block(Some(block)).1.location())
    }

    /// Removes `op`. Its results must have lost their uses by the end of the pass.
    #[track_caller]
    pub fn erase(&self, op: Op<'a>) {
        self.own_block(op.block());
        ffi!(ferrolectUnlink(op.to_raw()));
        self.erased.borrow_mut().push(op);
    }

    /// Erases every op inside `root` that has neither uses nor effects.
    pub fn erase_dead_ops(&self, root: Op<'a>) {
        for op in root.descendants().into_iter().rev().filter(|op| op.is_trivially_dead()) {
            self.erase(op);
        }
    }

    /// Gives the users of `op`'s results `values` instead, and erases it.
    #[track_caller]
    pub fn replace(&self, op: Op<'a>, values: &[Value<'a>]) {
        assert_eq!(
            values.len(),
            op.result_count(),
            "wrong number of values to replace `{}`",
            op.name()
        );
        for (result, &value) in op.results().into_iter().zip(values) {
            self.replace_uses(result, value);
        }
        self.erase(op);
    }

    /// Gives every user of `old` the value `new` instead.
    #[track_caller]
    pub fn replace_uses(&self, old: Value<'a>, new: Value<'a>) {
        self.own_block(old.block());
        if old != new {
            ffi!(mlirValueReplaceAllUsesOfWith(old.to_raw(), new.to_raw()));
        }
    }

    /// Changes one operand.
    #[track_caller]
    pub fn set_operand(&self, place: Use<'a>, value: Value<'a>) {
        let index = checked_index(place.index, place.user.operand_count(), "operand");
        ffi!(mlirOperationSetOperand(self.own(place.user), index, value.to_raw()));
    }

    /// Changes all operands, and perhaps their number.
    #[track_caller]
    pub fn set_operands(&self, op: Op<'a>, values: &[Value<'a>]) {
        self.own(op);
        builder::set_operands(op, values);
    }

    /// Changes the type of a value in place.
    #[track_caller]
    pub fn set_type(&self, value: Value<'a>, r#type: Type<'a>) {
        self.own_block(value.block());
        ffi!(mlirValueSetType(value.to_raw(), r#type.to_raw()));
    }

    /// Changes the type of a value, and gives its users what `bridge` builds of the old type.
    pub fn retype_with(
        &self,
        value: Value<'a>,
        r#type: Type<'a>,
        bridge: impl FnOnce(&Builder<'a>, Type<'a>) -> Value<'a>,
    ) {
        let old = value.ty();
        if old == r#type {
            return;
        }
        let uses = value.uses();
        self.set_type(value, r#type);
        if !uses.is_empty() {
            let bridged = bridge(&self.after_value(value), old);
            uses.into_iter().for_each(|place| self.set_operand(place, bridged));
        }
    }

    /// Sets an attribute.
    #[track_caller]
    pub fn set_attribute(&self, op: Op<'a>, name: &str, value: impl Into<Attr<'a>>) {
        ffi!(mlirOperationSetAttributeByName(
            self.own(op),
            string_ref(name),
            value.into().to_raw()
        ));
    }

    /// Removes an attribute, if the op has it.
    #[track_caller]
    pub fn remove_attribute(&self, op: Op<'a>, name: &str) {
        ffi!(mlirOperationRemoveAttributeByName(self.own(op), string_ref(name)));
    }

    /// Moves `op` to a builder's position.
    #[track_caller]
    pub fn move_to(&self, op: Op<'a>, builder: &Builder<'a>) {
        self.own_block(op.block());
        assert!(
            !op.contains(self.own_block(Some(builder.block())).1),
            "cannot move `{}` into itself",
            op.name()
        );
        if builder.stands_before(op) {
            return;
        }
        ffi!(mlirOperationRemoveFromParent(op.to_raw()));
        builder.insert(op);
    }

    /// Moves the blocks of one op's region into the empty region of another.
    #[track_caller]
    pub fn move_region(&self, from: Op<'a>, to: Op<'a>, index: usize) {
        assert!(
            to.region(index).entry().is_none() && !from.contains(to),
            "cannot move a region there"
        );
        self.own(from);
        self.own(to);
        ffi!(mlirRegionTakeBody(to.region(index).to_raw(), from.region(index).to_raw()));
    }

    /// Appends an argument to a block.
    #[track_caller]
    pub fn add_argument(&self, block: Block<'a>, r#type: Type<'a>) -> Value<'a> {
        let location = self.own_block(Some(block)).1.location();
        Value::wrap(ffi!(mlirBlockAddArgument(block.to_raw(), r#type.to_raw(), location.to_raw())))
    }

    /// Puts a new entry block in front of an op's first region, and returns a builder in it.
    #[track_caller]
    pub fn prepend_block(&self, op: Op<'a>, arguments: &[Type<'a>]) -> Builder<'a> {
        let builder = self.before(op).add_block(op.region(0), arguments);
        ffi!(mlirBlockDetach(builder.block().to_raw()));
        ffi!(mlirRegionInsertOwnedBlock(op.region(0).to_raw(), 0, builder.block().to_raw()));
        builder
    }

    /// Moves `op` and all that follows it into a new block, just after the old one.
    #[track_caller]
    pub fn split_block(&self, op: Op<'a>) -> Block<'a> {
        self.own_block(op.block());
        Block::wrap(ffi!(ferrolectSplitBlock(op.to_raw())))
    }
}
