//! The traits behind the hooks that ODS declares.
//!
//! | In the `.td` file | Implement |
//! |---|---|
//! | op: `hasVerifier` | [`Verify`] |
//! | op: `hasRegionVerifier` | [`VerifyRegions`] |
//! | op: `hasFolder` | [`Fold`] for one result, else [`FoldAll`] |
//! | op: `hasCanonicalizeMethod` or `hasCanonicalizer` | [`Canonicalize`] |
//! | op: `DeclareOpInterfaceMethods<InferTypeOpInterface>` | [`InferTypes`] |
//! | op: `DeclareOpInterfaceMethods<SymbolUserOpInterface>` | [`VerifySymbolUses`] |
//! | op: `DeclareOpInterfaceMethods<MemoryEffectsOpInterface>` | [`Effects`] |
//! | type or attribute: `genVerifyDecl` | [`VerifyParameters`] |
//! | dialect: `hasConstantMaterializer` | [`MaterializeConstant`] |
//! | dialect: `RustInliner` | [`Inline`] |
//!
//! MLIR calls hooks from several threads. A panic in one becomes a diagnostic at the op.

pub(crate) mod call;
pub(crate) mod dispatch;

use crate::Result;
use crate::ir::{Attr, Builder, Context, Op, OpView, Type, Value};
use call::Call;

/// Checks an op, once its ODS constraints hold and before the ops inside it are checked.
#[diagnostic::on_unimplemented(message = "`{Self}` has `hasVerifier = 1` but no `impl Verify`")]
pub trait Verify<'a>: OpView<'a> {
    /// An error becomes a diagnostic at the op.
    fn verify(self) -> Result;
}

/// Checks an op after the ops inside it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has `hasRegionVerifier = 1` but no `impl VerifyRegions`"
)]
pub trait VerifyRegions<'a>: OpView<'a> {
    /// An error becomes a diagnostic at the op.
    fn verify_regions(self) -> Result;
}

/// Checks the symbols that an op refers to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` declares `SymbolUserOpInterface` but has no `impl VerifySymbolUses`"
)]
pub trait VerifySymbolUses<'a>: OpView<'a> {
    /// An error becomes a diagnostic at the op.
    fn verify_symbol_uses(self, symbols: Symbols<'a>) -> Result;
}

/// The symbols in scope at an op.
#[derive(Clone, Copy)]
pub struct Symbols<'a>(&'a Call<'a>);

impl<'a> Symbols<'a> {
    /// The op that defines `name` in the nearest symbol table.
    pub fn get(self, name: &str) -> Option<Op<'a>> {
        self.0.look_up_symbol(name)
    }
}

/// What a result folds to. Its type must be the result's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded<'a> {
    /// A value that exists already.
    Value(Value<'a>),
    /// A constant, which [`MaterializeConstant`] turns into an op.
    Constant(Attr<'a>),
}

impl<'a> From<Value<'a>> for Folded<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::Value(value)
    }
}

impl<'a> From<Attr<'a>> for Folded<'a> {
    fn from(constant: Attr<'a>) -> Self {
        Self::Constant(constant)
    }
}

/// The operands that a folder may take as constant. `-sccp` knows more of them than the IR shows.
#[derive(Clone, Copy)]
pub struct Constants<'a>(&'a Call<'a>);

