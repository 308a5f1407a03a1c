//! Builds ops.

use super::bridge::*;
use super::{Attr, Block, Context, Location, Op, Region, Type, Value, scope, string_ref};
use crate::{Error, Result, source};
use mlir_sys::*;
use rustc_hash::FxHashMap;

/// Which value stands for which when ops are copied.
pub type Mapping<'a> = FxHashMap<Value<'a>, Value<'a>>;

/// A position in a block, and the location that new ops get.
#[derive(Clone, Copy)]
pub struct Builder<'a> {
    block: Block<'a>,
    before: Option<Op<'a>>,
    location: Location<'a>,
}

/// An op under construction, for dialects that have no typed builder.
#[must_use]
pub struct OpBuilder<'a, 'n> {
    builder: Builder<'a>,
    name: &'n str,
    operands: Vec<Value<'a>>,
    results: Vec<Type<'a>>,
    attributes: Vec<MlirNamedAttribute>,
    successors: Vec<Block<'a>>,
    regions: usize,
    infers_results: bool,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(block: Block<'a>, before: Option<Op<'a>>, location: Location<'a>) -> Self {
        Self { block, before, location }
    }

    /// A builder at the end of a module, for front ends that make IR from nothing.
    pub fn in_module(module: &'a melior::ir::Module) -> Self {
        let module = Op::from(module);
        Self::new(module.body().expect("a module has a body"), None, module.location())
    }

    /// The context in which it builds.
    pub fn context(&self) -> Context<'a> {
        self.location.context()
    }

    /// The location that new ops get.
    pub fn location(&self) -> Location<'a> {
        self.location
    }

    /// The block that it adds to.
    pub fn block(&self) -> Block<'a> {
        self.block
    }

    /// The same position with another location.
    pub fn at(&self, location: Location<'a>) -> Self {
        Self { location, ..*self }
    }

    /// Starts an op by its name.
    pub fn op<'n>(&self, name: &'n str) -> OpBuilder<'a, 'n> {
        OpBuilder {
            builder: *self,
            name,
            operands: Vec::new(),
            results: Vec::new(),
            attributes: Vec::new(),
            successors: Vec::new(),
            regions: 0,
            infers_results: false,
        }
    }

    /// Builds an op with one result and no attribute.
    #[track_caller]
    pub fn value(&self, name: &str, operands: &[Value<'a>], result: Type<'a>) -> Value<'a> {
        self.op(name).operands(operands.iter().copied()).value(result)
    }

    /// Appends a block to `region`, and returns a builder at its end.
    #[track_caller]
    pub fn add_block(&self, region: Region<'a>, arguments: &[Type<'a>]) -> Self {
        scope::check_change(region.parent());
        let locations = vec![self.location; arguments.len()];
        let block = ffi!(mlirBlockCreate(
            arguments.len() as isize,
            arguments.as_ptr().cast(),
            locations.as_ptr().cast()
        ));
        ffi!(mlirRegionAppendOwnedBlock(region.to_raw(), block));
        Self::new(Block::wrap(block), None, self.location)
    }

    /// Copies `op` and what it holds, reading operands through `mapping` and adding the results to it.
    pub fn copy(&self, op: Op<'a>, mapping: &mut Mapping<'a>) -> Op<'a> {
        let copy = self.insert_clone(op);
        for user in [copy].into_iter().chain(copy.descendants()) {
            for (index, operand) in user.operands().iter().enumerate() {
                if let Some(mapped) = mapping.get(operand) {
                    ffi!(mlirOperationSetOperand(user.to_raw(), index as isize, mapped.to_raw()));
                }
            }
        }
        mapping.extend(op.results().into_iter().zip(copy.results()));
        copy
    }

    /// Copies an op that has no regions, giving it other operands and result types.
    pub fn copy_with(&self, op: Op<'a>, operands: &[Value<'a>], results: &[Type<'a>]) -> Op<'a> {
        assert!(
            op.regions().is_empty() && results.len() == op.result_count(),
            "cannot copy {} that way",
            op.name()
        );
        let copy = self.insert_clone(op);
        set_operands(copy, operands);
        for (result, r#type) in copy.results().into_iter().zip(results) {
            ffi!(mlirValueSetType(result.to_raw(), r#type.to_raw()));
        }
        copy
    }

    /// Copies `template` and what it holds, with other operands and this builder's location.
    ///
    /// That is several times quicker than building the same ops again.
    pub fn stamp(&self, template: Op<'a>, operands: &[Value<'a>]) -> Op<'a> {
        let copy = self.insert_clone(template);
        set_operands(copy, operands);
        ffi!(ferrolectRelocate(copy.to_raw(), self.location.to_raw()));
        copy
    }

    /// Parses and verifies one op that uses no value from outside, and inserts it.
    pub fn parse(&self, text: &str) -> Result<Op<'a>> {
        // MLIR's lexer reads one byte past the end.
        let terminated = [source::admit_text("text", text.as_bytes())?, b"\0"].concat();
        let text = string_ref(&terminated[..terminated.len() - 1]);
        let op = ffi!(mlirOperationCreateParse(self.context().to_raw(), text, string_ref("text")));
        Op::wrap_nullable(op).map(|op| self.insert(op)).ok_or(Error::Reported)
    }

    fn insert_clone(&self, op: Op<'a>) -> Op<'a> {
        scope::check_walk(op);
        self.insert(Op::wrap(ffi!(mlirOperationClone(op.to_raw()))))
    }

    /// Copies the ops of `block` here with `arguments` in place of its own, and returns what its
    /// terminator takes. Values whose type differs are cast, for a conversion to clean up.
    pub fn inline(&self, block: Block<'a>, arguments: &[Value<'a>]) -> Vec<Value<'a>> {
        let parameters = block.arguments();
        assert_eq!(parameters.len(), arguments.len(), "wrong number of block arguments");
        let mut mapping: Mapping = parameters
            .iter()
            .zip(arguments)
            .map(|(&parameter, &argument)| (parameter, self.cast(argument, parameter.ty())))
            .collect();
        let terminator = block.terminator();
        for op in block.ops().into_iter().filter(|&op| Some(op) != terminator) {
            self.copy(op, &mut mapping);
        }
        let returned = terminator.map_or_default(Op::operands);
        returned.into_iter().map(|value| mapping.get(&value).copied().unwrap_or(value)).collect()
    }

    /// `value` as `to`: itself, what it was cast from, or a new `unrealized_conversion_cast`.
    pub fn cast(&self, value: Value<'a>, to: Type<'a>) -> Value<'a> {
        value.before_casts(to).unwrap_or_else(|| self.value(UNREALIZED_CAST, &[value], to))
    }

    pub(super) fn stands_before(&self, op: Op<'a>) -> bool {
        self.before == Some(op)
    }

    pub(super) fn insert(&self, op: Op<'a>) -> Op<'a> {
        match self.before {
            Some(before) => {
                let block =
                    before.block().expect("the builder stands before an op that has been erased");
                ffi!(mlirBlockInsertOwnedOperationBefore(
                    block.to_raw(),
                    before.to_raw(),
                    op.to_raw()
                ));
            }
            None => ffi!(mlirBlockAppendOwnedOperation(self.block.to_raw(), op.to_raw())),
        }
        op
    }
}

