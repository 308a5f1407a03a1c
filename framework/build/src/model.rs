//! What the generators need to know of a dialect.

pub struct Dialect {
    pub name: String,
    pub class: String,
    pub namespace: String,
    pub summary: String,
    /// Other dialects of the same crate that the file includes.
    pub siblings: Vec<String>,
    /// C++ classes of the MLIR dialects that it depends on.
    pub upstream_dependencies: Vec<String>,
    pub ops: Vec<Op>,
    pub definitions: Vec<Definition>,
    pub enums: Vec<Enum>,
    pub materializes_constants: bool,
    pub inlines: bool,
}

pub struct Op {
    pub class: String,
    pub name: String,
    pub summary: String,
    pub family: Option<String>,
    pub operands: Vec<Group>,
    pub attributes: Vec<Attribute>,
    pub results: Vec<Group>,
    pub regions: Vec<String>,
    pub successors: Vec<Group>,
    /// Whether it declares `BranchOpInterface`.
    pub branches: bool,
    pub result_types: ResultTypes,
    pub sized_operands: bool,
    pub sized_results: bool,
    pub hooks: Vec<OpHook>,
}

/// Where a builder gets an op's result types.
#[derive(Clone, Copy, PartialEq)]
pub enum ResultTypes {
    Given,
    /// From MLIR, by a hook or by the op's traits.
    Inferred,
    OfFirstOperand,
}

/// An operand, result or successor as ODS declares it, which may stand for several or none.
#[derive(Clone, PartialEq)]
pub struct Group {
    pub name: String,
    pub arity: Arity,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

#[derive(Clone, PartialEq)]
pub struct Attribute {
    pub name: String,
    pub kind: Kind,
    pub optional: bool,
}

/// The Rust type through which an attribute or a parameter is seen.
#[derive(Clone, PartialEq)]
pub enum Kind {
    Bool,
    /// Present or absent.
    Unit,
    Integer {
        bits: u32,
    },
    Float {
        bits: u32,
    },
    String,
    Symbol,
    Type,
    DenseIntegers,
    List(Box<Kind>),
    /// An enum stored as a plain integer.
    Enum {
        name: String,
        bits: u32,
    },
    /// An enum wrapped in an attribute of the dialect.
    EnumAttribute {
        name: String,
        wrapper: String,
    },
    Defined(String),
    Any,
}

/// A `TypeDef` or an `AttrDef`.
pub struct Definition {
    pub class: String,
    pub summary: String,
    pub is_type: bool,
    pub parameters: Vec<Parameter>,
    pub verifies: bool,
}

pub struct Parameter {
    pub name: String,
    pub cpp_type: String,
    pub kind: Kind,
}

pub struct Enum {
    pub name: String,
    pub summary: String,
    pub cases: Vec<EnumCase>,
}

pub struct EnumCase {
    pub symbol: String,
    pub text: String,
    pub value: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OpHook {
    Verify,
    VerifyRegions,
    VerifySymbolUses,
    Fold,
    CanonicalizeMethod,
    CanonicalizePatterns,
    InferTypes,
    Effects,
}

/// One entry of the table through which C++ reaches Rust.
pub enum Hook<'m> {
    Op(&'m Op, OpHook),
    VerifyParameters(&'m Definition),
    MaterializeConstant,
    Inline,
}

impl Dialect {
    /// The hook table, in the order on which both generators rely.
    pub fn hooks(&self) -> Vec<Hook<'_>> {
        let ops =
            self.ops.iter().flat_map(|op| op.hooks.iter().map(move |&hook| Hook::Op(op, hook)));
        ops.chain(
            self.definitions
                .iter()
                .filter(|definition| definition.verifies)
                .map(Hook::VerifyParameters),
        )
        .chain(self.materializes_constants.then_some(Hook::MaterializeConstant))
        .chain(self.inlines.then_some(Hook::Inline))
        .collect()
    }

    /// The symbol of the function that takes the hook table and returns the dialect's handle.
    pub fn entry_symbol(&self) -> String {
        format!("ferrolect_dialect_{}", self.name)
    }
}

impl Op {
    pub fn has_one_result(&self) -> bool {
        matches!(self.results[..], [Group { arity: Arity::One, .. }])
    }

    /// The Rust view that implements this op's hooks.
    pub fn implementor(&self) -> String {
        self.family.as_ref().map_or_else(|| self.class.clone(), |family| format!("{family}Op"))
    }
}