impl<'a> Constants<'a> {
    /// The constant that one of the op's operands equals.
    pub fn get(self, operand: Value<'a>) -> Option<Attr<'a>> {
        let op = self.0.op();
        let index = (0..op.operand_count()).find(|&index| op.operand(index) == operand)?;
        self.0.nullable_attribute(index)
    }
}

/// Folds an op that has one result.
#[diagnostic::on_unimplemented(message = "`{Self}` has `hasFolder = 1` but no `impl Fold`")]
pub trait Fold<'a>: OpView<'a> {
    /// What the result equals, or `None` to leave the op.
    fn fold(self, constants: Constants<'a>) -> Option<Folded<'a>>;
}

/// Folds an op that has, or may have, several results.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has `hasFolder = 1` and several results, but no `impl FoldAll`"
)]
pub trait FoldAll<'a>: OpView<'a> {
    /// What each result equals, or `None` to leave the op.
    fn fold_all(self, constants: Constants<'a>) -> Option<Vec<Folded<'a>>>;
}

/// Rewrites an op into a simpler form.
#[diagnostic::on_unimplemented(
    message = "`{Self}` declares canonicalization but has no `impl Canonicalize`"
)]
pub trait Canonicalize<'a>: OpView<'a> {
    /// Values to replace the op's results, or `None` to leave it; what was built is then dropped.
    fn canonicalize(self, builder: &Builder<'a>) -> Option<Vec<Value<'a>>>;
}

/// Links an op to the view of its operands and attributes that inference gets. Generated.
pub trait Inferred<'a> {
    /// That view.
    type Arguments;
}

/// Works out an op's result types, for its parser, builder and verifier.
#[diagnostic::on_unimplemented(
    message = "`{Self}` declares `InferTypeOpInterface` but has no `impl InferTypes`"
)]
pub trait InferTypes<'a>: Inferred<'a> {
    /// The parser calls this before it has checked the ODS constraints.
    fn infer_types(arguments: Self::Arguments) -> Result<Vec<Type<'a>>>;
}

/// The operands and attributes of an op that has no result types yet.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    call: &'a Call<'a>,
    name: &'static str,
}

impl<'a> Arguments<'a> {
    /// The context.
    pub fn context(self) -> Context<'a> {
        self.call.context()
    }

    /// The op's name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// One operand.
    pub fn operand(self, index: usize) -> Value<'a> {
        self.call.operands()[index]
    }

    /// All operands.
    pub fn operands(self) -> Vec<Value<'a>> {
        self.call.operands().to_vec()
    }

    /// An attribute, inherent or discardable.
    pub fn attribute(self, name: &str) -> Option<Attr<'a>> {
        (0..2).find_map(|dictionary| self.call.nullable_attribute(dictionary)?.get(name))
    }
}

/// What an op does to memory: to that of one of its operands or results, or else to any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Effect<'a> {
    Read(Option<Value<'a>>),
    Write(Option<Value<'a>>),
    Allocate(Option<Value<'a>>),
    Free(Option<Value<'a>>),
}

/// Lists the memory effects of an op whose effects depend on its operands or attributes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` declares `MemoryEffectsOpInterface` but has no `impl Effects`"
)]
pub trait Effects<'a>: OpView<'a> {
    /// Its effects; none if it is pure.
    fn effects(self) -> Vec<Effect<'a>>;
}

/// Links a type or attribute to the struct of its parameters. Generated.
pub trait Parameterized<'a> {
    /// That struct.
    type Parameters;
}

/// Checks the parameters of a type or attribute before it is made.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has `genVerifyDecl = 1` but no `impl VerifyParameters`"
)]
pub trait VerifyParameters<'a>: Parameterized<'a> {
    /// An error becomes a diagnostic where the type or attribute is written.
    fn verify(parameters: Self::Parameters) -> Result;
}

/// Turns a constant that a folder returned into an op.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has `hasConstantMaterializer = 1` but no `impl MaterializeConstant`"
)]
pub trait MaterializeConstant {
    /// Builds one `ConstantLike` op and returns its result, or `None` if the dialect has no such op.
    fn materialize<'a>(
        builder: &Builder<'a>,
        value: Attr<'a>,
        r#type: Type<'a>,
    ) -> Option<Value<'a>>;
}

/// Lets `-inline` work on a dialect's ops.
#[diagnostic::on_unimplemented(
    message = "`{Self}` derives from `RustInliner` but has no `impl Inline`"
)]
pub trait Inline {
    /// Whether `op` may take part: be copied into a caller, hold an inlined body, or be a call
    /// that is inlined.
    fn may_inline(_op: Op) -> bool {
        true
    }
}
