//! The registry of lowering rules.

use std::iter;
use std::sync::Arc;

use crate::{Expr, Lowering, Op, ScalarType, Target, builtin};

/// What a rule is asked to lower: an op whose operands are lowered already.
#[derive(Clone, Copy, Debug)]
pub struct Application<'a, 'p> {
    /// The op, with its predicate if it has one.
    pub op: Op,
    /// As many operands as the op takes.
    pub operands: &'a [Expr<'p>],
    /// The type that the rule must return.
    pub result_type: ScalarType,
}

impl<'p> Application<'_, 'p> {
    /// The type that the op works on: that of its last operand.
    pub fn operand_type(self) -> ScalarType {
        self.operands[self.operands.len() - 1].ty()
    }

    /// The operands, for destructuring. Panics unless there are `N`.
    pub fn unpack<const N: usize>(self) -> [Expr<'p>; N] {
        self.operands.try_into().expect("a rule should unpack as many operands as its op has")
    }

    /// The op as it stands. A mapping returns this to keep the native instruction.
    pub fn unchanged(self) -> Expr<'p> {
        self.operands[0].program().apply(self.op, self.operands, self.result_type)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RuleKind {
    Mapping,
    Expansion,
}

type Rewrite = dyn for<'p> Fn(Application<'_, 'p>) -> Option<Expr<'p>> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) kind: RuleKind,
    pub(crate) rewrite: Arc<Rewrite>,
}

/// Lowering rules, by target and op.
///
/// Look-up tries the architecture, then its family, then [`Target::Default`]; within each, the
/// newest rule first. A rule declines by returning `None`. A rule registered for a comparison
/// sees all of its predicates.
///
/// ```
/// use ferrolect_scalar::{CallOperand, Callee, Op, Rules, ScalarType, Target};
///
/// let mut rules = Rules::builtin();
/// rules.add_mapping(Target::Llvm, Op::Erf, |erf| {
///     let [x] = erf.unpack();
///     let call = || x.program().call(Callee::library("erff", 1), &[CallOperand::Value(x)], x.ty());
///     (x.ty() == ScalarType::F32).then(call)
/// });
/// let lowering = rules.resolve(Target::Avx2);
/// ```
#[derive(Clone)]
pub struct Rules {
    entries: Vec<(Target, Op, Rule)>,
}

impl Rules {
    /// No rules at all.
    pub fn empty() -> Self {
        Self { entries: Vec::new() }
    }

    /// The rules that lower every op on every target.
    pub fn builtin() -> Self {
        let mut rules = Self::empty();
        builtin::register(&mut rules);
        rules
    }

    /// Adds a rule whose result is final: instructions, intrinsics or calls that the target has.
    pub fn add_mapping<F>(&mut self, target: Target, op: Op, rule: F)
    where
        F: for<'p> Fn(Application<'_, 'p>) -> Option<Expr<'p>> + Send + Sync + 'static,
    {
        self.entries.push((target, op, Rule { kind: RuleKind::Mapping, rewrite: Arc::new(rule) }));
    }

    /// Adds a rule whose result is made of other ops, which are lowered in turn.
    pub fn add_expansion<F>(&mut self, target: Target, op: Op, rule: F)
    where
        F: for<'p> Fn(Application<'_, 'p>) -> Option<Expr<'p>> + Send + Sync + 'static,
    {
        let rule = Rule { kind: RuleKind::Expansion, rewrite: Arc::new(rule) };
        self.entries.push((target, op, rule));
    }

    /// Settles the look-up order for one target.
    pub fn resolve(&self, target: Target) -> Lowering {
        let mut table = vec![Vec::new(); Op::ALL.len()];
        for level in iter::successors(Some(target), |target| target.parent()) {
            for (_, op, rule) in self.entries.iter().rev().filter(|entry| entry.0 == level) {
                table[op.index()].push(rule.clone());
            }
        }
        Lowering::new(target, table)
    }
}