#[track_caller]
pub(super) fn set_operands<'a>(op: Op<'a>, values: &[Value<'a>]) {
    if op.operand_count() == 0 {
        return assert!(values.is_empty(), "`{}` has no room for operands", op.name());
    }
    ffi!(mlirOperationSetOperands(op.to_raw(), values.len() as isize, values.as_ptr().cast()));
}

pub(crate) const UNREALIZED_CAST: &str = "builtin.unrealized_conversion_cast";

impl<'a> OpBuilder<'a, '_> {
    /// Adds operands.
    pub fn operands(mut self, operands: impl IntoIterator<Item = Value<'a>>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Adds groups of operands, and the `operandSegmentSizes` that tells them apart.
    pub fn operand_groups(self, groups: &[&[Value<'a>]]) -> Self {
        let sizes = self
            .builder
            .context()
            .segment_sizes_attr(&groups.iter().map(|group| group.len()).collect::<Vec<_>>());
        self.operands(groups.concat()).attribute("operandSegmentSizes", sizes)
    }

    /// Adds result types.
    pub fn results(mut self, types: impl IntoIterator<Item = Type<'a>>) -> Self {
        self.results.extend(types);
        self
    }

    /// Has the op infer its result types.
    pub fn infer_results(mut self) -> Self {
        self.infers_results = true;
        self
    }

    /// Adds an attribute.
    pub fn attribute(mut self, name: &str, value: impl Into<Attr<'a>>) -> Self {
        self.attributes.push(value.into().named(name));
        self
    }

    /// Adds an attribute if there is one.
    pub fn optional_attribute(self, name: &str, value: Option<Attr<'a>>) -> Self {
        value.into_iter().fold(self, |op, value| op.attribute(name, value))
    }

    /// Adds blocks to branch to.
    pub fn successors(mut self, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        self.successors.extend(blocks);
        self
    }

    /// Gives it empty regions, for [`Builder::add_block`] to fill.
    pub fn regions(mut self, count: usize) -> Self {
        self.regions = count;
        self
    }

    /// Builds the op with one more result, and returns that result.
    #[track_caller]
    pub fn value(self, result: Type<'a>) -> Value<'a> {
        self.results([result]).build().result(0)
    }

    /// Builds the op. Panics if its dialect is not loaded or its result types cannot be inferred.
    #[track_caller]
    pub fn build(self) -> Op<'a> {
        let name = self.name;
        let is_known = ffi!(mlirContextIsRegisteredOperation(
            self.builder.context().to_raw(),
            string_ref(name)
        ));
        assert!(is_known, "no loaded dialect has `{name}`; is it among the dependent dialects?");
        let regions: Vec<_> = (0..self.regions).map(|_| ffi!(mlirRegionCreate())).collect();
        let mut state =
            ffi!(mlirOperationStateGet(string_ref(name), self.builder.location.to_raw()));
        // SAFETY: the slices hold live handles, which are transparent wrappers of the C API's.
        let op = unsafe {
            mlirOperationStateAddOperands(
                &mut state,
                self.operands.len() as isize,
                self.operands.as_ptr().cast(),
            );
            mlirOperationStateAddResults(
                &mut state,
                self.results.len() as isize,
                self.results.as_ptr().cast(),
            );
            mlirOperationStateAddAttributes(
                &mut state,
                self.attributes.len() as isize,
                self.attributes.as_ptr(),
            );
            mlirOperationStateAddSuccessors(
                &mut state,
                self.successors.len() as isize,
                self.successors.as_ptr().cast(),
            );
            mlirOperationStateAddOwnedRegions(&mut state, regions.len() as isize, regions.as_ptr());
            state.enableResultTypeInference = self.infers_results;
            mlirOperationCreate(&mut state)
        };
        self.builder.insert(
            Op::wrap_nullable(op)
                .unwrap_or_else(|| panic!("cannot infer the result types of `{name}`")),
        )
    }
}
