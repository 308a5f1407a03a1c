//! Run-time checks in upstream dialects, with the numbers that their messages show.
//!
//! `cf.assert` takes a condition and a fixed message. So the condition first goes through a
//! function that returns it unchanged and ignores its other arguments, which are the numbers. Any
//! pipeline can run that; ours reads the numbers off the call and hands them to the caller.

use crate::emit::{Emit, Emitter, Index};
use ferrolect_dialects::Checks;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, NodeId, Program};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

const CARRIER: &str = "ferrolect.check";

/// Computes extents and checks them, from inputs that are constants or SSA values.
pub struct ShapeCode<'a, 'p> {
    /// What must hold.
    pub checks: Checks<'p>,
    builder: Builder<'a>,
    emitter: RefCell<Emitter<'a>>,
    inputs: RefCell<Vec<(Expr<'p>, Value<'a>)>>,
    /// The `index` value of each expression that has been asked for as an extent.
    extents: RefCell<FxHashMap<NodeId, Value<'a>>>,
}

impl<'a, 'p> ShapeCode<'a, 'p> {
    /// Code that goes at the builder's position.
    pub fn new(program: &'p Program, builder: &Builder<'a>) -> Self {
        Self {
            checks: Checks::new(program),
            builder: *builder,
            emitter: Emitter::new(*builder, None).into(),
            inputs: RefCell::default(),
            extents: RefCell::default(),
        }
    }

    /// An `index` or an `i64` as an expression. The same value gives the same expression.
    pub fn input(&self, input: impl Into<Index<'a>>) -> Expr<'p> {
        let input = input.into();
        let Index::Dynamic(value) = input else { return self.checks.input(input.as_static()) };
        if let Some(&(expr, _)) = self.inputs.borrow().iter().find(|known| known.1 == value) {
            return expr;
        }
        let expr = self.checks.input(None);
        self.inputs.borrow_mut().push((expr, value));
        self.emitter
            .borrow_mut()
            .bind(expr, self.builder.resize_integer(value, self.builder.context().integer(64)));
        expr
    }

    /// [`Self::input`] for each.
    pub fn inputs(&self, inputs: &[Index<'a>]) -> Vec<Expr<'p>> {
        inputs.iter().map(|&input| self.input(input)).collect()
    }

    /// [`Self::input`] for the extents of a tensor, which are not negative.
    pub fn extents(&self, extents: &[Index<'a>]) -> Vec<Expr<'p>> {
        let extents = self.inputs(extents);
        extents.iter().for_each(|&extent| self.checks.assume(extent, 0, i64::MAX));
        extents
    }

    /// [`Self::input`] for the entries of a shape, of which those of type `index` are extents.
    pub fn entries(&self, entries: &[Index<'a>]) -> Vec<Expr<'p>> {
        let entry = |&entry: &Index<'a>| match entry.as_value().is_some_and(|it| it.ty().is_index())
        {
            true => self.extents(&[entry])[0],
            false => self.input(entry),
        };
        entries.iter().map(entry).collect()
    }

    /// An expression as an `i64` value.
    pub fn integer(&self, expr: Expr<'p>) -> Value<'a> {
        self.emitter.borrow_mut().emit_folded(self.checks.simplify(expr))
    }

    /// An expression as an extent.
    pub fn extent(&self, expr: Expr<'p>) -> Index<'a> {
        let expr = self.checks.simplify(expr);
        let given = self
            .inputs
            .borrow()
            .iter()
            .find(|known| known.0.id() == expr.id())
            .map(|known| known.1);
        let value = || {
            self.builder.resize_integer(
                given.unwrap_or_else(|| self.integer(expr)),
                self.builder.context().index(),
            )
        };
        match self.checks.known(expr) {
            Some(known) => Index::Static(known),
            None => {
                Index::Dynamic(*self.extents.borrow_mut().entry(expr.id()).or_insert_with(value))
            }
        }
    }

    /// The extents of a result, given what its operands make them and what its type promises.
    pub fn result_extents(&self, computed: &[Expr<'p>], declared: Type) -> Vec<Index<'a>> {
        self.as_declared(computed, declared).into_iter().map(|extent| self.extent(extent)).collect()
    }

    /// The same as expressions.
    pub fn as_declared(&self, computed: &[Expr<'p>], declared: Type) -> Vec<Expr<'p>> {
        let declared = declared.shape().unwrap_or(vec![None; computed.len()]);
        let extent = |(axis, (&computed, declared)): (usize, (&Expr<'p>, Extent))| {
            let Some(declared) = declared else { return self.checks.simplify(computed) };
            let message = format!(
                "gives extent {{}} in dimension {axis}, where its result type has {declared}"
            );
            self.checks.require(computed.eq(declared), message, &[computed]);
            self.checks.constant(declared)
        };
        computed.iter().zip(declared).enumerate().map(extent).collect()
    }

    /// An emitter for the inside of a kernel that knows this code's inputs.
    pub fn emitter_in(&self, body: &Builder<'a>) -> Emitter<'a> {
        let mut emitter = Emitter::new(*body, None);
        for (expr, _) in self.inputs.borrow().iter() {
            emitter.bind(*expr, self.integer(*expr));
        }
        emitter
    }

    /// Emits the checks that `op` needs at run time. Fails on one that is known not to hold.
    pub fn assert_all(&self, op: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        for check in self.checks.undecided()? {
            let arguments: Vec<_> = [check.holds]
                .iter()
                .chain(&check.numbers)
                .map(|&expr| self.integer(expr))
                .collect();
            let carrier = declare_carrier(op, &arguments, rewriter);
            let holds = self.builder.call(&carrier, &arguments, &[arguments[0].ty()]).result(0);
            let message = self.builder.context().string_attr(&format!(
                "'{}' op {}",
                op.name(),
                check.message
            ));
            self.builder.op("cf.assert").operands([holds]).attribute("msg", message).build();
        }
        Ok(())
    }
}

fn declare_carrier<'a>(user: Op<'a>, arguments: &[Value<'a>], rewriter: &Rewriter<'a>) -> String {
    let name = format!("{CARRIER}{}", arguments.len() - 1);
    let mut ancestors = std::iter::successors(Some(user), |op| op.parent());
    let module = ancestors
        .find(|op| op.name() == "builtin.module")
        .and_then(Op::body)
        .expect("a pass runs on a module");
    // Carriers come first in a module, so this search ends at once.
    if !std::iter::successors(module.first(), |op| op.next())
        .any(|op| op.symbol_name() == Some(&name))
    {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let builder = rewriter.at_start(module);
        let function = builder.function(&name, &types, &types[..1]);
        rewriter.set_attribute(function, "no_inline", builder.context().unit_attr());
        let body = builder.add_block(function.region(0), &types);
        body.op("func.return").operands([body.block().argument(0)]).build();
    }
    name
}

/// Whether a function is one that carries the numbers of checks.
pub fn is_carrier(name: &str) -> bool {
    name.strip_prefix(CARRIER).is_some_and(|count| count.parse::<usize>().is_ok())
}

/// The call that carries the numbers of a `cf.assert`. Its first operand is the real condition.
pub fn carrier_call(assertion: Op<'_>) -> Option<Op<'_>> {
    assertion
        .operand(0)
        .defined_by("func.call")
        .filter(|call| call.attribute("callee").and_then(Attr::as_symbol).is_some_and(is_carrier))
}
