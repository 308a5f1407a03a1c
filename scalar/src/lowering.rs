//! Applies a target's rules until only what it has natively remains.

use std::collections::HashMap;

use crate::rules::{Rule, RuleKind};
use crate::{Application, Error, Expr, Node, NodeId, Op, Target, primitive};

/// Expansions nested deeper than this are taken to be a cycle. The built-in ones need under ten.
const MAX_EXPANSION_DEPTH: usize = 64;

/// The rules of one target, in a table indexed by op. Made by [`crate::Rules::resolve`].
#[derive(Clone)]
pub struct Lowering {
    target: Target,
    table: Vec<Vec<Rule>>,
}

impl Lowering {
    pub(crate) fn new(target: Target, table: Vec<Vec<Rule>>) -> Self {
        Self { target, table }
    }

    /// The target whose rules these are.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Lowers `root` within its own program, folding exact ops on constants along the way.
    pub fn lower<'p>(&self, root: Expr<'p>) -> Result<Expr<'p>, Error> {
        Ok(self.lower_all(&[root])?[0])
    }

    /// Lowers expressions of one program, visiting what they share once.
    pub fn lower_all<'p>(&self, roots: &[Expr<'p>]) -> Result<Vec<Expr<'p>>, Error> {
        let mut run = Run { lowering: self, lowered: HashMap::new() };
        roots.iter().map(|&root| run.lower(root, 0)).collect()
    }
}

struct Run<'l, 'p> {
    lowering: &'l Lowering,
    lowered: HashMap<NodeId, Expr<'p>>,
}

impl<'p> Run<'_, 'p> {
    /// Walks with its own stack, so that only the nesting of expansions recurses.
    fn lower(&mut self, root: Expr<'p>, depth: usize) -> Result<Expr<'p>, Error> {
        let mut pending = vec![root];
        while let Some(&expr) = pending.last() {
            if self.lowered.contains_key(&expr.id()) {
                pending.pop();
                continue;
            }
            let mut missing = expr.node().operands();
            missing.retain(|id| !self.lowered.contains_key(id));
            if missing.is_empty() {
                let result = self.lower_node(expr, depth)?;
                self.lowered.insert(expr.id(), result);
                // Expansions are built on results, and must not descend into them again.
                self.lowered.entry(result.id()).or_insert(result);
            }
            pending.extend(missing.into_iter().rev().map(|id| root.program().expr(id)));
        }
        Ok(self.lowered[&root.id()])
    }

    fn lower_node(&mut self, expr: Expr<'p>, depth: usize) -> Result<Expr<'p>, Error> {
        let lowered = |id: NodeId| self.lowered[&id];
        match expr.node() {
            Node::Argument(_) | Node::Constant(_) => Ok(expr),
            Node::Apply(op, operands) => {
                let operands: Vec<_> = operands.into_iter().map(lowered).collect();
                let application = Application { op, operands: &operands, result_type: expr.ty() };
                fold(application).map_or_else(|| self.apply_rules(application, depth), Ok)
            }
            Node::Call(callee, operands) => {
                let operands: Vec<_> = operands.into_iter().map(|it| it.map(lowered)).collect();
                Ok(expr.program().call(callee, &operands, expr.ty()))
            }
            Node::Rare { condition, slow, fast } => {
                let [condition, slow, fast] = [condition, slow, fast].map(lowered);
                Ok(fold_choice(condition, slow, fast).unwrap_or_else(|| condition.rare(slow, fast)))
            }
        }
    }

    fn apply_rules(
        &mut self,
        application: Application<'_, 'p>,
        depth: usize,
    ) -> Result<Expr<'p>, Error> {
        let (op, ty, target) = (application.op, application.operand_type(), self.lowering.target);
        let (kind, result) = self.lowering.table[op.index()]
            .iter()
            .find_map(|rule| Some((rule.kind, (rule.rewrite)(application)?)))
            .ok_or(Error::NoRule { op, ty, target })?;
        let (expected, found) = (application.result_type, result.ty());
        if found != expected {
            return Err(Error::WrongResultType { op, ty, expected, found });
        }
        match kind {
            RuleKind::Mapping => Ok(result),
            RuleKind::Expansion if depth < MAX_EXPANSION_DEPTH => self.lower(result, depth + 1),
            RuleKind::Expansion => Err(Error::EndlessExpansion { op, ty, target }),
        }
    }
}

/// Folding lets rules see constants through casts, and trims formulas with one constant operand.
fn fold<'p>(application: Application<'_, 'p>) -> Option<Expr<'p>> {
    let Application { op, operands, result_type } = application;
    if op == Op::Select {
        return fold_choice(operands[0], operands[1], operands[2]);
    }
    let constants: Vec<_> = operands.iter().map(|it| it.as_constant()).collect::<Option<_>>()?;
    let columns: Vec<_> = constants.iter().map(std::slice::from_ref).collect();
    let mut result = [0];
    primitive::kernel(op, application.operand_type(), result_type)?(&columns, &mut result);
    Some(operands[0].program().constant(result_type, result[0]))
}

fn fold_choice<'p>(condition: Expr<'p>, if_true: Expr<'p>, if_false: Expr<'p>) -> Option<Expr<'p>> {
    condition.as_constant().map(|bits| if bits == 0 { if_false } else { if_true })
}
