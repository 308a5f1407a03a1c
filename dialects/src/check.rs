//! Requirements on shapes, stated once for the verifier and for the compiled code.

use crate::ranges::Ranges;
use ferrolect_framework::ir::Extent;
use ferrolect_framework::{Error, Result};
use ferrolect_scalar::{Evaluator, Expr, Node, Program, ScalarType};
use std::cell::{Cell, RefCell};

/// A condition, and what to say when it fails.
#[derive(Clone)]
pub struct Check<'p> {
    /// An `i1` that must be true.
    pub holds: Expr<'p>,
    /// Each `{}` stands for the next of the numbers.
    pub message: String,
    /// The `i64` values that the message shows.
    pub numbers: Vec<Expr<'p>>,
}

/// Collects the checks of a shape computation, whose inputs are constants or unknowns.
pub struct Checks<'p> {
    program: &'p Program,
    unknowns: Cell<usize>,
    checks: RefCell<Vec<Check<'p>>>,
    ranges: RefCell<Ranges<'p>>,
}

/// Evaluates `expr` on columns of argument bits.
pub fn evaluate(expr: Expr, columns: &[&[u64]]) -> Vec<u64> {
    Evaluator::new(expr).expect("the default rules lower every op").evaluate(columns)
}

/// The value of an integer expression that depends on no unknown.
pub fn known_value(expr: Expr) -> Option<i64> {
    let bits = expr.as_constant().or_else(|| {
        let is_known = expr
            .program()
            .reachable(&[expr])
            .iter()
            .all(|part| !matches!(part.node(), Node::Argument(_)));
        is_known.then(|| evaluate(expr, &[])[0])
    })?;
    Some(expr.ty().sign_extend(bits))
}

impl<'p> Checks<'p> {
    /// No checks yet.
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            unknowns: Cell::new(0),
            checks: RefCell::default(),
            ranges: RefCell::default(),
        }
    }

    /// An `i64` constant.
    pub fn constant(&self, value: i64) -> Expr<'p> {
        self.program.integer(ScalarType::I64, value)
    }

    /// A constant if the value is known, else a new argument of the program.
    pub fn input(&self, value: Extent) -> Expr<'p> {
        value.map_or_else(|| self.unknown(ScalarType::I64), |value| self.constant(value))
    }

    /// A new argument of the program.
    pub fn unknown(&self, scalar: ScalarType) -> Expr<'p> {
        self.program.argument(self.unknowns.replace(self.unknowns.get() + 1), scalar)
    }

    /// [`Self::input`] for each of `values`.
    pub fn inputs(&self, values: &[Extent]) -> Vec<Expr<'p>> {
        values.iter().map(|&value| self.input(value)).collect()
    }

    /// A new argument of the program that is an index below `extent`.
    pub fn position(&self, extent: Extent) -> Expr<'p> {
        let position = self.unknown(ScalarType::I64);
        self.assume(position, 0, (extent.unwrap_or(i64::MAX) - 1).max(0));
        position
    }

    /// Takes it that an argument, which nothing uses yet, is from `least` to `greatest`.
    pub fn assume(&self, argument: Expr<'p>, least: i64, greatest: i64) {
        self.ranges.borrow_mut().assume(argument, (least, greatest));
    }

    /// The same value, without the steps that are known to change nothing.
    pub fn simplify(&self, expr: Expr<'p>) -> Expr<'p> {
        self.ranges.borrow_mut().simplify(expr).0
    }

    /// The value of an integer expression, if no unknown can change it.
    pub fn known(&self, expr: Expr<'p>) -> Option<i64> {
        known_value(self.simplify(expr))
    }

    /// Requires that `a` equals `b`, which `message` shows. Gives the one that is better known.
    pub fn require_equal(&self, a: Expr<'p>, b: Expr<'p>, message: impl Into<String>) -> Expr<'p> {
        self.require(a.eq(b), message, &[a, b]);
        if self.known(b).is_some() { b } else { a }
    }

    /// Requires that a number can be an extent.
    pub fn require_extent(&self, extent: Expr<'p>) {
        self.require(extent.ge(0), "cannot make an extent of {}", &[extent]);
    }

    /// Adds a check. Earlier ones are reported first.
    pub fn require(&self, holds: Expr<'p>, message: impl Into<String>, numbers: &[Expr<'p>]) {
        self.checks.borrow_mut().push(Check {
            holds,
            message: message.into(),
            numbers: numbers.to_vec(),
        });
    }

    /// Fails on the first check that is known not to hold, and returns those left for run time.
    pub fn undecided(&self) -> Result<Vec<Check<'p>>> {
        let mut undecided = Vec::new();
        for check in self.checks.take() {
            match self.known(check.holds) {
                None => undecided.push(check),
                Some(0) => {
                    let numbers = check.numbers.iter().map(|&it| self.simplify(it)).collect();
                    return Err(Error::Message(Check { numbers, ..check }.to_string()));
                }
                Some(_) => {}
            }
        }
        Ok(undecided)
    }
}

impl std::fmt::Display for Check<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut numbers = self
            .numbers
            .iter()
            .map(|&number| known_value(number).map_or("?".into(), |value| value.to_string()));
        self.message
            .split("{}")
            .try_for_each(|text| write!(formatter, "{text}{}", numbers.next().unwrap_or_default()))
    }
}
