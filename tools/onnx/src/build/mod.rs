//! Builds `graph` ops with NumPy-like methods, and knows each tensor's shape symbolically.
//!
//! For a small tensor it also knows the contents where it can, as numbers or as symbolic integers.
//! That is what folds an exporter's Shape, Gather and Concat nodes into `dims`.

mod arithmetic;
mod check;
mod constant;
mod contents;
mod control;
mod dim;
mod indexing;
mod layout;
mod loops;
mod op;
mod reduction;
mod tensor;

pub use arithmetic::broadcast_shapes;
pub use contents::MAX_CONTENTS;
pub use control::SCRATCH;
pub use dim::{Dim, all_known, known, product};
pub use layout::Span;
pub use loops::Round;
pub use op::{NewOp, check_shape};
pub use tensor::{Tensor, resolve_axes, resolve_axis};

use crate::Input;
use dim::{Atom, Symbols};
use ferrolect_dialects::dims::ShapeType;
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

/// What is known of a tensor.
struct Facts<'a> {
    shape: Vec<Dim<'a>>,
    /// Its elements in row-major order, as [`crate::element::from_bits`] holds them.
    contents: Option<Rc<[Dim<'a>]>>,
}

/// The function being built.
pub struct Graph<'a> {
    builder: Cell<Builder<'a>>,
    body: Block<'a>,
    inputs: &'a [Input],
    /// The inputs whose values would have let a node be converted, or be converted better.
    wanted: RefCell<BTreeSet<usize>>,
    /// MLIR's latest diagnostic.
    complaint: &'a RefCell<String>,
    symbols: Symbols<'a>,
    facts: RefCell<FxHashMap<Value<'a>, Facts<'a>>>,
    /// The `!dims.shape` values that the builder's position can use.
    shapes: RefCell<FxHashMap<Vec<Dim<'a>>, Value<'a>>>,
    /// The pairs of integers that a block has checked to be equal.
    checked: RefCell<FxHashSet<(Block<'a>, Dim<'a>, Dim<'a>)>>,
}

impl<'a> Graph<'a> {
    pub fn new(builder: Builder<'a>, inputs: &'a [Input], complaint: &'a RefCell<String>) -> Self {
        Self {
            builder: builder.into(),
            body: builder.block(),
            inputs,
            wanted: RefCell::default(),
            complaint,
            symbols: Symbols::default(),
            facts: RefCell::default(),
            shapes: RefCell::default(),
            checked: RefCell::default(),
        }
    }

    pub fn builder(&self) -> Builder<'a> {
        self.builder.get()
    }

    pub fn context(&self) -> Context<'a> {
        self.builder().context()
    }

    /// Gives the ops that follow this name as their location.
    pub fn locate(&self, name: &str) {
        self.set_location(self.context().named_location(name, self.context().unknown_location()));
    }

    pub fn set_location(&self, location: Location<'a>) {
        self.builder.set(self.builder().at(location));
    }

    pub fn wanted_inputs(&self) -> BTreeSet<usize> {
        self.wanted.take()
    }

    /// A ranked tensor of which only its type is known.
    pub fn adopt(&'a self, value: Value<'a>) -> Tensor<'a> {
        let extents = value.ty().shape().unwrap_or_default();
        self.record(value, extents.into_iter().map(|extent| extent.map(Dim::Known)))
    }

    fn record(
        &'a self,
        value: Value<'a>,
        shape: impl IntoIterator<Item = Option<Dim<'a>>>,
    ) -> Tensor<'a> {
        let or_own = |(axis, extent): (usize, Option<Dim<'a>>)| {
            extent.unwrap_or_else(|| self.symbols.atom(Atom::Extent(value, axis)))
        };
        let shape: Vec<_> = shape.into_iter().enumerate().map(or_own).collect();
        let contents = (value.ty().element_count() == Some(0)).then(Rc::default);
        self.facts.borrow_mut().insert(value, Facts { shape, contents });
        Tensor { graph: self, value }
    }

    fn record_all(
        &'a self,
        values: impl IntoIterator<Item = Value<'a>>,
        shapes: impl IntoIterator<Item = Vec<Option<Dim<'a>>>>,
    ) -> Vec<Tensor<'a>> {
        values.into_iter().zip(shapes).map(|(value, shape)| self.record(value, shape)).collect()
    }

    fn shape_type(&self, length: usize) -> Type<'a> {
        ShapeType::new(self.context(), length as i64).into()
    }

    /// Integers as a `!dims.shape`.
    fn shape_value(&self, dims: &[Dim<'a>]) -> Value<'a> {
        if let Some(&value) = self.shapes.borrow().get(dims) {
            return value;
        }
        let (builder, context, r#type) =
            (self.builder(), self.context(), self.shape_type(dims.len()));
        let entry = |shape, index: usize| {
            let bound = |bound: usize| context.integer(64).integer_attr(bound as i64);
            let slice = builder.op("dims.slice").operands([shape]);
            slice.attribute("start", bound(index)).attribute("end", bound(index + 1)).value(r#type)
        };
        let value = match (all_known(dims), dims) {
            (Some(values), _) => builder
                .op("dims.const")
                .attribute("values", context.integers_attr(&values))
                .value(r#type),
            (None, &[Dim::Symbolic(symbol)]) => match Dim::definition(symbol) {
                Atom::Extent(tensor, axis) => {
                    let extents = self.shape_type(tensor.ty().rank().unwrap_or_default());
                    entry(builder.value("dims.of", &[tensor], extents), axis)
                }
                Atom::Entry(shape, index) => entry(shape, index),
                Atom::Arithmetic(kind, a, b) => {
                    let operands = [a, b].map(|operand| self.shape_value(&[operand]));
                    builder.value(kind.name(), &operands, r#type)
                }
            },
            _ => {
                let parts: Vec<_> = dims.iter().map(|&dim| self.shape_value(&[dim])).collect();
                builder.value("dims.concat", &parts, r#type)
            }
        };
        self.shapes.borrow_mut().insert(dims.into(), value);
        value
    }
}
