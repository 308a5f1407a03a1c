//! The arena that owns expressions.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::{CallOperand, Callee, Expr, Op, ScalarType};

/// Names a node of one [`Program`]. Operands have smaller ids than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    /// A dense index, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One step of a computation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The input at this position.
    Argument(usize),
    /// These bits, in every lane.
    Constant(u64),
    /// An op and its operands.
    Apply(Op, Vec<NodeId>),
    /// A call and its operands.
    Call(Callee, Vec<CallOperand<NodeId>>),
    /// Exactly `select(condition, slow, fast)`, with a hint that the condition seldom holds: what
    /// only `slow` needs belongs in a branch that is taken when any lane asks for it.
    Rare {
        /// The `i1` that picks `slow`.
        condition: NodeId,
        /// The value where the condition holds.
        slow: NodeId,
        /// The value elsewhere.
        fast: NodeId,
    },
}

impl Node {
    /// The nodes that this one reads, in order.
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Argument(_) | Self::Constant(_) => Vec::new(),
            Self::Apply(_, operands) => operands.clone(),
            Self::Call(_, operands) => operands.iter().filter_map(|it| it.value()).collect(),
            Self::Rare { condition, slow, fast } => vec![*condition, *slow, *fast],
        }
    }
}

/// An arena of expressions in which equal nodes are one node.
///
/// Building an ill-typed expression is a bug in the caller, and panics.
#[derive(Debug, Default)]
pub struct Program {
    arena: RefCell<Arena>,
}

#[derive(Debug, Default)]
struct Arena {
    nodes: Vec<(Node, ScalarType)>,
    ids: HashMap<(Node, ScalarType), NodeId>,
}

impl Program {
    /// An empty program.
    pub fn new() -> Self {
        Self::default()
    }

    /// The input at `position`.
    pub fn argument(&self, position: usize, ty: ScalarType) -> Expr<'_> {
        self.intern(Node::Argument(position), ty)
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&self, ty: ScalarType, bits: u64) -> Expr<'_> {
        self.intern(Node::Constant(bits & ty.mask()), ty)
    }

    /// The float constant nearest to `value`.
    pub fn float(&self, ty: ScalarType, value: f64) -> Expr<'_> {
        self.constant(ty, ty.encode(value))
    }

    /// The constant `value`: wrapped for an integer type, rounded for a float type.
    pub fn integer(&self, ty: ScalarType, value: i64) -> Expr<'_> {
        if ty.is_float() { self.float(ty, value as f64) } else { self.constant(ty, value as u64) }
    }

    /// Applies `op`, giving a result of type `ty`.
    pub fn apply<'p>(&'p self, op: Op, operands: &[Expr<'p>], ty: ScalarType) -> Expr<'p> {
        assert_eq!(operands.len(), op.arity(), "wrong number of operands for {op}");
        let values = if op == Op::Select { &operands[1..] } else { operands };
        let source = values[0].ty();
        let well_typed = values.iter().all(|value| value.ty() == source)
            && match op {
                Op::Select => operands[0].ty() == ScalarType::I1 && ty == source,
                Op::Bitcast => ty.width() == source.width(),
                _ if op.is_test() => ty == ScalarType::I1,
                _ => op.is_cast() || ty == source,
            };
        assert!(well_typed, "{op} cannot make {ty} from {operands:?}");
        self.intern(Node::Apply(op, operands.iter().map(|it| self.id_of(*it)).collect()), ty)
    }

    /// Calls `callee`, giving a result of type `ty`.
    pub fn call<'p>(
        &'p self,
        callee: Callee,
        operands: &[CallOperand<Expr<'p>>],
        ty: ScalarType,
    ) -> Expr<'p> {
        let operands = operands.iter().map(|it| it.map(|value| self.id_of(value))).collect();
        self.intern(Node::Call(callee, operands), ty)
    }

    /// The handle of a node of this program.
    pub fn expr(&self, id: NodeId) -> Expr<'_> {
        Expr::new(self, id, self.arena.borrow().nodes[id.index()].1)
    }

    /// Everything that `roots` depend on, themselves included, with operands before their users.
    pub fn reachable<'p>(&'p self, roots: &[Expr<'p>]) -> Vec<Expr<'p>> {
        let mut seen = HashSet::new();
        let mut pending: Vec<_> = roots.iter().map(|root| self.id_of(*root)).collect();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.arena.borrow().nodes[id.index()].0.operands());
            }
        }
        let mut ids = Vec::from_iter(seen);
        ids.sort_unstable();
        ids.into_iter().map(|id| self.expr(id)).collect()
    }

    pub(crate) fn node(&self, id: NodeId) -> Node {
        self.arena.borrow().nodes[id.index()].0.clone()
    }

    pub(crate) fn intern(&self, node: Node, ty: ScalarType) -> Expr<'_> {
        let Arena { nodes, ids } = &mut *self.arena.borrow_mut();
        let id = *ids.entry((node, ty)).or_insert_with_key(|key| {
            nodes.push(key.clone());
            NodeId(nodes.len() as u32 - 1)
        });
        Expr::new(self, id, ty)
    }

    pub(crate) fn id_of(&self, expr: Expr<'_>) -> NodeId {
        assert!(std::ptr::eq(self, expr.program()), "{expr:?} belongs to another program");
        expr.id()
    }
}
