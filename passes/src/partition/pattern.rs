//! Patterns over the dataflow graph, and their matcher.

use ferrolect_framework::prelude::*;
use std::sync::Arc;

/// Describes a value by the ops that compute it.
///
/// A clone is the same pattern, and must match the same value wherever it appears:
/// `Pattern::op("graph.multiply", [x.clone(), x])` matches only squares.
#[derive(Clone)]
pub struct Pattern(Arc<Kind>);

enum Kind {
    Any,
    Op { name: Option<String>, operands: Option<Vec<Pattern>> },
    Either([Pattern; 2]),
    Filtered(Pattern, Box<dyn Fn(Value) -> bool + Send + Sync>),
}

impl Pattern {
    /// Any value. It becomes an argument of the composite.
    pub fn any() -> Self {
        Self(Kind::Any.into())
    }

    /// A constant of any dialect. The composite gets a copy of it.
    pub fn constant() -> Self {
        Self::op_where(None, None).such_that(|value| value.definer().is_some_and(Op::is_constant))
    }

    /// A result of the op with this name and these operands.
    pub fn op(name: &str, operands: impl IntoIterator<Item = Self>) -> Self {
        Self::op_where(Some(name), Some(operands.into_iter().collect()))
    }

    /// A result of an op. `None` stands for any name, or for any operands.
    pub fn op_where(name: Option<&str>, operands: Option<Vec<Self>>) -> Self {
        Self(Kind::Op { name: name.map(String::from), operands }.into())
    }

    /// A binary op with its operands in either order.
    pub fn commutative(name: &str, a: Self, b: Self) -> Self {
        Self::op(name, [a.clone(), b.clone()]).or(Self::op(name, [b, a]))
    }

    /// This pattern, or else the other.
    pub fn or(self, other: Self) -> Self {
        Self(Kind::Either([self, other]).into())
    }

    /// This pattern, where the value also passes a test.
    pub fn such_that(self, holds: impl Fn(Value) -> bool + Send + Sync + 'static) -> Self {
        Self(Kind::Filtered(self, Box::new(holds)).into())
    }

    /// Offers `accept` each way in which `value` matches, until it takes one. Only ops for which
    /// `is_free` holds can be part of a match.
    pub(super) fn find<'a>(
        &self,
        value: Value<'a>,
        is_free: &dyn Fn(Op<'a>) -> bool,
        accept: &mut dyn FnMut(&Match<'a, '_>) -> bool,
    ) -> bool {
        let found = Match { bound: Vec::new() };
        Search { found, goals: vec![(self, value)], is_free, accept }.solve()
    }
}

/// The values that the parts of a pattern have matched.
pub struct Match<'a, 'p> {
    bound: Vec<(&'p Pattern, Value<'a>)>,
}

impl<'a> Match<'a, '_> {
    /// The value that the whole pattern matched.
    pub fn root(&self) -> Value<'a> {
        self.bound[0].1
    }

    /// What a part of the pattern matched; `None` if it lies in an alternative that was not taken.
    pub fn value(&self, part: &Pattern) -> Option<Value<'a>> {
        self.bound.iter().find(|(bound, _)| Arc::ptr_eq(&bound.0, &part.0)).map(|&(_, value)| value)
    }

    /// The ops that were matched, each once and the root first.
    pub fn ops(&self) -> Vec<Op<'a>> {
        let mut ops = Vec::new();
        for (_, value) in self.bound.iter().filter(|(part, _)| matches!(*part.0, Kind::Op { .. })) {
            ops.extend(value.definer().filter(|op| !ops.contains(op)));
        }
        ops
    }
}

/// A backtracking search. It recurses on the size of the pattern, never on that of the graph.
struct Search<'a, 'p, 's> {
    found: Match<'a, 'p>,
    goals: Vec<(&'p Pattern, Value<'a>)>,
    is_free: &'s dyn Fn(Op<'a>) -> bool,
    accept: &'s mut dyn FnMut(&Match<'a, '_>) -> bool,
}

impl<'a, 'p> Search<'a, 'p, '_> {
    /// A failure leaves the search as it was.
    fn solve(&mut self) -> bool {
        let Some((pattern, value)) = self.goals.pop() else { return (self.accept)(&self.found) };
        let is_solved = match (self.found.value(pattern), &*pattern.0) {
            // An op is the same one whichever of its results leads to it.
            (Some(earlier), Kind::Op { .. }) => {
                earlier.definer() == value.definer() && self.solve()
            }
            (Some(earlier), _) => earlier == value && self.solve(),
            (None, kind) => {
                self.found.bound.push((pattern, value));
                let is_solved = self.expand(kind, value);
                self.found.bound.pop();
                is_solved
            }
        };
        self.goals.push((pattern, value));
        is_solved
    }

    fn expand(&mut self, kind: &'p Kind, value: Value<'a>) -> bool {
        match kind {
            Kind::Any => self.solve(),
            Kind::Filtered(inner, holds) => holds(value) && self.solve_with([(inner, value)]),
            Kind::Either(choices) => {
                choices.iter().any(|choice| self.solve_with([(choice, value)]))
            }
            Kind::Op { name, operands } => value.definer().is_some_and(|op| {
                name.as_ref().is_none_or(|name| name == op.name())
                    && operands.as_ref().is_none_or(|operands| operands.len() == op.operand_count())
                    && (self.is_free)(op)
                    && self.solve_with(
                        operands.iter().flat_map(|all| all.iter().zip(op.operands()).rev()),
                    )
            }),
        }
    }

    fn solve_with(&mut self, goals: impl IntoIterator<Item = (&'p Pattern, Value<'a>)>) -> bool {
        let count = self.goals.len();
        self.goals.extend(goals);
        let is_solved = self.solve();
        self.goals.truncate(count);
        is_solved
    }
}

type Predicate = Arc<dyn Fn(&Match) -> Result + Send + Sync>;

/// A pattern that a backend supports, under the name that its matches get.
#[derive(Clone)]
pub struct Composite {
    pub(super) name: String,
    pub(super) pattern: Pattern,
    predicates: Vec<Predicate>,
}

impl Composite {
    /// `name` is `BACKEND.PATTERN`.
    pub fn new(name: impl Into<String>, pattern: Pattern) -> Self {
        Self { name: name.into(), pattern, predicates: Vec::new() }
    }

    /// Declines the matches for which `predicate` fails. The summary shows its message as the
    /// reason why their ops stayed on the host.
    pub fn when(mut self, predicate: impl Fn(&Match) -> Result + Send + Sync + 'static) -> Self {
        self.predicates.push(Arc::new(predicate));
        self
    }

    pub(super) fn check(&self, found: &Match) -> Result {
        self.predicates.iter().try_for_each(|predicate| predicate(found))
    }
}
