//! The body of a nest of loops, as expressions of the loops' indices.
//!
//! It is recorded before it is emitted. So what does not depend on the loops is computed ahead of
//! them, and a read at plain loop indices can become an input of a `linalg.generic`.

use super::site::{Site, Tensor};
use crate::emit::{Emit, Emitter, IndexOps};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, NodeId, ScalarType};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Positions and tests on them are `i64` and `i1` expressions, which are emitted on `index`.
pub struct Body<'a, 'p, 's> {
    site: &'s Site<'a, 'p>,
    extents: Vec<Expr<'p>>,
    /// The index of each loop.
    pub at: Vec<Expr<'p>>,
    /// In order, each with the argument that stands for its result.
    steps: RefCell<Vec<(Expr<'p>, Step<'a, 'p>)>>,
}

enum Step<'a, 'p> {
    Read {
        source: Tensor<'a, 'p>,
        position: Vec<Expr<'p>>,
        is_index: bool,
    },
    /// A position, or a test on positions, as an element.
    Element(Expr<'p>),
}

/// A tensor, and the loop that indexes each of its dimensions or `None` for index 0.
pub type Input<'a> = (Value<'a>, Vec<Option<usize>>);

/// What a body's positions are computed from.
pub struct Hoisted<'a, 'p> {
    values: Vec<(Expr<'p>, Value<'a>)>,
    loops: Vec<usize>,
}

/// The emitters of a body's elements and of its positions.
pub struct Emitters<'a> {
    pub elements: Emitter<'a>,
    pub positions: Emitter<'a>,
}

impl<'a, 'p, 's> Body<'a, 'p, 's> {
    pub fn new(site: &'s Site<'a, 'p>, extents: &[Expr<'p>]) -> Self {
        let checks = site.checks();
        let at = extents.iter().map(|&extent| checks.position(checks.known(extent))).collect();
        Self { site, extents: extents.to_vec(), at, steps: RefCell::default() }
    }

    fn record(&self, scalar: ScalarType, step: Step<'a, 'p>) -> Expr<'p> {
        let result = self.site.checks().unknown(scalar);
        self.steps.borrow_mut().push((result, step));
        result
    }

    fn record_read(
        &self,
        source: &Tensor<'a, 'p>,
        position: &[Expr<'p>],
        is_index: bool,
    ) -> Expr<'p> {
        let scalar = if is_index { ScalarType::I64 } else { source.element.scalar };
        let position = position.iter().map(|&index| self.site.checks().simplify(index)).collect();
        self.record(scalar, Step::Read { source: source.clone(), position, is_index })
    }

    /// The element of `source` at a position inside it.
    pub fn read(&self, source: &Tensor<'a, 'p>, position: &[Expr<'p>]) -> Expr<'p> {
        self.record_read(source, position, false)
    }

    /// The same for a signed integer that positions are computed from.
    pub fn read_index(&self, source: &Tensor<'a, 'p>, position: &[Expr<'p>]) -> Expr<'p> {
        match source.value.constant().and_then(Attr::as_bits) {
            Some(bits) => self.site.constant(source.element.scalar.sign_extend(bits)),
            None => self.record_read(source, position, true),
        }
    }

    /// A position, an extent or a test on them, for use among elements.
    pub fn element(&self, position: Expr<'p>) -> Expr<'p> {
        let position = self.site.checks().simplify(position);
        match position.as_constant() {
            Some(_) => position,
            None => self.record(position.ty(), Step::Element(position)),
        }
    }

    /// The reads that an indexing map can express, and the argument that stands for each.
    pub fn take_inputs(&self) -> (Vec<Expr<'p>>, Vec<Input<'a>>) {
        let as_input = |step: &Step<'a, 'p>| {
            let Step::Read { source, position, is_index: false } = step else { return None };
            let axis = |(index, &extent): (&Expr<'p>, &Expr<'p>)| match self
                .at
                .iter()
                .position(|at| at.id() == index.id())
            {
                Some(axis) => self.site.proves(extent.eq(self.extents[axis])).then_some(Some(axis)),
                None => self.site.proves(index.eq(0) & extent.eq(1)).then_some(None),
            };
            let loops = position.iter().zip(&source.extents).map(axis).collect::<Option<_>>()?;
            Some((self.site.refined(source), loops))
        };
        let mut inputs = Vec::new();
        self.steps.borrow_mut().retain(|(result, step)| {
            as_input(step).map(|input| inputs.push((*result, input))).is_none()
        });
        inputs.into_iter().unzip()
    }

    /// Emits the parts of the steps' positions, and of `more`, that the loops do not change.
    pub fn hoist(&self, more: &[Expr<'p>]) -> Hoisted<'a, 'p> {
        let steps = self.steps.borrow();
        let inner = self.at.iter().chain(steps.iter().map(|step| &step.0));
        let mut varies: FxHashMap<NodeId, bool> = inner.map(|it| (it.id(), true)).collect();
        let mut needed = more.to_vec();
        for (_, step) in steps.iter() {
            match step {
                Step::Read { position, .. } => needed.extend(position),
                Step::Element(position) => needed.push(*position),
            }
        }
        let program = self.site.constant(0).program();
        for expr in program.reachable(&needed) {
            let operands = expr.node().operands();
            let is_varying = operands.iter().any(|operand| varies[operand]);
            if *varies.entry(expr.id()).or_insert(is_varying) {
                needed.extend(operands.into_iter().map(|operand| program.expr(operand)));
            }
        }
        let is_needed = |&axis: &usize| needed.iter().any(|it| it.id() == self.at[axis].id());
        let is_fixed = |expr: &&Expr| !varies[&expr.id()] && expr.as_constant().is_none();
        let emit = |&expr: &Expr<'p>| match expr.ty() {
            ScalarType::I1 => (expr, self.site.code.integer(expr)),
            _ => (expr, self.site.builder.materialize(self.site.code.extent(expr))),
        };
        Hoisted {
            values: needed.iter().filter(is_fixed).map(emit).collect(),
            loops: (0..self.at.len()).filter(is_needed).collect(),
        }
    }

    /// Emits the steps, given a way to get each loop's index.
    pub fn emit(
        &self,
        builder: &Builder<'a>,
        hoisted: &Hoisted<'a, 'p>,
        index: impl Fn(usize) -> Value<'a>,
    ) -> Emitters<'a> {
        let context = builder.context();
        let mut elements = Emitter::new(*builder, None);
        let mut positions = Emitter::of_indices(*builder);
        hoisted.values.iter().for_each(|&(expr, value)| positions.bind(expr, value));
        hoisted.loops.iter().for_each(|&axis| positions.bind(self.at[axis], index(axis)));
        for (result, step) in self.steps.borrow().iter() {
            match step {
                Step::Element(position) => {
                    let integer = context.integer(position.ty().width());
                    elements
                        .bind(*result, builder.resize_integer(positions.emit(*position), integer));
                }
                Step::Read { source, position, is_index } => {
                    let value = builder.read(source.value, &positions.emit_indices(position));
                    if *is_index {
                        positions.bind(
                            *result,
                            builder.value("arith.index_cast", &[value], context.index()),
                        );
                    } else {
                        elements.bind(*result, value);
                    }
                }
            }
        }
        Emitters { elements, positions }
    }
}
